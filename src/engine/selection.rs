//! Which of an entry's changed stores to try together.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;

use crate::error::ErrorCode;
use crate::material::checks::Refusal;
use crate::material::digest::Digest;
use crate::material::formats::StoreKind;
use crate::material::generation::Loaded;

/// By the place of the store.
pub(super) type Refusals = BTreeMap<usize, (Digest, Refusal)>;

#[derive(Default)]
pub(super) struct Selection {
    /// What has parsed and is not in service, each with the place of its store in the entry.
    pending: Vec<(usize, Loaded)>,
    /// Sets of `pending`, as bits. The last is the one being tried.
    untried: Vec<usize>,
    refusals: Refusals,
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

    /// A fault of the host, or its hold, stands for every store that was tried, so that all are
    /// tried again, though each may be refused without the others.
    pub fn on_refused(&mut self, refusal: &Refusal) {
        let may_pass = matches!(
            (refusal.error.code(), refusal.retry_at),
            (ErrorCode::CallbackFailed, _) | (ErrorCode::Held, None)
        );
        if may_pass || self.current().count() == 1 {
            let tried: Vec<_> = self.current().map(|it| (it.0, it.1.digest)).collect();
            for (store, digest) in tried {
                let (error, retry_at) = (refusal.error.clone(), refusal.retry_at);
                let first = (digest, Refusal { error, retry_at });
                self.refusals.entry(store).or_insert(first);
            }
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

    /// Ends the selection.
    pub fn take_refusals(&mut self) -> Refusals {
        mem::take(self).refusals
    }

    fn members(&self, set: usize) -> impl Iterator<Item = &(usize, Loaded)> {
        let numbered = self.pending.iter().enumerate();
        numbered.filter_map(move |(bit, member)| (set >> bit & 1 == 1).then_some(member))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;
    use crate::material::formats::Contents;

    /// What is reported of two stores that are refused together with this code, and then alone.
    fn reported(together: ErrorCode) -> Vec<ErrorCode> {
        let mut selection = Selection::default();
        for store in 0..2 {
            let contents = Ok(Contents::default());
            let loaded = Loaded::new(StoreKind::File, String::new(), Digest::default(), contents);
            selection.add(store, loaded.unwrap());
        }
        selection.try_most();
        for code in [together, ErrorCode::Rejected, ErrorCode::Rejected] {
            selection.on_refused(&Error::new(code, "no.").into());
        }
        let refusals = selection.take_refusals().into_values();
        refusals.map(|(_, refusal)| refusal.error.code()).collect()
    }

    #[test]
    fn a_fault_of_the_host_is_not_hidden_by_the_refusal_of_each_store_alone() {
        use ErrorCode::{CallbackFailed, Malformed, Rejected};
        assert_eq!(reported(CallbackFailed), [CallbackFailed; 2]);
        assert_eq!(reported(Malformed), [Rejected; 2]);
    }
}
