.PHONY: demo

JAVA ?= $(if $(JAVA_HOME),$(JAVA_HOME)/bin/)java

demo: require-rust+java native ## Rotate, corrupt and repair a real Kafka broker's key store, and change its authority
	$(MVN) --quiet --projects demo --also-make package -Dmaven.test.skip
	@"$(JAVA)" -XX:TieredStopAtLevel=1 -cp "java/demo/target/classes:$$(cat java/demo/target/class-path)" io.storewatch.demo.Demo
