# `make test` runs the same tests with the small counts in Soak.java.

SOAK_ROTATIONS ?= 10000
SOAK_CYCLES ?= 1000
SOAK_SEED ?= 1

.PHONY: soak

soak: require-rust+java native ## Rotations under load, open and close races, and system faults
	$(MVN) --quiet -pl soak -am test -Dtest='*SoakTest' -Dsurefire.failIfNoSpecifiedTests=false \
		-Dsoak.rotations=$(SOAK_ROTATIONS) -Dsoak.cycles=$(SOAK_CYCLES) -Dsoak.seed=$(SOAK_SEED)
	@cat java/soak/target/surefire-reports/*-output.txt
	$(CARGO) test --release --locked --test reloader -- faults:: callbacks::
