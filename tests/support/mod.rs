//! Certificates, file operations and waits for the tests, the soak and the benchmark.

#![allow(dead_code, reason = "each test program uses its own part")]

pub mod files;
pub mod fuse;
pub mod pki;
pub mod process;
pub mod stage;

use std::thread;
use std::time::{Duration, Instant};

/// Whether these tests are compiled into the library's own, which have the portable back end.
pub const IS_PORTABLE: bool = matches!(env!("CARGO_CRATE_NAME").as_bytes(), b"storewatch");

/// Long enough for a loaded machine, and far below the default refresh window.
pub const DEADLINE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(2);

#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + DEADLINE;
    while !condition() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        thread::sleep(POLL);
    }
}
