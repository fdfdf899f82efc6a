//! The rustls configs, in real handshakes.

mod admission;
mod following;
mod handover;
mod impostors;
mod metrics;
mod peers;
mod renewals;
mod revocation;
mod sources;
#[path = "../support/mod.rs"]
mod support;
mod tokio_recipe;
