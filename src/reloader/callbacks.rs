//! The host's callbacks on a bundle or a watched file, and what each has been told.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::Role;
use super::entry::{Entry, Id};
use super::state::{Shared, next_id};
use crate::schedule::Trigger;
use crate::{Error, ErrorCode, Generation, Result, guard};

/// What a callback returns. An error or a panic refuses the candidate, or fails the callback.
pub type CallbackResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

pub(super) type Callback = Arc<dyn Fn(&Generation) -> CallbackResult + Send + Sync>;

/// A callback that was added to a live bundle or reloader. Dropping this leaves it in place.
#[derive(Clone)]
pub struct Subscription {
    pub(super) shared: Weak<Shared>,
    pub(super) entry: Option<Id>,
    pub(super) callback: Id,
}

impl Subscription {
    /// Removes the callback. A call that has begun runs to its end; no other will start.
    pub fn remove(&self) {
        let Some(shared) = self.shared.upgrade() else {
            return;
        };
        let mut state = shared.state.lock();
        let role_callback = state.roles.callbacks.remove(&self.callback);
        let slot = self.entry.and_then(|entry| state.slots.get_mut(&entry));
        let callback = slot.and_then(|slot| slot.callbacks.remove(self.callback));
        // Dropping a callback runs the host's code.
        drop((state, role_callback, callback));
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Subscription").field(&self.callback).finish()
    }
}

/// In the order of their adding.
#[derive(Default)]
pub(super) struct Callbacks {
    validators: BTreeMap<Id, Callback>,
    listeners: BTreeMap<Id, Listener>,
    /// A promotion is under way, and will call the primary-only listeners itself.
    awaits_promotion: bool,
    last_failed_generation: u64,
}

struct Listener {
    call: Callback,
    primary_only: bool,
    /// The number of the generation that it was last given, and how that went.
    given: u64,
    error: Option<Error>,
}

impl Callbacks {
    pub fn add_validator(&mut self, call: Callback) -> Id {
        let id = next_id();
        self.validators.insert(id, call);
        id
    }

    pub fn add_listener(&mut self, call: Callback, primary_only: bool) -> Id {
        let id = next_id();
        self.listeners.insert(
            id,
            Listener {
                call,
                primary_only,
                given: 0,
                error: None,
            },
        );
        id
    }

    /// The listeners that may run and lack this generation, with those that failed on a `retry`.
    pub fn due(&self, generation: &Generation, role: Role, retry: bool) -> Vec<Id> {
        let lacks =
            |it: &Listener| it.given != generation.number() || (retry && it.error.is_some());
        let due = self
            .listeners
            .iter()
            .filter(|(_, it)| self.may_run(it, role) && lacks(it));
        due.map(|(id, _)| *id).collect()
    }

    /// The first failure that stands. On a standby, primary-only listeners are owed nothing.
    pub fn error(&self, role: Role) -> Option<&Error> {
        let active = self
            .listeners
            .values()
            .filter(|it| !it.primary_only || role == Role::Primary);
        active.filter_map(|it| it.error.as_ref()).next()
    }

    pub fn is_first_failure_on(&mut self, generation: &Generation) -> bool {
        std::mem::replace(&mut self.last_failed_generation, generation.number())
            != generation.number()
    }

    /// Holds the primary-only listeners back for the promotion. Says whether there are any.
    pub fn await_promotion(&mut self) -> bool {
        self.awaits_promotion = self.listeners.values().any(|it| it.primary_only);
        self.awaits_promotion
    }

    /// Lets the primary-only listeners run again, and names them.
    pub fn promote(&mut self) -> Vec<Id> {
        self.awaits_promotion = false;
        self.listeners
            .iter()
            .filter(|(_, it)| it.primary_only)
            .map(|(id, _)| *id)
            .collect()
    }

    fn may_run(&self, listener: &Listener, role: Role) -> bool {
        !listener.primary_only || (role == Role::Primary && !self.awaits_promotion)
    }

    fn remove(&mut self, id: Id) -> Option<Callback> {
        self.validators
            .remove(&id)
            .or_else(|| Some(self.listeners.remove(&id)?.call))
    }
}

/// Who hears of a listener's failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Failure {
    /// The listener is being added, and that fails.
    ToCaller,
    ToLogAndCounters,
}

