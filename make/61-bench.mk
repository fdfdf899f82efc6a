# Prints the table of docs/performance.md. `make test` only compiles and lints the benchmarks.

BENCH_JAVA ?= rotations first serving agent revocations kafka
BENCH_RUST ?= pem idle folder scale
BENCH_TARGET := java/benchmarks/target

.PHONY: bench build-bench

# One call builds both, or each would have the library compiled again.
build-bench: require-rust+java
	$(CARGO) build --release --locked --lib --bins --bench reload
	$(MVN) --quiet -pl benchmarks -am -Dmaven.test.skip package \
		dependency:build-classpath -Dmdep.outputFile=target/classpath

# Each part has a process of its own, so that none inherits another's threads or free memory.
bench: build-bench ## Time storewatch beside its peers; takes about ten minutes
	@printf '\n| Measure | Figure | Goal | Verdict |\n|---|---|---|---|\n'
	@folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && for part in $(BENCH_JAVA); do \
		java -cp "$(BENCH_TARGET)/classes:$$(cat $(BENCH_TARGET)/classpath)" \
			io.storewatch.benchmarks.Main "$$folder" $$part || exit; \
	done
	@for part in $(BENCH_RUST); do $(CARGO) bench --quiet --locked --bench reload -- $$part || exit; done
