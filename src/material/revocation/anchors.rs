//! Carries the revocation of an authority down to the trusted certificates below it.
//!
//! A TLS stack ends a chain at the first certificate that it trusts, so it would never look further
//! up and find the revoked one.

use std::collections::HashSet;
use std::time::SystemTime;

use super::decision::Revocations;
use crate::material::formats::{Certificate, TrustedEntry};
use crate::material::group::group;
use crate::material::stores::Stores;

/// What the revocation lists leave of a trust store.
pub(in crate::material) struct Anchors {
    /// What a TLS stack may trust.
    pub valid: Vec<TrustedEntry>,
    /// The same with those that a list names itself, which is never empty.
    pub valid_or_listed: Vec<TrustedEntry>,
    /// Those that a list names, and those that descend from such alone.
    pub distrusted: Vec<Certificate>,
}

impl Anchors {
    /// None when no trusted certificate is revoked.
    pub fn of(stores: &Stores, revocations: &Revocations, now: SystemTime) -> Option<Self> {
        if revocations.lists().is_empty() {
            return None;
        }
        let listed: Vec<_> = stores
            .trusted()
            .filter(|it| revocations.revokes(it, &[], now))
            .collect();
        if listed.is_empty() {
            return None;
        }
        let distrusted = with_descendants(&listed, stores);
        let listed: HashSet<_> = listed.iter().map(|it| it.der()).collect();
        let is_valid = |it: &Certificate| !distrusted.contains(it.der());
        let entries = |is_kept: &dyn Fn(&Certificate) -> bool| {
            let entries = stores.trusted_entries().iter();
            entries
                .filter(|it| is_kept(it.certificate()))
                .cloned()
                .collect()
        };
        Some(Self {
            valid: entries(&is_valid),
            valid_or_listed: entries(&|it| is_valid(it) || listed.contains(it.der())),
            distrusted: stores
                .trusted()
                .filter(|it| !is_valid(it))
                .cloned()
                .collect(),
        })
    }
}

fn with_descendants<'a>(listed: &[&'a Certificate], stores: &'a Stores) -> HashSet<&'a [u8]> {
    let by_key = group(stores.trusted(), |it| it.key_identity());
    let by_issuer = group(stores.trusted(), |it| it.issuer_name());
    let mut distrusted: HashSet<_> = listed.iter().map(|it| it.der()).collect();
    let mut unvisited = listed.to_vec();
    while let Some(revoked) = unvisited.pop() {
        // The authority may have been certified again, or be a root too.
        let mut copies = by_key.get(revoked.key_identity()).iter();
        if copies
            .any(|it| it.subject_name() == revoked.subject_name() && !distrusted.contains(it.der()))
        {
            continue;
        }
        for &child in by_issuer.get(revoked.subject_name()) {
            if !distrusted.contains(child.der()) && child.is_issued_by(revoked) {
                distrusted.insert(child.der());
                unvisited.push(child);
            }
        }
    }
    distrusted
}
