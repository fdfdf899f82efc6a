//! Follows paths as the kernel resolves them.
//!
//! The unit tests get the portable back end on Linux too, so that it is tested with no further
//! build. Every other test gets the one that Linux programs do.

#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only inotify tells so much")
)]
mod change;
#[cfg(target_os = "linux")]
#[cfg_attr(test, allow(dead_code, unused_imports))]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;
mod resolver;

pub(crate) use change::{Change, Unwatched};
#[cfg(all(target_os = "linux", not(test)))]
pub(crate) use linux::Watches;
#[cfg(any(test, not(target_os = "linux")))]
pub(crate) use portable::Watches;
