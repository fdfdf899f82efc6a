//! The one lock and the threads. They perform the engine's actions, and decide nothing.

pub(crate) mod activity;
mod copy_format;
pub(crate) mod counters;
pub(crate) mod hook;
pub(crate) mod host;
pub(crate) mod last_good;
pub(crate) mod lifecycle;
pub(crate) mod peers;
pub(crate) mod prometheus;
mod queue;
mod reading;
mod scan;
pub(crate) mod shared;
pub(crate) mod snapshot;
pub(crate) mod source;
pub(crate) mod state;
pub(crate) mod target;
mod threads;
