# Maven packs the library that `native` built. Its profile `lint` checks each module as it compiles,
# so one run serves as both linter and test.

BUILDS += build-java
LINTS += lint-hosts
TESTS += test-java
.PHONY: lint-hosts build-java test-java lint-java format-java

build-java: native
	$(MVN) --quiet package -Dmaven.test.skip

test-java: native
	$(MVN) -Plint verify

lint-java:
	$(MVN) -Plint package -DskipTests

format-java:
	$(MVN) --quiet spotless:apply

lint-hosts:
	shellcheck tests/hosts/run tests/hosts/java/run
