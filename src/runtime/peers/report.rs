//! The record by authority: for a status, and for the warning when an authority is removed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use super::chain::KnownChain;
use super::record::Record;
use crate::engine::peers::{AuthorityPeers, PeerCertificate, Peers};
use crate::material::admission::{Trust, Verdict};
use crate::material::digest::Digest;
use crate::material::formats::{Certificate, hex, listing};
use crate::text::one_line;

/// A peer that was seen this recently still uses its authority.
pub(crate) const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) fn peers(record: &Record, now: SystemTime) -> Peers {
    let (contents, served) = (record.contents(now), record.served.load_full());
    let mut rows = Rows::default();
    let mut unadmitted_connections = 0;
    for chain in &contents.chains {
        let (open_connections, last_seen) = chain.usage(now);
        let verdict = &chain.judged(&served, now).verdict;
        if verdict.refusal.is_some() {
            unadmitted_connections += open_connections;
        }
        let row = rows.of(verdict, &served.trust, last_seen);
        row.open_connections += open_connections;
        row.certificates.push(PeerCertificate {
            chain: [&chain.certificates[..1], &verdict.path[1..]].concat(),
            open_connections,
            last_seen,
        });
    }
    for dropped in &contents.dropped {
        let verdict = &dropped.example.judged(&served, now).verdict;
        let row = rows.of(verdict, &served.trust, dropped.last_seen);
        row.unlisted += dropped.count;
        row.unlisted_last_seen = row.unlisted_last_seen.max(Some(dropped.last_seen));
    }
    Peers {
        watching_since: Some(record.watching_since),
        authorities: rows.finish(),
        unadmitted_connections,
        disconnected: record.disconnected.load(Ordering::Relaxed),
        overflowed: contents.overflowed,
    }
}

/// One warning for each authority that `candidate` takes away from peers that still use it.
pub(crate) fn removal_warnings(record: &Record, candidate: &Trust, now: SystemTime) -> Vec<String> {
    let served = record.served.load_full();
    if candidate.keeps_all_of(&served.trust) {
        return Vec::new();
    }
    // A revocation may be waiting behind this, so it verifies once for each issuer and not each peer.
    let mut losses = HashMap::new();
    let mut lost_by = |chain: &KnownChain| {
        let loss = losses.entry(chain.issuers).or_insert_with(|| {
            let authority = chain.judged(&served, now).verdict.path.last()?.clone();
            let is_lost = served.trust.has(&authority)
                && !candidate.has(&authority)
                && !candidate.anchors(&chain.certificates);
            is_lost.then(|| (authority.title().to_owned(), authority.fingerprint()))
        });
        loss.clone()
    };
    let is_recent = |last_seen: SystemTime| last_seen + RECENT > now;

    let contents = record.contents(now);
    let mut users = BTreeMap::<_, Users<'_>>::new();
    for chain in &contents.chains {
        let (open, last_seen) = chain.usage(now);
        if let Some(authority) = lost_by(chain).filter(|_| is_recent(last_seen)) {
            let listed = &mut users.entry(authority).or_default().listed;
            listed.push((open, &chain.certificates[0]));
        }
    }
    for dropped in contents.dropped.iter().filter(|it| is_recent(it.last_seen)) {
        if let Some(authority) = lost_by(&dropped.example) {
            users.entry(authority).or_default().unlisted += dropped.count;
        }
    }
    let warnings = users.into_iter().map(|((name, _), it)| it.warning(&name));
    warnings.collect()
}

#[derive(Default)]
struct Users<'a> {
    /// Each with its open connections.
    listed: Vec<(u64, &'a Certificate)>,
    unlisted: u64,
}

impl Users<'_> {
    fn warning(mut self, authority: &str) -> String {
        let open: u64 = self.listed.iter().map(|(open, _)| open).sum();
        self.listed
            .sort_by_key(|(open, leaf)| (Reverse(*open), leaf.title()));
        let mut seen = HashSet::new();
        let leaves = self.listed.iter().filter(|(_, it)| seen.insert(it.der()));
        let names = leaves.map(|(_, it)| format!("{} (serial {})", it.title(), it.serial()));
        let unlisted = (self.unlisted > 0).then(|| format!("up to {} others", self.unlisted));
        one_line(&format!(
            "the authority {authority} is no longer trusted, but its peers were connected within \
             the last day (connections open now: {open}): {}. They are refused when they connect \
             again. Give them certificates from a trusted authority, or put this one back.",
            listing(names.chain(unlisted))
        ))
    }
}

#[derive(Default)]
struct Rows {
    /// By the authority's certificate, or by its name if that is out of sight.
    rows: HashMap<Vec<u8>, AuthorityPeers>,
    intermediates: HashSet<Digest>,
}

impl Rows {
    fn of(&mut self, verdict: &Verdict, trust: &Trust, seen: SystemTime) -> &mut AuthorityPeers {
        let (path, certificate) = (&verdict.path, verdict.authority());
        let key = certificate.map_or(path[0].issuer().as_bytes(), Certificate::der);
        let row = self.rows.entry(key.to_vec());
        let row = row.or_insert_with(|| AuthorityPeers {
            subject: (certificate.map_or(path[0].issuer(), Certificate::subject)).to_owned(),
            fingerprint: hex(Digest::of([key]).as_bytes(), ":"),
            certificate: certificate.cloned(),
            is_trusted: certificate.is_some_and(|it| trust.has(it)),
            intermediates: Vec::new(),
            open_connections: 0,
            last_seen: seen,
            certificates: Vec::new(),
            unlisted: 0,
            unlisted_last_seen: None,
        });
        row.last_seen = row.last_seen.max(seen);
        for intermediate in path.get(1..path.len() - 1).unwrap_or_default() {
            if (self.intermediates).insert(Digest::of([key, intermediate.der()])) {
                row.intermediates.push(intermediate.clone());
            }
        }
        row
    }

    fn finish(self) -> Vec<AuthorityPeers> {
        let mut rows: Vec<_> = self.rows.into_values().collect();
        rows.sort_by(|a, b| (&a.subject, &a.fingerprint).cmp(&(&b.subject, &b.fingerprint)));
        for row in &mut rows {
            row.intermediates.sort_by(|a, b| a.der().cmp(b.der()));
            let certificates = &mut row.certificates;
            certificates.sort_by(|a, b| a.leaf().der().cmp(b.leaf().der()));
            // One certificate may have been sent with different issuers beside it.
            certificates.dedup_by(|other, kept| {
                let is_same = other.chain == kept.chain;
                if is_same {
                    kept.open_connections += other.open_connections;
                    kept.last_seen = kept.last_seen.max(other.last_seen);
                }
                is_same
            });
            certificates.sort_by_key(|it| Reverse(it.last_seen));
        }
        rows
    }
}
