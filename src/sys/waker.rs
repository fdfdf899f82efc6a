//! A descriptor that is readable while a host thread has work.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, poll};

use crate::error::{Error, ErrorCode, Result};

#[derive(Debug)]
pub(crate) struct Waker {
    reader: OwnedFd,
    /// None where one descriptor is both ends.
    writer: Option<OwnedFd>,
}

impl Waker {
    pub fn new() -> Result<Self> {
        Self::open().map_err(|cause| {
            let message =
                format!("cannot open a descriptor: {cause}. Raise the limit on open files.");
            Error::new(ErrorCode::Unavailable, message)
        })
    }

    #[cfg(all(target_os = "linux", not(test)))]
    fn open() -> io::Result<Self> {
        use rustix::event::{EventfdFlags, eventfd};

        let reader = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        let writer = None;
        Ok(Self { reader, writer })
    }

    /// As with the watches, the unit tests get what other systems do.
    #[cfg(any(test, not(target_os = "linux")))]
    fn open() -> io::Result<Self> {
        let (reader, writer) = std::os::unix::net::UnixStream::pair()?;
        reader.set_nonblocking(true)?;
        writer.set_nonblocking(true)?;
        let (reader, writer) = (reader.into(), Some(writer.into()));
        Ok(Self { reader, writer })
    }

    /// Call it only to change the state, since one read takes back one write.
    pub fn set(&self, is_readable: bool) {
        let writer = self.writer.as_ref().unwrap_or(&self.reader);
        let _ = match is_readable {
            true => rustix::io::write(writer, &1u64.to_ne_bytes()),
            false => rustix::io::read(&self.reader, &mut [0; 8]),
        };
    }

    /// Blocks until it is readable, or a signal arrives.
    pub fn wait(&self) {
        let _ = poll(&mut [PollFd::new(&self.reader, PollFlags::IN)], None);
    }
}

impl AsFd for Waker {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}
