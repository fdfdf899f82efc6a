# Everything uses the release profile, so that the dependencies are compiled once.

LINTS += lint-rust
TESTS += test-rust
.PHONY: lint-rust test-rust

lint-rust:
	$(CARGO) fmt --check
	rustfmt --check --edition 2024 tests/manual/manual.rs
	$(CARGO) clippy --release --locked --all-targets -- -D warnings
	$(CARGO) test --release --locked --test architecture

test-rust:
	$(CARGO) test --release --locked

# AWS-LC's C code needs Apple's SDK, so settings stand in for its build script.
AWS_LC = target.aarch64-apple-darwin.aws_lc_$(subst .,_,$(shell $(CARGO) pkgid aws-lc-sys | sed 's/.*@//'))
.PHONY: check-macos

check-macos: require-rust+lint ## Type-check the Rust code for macOS, without linking or running it
	rustup target add aarch64-apple-darwin
	$(CARGO) clippy --release --locked --target aarch64-apple-darwin \
	    --config '$(AWS_LC).rustc-cfg=["aarch64_apple_darwin"]' --config '$(AWS_LC).include="none"' -- -D warnings
