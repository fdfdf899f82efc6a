# The files that are shipped. No target here is part of `make test`, which only lints their scripts.

# Without rustup there is no way to add the standard library of another platform.
DIST_PLATFORMS ?= $(if $(shell command -v rustup),x86_64-gnu x86_64-musl aarch64-gnu aarch64-musl,$(shell uname -m)-gnu)
PYTHON ?= python3

DIST_ENVIRONMENT = VERSION='$(VERSION)' DIST_PLATFORMS='$(DIST_PLATFORMS)' CARGO='$(CARGO)' MVN='$(MVN)'
DIST_SOURCES = Cargo.toml Cargo.lock build.rs $(shell find src -type f) packaging/build-native packaging/common.sh

.PHONY: jars dist dist-check

jars: require-rust+java ## The jars to deploy, for machines like this one, in dist/
	$(DIST_ENVIRONMENT) JNI_LIBRARY='$(JNI_LIBRARY)' packaging/jars

dist: require-rust+java+dist $(DIST_PLATFORMS:%=target/dist-native/%/built) ## Portable jars and C archives, in dist/
	$(DIST_ENVIRONMENT) packaging/assemble

dist-check: require-rust+java+dist+dist-check dist ## Run what `make dist` wrote, as its users would
	$(DIST_ENVIRONMENT) packaging/check $(DIST_CHECKS)

target/dist-native/%/built: $(DIST_SOURCES) target/dist-tools/installed
	packaging/build-native $*
	touch $@

target/dist-tools/installed: packaging/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --only-binary :all: --requirement $<
	touch $@
