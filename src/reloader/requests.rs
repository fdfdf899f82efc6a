//! Reloads that someone asks for, and their answers.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::entry::Entry;
use super::report::not_read_in_time;
use super::state::{Locked, Shared, State, closed};
use crate::schedule::{Ticket, Trigger};
use crate::{Error, Result, StoreKind};

/// What a reload or a promotion found for one store.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReloadResult {
    /// The name of the bundle or watched file.
    pub bundle: String,
    /// Which of its stores this is.
    pub store: StoreKind,
    /// The store's file; none for bytes in memory.
    pub path: Option<PathBuf>,
    /// None when what is on disk is in service, whether or not it was new.
    pub error: Option<Error>,
}

impl Shared {
    pub fn reload_one(&self, entry: &Arc<Entry>) -> Result<Vec<ReloadResult>> {
        let mut state = self.enter("reload")?;
        state.slot(entry)?;
        self.reload(state, vec![Arc::clone(entry)], Trigger::Manual)
    }

    pub fn reload_all(&self, trigger: Trigger) -> Result<Vec<ReloadResult>> {
        let state = self.enter("reload")?;
        let entries = state.slots.values().map(|slot| Arc::clone(&slot.entry));
        let loaded = entries.filter(|entry| entry.is_loaded()).collect();
        self.reload(state, loaded, trigger)
    }

    fn reload(
        &self,
        mut state: Locked<'_>,
        entries: Vec<Arc<Entry>>,
        trigger: Trigger,
    ) -> Result<Vec<ReloadResult>> {
        let deadline = Instant::now() + self.timeout;
        let tickets: Vec<_> = entries
            .iter()
            .filter_map(|it| Some((it, state.request(it, trigger)?)))
            .collect();
        for (entry, ticket) in &tickets {
            let is_open = |state: &State| {
                state
                    .slots
                    .get(&entry.id)
                    .is_some_and(|slot| !slot.schedule.has_answered(*ticket))
            };
            while is_open(&state) && Instant::now() < deadline {
                // This may be the very thread that polls the driver. And a promotion must not go
                // stale behind a driver that is stuck in some other bundle's callback.
                let must_help = state.host.dedicated_drivers == 0 || trigger == Trigger::Promotion;
                if !(must_help && self.decide_next(&mut state)) {
                    self.progress.wait_until(&mut state, deadline);
                }
            }
        }
        state.ensure_open()?;
        let results = tickets
            .iter()
            .flat_map(|(entry, ticket)| self.answer(&state, entry, *ticket))
            .collect();
        drop(state);
        self.flush_logs();
        Ok(results)
    }

    fn answer(&self, state: &State, entry: &Entry, ticket: Ticket) -> Vec<ReloadResult> {
        let results = entry
            .stores
            .iter()
            .enumerate()
            .map(|(store, followed)| ReloadResult {
                bundle: entry.name.clone(),
                store: followed.kind,
                path: followed.store.path().map(Path::to_owned),
                error: match state.slots.get(&entry.id) {
                    None => Some(closed(&entry.label)),
                    Some(slot) if !slot.schedule.has_judged(store, ticket) => {
                        Some(not_read_in_time(&followed.label(), self.timeout))
                    }
                    Some(slot) => slot
                        .schedule
                        .error(store)
                        .or(slot.callbacks.error(state.roles.role))
                        .cloned(),
                },
            });
        results.collect()
    }
}

impl State {
    pub fn request(&mut self, entry: &Entry, trigger: Trigger) -> Option<Ticket> {
        let ticket = self
            .slot(entry)
            .ok()?
            .schedule
            .request(trigger, Instant::now());
        self.advance(entry.id);
        Some(ticket)
    }
}
