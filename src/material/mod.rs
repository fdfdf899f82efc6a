//! From bytes to a checked generation. Nothing here reads a file.

pub(crate) mod checks;
pub(crate) mod digest;
pub(crate) mod formats;
pub(crate) mod generation;
