//! Starts threads that leave the host's signals alone, and tells threads apart.

use std::ptr;
use std::thread::{Builder, JoinHandle};

use nix::sys::signal::{SigSet, SigmaskHow, Signal};

use crate::error::{Error, ErrorCode, Result};

/// Starts a thread that takes none of the host's signals. Threads that it starts inherit that.
pub(crate) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let mut blocked = SigSet::all();
    // A fault must still reach the host's crash handler.
    for fault in [
        Signal::SIGSEGV,
        Signal::SIGBUS,
        Signal::SIGFPE,
        Signal::SIGILL,
    ] {
        blocked.remove(fault);
    }

    let previous = blocked.thread_swap_mask(SigmaskHow::SIG_BLOCK);
    let started = Builder::new().name(name.to_owned()).spawn(run);
    let _ = previous.and_then(|mask| mask.thread_set_mask());
    started.map_err(|cause| {
        let message = format!("cannot start a thread: {cause}. Raise the limit on threads.");
        Error::new(ErrorCode::Unavailable, message)
    })
}

/// Unlike `thread::current()`, this still works while a thread or the process is ending.
pub(crate) fn current_id() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}
