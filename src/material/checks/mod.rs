//! Decides whether a store that parsed may go into service. It is handed the time.

mod keys;
mod lists;
mod review;
mod run;
mod trust;

pub(super) use self::keys::incomplete_chains;
pub(super) use self::lists::next_list_update;
pub(super) use self::review::Change;
pub(crate) use self::review::Refusal;
pub(super) use self::run::{reminders, run};
