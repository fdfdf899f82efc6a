//! A worker's half of a look: set the watches, read, and parse what has changed and settled.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use log::Level;

use super::entry::{Entry, Followed, Id};
use super::state::{Shared, Stage, State};
use crate::material::digest::Digest;
use crate::material::generation::{Loaded, Rules};
use crate::runtime::snapshot::Snapshot;
use crate::runtime::source::HostReader;
use crate::schedule::Look;
use crate::sys::watch::Unwatched;
use crate::{Error, ErrorCode, Result, guard};

/// What a look leaves for a host thread to decide.
pub(super) struct Findings {
    pub look: Look,
    pub candidates: Vec<Candidate>,
}

/// A store whose settled content differs from what is served.
pub(super) struct Candidate {
    pub store: usize,
    pub digest: Digest,
    pub parse: Parse,
}

pub(super) enum Parse {
    Done(Result<Loaded>),
    /// The host's reader gets these bytes, after the core's refusal if the core tried.
    ForHost(HostReader, Snapshot, Option<Error>),
}

impl Shared {
    pub fn look(&self, id: Id) {
        let Some((entry, look)) = self.begin_look(id) else {
            return;
        };
        self.survive_panic(&entry, || self.read(&entry, look));
    }

    /// Runs half of a look. After a panic the look is ended, so that the next one can happen.
    pub fn survive_panic(&self, entry: &Entry, half: impl FnOnce()) {
        if let Err(error) = guard::panics(half) {
            let mut state = self.state.lock();
            state.host.log(Level::Error, &entry.label, error);
            state.end_look(entry, Vec::new());
            self.progress.notify_all();
        }
    }

    fn read(&self, entry: &Entry, look: Look) {
        let id = entry.id;
        let unwatched = self.follow(entry);
        let snapshots = entry.stores.iter().enumerate().map(|(index, followed)| {
            entry.reading.store(index, Ordering::Relaxed);
            Snapshot::take(&followed.store)
        });
        let changed = self.select_changed(entry, snapshots.collect(), unwatched);
        let candidates: Vec<_> = changed
            .into_iter()
            .map(|(store, snapshot)| parse(entry, store, snapshot))
            .collect();

        let mut guard = self.state.lock();
        let state = &mut *guard;
        let Some(slot) = state.slots.get_mut(&id) else {
            // It was closed meanwhile, maybe before this look set its watches.
            drop(guard);
            return self.forget(&[id]);
        };
        state.crew.set_timer(id, None);
        let generation = entry.current.get();
        let has_calls = !slot
            .callbacks
            .due(&generation, state.roles.role, look.retries_callbacks)
            .is_empty();
        if candidates.is_empty() && !has_calls && entry.is_loaded() {
            drop(guard);
            return self.end_look(entry);
        }
        slot.stage = Stage::Ready(Findings { look, candidates });
        state.host.offer(id);
        self.progress.notify_all();
    }

    pub fn end_look(&self, entry: &Entry) {
        let reminders = entry.current.get().reminders(std::time::SystemTime::now());
        self.state.lock().end_look(entry, reminders);
        self.progress.notify_all();
    }

    pub fn forget(&self, entries: &[Id]) {
        if let Some(watches) = &self.watches {
            // notify panics on being dropped if its thread has died.
            let _ = guard::panics(|| entries.iter().for_each(|id| watches.forget(*id)));
        }
    }

    fn begin_look(&self, id: Id) -> Option<(Arc<Entry>, Look)> {
        let state = &mut *self.state.lock();
        let slot = state.slots.get_mut(&id)?;
        let now = Instant::now();
        slot.stage = Stage::Reading;
        state.crew.set_timer(id, Some(now + self.timeout));
        Some((
            Arc::clone(&slot.entry),
            slot.schedule.begin_look(state.window, now),
        ))
    }

    /// Sets the watches for all the entry's files. Gives the first reason why some are missing.
    fn follow(&self, entry: &Entry) -> Option<Unwatched> {
        let watches = self.watches.as_ref()?;
        let stores = entry.stores.iter().enumerate();
        let outcomes = stores.flat_map(|(store, followed)| {
            entry.reading.store(store, Ordering::Relaxed);
            followed
                .store
                .files()
                .map(|(_, path)| watches.follow(entry.id, path))
        });
        outcomes.fold(Ok(()), Result::and).err()
    }

    /// Tells the schedule what was read, and keeps the stores that have settled on new content.
    fn select_changed(
        &self,
        entry: &Entry,
        snapshots: Vec<Snapshot>,
        unwatched: Option<Unwatched>,
    ) -> Vec<(usize, Snapshot)> {
        let generation = entry.current.get();
        let mut state = self.state.lock();
        state.report_watching(entry, unwatched);

        let mut changed = Vec::new();
        for (store, (followed, snapshot)) in entry.stores.iter().zip(snapshots).enumerate() {
            let Ok(slot) = state.slot(entry) else { break };
            let served = generation.loaded(followed.kind).map(|loaded| loaded.digest);
            let differs = served != Some(snapshot.digest());
            if !slot.schedule.on_read(
                store,
                &snapshot.sightings(followed.kind),
                differs,
                Instant::now(),
            ) {
                continue;
            }
            if differs {
                changed.push((store, snapshot));
            } else {
                *followed.parsed.lock() = None;
                state.report_unchanged(entry, store);
            }
        }
        changed
    }
}

impl State {
    fn end_look(&mut self, entry: &Entry, reminders: Vec<String>) {
        let Some(slot) = self.slots.get_mut(&entry.id) else {
            return;
        };
        let now = Instant::now();
        slot.schedule.end_look(slot.unwatched.is_none(), now);
        slot.stage = Stage::Idle;
        for reminder in slot.schedule.due_reminders(reminders, now) {
            self.host.log(Level::Warn, &entry.label, reminder);
        }
        self.advance(entry.id);
    }
}

fn parse(entry: &Entry, store: usize, snapshot: Snapshot) -> Candidate {
    entry.reading.store(store, Ordering::Relaxed);
    let followed = &entry.stores[store];
    let digest = snapshot.digest();
    let host_reader = followed
        .store
        .host_reader
        .as_ref()
        .filter(|_| snapshot.is_readable());
    let is_lenient = entry.first_rules == Rules::LenientStart && !entry.is_loaded();

    let parse = match host_reader {
        Some(reader) if reader.always => Parse::ForHost(reader.clone(), snapshot, None),
        _ => match (parse_once(followed, &snapshot), host_reader) {
            (Err(error), Some(reader)) if is_lenient || error.code() == ErrorCode::Unsupported => {
                Parse::ForHost(reader.clone(), snapshot, Some(error))
            }
            (parsed, _) => Parse::Done(parsed),
        },
    };
    Candidate {
        store,
        digest,
        parse,
    }
}

fn parse_once(followed: &Followed, snapshot: &Snapshot) -> Result<Loaded> {
    let Followed {
        kind,
        store,
        parsed,
    } = followed;
    let digest = snapshot.digest();
    let known = parsed
        .lock()
        .take()
        .filter(|(known, _)| *known == digest && snapshot.is_readable());
    let loaded = match known {
        Some((_, loaded)) => loaded,
        None => Loaded::new(
            *kind,
            store.label(*kind),
            digest,
            snapshot.parse(*kind, store),
        ),
    };
    *parsed.lock() = Some((digest, loaded.clone()));
    loaded
}
