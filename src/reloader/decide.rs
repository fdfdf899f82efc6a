//! A host thread's half of a look: check the candidates, swap in what passes, and call back.

use std::cmp::Reverse;

use super::entry::{Entry, Followed};
use super::look::{Candidate, Findings, Parse};
use super::state::Shared;
use crate::material::checks::Refusal;
use crate::material::formats::StoreKind;
use crate::material::generation::{Generation, Loaded, Rules, refused};
use crate::schedule::Trigger;
use crate::{Error, ErrorCode, Result, guard};

/// A parsed candidate, with the place of its store in the entry.
type Pending = (usize, Loaded);

impl Shared {
    /// Loads the first generation: everything goes in, or nothing. The caller has the turn.
    pub fn load(&self, entry: &Entry, findings: Findings) -> Result<()> {
        let parsed = findings
            .candidates
            .into_iter()
            .map(|candidate| finish_parsing(entry, candidate));
        let stores = parsed.collect::<Result<Vec<_>>>()?;
        let all: Vec<_> = stores.iter().collect();
        let generation = self
            .approve(entry, &all, entry.first_rules)
            .map_err(|refusal| refusal.error)?;
        self.swap(entry, &generation, findings.look.trigger)?;
        self.deliver_first(entry)?;
        self.end_look(entry);
        Ok(())
    }

    /// Puts into service as much of what changed as passes. The caller has the turn.
    pub fn decide(&self, entry: &Entry, findings: Findings) {
        let Findings { look, candidates } = findings;
        let mut pending = Vec::new();
        for candidate in candidates {
            let (store, digest) = (candidate.store, candidate.digest);
            match finish_parsing(entry, candidate) {
                Ok(loaded) => pending.push((store, loaded)),
                Err(error) => self
                    .state
                    .lock()
                    .report_refusal(entry, store, digest, error.into()),
            }
        }

        let mut retries_callbacks = look.retries_callbacks;
        // A swap can make the rest acceptable, as a new authority does for a key that it issued.
        while let Some(generation) = self.approve_most(entry, &pending) {
            if self.swap(entry, &generation, look.trigger).is_err() {
                return;
            }
            pending.retain(|(_, loaded)| generation.changed().all(|new| new.kind != loaded.kind));
            self.deliver(entry, false);
            retries_callbacks = false;
        }
        self.deliver(entry, retries_callbacks);
        self.end_look(entry);
    }

    /// Gives the largest acceptable combination of `pending`. If there is none, reports each.
    fn approve_most(&self, entry: &Entry, pending: &[Pending]) -> Option<Generation> {
        let mut refusals = Vec::new();
        for combination in combinations(pending) {
            let stores: Vec<_> = combination.iter().map(|(_, loaded)| loaded).collect();
            match (
                self.approve(entry, &stores, Rules::Reload),
                &combination[..],
            ) {
                (Ok(generation), _) => return Some(generation),
                (Err(refusal), [(store, loaded)]) => {
                    refusals.push((*store, loaded.digest, refusal))
                }
                (Err(_), _) => {}
            }
        }
        for (store, digest, refusal) in refusals {
            self.state
                .lock()
                .report_refusal(entry, store, digest, refusal);
        }
        None
    }

    /// Runs the library's checks, and then the host's.
    fn approve(
        &self,
        entry: &Entry,
        stores: &[&Loaded],
        rules: Rules,
    ) -> Result<Generation, Refusal> {
        let subject = || match stores {
            [] => entry.label.clone(),
            _ => stores
                .iter()
                .map(|store| store.label.as_str())
                .collect::<Vec<_>>()
                .join(" with "),
        };
        let checked = guard::panics(|| {
            entry
                .current
                .get()
                .propose(stores, rules, std::time::SystemTime::now())
        });
        let generation = checked.map_err(|error| refused(&subject(), error))??;
        self.validate(entry, &generation)
            .map_err(|error| refused(&subject(), error))?;
        Ok(generation)
    }

    fn swap(&self, entry: &Entry, generation: &Generation, trigger: Trigger) -> Result<()> {
        // Kept until the end, so that wiping and freeing it holds nothing up.
        let _previous = entry.current.get();
        // Under the lock, so that nothing is swapped in after a close.
        self.state
            .lock()
            .slot(entry)
            .map(|_| entry.current.set(generation))?;
        if let Some(on_swap) = &entry.on_swap {
            on_swap(generation);
        }
        self.state.lock().report_swap(entry, generation, trigger);
        self.flush_logs();
        Ok(())
    }
}

/// Every combination, the largest first. Among equals, trust goes ahead of keys: removing an
/// authority or listing a certificate is the more urgent change.
fn combinations(pending: &[Pending]) -> Vec<Vec<&Pending>> {
    let members = |mask: usize| {
        let chosen = pending
            .iter()
            .enumerate()
            .filter(|(bit, _)| mask >> bit & 1 == 1);
        chosen.map(|(_, member)| member).collect::<Vec<_>>()
    };
    let mut all: Vec<_> = (1..1 << pending.len()).map(members).collect();
    all.sort_by_key(|members| {
        let has_key = members
            .iter()
            .any(|(_, loaded)| loaded.kind == StoreKind::KeyStore);
        (Reverse(members.len()), has_key)
    });
    all
}

fn finish_parsing(entry: &Entry, candidate: Candidate) -> Result<Loaded> {
    let (reader, snapshot, core_error) = match candidate.parse {
        Parse::Done(loaded) => return loaded,
        Parse::ForHost(reader, snapshot, core_error) => (reader, snapshot, core_error),
    };
    let Followed { kind, store, .. } = &entry.stores[candidate.store];
    let mut parsed = snapshot.parse_with(&*reader.read, *kind, store);
    let is_unsupported = |error: &Error| error.code() == ErrorCode::Unsupported;
    match (&mut parsed, core_error) {
        (Ok(contents), Some(error)) if !is_unsupported(&error) => contents.warnings.push(format!(
            "it is served as the host reads it, but a reload would say: {error}"
        )),
        // The core's explanation is the better one, unless only the host knows the format.
        (Err(host_error), Some(error)) if !is_unsupported(&error) || is_unsupported(host_error) => {
            return Err(error);
        }
        _ => {}
    }
    Loaded::new(*kind, store.label(*kind), candidate.digest, parsed)
}
