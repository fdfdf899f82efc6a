//! Turns the use of a reloader in a forked child into an error.
//!
//! The child has none of the threads, yet has every lock and wait queue as they left it. Some of
//! those belong to the whole process, so not even a new reloader would be safe from a hang.

use std::process;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::{Error, ErrorCode, Result};

static RELOADERS: AtomicUsize = AtomicUsize::new(0);
static THEIR_PROCESS: AtomicU32 = AtomicU32::new(0);

pub(super) fn check() -> Result<()> {
    if RELOADERS.load(SeqCst) == 0 || THEIR_PROCESS.load(SeqCst) == process::id() {
        return Ok(());
    }
    Err(Error::new(
        ErrorCode::Unavailable,
        "this process was forked while a reloader was open. Fork first, then create the reloader.",
    ))
}

/// Marks this process as having an open reloader, until it is dropped.
pub(super) struct Claim(());

impl Claim {
    pub(super) fn new() -> Result<Self> {
        check()?;
        THEIR_PROCESS.store(process::id(), SeqCst);
        RELOADERS.fetch_add(1, SeqCst);
        Ok(Self(()))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        RELOADERS.fetch_sub(1, SeqCst);
    }
}
