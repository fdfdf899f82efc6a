# Each part of the project keeps its own rules in make/. Run `make help` for the commands.

CARGO ?= cargo
MVN ?= mvn --batch-mode --no-transfer-progress -f java/pom.xml
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml | head -n 1)

# A checker that is not installed is passed over with a notice. CI sets REQUIRE_TOOLS, and then it fails.
optional = $(if $(REQUIRE_TOOLS)$(shell command -v $(1)),$(1),@echo 'NOT CHECKED: install $(1)'; true)

# A target lists require-GROUP+GROUP first, so that all that is missing is named before anything is built.
require-%:
	@CARGO='$(CARGO)' PYTHON='$(PYTHON)' DIST_PLATFORMS='$(DIST_PLATFORMS)' make/require $(subst +, ,$*)

.DEFAULT_GOAL := build
.PHONY: build test lint native help

include $(sort $(wildcard make/*.mk))

build: require-rust+java native $(BUILDS) ## The library in target/release and the jars in java/*/target

# Most tests wait more than they compute, so Java's, which take longest, run beside the others.
# The demo comes after them, because two Mavens must not build in one folder.
test: require-rust+java+lint+test+nginx lint native ## Every linter and test
	$(MAKE) --jobs=2 --output-sync test-java $(filter-out test-java,$(TESTS))
	$(MAKE) demo

lint: require-rust+lint $(LINTS) ## The linters alone, but for Java's: `make lint-java`

# The tests' own crates switch on more features, so a build without them would compile much a second time.
test test-deployments: export NATIVE_TARGETS := --lib --bins --tests --examples

native: require-rust
	$(CARGO) build --release --locked $(NATIVE_TARGETS)

help: ## This list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | sort | expand -t 12
