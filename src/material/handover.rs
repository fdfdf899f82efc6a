//! What a handover makes of a candidate: removed authorities stay, and a new authority's key waits.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::SystemTime;

use super::formats::{
    Certificate, Contents, KeyEntry, StoreKind, TrustedEntry, make_aliases_unique,
};
use super::path::Path;
use super::revocation::Revocations;
use super::rules::{Leaving, Rules};
use super::stores::{Loaded, Stores};

/// The trust store with the authorities that it has lost and whose time has not come.
pub(super) fn with_leaving(
    store: &Loaded,
    served: &Stores,
    rules: &Rules,
    now: SystemTime,
) -> Loaded {
    let own = store.own_entries();
    let may_keep = rules.keeps_removed || (rules.handover.is_some() && !rules.forced);
    // An empty store has to be refused, and not filled up.
    let leaving = match may_keep && !own.is_empty() {
        true => leaving(own, served, rules, now),
        false => Vec::new(),
    };
    if leaving.is_empty() && store.leaving.is_empty() {
        return store.clone();
    }
    let staying = leaving.iter().map(|it| &it.entry);
    let mut contents = Contents {
        trusted: own.iter().chain(staying).cloned().collect(),
        lists: store.contents.lists.clone(),
        warnings: store.contents.warnings.clone(),
        ..Contents::default()
    };
    make_aliases_unique(&mut contents);
    Loaded {
        contents: Arc::new(contents),
        leaving: leaving.into(),
        ..store.clone()
    }
}

fn leaving(own: &[TrustedEntry], served: &Stores, rules: &Rules, now: SystemTime) -> Vec<Leaving> {
    // Another edition of an authority admits the same peers.
    let kept: HashSet<_> = own.iter().map(|it| identity(it.certificate())).collect();
    let earlier = served.get(StoreKind::TrustStore).into_iter();
    let earlier = earlier.flat_map(|it| it.leaving.iter());
    let earlier: HashMap<_, _> = earlier
        .map(|it| (it.entry.certificate().der(), it.until))
        .collect();
    let removal = rules.handover.as_ref().map_or(now, |it| it.removal);
    let served = served.trusted_entries().iter().map(|entry| Leaving {
        until: *earlier.get(entry.certificate().der()).unwrap_or(&removal),
        entry: entry.clone(),
    });
    let restored = rules.handover.iter().flat_map(|it| &it.restored);
    let all = served.chain(restored.cloned());
    all.filter(|it| rules.keeps_removed || now < it.until)
        .filter(|it| !kept.contains(&identity(it.entry.certificate())))
        .collect()
}

/// The first of the `keys` that is from another authority than every served key.
///
/// There is none if a served key is revoked, because nothing is gained by going on with that.
pub(super) fn foreign_key<'a>(
    keys: &'a [KeyEntry],
    served: &[KeyEntry],
    revocations: &Revocations,
    now: SystemTime,
) -> Option<&'a KeyEntry> {
    let is_revoked = |entry: &KeyEntry| {
        let mut chain = entry.chain().iter();
        chain.any(|it| revocations.revokes(it, entry.chain(), now))
    };
    if served.is_empty() || served.iter().any(is_revoked) {
        return None;
    }
    let path = |entry: &KeyEntry| Path::of_key(entry, revocations.authorities(), now);
    let served: Vec<_> = served.iter().map(path).collect();
    keys.iter().find(|entry| {
        let new = path(entry);
        !served.iter().any(|old| share_an_authority(old, &new))
    })
}

fn share_an_authority(a: &Path, b: &Path) -> bool {
    let is_complete = |path: &Path| path.is_trusted() || path.top().is_self_signed();
    let (top_a, top_b) = (a.top(), b.top());
    match (is_complete(a), is_complete(b)) {
        (true, true) => identity(top_a) == identity(top_b),
        (true, false) => top_b.is_issued_by(top_a),
        (false, true) => top_a.is_issued_by(top_b),
        // The root is out of sight, and one chain may stop lower than the other.
        (false, false) => a.certificates().iter().any(|a| {
            let mut others = b.certificates().iter();
            others.any(|b| {
                (a.issuer_name(), a.issuer_key_id()) == (b.issuer_name(), b.issuer_key_id())
            })
        }),
    }
}

fn identity(certificate: &Certificate) -> (&str, &[u8]) {
    (certificate.subject(), certificate.key_identity())
}
