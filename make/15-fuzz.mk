# Fuzzing needs cargo-fuzz, and is too slow for `make test`, which only lints it.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= pem der jks

LINTS += lint-fuzz
.PHONY: fuzz lint-fuzz

# The readers are safe Rust, so a sanitizer would only slow them down.
fuzz: fuzz/Cargo.toml ## Fuzz each reader for FUZZ_SECONDS
	fuzz/seed.sh
	for target in $(FUZZ_TARGETS); do \
		$(CARGO) fuzz run --sanitizer none --codegen-units 8 $$target -- \
			-max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=1024 || exit; \
	done

# Committed under this name, it would be a second package with binaries, and `cargo install --git` would not choose.
fuzz/Cargo.toml: fuzz/manifest.toml
	cp $< $@

lint-fuzz:
	rustfmt --check --edition 2024 fuzz/fuzz_targets/*.rs
