//! Follows paths as the kernel resolves them, with inotify.
//!
//! Whoever follows a path makes the system calls that name it. The thread that reads the events
//! touches no file, so a hung mount holds up only those who follow a path on it.

mod change;
mod inotify;
mod listener;
mod opens;
mod table;
mod walk;
mod watches;

pub(crate) use change::{Change, Unwatched};
pub(crate) use watches::Watches;
