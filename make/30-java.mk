# Maven packs the library that `native` built. Its profile `lint` checks each module as it compiles,
# so one run serves as both linter and test.

BUILDS += build-java
TESTS += test-java
.PHONY: build-java test-java test-deployments lint-java format-java

build-java: native
	$(MVN) --quiet package -Dmaven.test.skip

test-java: require-rust+java+test native
	$(MVN) --threads 2 -Plint verify

test-deployments: require-rust+java+test+deployments native ## The tests on several broker processes, and the comparisons with each host
	$(MVN) --threads 2 -Pdeployments verify --projects kafka,activemq,artemis,recipes --also-make

lint-java:
	$(MVN) -Plint package -DskipTests

format-java:
	$(MVN) --quiet spotless:apply
