//! The rustls configs, in real handshakes.

mod following;
mod impostors;
mod peers;
mod renewals;
mod revocation;
mod sources;
#[path = "../support/mod.rs"]
mod support;
