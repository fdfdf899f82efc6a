//! Carries the revocation of an authority down to the trusted certificates below it.
//!
//! A TLS stack ends a chain at the first certificate that it trusts, so it would never look further
//! up and find the revoked one.

use std::collections::HashSet;

use super::Stores;
use super::lists::group;
use crate::material::formats::{Certificate, TrustedEntry};

/// The trust store without what descends from revoked authorities alone. None with none revoked.
///
/// Those that a list names stay. Every binding turns them away, and the store cannot become empty.
pub(crate) fn pruned(stores: Stores<'_>) -> Option<Vec<TrustedEntry>> {
    let is_named = |it: &&Certificate| stores.lists().iter().any(|list| list.names(it));
    let mut unvisited: Vec<_> = stores.trusted().filter(is_named).collect();
    if unvisited.is_empty() {
        return None;
    }
    let named: HashSet<_> = unvisited.iter().map(|it| it.der()).collect();
    let by_subject = group(stores.trusted(), Certificate::subject_name);
    let by_issuer = group(stores.trusted(), Certificate::issuer_name);

    let mut below = HashSet::new();
    while let Some(revoked) = unvisited.pop() {
        let name = revoked.subject_name();
        for &child in by_issuer.get(name).into_iter().flatten() {
            let stands = |it: &Certificate| !named.contains(it.der()) && !below.contains(it.der());
            // Its issuer may have been certified again, and a root is its own.
            let mut namesakes = by_subject[name].iter();
            let has_good_issuer = namesakes.any(|it| child.is_issued_by(it) && stands(it));
            if stands(child) && child.is_issued_by(revoked) && !has_good_issuer {
                below.insert(child.der());
                unvisited.push(child);
            }
        }
    }
    let entries = stores.trust_store?.trusted.iter();
    let kept = entries.filter(|entry| !below.contains(entry.certificate().der()));
    Some(kept.cloned().collect())
}
