# Each part of the project keeps its own rules in make/. Run `make help` for the commands.

CARGO ?= cargo
MVN ?= mvn --batch-mode --no-transfer-progress -f java/pom.xml
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml | head -n 1)

.DEFAULT_GOAL := build
.PHONY: build test lint native help

include $(sort $(wildcard make/*.mk))

build: native $(BUILDS) ## The library in target/release and the jars in java/*/target

test: lint $(TESTS) ## Every linter and test

lint: $(LINTS) ## Formatters, linters and type checks alone

native:
	$(CARGO) build --release --locked

help: ## This list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | sort | expand -t 12
