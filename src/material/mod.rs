//! From bytes to a checked generation. Nothing here reads a file or a clock.

pub(crate) mod admission;
mod authorities;
pub(crate) mod checks;
pub(crate) mod digest;
pub(crate) mod formats;
pub(crate) mod generation;
mod group;
mod handover;
mod path;
pub(crate) mod revocation;
pub(crate) mod rules;
mod server_names;
mod stores;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod usage;
