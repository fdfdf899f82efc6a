//! Every decision of a reloader: `Engine::handle(event, now)` answers with actions.
//!
//! Nothing here does I/O, starts a thread, takes a lock or reads a clock. The host's callbacks are
//! known only by their numbers.

mod context;
mod copies;
mod disk;
mod entries;
mod entry;
mod files;
pub(crate) mod handover;
mod hooks;
pub(crate) mod machine;
pub(crate) mod messages;
pub(crate) mod peers;
pub(crate) mod protocol;
mod record;
mod request;
mod retry;
mod roles;
pub(crate) mod schedule;
mod scope;
mod selection;
pub(crate) mod settling;
pub(crate) mod status;
mod task;

#[cfg(test)]
mod simulation;
