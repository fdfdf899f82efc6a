//! The runtime's side of a bundle or watched file, shared by its handles and the threads.

use std::sync::Arc;

use arc_swap::ArcSwap;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::activity::Activity;
use super::last_good::LastGood;
use super::source::StoreSource;
use crate::engine::protocol::Plan;
use crate::engine::status::Status;
use crate::error::Result;
use crate::material::digest::Digest;
use crate::material::generation::{Generation, Loaded};

pub(crate) struct Target {
    pub plan: Arc<Plan>,
    /// In the order of the plan's stores.
    pub stores: Vec<FollowedStore>,
    pub(super) served: ArcSwap<Generation>,
    pub activity: Arc<Activity>,
    pub last_good: Option<LastGood>,
    pub status_at_close: OnceCell<Status>,
}

pub(crate) struct FollowedStore {
    pub source: StoreSource,
    /// The parse of what was last read, so that a retry derives no key again.
    pub parsed: Mutex<Option<(Digest, Result<Loaded>)>>,
}

impl Target {
    pub fn new(
        plan: Plan,
        sources: Vec<StoreSource>,
        activity: Arc<Activity>,
        last_good: Option<LastGood>,
    ) -> Self {
        let stores = sources.into_iter().map(|source| FollowedStore {
            source,
            parsed: Mutex::new(None),
        });
        Self {
            plan: Arc::new(plan),
            stores: stores.collect(),
            served: ArcSwap::from_pointee(Generation::empty()),
            activity,
            last_good,
            status_at_close: OnceCell::new(),
        }
    }

    /// The generation in service. Taking it needs no lock.
    pub fn current(&self) -> Generation {
        Generation::clone(&self.served.load())
    }
}
