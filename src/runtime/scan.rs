//! A worker's part of a scan: watch, read, parse and check, as the engine asks.

use std::collections::HashMap;
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use super::shared::Shared;
use super::snapshot::Snapshot;
use super::source::HostReader;
use super::target::{FollowedStore, Target};
use crate::engine::handover::Progress;
use crate::engine::protocol::{EntryId, Event, Reading, Report, Work};
use crate::error::{Error, ErrorCode, Result};
use crate::guard;
use crate::material::digest::Digest;
use crate::material::formats::Contents;
use crate::material::generation::Loaded;
use crate::sys::thread;

const COPY_PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn scan(shared: &Shared, id: EntryId) {
    let state = shared.state.lock();
    let Some(target) = state.targets.get(&id).map(|(it, _)| Arc::clone(it)) else {
        return;
    };
    drop(state);

    let mut worker = Worker {
        shared,
        target,
        snapshots: HashMap::new(),
    };
    let mut report = Report::Started;
    loop {
        let mut state = shared.state.lock();
        let mut next = state.handle(Event::Worker(id, report));
        let is_closed = !state.targets.contains_key(&id);
        drop(state);
        if is_closed {
            // The close may have come before this scan set its watches.
            return unwatch(shared, &[id]);
        }
        let Some(work) = next.work.take() else {
            return;
        };
        report = guard::panics(|| worker.perform(work)).unwrap_or_else(Report::Crashed);
    }
}

pub(super) fn unwatch(shared: &Shared, entries: &[EntryId]) {
    if let Some(watches) = &shared.watches {
        let _ = guard::panics(|| entries.iter().for_each(|id| watches.forget(*id)));
    }
}

pub(super) fn save(shared: &Shared, target: &Target) {
    if let Some(last_good) = &target.last_good {
        let state = shared.state.lock();
        let (served, key) = (target.current(), state.engine.waiting_key(target.plan.id));
        drop(state);
        let outcome = guard::internal(|| last_good.save(&served, key, &target.plan));
        shared.send(Event::Saved(target.plan.id, outcome));
    }
}

struct Worker<'a> {
    shared: &'a Shared,
    target: Arc<Target>,
    snapshots: HashMap<usize, Arc<Snapshot>>,
}

