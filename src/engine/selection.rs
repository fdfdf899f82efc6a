//! Which of an entry's changed stores to try together.

use std::cmp::Reverse;
use std::mem;

use crate::material::checks::Refusal;
use crate::material::digest::Digest;
use crate::material::formats::StoreKind;
use crate::material::generation::Loaded;

#[derive(Default)]
pub(super) struct Selection {
    /// What has parsed and is not in service, each with the place of its store in the entry.
    pending: Vec<(usize, Loaded)>,
    /// Sets of `pending`, as bits. The last is the one being tried.
    untried: Vec<usize>,
    /// Of the stores that were tried alone.
    refusals: Vec<(usize, Digest, Refusal)>,
}

impl Selection {
    pub fn add(&mut self, store: usize, loaded: Loaded) {
        self.pending.push((store, loaded));
    }

    /// Tries everything together and nothing else, even if that is no store at all.
    pub fn try_all(&mut self) {
        self.untried = vec![(1 << self.pending.len()) - 1];
    }

    /// Tries every combination, the largest first. Among equals, trust goes ahead of keys: removing
    /// an authority or listing a certificate is the more urgent change.
    pub fn try_most(&mut self) {
        let mut sets: Vec<usize> = (1..1 << self.pending.len()).collect();
        sets.sort_by_key(|set| {
            let mut members = self.members(*set);
            let has_key = members.any(|(_, loaded)| loaded.kind == StoreKind::KeyStore);
            (Reverse(set.count_ones()), has_key)
        });
        sets.reverse();
        self.untried = sets;
        self.refusals.clear();
    }

    pub fn is_exhausted(&self) -> bool {
        self.untried.is_empty()
    }

    /// The stores being tried.
    pub fn current(&self) -> impl Iterator<Item = &(usize, Loaded)> {
        self.members(self.untried.last().copied().unwrap_or_default())
    }

    pub fn on_refused(&mut self, refusal: Refusal) {
        let current = self
            .current()
            .map(|(store, loaded)| (*store, loaded.digest));
        if let [(store, digest)] = current.collect::<Vec<_>>()[..] {
            self.refusals.push((store, digest, refusal));
        }
        self.untried.pop();
    }

    /// Starts over with the rest, because a swap can make it acceptable, as a new authority does
    /// for a key that it issued.
    pub fn on_served(&mut self) {
        let served: Vec<_> = self.current().map(|(store, _)| *store).collect();
        self.pending.retain(|(store, _)| !served.contains(store));
        self.try_most();
    }

    pub fn take_refusals(&mut self) -> Vec<(usize, Digest, Refusal)> {
        mem::take(&mut self.refusals)
    }

    fn members(&self, set: usize) -> impl Iterator<Item = &(usize, Loaded)> {
        let numbered = self.pending.iter().enumerate();
        numbered.filter_map(move |(bit, member)| (set >> bit & 1 == 1).then_some(member))
    }
}
