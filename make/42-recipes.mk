# The C and C++ code of docs/recipes.md. The Java and Rust recipes run with those languages' tests.

C_SOURCES += $(wildcard examples/recipes/*.[ch]* tests/recipes/*.[ch]*)
.PHONY: test-recipes

test-deployments: test-recipes

test-recipes: require-rust+test+recipes native
	stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
		$(MAKE) --silent install PREFIX="$$stage" && tests/recipes/run "$$stage"
