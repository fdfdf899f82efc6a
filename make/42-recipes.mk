# The C and C++ code of docs/recipes.md, and the examples of the other pages that no language's own tests run.

C_SOURCES += $(wildcard examples/recipes/*.[ch]* tests/recipes/*.[ch]* tests/manual/*.c*)
.PHONY: test-recipes test-manual

test-deployments: test-recipes test-manual

test-recipes: require-rust+test+recipes native
	stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
		$(MAKE) --silent install PREFIX="$$stage" && tests/recipes/run "$$stage"

test-manual: require-rust+lint+test native
	tests/manual/run
