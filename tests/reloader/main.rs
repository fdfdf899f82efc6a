//! The reloader through its public API, on real files.

#[path = "../support/mod.rs"]
mod support;

mod callbacks;
mod deciding;
mod expiry;
mod faults;
mod folders;
mod handovers;
mod last_good;
mod layouts;
mod lifecycle;
mod paths;
mod random_operations;
mod roles;
mod sources;
mod telling;
mod timing;
mod writers;
