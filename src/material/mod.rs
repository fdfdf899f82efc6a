//! From bytes to a checked generation. Nothing here reads a file or a clock.

pub(crate) mod checks;
pub(crate) mod digest;
pub(crate) mod formats;
pub(crate) mod generation;
mod group;
pub(crate) mod revocation;
pub(crate) mod rules;
mod server_names;
mod stores;