impl Worker<'_> {
    fn perform(&mut self, work: Work) -> Report {
        match work {
            Work::Restore => Report::Restored(self.restore()),
            Work::Read(store) => Report::Read(self.read(store)),
            Work::Parse { store, is_lenient } => Report::Parsed(self.parse(store, is_lenient)),
            Work::Check {
                served,
                changed,
                mut rules,
            } => {
                let changed: Vec<_> = changed.iter().collect();
                rules.plays = self.target.activity.played();
                let candidate = served.propose(&changed, rules, SystemTime::now());
                Report::Checked(candidate.map(|it| self.target.activity.warn_of_removals(it)))
            }
        }
    }

    fn restore(&mut self) -> Result<Option<(Vec<Digest>, Progress)>> {
        let target = Arc::clone(&self.target);
        let (sender, restored) = mpsc::channel();
        // On a thread of its own, so that a folder which hangs cannot stop a start on good files.
        thread::spawn("storewatch-copy", move || {
            let stores = target.plan.stores.iter().zip(&target.stores);
            let stores = stores.map(|(plan, store)| (plan.kind, &store.source));
            let _ = sender.send(target.last_good.as_ref().map(|copy| copy.restore(stores)));
        })?;
        let restored = restored.recv_timeout(COPY_PATIENCE).map_err(|_| {
            let message =
                format!("it was not read within {COPY_PATIENCE:?}. Look for a hung mount.");
            Error::new(ErrorCode::TimedOut, message)
        })?;
        Ok(restored
            .transpose()?
            .flatten()
            .map(|(snapshots, progress)| {
                let numbered = snapshots.into_iter().enumerate();
                let digests = numbered.map(|(store, it)| self.keep(store, it));
                (digests.collect(), progress)
            }))
    }

    fn read(&mut self, store: usize) -> Reading {
        let plan = &self.target.plan;
        let outcomes = self.shared.watches.iter().flat_map(|watches| {
            let paths = plan.stores[store].paths.iter();
            paths.map(|path| watches.follow(plan.id, path))
        });
        let unwatched = outcomes.fold(Ok(()), Result::and).err();

        let snapshot = Snapshot::take(plan.stores[store].kind, &self.target.stores[store].source);
        let files = snapshot.sightings();
        Reading {
            digest: self.keep(store, snapshot),
            files,
            unwatched,
        }
    }

    fn keep(&mut self, store: usize, snapshot: Snapshot) -> Digest {
        let (target, snapshot) = (&self.target, Arc::new(snapshot));
        let digest = snapshot.digest();
        let mut parsed = target.stores[store].parsed.lock();
        parsed.take_if(|(known, _)| *known != digest || !snapshot.is_readable());
        if let Some(last_good) = &target.last_good {
            last_good.on_read(target.plan.stores[store].kind, &snapshot, &target.current());
        }
        self.snapshots.insert(store, snapshot);
        digest
    }

    fn parse(&self, store: usize, is_lenient: bool) -> Result<Loaded> {
        let is_unsupported = |error: &Error| error.code() == ErrorCode::Unsupported;
        let source = &self.target.stores[store].source;
        let Some(reader) = self.snapshots[&store].host_reader(source) else {
            return self.parse_in_core(store);
        };
        let core_error = match (!reader.always).then(|| self.parse_in_core(store)) {
            None => None,
            Some(Err(error)) if is_lenient || is_unsupported(&error) => Some(error),
            Some(parsed) => return parsed,
        };

        let mut parsed = self.parse_in_host(store, reader);
        match (&mut parsed, core_error) {
            (Ok(contents), Some(error)) if !is_unsupported(&error) => contents.warnings.push(
                format!("it is served as the host reads it, but a reload would say: {error}"),
            ),
            // The core's explanation is the better one, unless only the host knows the format.
            (Err(host_error), Some(error))
                if !is_unsupported(&error) || is_unsupported(host_error) =>
            {
                return Err(error);
            }
            _ => {}
        }
        self.loaded(store, parsed)
    }

    fn parse_in_core(&self, store: usize) -> Result<Loaded> {
        let FollowedStore { source, parsed } = &self.target.stores[store];
        let snapshot = &self.snapshots[&store];
        let mut parsed = parsed.lock();
        let parse = || {
            (
                snapshot.digest(),
                self.loaded(store, snapshot.parse(source)),
            )
        };
        parsed.get_or_insert_with(parse).1.clone()
    }

    /// No thread of ours calls the host, and the driver must not be held up. So a host thread only
    /// passes the reading on to a thread that the host lends for it, while this worker waits.
    fn parse_in_host(&self, store: usize, reader: &HostReader) -> Result<Contents> {
        let (sender, parsed) = mpsc::channel();
        let (target, snapshot) = (
            Arc::clone(&self.target),
            Arc::clone(&self.snapshots[&store]),
        );
        let lend_thread = Arc::clone(&reader.lend_thread);
        let errand = Box::new(move || {
            let _ = sender.send(snapshot.parse_in_host(&target.stores[store].source));
        });

        let id = self.target.plan.id;
        let mut state = self.shared.state.lock();
        let errand = state.targets.contains_key(&id).then_some(errand);
        if let Some(errand) = errand {
            state
                .errands
                .push((id, Box::new(move || lend_thread(errand))));
            state.update_waker();
            state.progress.notify_all();
        }
        drop(state);
        parsed.recv().unwrap_or_else(|_| {
            let message = "the host lent no thread to read it. Raise the limit on threads.";
            Err(Error::new(ErrorCode::Unavailable, message))
        })
    }

    fn loaded(&self, store: usize, parsed: Result<Contents>) -> Result<Loaded> {
        let plan = &self.target.plan.stores[store];
        let digest = self.snapshots[&store].digest();
        Loaded::new(plan.kind, plan.label.clone(), digest, parsed)
    }
}
