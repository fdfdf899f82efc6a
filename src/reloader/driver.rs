//! How a host lends the reloader a thread, or a place in its event loop.

use std::fmt;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, poll};

use super::state::Shared;

/// Runs the callbacks and the logging of a reloader from [`ReloaderBuilder::build_polled`].
///
/// Nothing is reloaded unless it is run. Either give a thread to [`run`](Self::run), or poll its
/// descriptor for reading and call [`run_pending`](Self::run_pending).
///
/// [`ReloaderBuilder::build_polled`]: crate::ReloaderBuilder::build_polled
#[must_use]
pub struct Driver {
    pub(super) shared: Arc<Shared>,
    pub(super) bell: Arc<OwnedFd>,
}

impl Driver {
    /// Runs callbacks on this thread until the reloader is closed. In a callback it does nothing.
    pub fn run(&self) {
        let mut state = self.shared.state.lock();
        if !state.host.is_inside_callback() {
            state.host.dedicated_drivers += 1;
            drop(state);
            self.run_until_closed();
        }
    }

    /// The caller has counted this thread among the dedicated drivers.
    pub(super) fn run_until_closed(&self) {
        while self.run_pending() {
            // An interruption only means one more round.
            let _ = poll(&mut [PollFd::new(&self.bell, PollFlags::IN)], None);
        }
        self.shared.state.lock().host.dedicated_drivers -= 1;
        self.shared.progress.notify_all();
    }

    /// Runs the callbacks that are due, and waits for none. In a callback it does nothing.
    ///
    /// Gives false once the reloader is closed. From then on the descriptor stays readable.
    pub fn run_pending(&self) -> bool {
        let mut state = self.shared.state.lock();
        if state.closed || state.host.is_inside_callback() {
            return !state.closed;
        }
        let _ = rustix::io::read(&self.bell, &mut [0; 8]);
        // Only what is ready now, so that endless rotations cannot keep the host from its loop.
        for _ in 0..state.host.ready_count() {
            self.shared.decide_next(&mut state);
        }
        drop(state);
        self.shared.flush_logs();
        !self.shared.state.lock().closed
    }
}

impl AsFd for Driver {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}

impl fmt::Debug for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Driver").field(&self.bell).finish()
    }
}
