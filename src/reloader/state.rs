//! What the threads of a reloader share. The one lock is never held across I/O or a callback.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Status;
use super::callbacks::Callbacks;
use super::crew::Crew;
use super::entry::{Entry, Id};
use super::host::Host;
use super::look::Findings;
use super::roles::Roles;
use crate::counters::{Outcome, Tally};
use crate::material::digest::Digest;
use crate::schedule::Schedule;
use crate::sys::watch::{Unwatched, Watches};
use crate::{Error, ErrorCode, Result};

pub(super) struct Shared {
    pub state: Mutex<State>,
    /// Signalled whenever something ends that a caller may be waiting for.
    pub progress: Condvar,
    pub timeout: Duration,
    /// None when file events are switched off.
    pub watches: Option<Watches>,
}

pub(super) type Locked<'a> = MutexGuard<'a, State>;

impl Shared {
    /// Waits until `done`, and says so if the timeout comes first.
    pub fn wait(
        &self,
        state: &mut Locked<'_>,
        what: &str,
        done: impl Fn(&State) -> bool,
    ) -> Result<()> {
        self.progress
            .wait_while_for(state, |state| !done(state), self.timeout);
        if done(state) {
            return Ok(());
        }
        let message = format!("gave up after {:?} of waiting for {what}.", self.timeout);
        Err(Error::new(ErrorCode::TimedOut, message))
    }

    /// Takes the lock for a call that may wait for callbacks, and so must not come from one.
    pub fn enter(&self, call: &str) -> Result<Locked<'_>> {
        let state = self.state.lock();
        if state.host.is_inside_callback() {
            let message =
                format!("{call} cannot be called from a callback. Call it from another thread.");
            return Err(Error::new(ErrorCode::InsideCallback, message));
        }
        state.ensure_open()?;
        Ok(state)
    }
}

pub(super) struct State {
    pub closed: bool,
    pub window: Duration,
    /// In the order of registration. A closed entry has none.
    pub slots: BTreeMap<Id, Slot>,
    pub labels: HashSet<String>,
    pub lost_events_at: Option<Instant>,
    pub roles: Roles,
    pub crew: Crew,
    pub host: Host,
}

impl State {
    pub fn ensure_open(&self) -> Result<()> {
        if self.closed {
            Err(closed("the reloader"))
        } else {
            Ok(())
        }
    }

    pub fn slot(&mut self, entry: &Entry) -> Result<&mut Slot> {
        self.slots
            .get_mut(&entry.id)
            .ok_or_else(|| closed(&entry.label))
    }

    pub fn status(&self, slot: &Slot) -> Status {
        let callback_error = slot.callbacks.error(self.roles.role);
        Status {
            generation: slot.entry.current.get().number(),
            in_sync: slot.schedule.is_in_sync() && callback_error.is_none(),
            last_error: slot.schedule.first_error().or(callback_error).cloned(),
            last_reload: slot.last_reload,
            successes: slot.successes,
            failures: slot.failures,
        }
    }
}

pub(super) fn closed(what: &str) -> Error {
    Error::new(ErrorCode::Closed, format_args!("{what} is closed."))
}

/// Numbers entries and callbacks, in the order of their making.
pub(super) fn next_id() -> Id {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// What changes about an open bundle or watched file.
pub(super) struct Slot {
    pub entry: Arc<Entry>,
    pub schedule: Schedule,
    pub stage: Stage,
    pub callbacks: Callbacks,
    pub unwatched: Option<Unwatched>,
    pub last_reload: Option<SystemTime>,
    tallies: Vec<Tally>,
    successes: u64,
    failures: u64,
}

impl Slot {
    pub fn new(entry: Arc<Entry>, callbacks: Callbacks) -> Self {
        let stores = entry.stores.iter();
        Self {
            schedule: Schedule::new(
                stores.clone().map(|it| it.store.files().count()),
                Instant::now(),
            ),
            tallies: stores.map(|it| Tally::new(it.kind, &it.store)).collect(),
            entry,
            stage: Stage::Idle,
            callbacks,
            unwatched: None,
            last_reload: None,
            successes: 0,
            failures: 0,
        }
    }

    pub fn count(&mut self, store: usize, outcome: Outcome, digest: Digest) {
        self.tallies[store].count(outcome, digest);
        match outcome {
            Outcome::Success => self.successes += 1,
            Outcome::Failure => self.failures += 1,
        }
    }
}

/// Where an entry's one look stands.
pub(super) enum Stage {
    Idle,
    Queued,
    /// A worker reads and parses.
    Reading,
    /// Waits for a host thread.
    Ready(Findings),
    /// A host thread checks, swaps and calls back.
    Deciding,
}
