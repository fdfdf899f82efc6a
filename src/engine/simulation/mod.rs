//! The engine under a virtual clock, with a pretend disk, workers and host.

mod file;
mod host;
mod properties;
mod requests;
mod scheduling;
mod world;