/// The callers of these have the entry's turn, except where a listener is added.
impl Shared {
    pub fn validate(&self, entry: &Entry, candidate: &Generation) -> Result<()> {
        let mut next = 0;
        loop {
            let mut state = self.state.lock();
            let Some((id, call)) = state.slot(entry)?.callbacks.validators.range(next..).next()
            else {
                return Ok(());
            };
            next = id + 1;
            let call = Arc::clone(call);
            drop(state);
            guard::callback(ErrorCode::Rejected, || call(candidate))?;
        }
    }

    pub fn deliver(&self, entry: &Entry, retry: bool) {
        for id in self.due_listeners(entry, retry) {
            let _ = self.call_listener(entry, id, Failure::ToLogAndCounters);
        }
    }

    pub fn deliver_first(&self, entry: &Entry) -> Result<()> {
        let mut due = self.due_listeners(entry, false).into_iter();
        due.try_for_each(|id| self.call_listener(entry, id, Failure::ToCaller))
    }

    /// Gives the listener the current generation, unless it has been removed or may not run.
    pub fn call_listener(&self, entry: &Entry, id: Id, failure: Failure) -> Result<()> {
        let generation = entry.current.get();
        let mut state = self.state.lock();
        let role = state.roles.role;
        let Ok(slot) = state.slot(entry) else {
            return Ok(());
        };
        let callbacks = &slot.callbacks;
        let Some(listener) = callbacks
            .listeners
            .get(&id)
            .filter(|it| callbacks.may_run(it, role))
        else {
            return Ok(());
        };
        let (call, primary_calls) = (
            Arc::clone(&listener.call),
            usize::from(listener.primary_only),
        );
        state.roles.primary_calls += primary_calls;
        drop(state);

        let outcome =
            guard::callback(ErrorCode::CallbackFailed, || call(&generation)).map_err(|error| {
                error.about(format_args!(
                    "a reload callback failed on generation {}",
                    generation.number()
                ))
            });
        drop(call);

        let mut state = self.state.lock();
        state.roles.primary_calls -= primary_calls;
        self.progress.notify_all();
        let listener = state
            .slot(entry)
            .ok()
            .and_then(|slot| slot.callbacks.listeners.get_mut(&id));
        let is_repeat = listener.is_some_and(|listener| {
            let failed_on_it_before =
                listener.given == generation.number() && listener.error.is_some();
            listener.given = generation.number();
            listener.error = outcome.clone().err();
            failed_on_it_before
        });
        if let (Err(error), Failure::ToLogAndCounters, false) = (&outcome, failure, is_repeat) {
            state.report_callback_failure(entry, &generation, error);
        }
        outcome
    }

    pub fn add_validator(self: &Arc<Self>, entry: &Entry, call: Callback) -> Subscription {
        // The clone keeps a callback that is not added from being dropped under the lock.
        let added = self
            .state
            .lock()
            .slot(entry)
            .map(|slot| slot.callbacks.add_validator(call.clone()));
        self.subscription(Some(entry.id), added.unwrap_or_default())
    }

    pub fn add_listener(
        self: &Arc<Self>,
        entry: &Entry,
        call: Callback,
        primary_only: bool,
    ) -> Result<Subscription> {
        let is_inside_callback = self.state.lock().host.is_inside_callback();
        let turn = (!is_inside_callback)
            .then(|| self.take_turn(entry))
            .transpose()?;

        let id = {
            let mut state = self.state.lock();
            let slot = state.slot(entry)?;
            let id = slot.callbacks.add_listener(call.clone(), primary_only);
            if turn.is_none() {
                // Waiting for the turn could deadlock here, so the next look does the first call.
                slot.schedule.prompt(Trigger::Refresh, Instant::now());
                state.advance(entry.id);
            }
            id
        };
        let subscription = self.subscription(Some(entry.id), id);
        if turn.is_some() {
            let first_call = self.call_listener(entry, id, Failure::ToCaller);
            first_call
                .map_err(|error| error.about(&entry.label))
                .inspect_err(|_| subscription.remove())?;
        }
        Ok(subscription)
    }

    pub fn subscription(self: &Arc<Self>, entry: Option<Id>, callback: Id) -> Subscription {
        Subscription {
            shared: Arc::downgrade(self),
            entry,
            callback,
        }
    }

    fn due_listeners(&self, entry: &Entry, retry: bool) -> Vec<Id> {
        let mut state = self.state.lock();
        let role = state.roles.role;
        let slot = state.slot(entry);
        slot.map(|slot| slot.callbacks.due(&entry.current.get(), role, retry))
            .unwrap_or_default()
    }
}
