//! The record of a bundle's peers. Its locks are its own, so no handshake waits for the reloader.

pub(crate) mod chain;
pub(crate) mod connection;
pub(super) mod record;
pub(crate) mod report;
#[cfg(test)]
mod tests;
