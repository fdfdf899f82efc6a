//! The back end for Linux, on inotify itself.
//!
//! Whoever follows a path makes the system calls that name it. The thread that reads the events
//! touches no file, so a hung mount holds up only those who follow a path on it.

mod inotify;
mod listener;
mod opens;
mod table;
mod walk;
mod watches;

pub(crate) use watches::Watches;
