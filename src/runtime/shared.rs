//! What the threads of a reloader share. The one lock is never held across I/O or a callback.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::hook::Hook;
use super::state::State;
use super::target::Target;
use super::{activity, counters};
use crate::engine::peers::Peers;
use crate::engine::protocol::{Event, HookId};
use crate::engine::status::Status;
use crate::material::formats::StoreKind;
use crate::sys::watch::Watches;

/// How long a status waits for a swap that is under way.
const COMMIT_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Shared {
    pub state: Mutex<State>,
    pub(super) progress: Arc<Condvar>,
    /// None when file events are switched off.
    pub watches: Option<Watches>,
}

impl Shared {
    pub fn new(state: State, file_events: bool) -> Arc<Self> {
        counters::start();
        Arc::new_cyclic(|shared| Self {
            progress: Arc::clone(&state.progress),
            state: Mutex::new(state),
            watches: file_events.then(|| watches(shared.clone())),
        })
    }

    /// For an event that leaves this thread nothing to do.
    pub fn send(&self, event: Event) {
        let next = self.state.lock().handle(event);
        drop(next);
    }

    /// Numbers a hook and keeps it, until the engine releases it.
    pub fn keep(&self, hook: Hook) -> HookId {
        let id = next_id();
        self.state.lock().hooks.insert(id, hook);
        id
    }

    /// Whoever has seen a new certificate in a handshake then finds it in the status too.
    pub fn status(&self, target: &Target) -> Status {
        let id = target.plan.id;
        let mut state = self.state.lock();
        let is_committing =
            |state: &mut State| state.engine.is_committing(id) && !state.is_inside_callback();
        self.progress
            .wait_while_for(&mut state, is_committing, COMMIT_PATIENCE);
        let at_close = || target.status_at_close.get().cloned();
        let (status, served) = (state.engine.status(id).or_else(at_close), target.current());
        drop(state);
        // These verify signatures, which must not happen under the lock.
        let peers = match served.has(StoreKind::File) {
            true => Peers::default(),
            false => target.activity.peers(),
        };
        Status {
            chain_expiry: served.chain_expiry(),
            authority_expiry: activity::authority_expiry(&served, &peers),
            peers,
            next_list_update: served.next_list_update(),
            ..status.unwrap_or_default()
        }
    }
}

/// Numbers entries, hooks and requests, in the order of their making.
pub(crate) fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn watches(shared: Weak<Shared>) -> Watches {
    Watches::new(Arc::new(move |followers, change| {
        let Some(shared) = shared.upgrade() else {
            return;
        };
        // Under one lock, so that no scan begins between the two halves of one change.
        let mut state = shared.state.lock();
        for follower in followers {
            let path = Arc::clone(&follower.path);
            let _ = state.handle(Event::Changed(follower.entry, path, change));
        }
    }))
}
