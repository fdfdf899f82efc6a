//! Registering and closing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use once_cell::sync::OnceCell;
use parking_lot::MutexGuard;

use super::Status;
use super::callbacks::{Callback, Callbacks};
use super::crew::Job;
use super::entry::{Entry, Followed, Id, SwapHook};
use super::report::not_read_in_time;
use super::state::{Locked, Shared, Slot, Stage, State, closed, next_id};
use crate::material::generation::Rules;
use crate::runtime::current::Current;
use crate::{Error, ErrorCode, Result, Store, StoreKind, guard};

/// How long a close waits for threads and watches to go. One stuck in a read goes when it can.
const CLEAN_UP: Duration = Duration::from_secs(1);

/// A bundle or watched file as its builder describes it.
pub(super) struct Registration {
    pub shared: Arc<Shared>,
    pub name: String,
    pub label: String,
    pub stores: Vec<(StoreKind, Store)>,
    pub validators: Vec<Callback>,
    pub listeners: Vec<Callback>,
    pub primary_only: bool,
    pub first_rules: Rules,
    pub on_swap: Option<SwapHook>,
}

impl Registration {
    pub fn new(shared: &Arc<Shared>, noun: &str, name: &str) -> Self {
        Self {
            shared: Arc::clone(shared),
            name: name.to_owned(),
            label: format!("{noun} {name:?}"),
            stores: Vec::new(),
            validators: Vec::new(),
            listeners: Vec::new(),
            primary_only: false,
            first_rules: Rules::Start,
            on_swap: None,
        }
    }

    pub fn set_store(&mut self, kind: StoreKind, store: Store) {
        self.stores.retain(|(known, _)| *known != kind);
        self.stores.push((kind, store));
        self.stores.sort_by_key(|(kind, _)| *kind);
    }

    pub fn register(self) -> Result<Handle> {
        let label = self.label.clone();
        self.load().map_err(|error| error.about(label))
    }

    fn load(self) -> Result<Handle> {
        let mut callbacks = Callbacks::default();
        self.validators
            .into_iter()
            .for_each(|call| _ = callbacks.add_validator(call));
        self.listeners
            .into_iter()
            .for_each(|call| _ = callbacks.add_listener(call, self.primary_only));
        let stores = self
            .stores
            .into_iter()
            .map(|(kind, store)| Followed::new(kind, store));
        let entry = Arc::new(Entry {
            id: next_id(),
            name: self.name,
            label: self.label,
            stores: stores.collect::<Result<_>>()?,
            first_rules: self.first_rules,
            on_swap: self.on_swap,
            current: Current::new(),
            reading: AtomicUsize::new(0),
            status_at_close: OnceCell::new(),
        });
        let handle = Handle {
            shared: self.shared,
            entry,
        };
        if let Err(error) = handle.open(callbacks) {
            let _ = handle.close();
            return Err(error);
        }
        Ok(handle)
    }
}

/// What [`Bundle`](crate::Bundle) and [`WatchedFile`](crate::WatchedFile) have in common.
#[derive(Clone)]
pub(super) struct Handle {
    pub shared: Arc<Shared>,
    pub entry: Arc<Entry>,
}

impl Handle {
    fn open(&self, callbacks: Callbacks) -> Result<()> {
        let Self { shared, entry } = self;
        let mut state = shared.enter("register")?;
        if state.labels.contains(&entry.label) {
            let message = "the name is taken on this reloader. Choose another, or close the first.";
            return Err(Error::new(ErrorCode::InvalidArgument, message));
        }
        state.crew.start(shared)?;
        state.labels.insert(entry.label.clone());
        state
            .slots
            .insert(entry.id, Slot::new(Arc::clone(entry), callbacks));
        state.advance(entry.id);

        let _turn = shared.begin_call(&mut state, Some(entry.id));
        let is_read = |state: &State| {
            state
                .slots
                .get(&entry.id)
                .is_none_or(|it| matches!(it.stage, Stage::Ready(_)))
        };
        let waited = shared.wait(&mut state, "the first read", is_read);
        let findings = state.take_findings(entry.id);
        drop(state);

        let reading = entry.stores.get(entry.reading.load(Ordering::Relaxed));
        let loaded = match (findings, waited, reading) {
            (Some((_, findings)), ..) => guard::internal(|| shared.load(entry, findings)),
            (None, Ok(()), _) => Err(closed("the reloader")),
            (None, Err(_), Some(it)) => Err(not_read_in_time(&it.label(), shared.timeout)),
            (None, Err(timeout), None) => Err(timeout),
        };
        if loaded.is_err() {
            // Before the turn ends, so that neither a read that ends late nor a promotion calls
            // the callbacks of a failed entry.
            let slots = shared.state.lock().remove_slots(&[entry.id]);
            drop(slots);
        }
        shared.flush_logs();
        loaded
    }

    pub fn status(&self) -> Status {
        let state = self.shared.state.lock();
        match state.slots.get(&self.entry.id) {
            Some(slot) => state.status(slot),
            None => self
                .entry
                .status_at_close
                .get()
                .cloned()
                .unwrap_or_default(),
        }
    }

    pub fn close(&self) -> Result<()> {
        let id = self.entry.id;
        let mut state = self.shared.state.lock();
        let slots = state.remove_slots(&[id]);
        self.shared
            .finish_closing(state, slots, |state| !state.host.has_turn(id))
    }
}

impl Shared {
    pub fn close(&self) -> Result<()> {
        if !self.state.lock().host.is_inside_callback() {
            self.flush_logs();
        }
        let mut state = self.state.lock();
        state.closed = true;
        let ids: Vec<_> = state.slots.keys().copied().collect();
        let callbacks = (
            state.remove_slots(&ids),
            std::mem::take(&mut state.roles.callbacks),
            state.host.close(),
        );
        self.finish_closing(state, callbacks, |state| state.host.is_idle())
    }

    /// Drops the host's callbacks without the lock, and waits for those that run to return.
    fn finish_closing<T>(
        &self,
        mut state: Locked<'_>,
        callbacks: T,
        have_returned: impl Fn(&State) -> bool,
    ) -> Result<()> {
        self.progress.notify_all();
        MutexGuard::unlocked(&mut state, || drop(callbacks));
        if state.host.is_inside_callback() {
            return Ok(());
        }
        self.wait(&mut state, "a callback to return", have_returned)?;
        let is_untidy = |state: &mut State| {
            state.crew.is_releasing()
                || (state.slots.is_empty() && !state.crew.has_left())
                || (state.closed && state.host.dedicated_drivers > 0)
        };
        self.progress
            .wait_while_for(&mut state, is_untidy, CLEAN_UP);
        Ok(())
    }
}

impl State {
    /// Stops following these entries. The slots hold callbacks: drop them without the lock.
    #[must_use]
    fn remove_slots(&mut self, ids: &[Id]) -> Vec<Slot> {
        let slots: Vec<_> = ids.iter().filter_map(|id| self.slots.remove(id)).collect();
        for slot in &slots {
            let _ = slot.entry.status_at_close.set(self.status(slot));
            self.labels.remove(&slot.entry.label);
            self.crew.set_timer(slot.entry.id, None);
        }
        if !slots.is_empty() {
            self.crew.push(Job::Release(
                slots.iter().map(|slot| slot.entry.id).collect(),
            ));
        }
        if self.slots.is_empty() {
            self.crew.dismiss();
        }
        slots
    }
}
