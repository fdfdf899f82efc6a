# Too slow for `make test`, and it needs the history of the repository.

RELEASED ?= 5c72d1d
COMPAT_CHECKS ?= rust java c

.PHONY: compat

compat: require-rust+java+test native ## Check that programs written against the last release still work
	CARGO='$(CARGO)' MAKE='$(MAKE)' tests/compat/run $(RELEASED) $(COMPAT_CHECKS)
