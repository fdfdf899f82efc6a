//! The clock of a handover: when a key of another authority is served, and when a removed
//! authority goes. Its times are wall times, so that a last good copy can carry them over a restart.

use std::time::{Duration, SystemTime};

use super::status::{Handover, HandoverStep};
use crate::material::digest::Digest;
use crate::material::formats::StoreKind;
use crate::material::generation::{Generation, Loaded};
use crate::material::rules::{Deadlines, Leaving};

/// A key store of another authority, which a renewal by the same issuers does not set back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct WaitingKey {
    pub issuers: Digest,
    pub until: SystemTime,
}

/// What a last good copy keeps of a handover.
#[derive(Default)]
pub(crate) struct Progress {
    pub key: Option<WaitingKey>,
    pub leaving: Vec<Leaving>,
}

pub(super) struct HandoverClock {
    period: Duration,
    /// It outlasts a bad file, so that the repair of one does not start the wait again.
    pub key: Option<WaitingKey>,
    /// The key store on disk has passed the checks, and only waits.
    pub is_key_waiting: bool,
    restored: Vec<Leaving>,
}

impl HandoverClock {
    pub fn new(period: Duration) -> Self {
        Self {
            period,
            key: None,
            is_key_waiting: false,
            restored: Vec::new(),
        }
    }

    /// No wait gets longer than the period that is set now.
    pub fn restore(&mut self, progress: Progress, now: SystemTime) {
        (self.key, self.restored) = (progress.key, progress.leaving);
        if let Some(key) = &mut self.key {
            key.until = key.until.min(now + self.period / 2);
        }
        for leaving in &mut self.restored {
            leaving.until = leaving.until.min(now + self.period);
        }
    }

    /// None when handovers are off. `changed_at` tells when a store took its present content.
    pub fn deadlines(
        &self,
        changed: &[Loaded],
        changed_at: impl Fn(StoreKind) -> SystemTime,
    ) -> Option<Deadlines> {
        let keys = changed.iter().find(|it| it.kind == StoreKind::KeyStore);
        let known = self
            .key
            .filter(|key| keys.is_some_and(|it| issuers(it) == key.issuers));
        let fresh = changed_at(StoreKind::KeyStore) + self.period / 2;
        (!self.period.is_zero()).then(|| Deadlines {
            key: known.map_or(fresh, |key| key.until),
            removal: changed_at(StoreKind::TrustStore) + self.period,
            restored: self.restored.clone(),
        })
    }

    /// Says whether this wait is news.
    pub fn on_key_waiting(&mut self, keys: &Loaded, until: SystemTime) -> bool {
        let issuers = issuers(keys);
        let key = Some(WaitingKey { issuers, until });
        let is_new = !self.is_key_waiting || self.key != key;
        (self.key, self.is_key_waiting) = (key, true);
        is_new
    }

    /// The key store on disk is the one in service.
    pub fn on_key_in_service(&mut self) {
        (self.key, self.is_key_waiting) = (None, false);
    }

    /// From here on, the generation in service knows what is leaving.
    pub fn on_restored(&mut self) {
        self.restored.clear();
    }

    pub fn status(&self, served: &Generation) -> Option<Handover> {
        let key = self.key.filter(|_| self.is_key_waiting);
        let key = key.map(|it| (it.until, HandoverStep::ServeKey));
        let removal = next_removal(served).map(|due| (due, HandoverStep::RemoveAuthority));
        let (due, next_step) = key.into_iter().chain(removal).min_by_key(|it| it.0)?;
        // Without a handover, an authority only stays because its removal is held.
        (!self.period.is_zero()).then_some(Handover { next_step, due })
    }
}

pub(super) fn next_removal(served: &Generation) -> Option<SystemTime> {
    served.leaving().iter().map(|it| it.until).min()
}

fn issuers(keys: &Loaded) -> Digest {
    let leaves = keys.contents.keys.iter().map(|key| key.leaf());
    Digest::of(leaves.flat_map(|leaf| {
        let key_id = leaf.issuer_key_id().unwrap_or_default();
        [leaf.issuer().as_bytes(), key_id]
    }))
}
