//! The chains that a bundle has seen, within a bound on their memory.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::SystemTime;

use arc_swap::ArcSwap;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::chain::{KnownChain, ServedTrust};
use crate::material::admission::{Stack, Trust, read_chain};
use crate::material::digest::Digest;
use crate::material::formats::Certificate;

/// Only chains with an open connection are kept beyond this.
const MAX_CHAINS: usize = 10_000;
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

#[derive(Default)]
struct Table {
    chains: HashMap<(Digest, Stack), Arc<KnownChain>>,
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
        let earlier = self.served.load();
        let (version, since) = match trust.is_same_as(&earlier.trust) {
            true => (earlier.version, earlier.since),
            false => (earlier.version + 1, now),
        };
        self.served.store(Arc::new(ServedTrust {
            trust: trust.after(&earlier.trust),
            version,
            since,
        }));
    }

    /// Counts one more open connection of this chain. None if it has no leaf that can be read.
    pub(super) fn open(&self, chain: &[impl AsRef<[u8]>], stack: Stack) -> Option<Arc<KnownChain>> {
        let key = (Digest::of(chain.iter().map(AsRef::as_ref)), stack);
        // Under the lock, so that it is not dropped as a closed one meanwhile.
        let opened = |known: &Arc<KnownChain>| {
            known.open();
            Arc::clone(known)
        };
        if let Some(known) = self.table.lock().chains.get(&key) {
            return Some(opened(known));
        }
        let certificates = read_chain(chain, |der| self.issuer(der));
        if certificates.is_empty() {
            return None;
        }
        let (served, now) = (self.served.load(), SystemTime::now());
        let new = KnownChain::new(certificates, stack, &served, self.watching_since, now);

        let mut table = self.table.lock();
        if table.chains.len() >= self.limit.max(table.full_until) {
            table.make_room(self.limit, now);
        }
        Some(opened(table.chains.entry(key).or_insert(Arc::new(new))))
    }

    pub(super) fn contents(&self, now: SystemTime) -> Contents {
        let mut table = self.table.lock();
        if table.chains.len() > self.limit {
            table.make_room(self.limit, now);
        }
        Contents {
            chains: table.chains.values().cloned().collect(),
            dropped: table.dropped.values().cloned().collect(),
            overflowed: table.overflowed,
        }
    }

    fn issuer(&self, der: &[u8]) -> Option<Certificate> {
        let digest = Digest::of([der]);
        if let Some(known) = self.issuers.lock().get(&digest) {
            return Some(known.clone());
        }
        let parsed = Certificate::from_der(der).ok()?;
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
    /// Drops the closed chains that were seen longest ago, until a tenth of the limit is free.
    fn make_room(&mut self, limit: usize, now: SystemTime) {
        let usages = self.chains.iter().map(|(key, it)| (it.usage(now), *key));
        let mut closed: Vec<_> = usages.filter(|((open, _), _)| *open == 0).collect();
        closed.sort_unstable_by_key(|((_, last_seen), _)| *last_seen);
        closed.truncate(self.chains.len().saturating_sub(limit - limit / 10));
        for ((_, last_seen), key) in closed {
            if let Some(chain) = self.chains.remove(&key) {
                self.summarize(chain, last_seen);
            }
        }
        self.full_until = self.chains.len() + limit / 10;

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
