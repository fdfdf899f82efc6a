//! A descriptor that is readable while a host thread has work.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};

use crate::error::{Error, ErrorCode, Result};

#[derive(Debug)]
pub(crate) struct Waker(OwnedFd);

impl Waker {
    pub fn new() -> Result<Self> {
        let flags = EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK;
        eventfd(0, flags).map(Self).map_err(|cause| {
            let message =
                format!("cannot open a descriptor: {cause}. Raise the limit on open files.");
            Error::new(ErrorCode::Unavailable, message)
        })
    }

    /// Either call fails only when the descriptor is in that state already.
    pub fn set(&self, is_readable: bool) {
        let _ = match is_readable {
            true => rustix::io::write(&self.0, &1u64.to_ne_bytes()),
            false => rustix::io::read(&self.0, &mut [0; 8]),
        };
    }

    /// Blocks until it is readable, or a signal arrives.
    pub fn wait(&self) {
        let _ = poll(&mut [PollFd::new(&self.0, PollFlags::IN)], None);
    }
}

impl AsFd for Waker {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
