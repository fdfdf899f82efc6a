# Everything uses the release profile, so that the dependencies are compiled once.

LINTS += lint-rust
TESTS += test-rust
.PHONY: lint-rust test-rust

lint-rust:
	$(CARGO) fmt --check
	$(CARGO) clippy --release --locked --all-targets -- -D warnings
	$(CARGO) test --release --locked --test architecture

test-rust:
	$(CARGO) test --release --locked
