//! How a host lends the reloader a thread, or a place in its event loop.

use std::fmt;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;

use crate::engine::protocol::Event;
use crate::runtime::host;
use crate::runtime::shared::Shared;
use crate::sys::waker::Waker;

/// Runs the callbacks and the logging of a reloader from [`ReloaderBuilder::build_polled`].
///
/// Nothing is reloaded unless it is run. Either give a thread to [`run`](Self::run), or poll its
/// descriptor for reading and call [`run_pending`](Self::run_pending).
///
/// [`ReloaderBuilder::build_polled`]: crate::ReloaderBuilder::build_polled
#[must_use]
pub struct Driver {
    pub(super) shared: Arc<Shared>,
    pub(super) waker: Arc<Waker>,
}

impl Driver {
    /// Runs callbacks on this thread until the reloader is closed. In a callback it does nothing.
    pub fn run(&self) {
        if !self.shared.state.lock().is_inside_callback() {
            self.shared.send(Event::DriverStarted);
            self.run_until_closed();
        }
    }

    /// The caller has told the engine that this driver has started.
    pub(super) fn run_until_closed(&self) {
        while self.run_pending() {
            self.waker.wait();
        }
        self.shared.send(Event::DriverEnded);
    }

    /// Runs the callbacks that are due, and waits for none. In a callback it does nothing.
    ///
    /// Gives false once the reloader is closed. From then on the descriptor stays readable.
    pub fn run_pending(&self) -> bool {
        host::drive(&self.shared)
    }
}

impl AsFd for Driver {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.waker.as_fd()
    }
}

impl fmt::Debug for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Driver").field(&self.waker).finish()
    }
}
