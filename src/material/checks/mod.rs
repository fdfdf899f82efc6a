//! Decides whether a store that parsed may go into service. It is handed the time.

mod chains;
mod keys;
mod lists;
mod renewal;
mod requirements;
mod review;
mod run;
mod trust;

pub(super) use self::keys::incomplete_chains;
pub(super) use self::review::Change;
pub(crate) use self::review::Refusal;
pub(super) use self::run::{reminders, run};
