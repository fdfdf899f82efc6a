//! The chains that a bundle has seen, within a bound on their memory.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::SystemTime;

use arc_swap::ArcSwap;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::chain::{KnownChain, ServedTrust};
use crate::material::admission::{Stack, Trust, has_issuer_among, read_chain};
use crate::material::digest::Digest;
use crate::material::formats::Certificate;

/// Only chains with an open connection are kept beyond this.
const MAX_CHAINS: usize = 10_000;
/// A larger chain counts as several, since a peer can pad its chain with whatever it likes.
const CHAIN_BYTES: usize = 8 * 1024;
const MAX_ISSUERS: usize = 1_000;

pub(crate) type Log = Box<dyn Fn(String) + Send + Sync>;

pub(crate) struct Record {
    pub(super) served: ArcSwap<ServedTrust>,
    pub(super) watching_since: SystemTime,
    /// Whether the option to cut peers off is on.
    pub disconnects: AtomicBool,
    pub(super) disconnected: AtomicU64,
    /// Numbers the connections.
    pub(super) opened: AtomicU64,
    /// Writes a warning to the reloader's log.
    pub log: OnceCell<Log>,
    limit: usize,
    table: Mutex<Table>,
    /// Thousands of chains share a few issuers, which are parsed and kept once.
    issuers: Mutex<HashMap<Digest, Certificate>>,
}

type Key = (Digest, Stack);

#[derive(Default)]
struct Table {
    chains: HashMap<Key, Arc<KnownChain>>,
    /// How much of the limit they take up.
    weight: usize,
    /// From a leaf alone, which is all that OpenSSL has of a resumed session, to its latest chain.
    latest: HashMap<Key, Key>,
    /// By the issuers of the chains that they stand for.
    dropped: HashMap<Digest, Dropped>,
    overflowed: Option<SystemTime>,
    /// Keeps a table of open connections from being searched for room at every handshake.
    full_until: usize,
}

/// What is left of the dropped chains of one issuer.
#[derive(Clone)]
pub(super) struct Dropped {
    /// One of them, to tell which authority they lead to.
    pub example: Arc<KnownChain>,
    pub count: u64,
    pub last_seen: SystemTime,
}

/// The record at one time.
pub(super) struct Contents {
    pub chains: Vec<Arc<KnownChain>>,
    pub dropped: Vec<Dropped>,
    pub overflowed: Option<SystemTime>,
}

impl Record {
    pub(super) fn with_limit(limit: usize) -> Self {
        let now = SystemTime::now();
        Self {
            served: ArcSwap::from_pointee(ServedTrust {
                trust: Trust::default(),
                version: 0,
                since: now,
            }),
            watching_since: now,
            disconnects: AtomicBool::new(false),
            disconnected: AtomicU64::new(0),
            opened: AtomicU64::new(0),
            log: OnceCell::new(),
            limit,
            table: Mutex::default(),
            issuers: Mutex::default(),
        }
    }

    /// Judges peers by this trust from now on. It verifies nothing, so it may run under a lock.
    pub fn serve(&self, trust: Trust, now: SystemTime) {
        self.served.rcu(|earlier| {
            let (version, since) = match trust.is_same_as(&earlier.trust) {
                true => (earlier.version, earlier.since),
                false => (earlier.version + 1, now),
            };
            ServedTrust {
                trust: trust.clone().after(&earlier.trust),
                version,
                since,
            }
        });
    }

    /// Prepares for the connections of another bundle. Otherwise a peer of an authority that only
    /// that one has would pass for a peer that the host trusts on other grounds.
    #[cfg(feature = "jni")]
    pub fn succeed(&self, former: &Self) {
        let former = former.served.load();
        self.served.rcu(|served| ServedTrust {
            trust: served.trust.clone().replacing(&former.trust),
            ..**served
        });
    }

    /// Counts one more open connection of this chain. None if it has no leaf that can be read.
    pub(super) fn open(&self, chain: &[impl AsRef<[u8]>], stack: Stack) -> Option<Arc<KnownChain>> {
        let key = (Digest::of(chain.iter().map(AsRef::as_ref)), stack);
        let leaf = chain.first()?.as_ref();
        let leaf = (stack == Stack::OpenSsl).then(|| (Digest::of([leaf]), stack));
        if let Some(known) = self.table.lock().open(key, leaf) {
            return Some(known);
        }
        let mut certificates = read_chain(chain, |der| self.issuer(der));
        let first = certificates.first()?;
        if leaf == Some(key) {
            certificates.extend(self.dropped_issuers_of(first));
        }
        let (served, now) = (self.served.load(), SystemTime::now());
        let new = KnownChain::new(certificates, stack, &served, self.watching_since, now);

        let mut table = self.table.lock();
        if table.weight >= self.limit.max(table.full_until) {
            table.make_room(self.limit, now);
        }
        table.add(key, new);
        table.open(key, leaf)
    }

