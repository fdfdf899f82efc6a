//! A way to remove a callback.

use std::fmt;
use std::sync::{Arc, Weak};

use crate::engine::protocol::{EntryId, Event, HookId};
use crate::runtime::shared::Shared;

/// A callback that was added to a live bundle or reloader. Dropping this leaves it in place.
#[derive(Clone)]
pub struct Subscription {
    shared: Weak<Shared>,
    entry: Option<EntryId>,
    hook: HookId,
}

impl Subscription {
    /// Removes the callback. A call that has begun runs to its end; no other will start.
    pub fn remove(&self) {
        if let Some(shared) = self.shared.upgrade() {
            shared.send(Event::RemoveHook(self.entry, self.hook));
        }
    }

    pub(super) fn new(shared: &Arc<Shared>, entry: Option<EntryId>, hook: HookId) -> Self {
        let shared = Arc::downgrade(shared);
        Self {
            shared,
            entry,
            hook,
        }
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Subscription").field(&self.hook).finish()
    }
}
