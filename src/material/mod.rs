//! From bytes to a checked generation. Nothing here reads a file or a clock.

pub(crate) mod checks;
pub(crate) mod digest;
mod expiry;
pub(crate) mod formats;
pub(crate) mod generation;
mod group;
pub(crate) mod revocation;
pub(crate) mod rules;
mod server_names;
mod stores;
pub(crate) mod usage;