    pub(super) fn contents(&self, now: SystemTime) -> Contents {
        let mut table = self.table.lock();
        if table.weight > self.limit {
            table.make_room(self.limit, now);
        }
        Contents {
            chains: table.chains.values().cloned().collect(),
            dropped: table.dropped.values().cloned().collect(),
            overflowed: table.overflowed,
        }
    }

    /// The issuers that a leaf had, before its chain was dropped to make room.
    fn dropped_issuers_of(&self, leaf: &Certificate) -> Vec<Certificate> {
        let table = self.table.lock();
        let examples = table.dropped.values().map(|it| &it.example);
        let is_sibling = |it: &&Arc<KnownChain>| it.certificates[0].issuer() == leaf.issuer();
        let siblings: Vec<_> = examples.filter(is_sibling).cloned().collect();
        drop(table);
        let mut issuers = siblings.iter().map(|it| &it.certificates[1..]);
        let issuers = issuers.find(|it| has_issuer_among(leaf, it));
        issuers.unwrap_or_default().to_vec()
    }

    fn issuer(&self, der: &[u8]) -> Option<Certificate> {
        let digest = Digest::of([der]);
        if let Some(known) = self.issuers.lock().get(&digest) {
            return Some(known.clone());
        }
        let parsed = Certificate::from_der(der).ok()?;
        if der.len() > CHAIN_BYTES {
            return Some(parsed);
        }
        let mut issuers = self.issuers.lock();
        if issuers.len() >= MAX_ISSUERS {
            issuers.clear();
        }
        issuers.insert(digest, parsed.clone());
        Some(parsed)
    }
}

impl Default for Record {
    fn default() -> Self {
        Self::with_limit(MAX_CHAINS)
    }
}

impl Table {
    /// It opens the chain under the lock, so that it is not dropped as a closed one meanwhile.
    fn open(&mut self, key: Key, leaf: Option<Key>) -> Option<Arc<KnownChain>> {
        let key = *self.latest.get(&key).unwrap_or(&key);
        let known = self.chains.get(&key)?;
        known.open();
        self.latest.extend(leaf.map(|leaf| (leaf, key)));
        Some(Arc::clone(known))
    }

    fn add(&mut self, key: Key, chain: KnownChain) {
        if let Entry::Vacant(place) = self.chains.entry(key) {
            self.weight += weight(&chain);
            place.insert(Arc::new(chain));
        }
    }

    /// Drops the closed chains that were seen longest ago, until a tenth of the limit is free.
    fn make_room(&mut self, limit: usize, now: SystemTime) {
        let usages = self.chains.iter().map(|(key, it)| (it.usage(now), *key));
        let mut closed: Vec<_> = usages.filter(|((open, _), _)| *open == 0).collect();
        closed.sort_unstable_by_key(|((_, last_seen), _)| *last_seen);
        for ((_, last_seen), key) in closed {
            if self.weight > limit - limit / 10
                && let Some(chain) = self.chains.remove(&key)
            {
                self.weight -= weight(&chain);
                self.summarize(chain, last_seen);
            }
        }
        self.latest.retain(|_, key| self.chains.contains_key(key));
        self.full_until = self.weight + limit / 10;

        let excess = self.dropped.len().saturating_sub(limit / 10);
        let mut ages: Vec<_> =
            (self.dropped.iter().map(|(key, it)| (it.last_seen, *key))).collect();
        ages.sort_unstable_by_key(|(last_seen, _)| *last_seen);
        for (last_seen, key) in &ages[..excess] {
            self.dropped.remove(key);
            self.overflowed = self.overflowed.max(Some(*last_seen));
        }
    }

    fn summarize(&mut self, example: Arc<KnownChain>, last_seen: SystemTime) {
        let dropped = self.dropped.entry(example.issuers).or_insert(Dropped {
            example,
            count: 0,
            last_seen,
        });
        dropped.count += 1;
        dropped.last_seen = dropped.last_seen.max(last_seen);
    }
}

fn weight(chain: &KnownChain) -> usize {
    let bytes: usize = chain.certificates.iter().map(|it| it.der().len()).sum();
    bytes.div_ceil(CHAIN_BYTES)
}
