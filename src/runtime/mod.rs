//! The lock and the threads, which perform the engine's actions.

pub(crate) mod current;
pub(crate) mod snapshot;
pub(crate) mod source;
