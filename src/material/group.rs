//! Indexes that keep the work on a large store linear.

use std::collections::HashMap;
use std::hash::Hash;

/// The items under each key, in their order.
pub(super) fn group<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Groups<K, T> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    Groups(groups)
}

pub(super) struct Groups<K, T>(HashMap<K, Vec<T>>);

impl<K: Eq + Hash, T> Groups<K, T> {
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> &[T]
    where
        K: std::borrow::Borrow<Q>,
    {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }
}
