//! The engine under a virtual clock, with a pretend disk, workers and host.

mod file;
mod handovers;
mod host;
mod node;
mod properties;
mod requests;
mod scheduling;
mod world;
