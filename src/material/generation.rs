//! One immutable, checked snapshot of a bundle.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::admission::{PeerRefusal, Stack, Trust};
use super::checks::{self, Change, Refusal};
use super::formats::{Certificate, Contents, KeyEntry, RevocationList, StoreKind, TrustedEntry};
use super::handover;
use super::path::Path;
use super::revocation::{Anchors, Revocations};
use super::rules::Leaving;
pub(crate) use super::rules::Rules;
use super::server_names::ServerNames;
use super::stores::Stores;
pub(crate) use super::stores::{Loaded, refused};
use crate::error::{Error, ErrorCode};
use crate::text::timestamp;

/// The keys, authorities and revocation lists that a bundle served at one time.
///
/// It is cheap to clone, never changes, and outlives its bundle and reloader.
#[derive(Clone)]
pub struct Generation(Arc<Inner>);

#[derive(Default)]
struct Inner {
    id: u64,
    number: u64,
    stores: Stores,
    revocations: Revocations,
    /// Stands in for the trust store's entries when one of them is revoked.
    anchors: Option<Anchors>,
    server_names: OnceLock<ServerNames>,
    /// One for each key.
    paths: Vec<Path>,
    is_forced: bool,
    changed: Vec<StoreKind>,
    warnings: Vec<String>,
}

impl Generation {
    /// 1 for what was loaded at registration, and one more for each reload.
    pub fn number(&self) -> u64 {
        self.0.number
    }

    /// Whether the bundle has a store of this kind.
    pub fn has(&self, kind: StoreKind) -> bool {
        self.loaded(kind).is_some()
    }

    /// The private keys with their chains; none without a key store.
    pub fn keys(&self) -> &[KeyEntry] {
        self.0.stores.keys()
    }

    /// The trusted certificates; none without a trust store.
    ///
    /// Those below a trusted authority that a revocation list names are left out.
    pub fn trusted(&self) -> &[TrustedEntry] {
        match &self.0.anchors {
            Some(anchors) => &anchors.valid_or_listed,
            None => self.0.stores.trusted_entries(),
        }
    }

    /// The revocation lists that are in force.
    ///
    /// They are those of the revocation list file and of the trust store, and the last list of an
    /// issuer whose list has vanished from them.
    pub fn revocation_lists(&self) -> &[RevocationList] {
        self.0.revocations.lists()
    }

    /// What is doubtful, though not refused, in the stores that are new in this generation.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// Whether the rules that compare it with the generation before are lifted.
    ///
    /// They are in a forced reload, when it replaces an expired leaf, and when every leaf in service
    /// has expired. A `validate` callback that makes such a comparison should skip it then.
    pub fn is_forced(&self) -> bool {
        self.0.is_forced
    }

    /// Whether it would still admit a peer at the time `now`, and if so, until when.
    ///
    /// `chain` is what the peer sent, as DER with its own certificate first. This does not replace
    /// the verification in a handshake, since it checks no name, usage or constraint. Without a
    /// trust store, it goes only by the revocation lists and the leaf's expiry.
    ///
    /// # Errors
    ///
    /// When the chain leads to no trusted authority, is revoked, or has expired.
    pub fn check_peer(
        &self,
        chain: &[impl AsRef<[u8]>],
        now: SystemTime,
    ) -> Result<SystemTime, PeerRefusal> {
        self.trust().check_der(chain, Stack::Rustls, now)
    }

    pub(crate) fn trust(&self) -> Trust {
        Trust::new(&self.0.revocations, self.distrusted())
    }

    /// When the first of the leaves, or of the issuers that they need, expires.
    pub(crate) fn chain_expiry(&self) -> Option<SystemTime> {
        self.0.paths.iter().map(Path::expiry).min()
    }

    /// When the first of the revocation lists lapses.
    pub(crate) fn next_list_update(&self) -> Option<SystemTime> {
        let renewable = self
            .0
            .revocations
            .entries()
            .iter()
            .filter(|it| it.can_be_renewed());
        renewable.filter_map(|it| it.list.next_update()).min()
    }

    /// The trusted certificate that a peer's chain leads to by its signatures, whatever the dates.
    pub(crate) fn authority_of(&self, chain: &[Certificate]) -> Option<&Certificate> {
        let (authorities, (leaf, others)) =
            (self.0.revocations.authorities(), chain.split_first()?);
        let top = Path::find(leaf, others, authorities, None).top().clone();
        let authority = authorities.trusted_copies_of(&top).find(|it| **it == top);
        authority.filter(|it| !self.distrusted().contains(it))
    }

    /// What every TLS stack asks about a peer's chain. A change to any store can change it.
    pub(crate) fn revocations(&self) -> &Revocations {
        &self.0.revocations
    }

    /// What a TLS stack may trust. It is empty when every authority is revoked.
    pub(crate) fn anchors(&self) -> impl Iterator<Item = &TrustedEntry> {
        match &self.0.anchors {
            Some(anchors) => anchors.valid.iter(),
            None => self.0.stores.trusted_entries().iter(),
        }
    }

    /// The certificates of the trust store that are revoked, or below a revoked one.
    pub(crate) fn distrusted(&self) -> &[Certificate] {
        self.0.anchors.as_ref().map_or(&[], |it| &it.distrusted)
    }

    /// The indices of the keys whose leaves are for this host name, the best match first.
    pub(crate) fn keys_for(&self, server_name: &str) -> Vec<usize> {
        let names = self
            .0
            .server_names
            .get_or_init(|| ServerNames::of(self.keys()));
        names.keys_for(server_name)
    }

    /// The warnings for a TLS stack that does not complete a chain from the trust store.
    pub(crate) fn incomplete_chains(&self) -> Vec<String> {
        checks::incomplete_chains(&self.0.stores)
    }

    /// Whether a list is in force that has vanished from this store.
    pub(crate) fn keeps_list_of(&self, kind: StoreKind) -> bool {
        let mut lists = self.0.revocations.entries().iter();
        lists.any(|list| list.has_vanished && list.store == kind)
    }

    /// The authorities that are only trusted until a handover or a hold ends.
    pub(crate) fn leaving(&self) -> &[Leaving] {
        self.loaded(StoreKind::TrustStore)
            .map_or(&[], |store| &store.leaving)
    }

    /// What stands before the first load: number 0, with no stores.
    pub(crate) fn empty() -> Self {
        Self(Arc::default())
    }

    /// Unlike the number, this also tells apart candidates that never served.
    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    pub(crate) fn contents(&self, kind: StoreKind) -> Option<&Contents> {
        self.loaded(kind).map(|store| &*store.contents)
    }

    pub(crate) fn loaded(&self, kind: StoreKind) -> Option<&Loaded> {
        self.0.stores.get(kind)
    }

    /// The stores that differ from the generation before.
    pub(crate) fn changed(&self) -> impl Iterator<Item = &Loaded> {
        self.0.changed.iter().filter_map(|kind| self.loaded(*kind))
    }

    /// The content of a watched file.
    pub(crate) fn plain(&self) -> &[u8] {
        self.contents(StoreKind::File)
            .map_or(&[], |file| &file.plain)
    }

    /// Checks the `changed` stores beside the rest of this generation, and gives its successor.
    pub(crate) fn propose(
        &self,
        changed: &[&Loaded],
        rules: Rules,
        now: SystemTime,
    ) -> Result<Self, Refusal> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);

        let staged = changed.iter().map(|&store| match store.kind {
            StoreKind::TrustStore => handover::with_leaving(store, &self.0.stores, &rules, now),
            _ => store.clone(),
        });
        let staged: Vec<_> = staged.collect();
        let changed = &staged.iter().collect::<Vec<_>>();
        let stores = self.0.stores.with(changed);
        let revocations = self.0.revocations.next(&stores, &rules);
        let anchors = Anchors::of(&stores, &revocations, now);
        // A check is given only the old key store, which a host serves beside the same trust store.
        let assumed_paths = rules
            .stands_in_for_host
            .then(|| paths(&self.0.stores, &revocations, now));
        let paths = paths(&stores, &revocations, now);
        let is_forced = rules.forced || follows_expiry(self.keys(), stores.keys(), now);
        let change = Change {
            candidate: &stores,
            revocations: &revocations,
            distrusted: anchors.as_ref().map_or(&[], |it| &it.distrusted),
            paths: &paths,
            in_service: &self.0.stores,
            served_paths: assumed_paths.as_ref().unwrap_or(&self.0.paths),
            served_revocations: &self.0.revocations,
            rules: &rules,
            is_forced,
            now,
        };
        let warnings = checks::run(change, changed)?;
        let keys = changed.iter().find(|it| it.kind == StoreKind::KeyStore);
        if let (Some(keys), Some(deadlines), false) = (keys, &rules.handover, is_forced) {
            self.await_handover(keys, deadlines.key, &revocations, now)?;
        }
        Ok(Self(Arc::new(Inner {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            number: self.number() + 1,
            anchors,
            paths,
            is_forced,
            server_names: OnceLock::new(),
            stores,
            revocations,
            changed: changed.iter().map(|store| store.kind).collect(),
            warnings,
        })))
    }

    /// Holds back keys of another authority until `due`, or until a served leaf expires.
    fn await_handover(
        &self,
        keys: &Loaded,
        due: SystemTime,
        revocations: &Revocations,
        now: SystemTime,
    ) -> Result<(), Refusal> {
        let ends = self.keys().iter().map(|it| it.leaf().not_after());
        let due = ends.filter(|end| now <= *end).fold(due, SystemTime::min);
        let foreign = (now < due)
            .then(|| handover::foreign_key(&keys.contents.keys, self.keys(), revocations, now));
        let Some(leaf) = foreign.flatten().map(KeyEntry::leaf) else {
            return Ok(());
        };
        let message = format!(
            "{} waits for the handover: certificate {} is from another authority, {}. \
             It goes into service at {}, or at a forced reload.",
            keys.label,
            leaf.title(),
            leaf.issuer(),
            timestamp(due)
        );
        Err(Refusal {
            error: Error::new(ErrorCode::Held, message),
            retry_at: Some(due),
        })
    }

    /// Adds the reminders to the warnings, for a caller that has no log to find them in.
    pub(crate) fn with_reminders(self, now: SystemTime) -> Self {
        let reminders = self.reminders(now);
        self.with_warnings(reminders)
    }

    /// For a candidate that has no clone yet.
    pub(crate) fn with_warnings(mut self, warnings: Vec<String>) -> Self {
        if let Some(inner) = Arc::get_mut(&mut self.0) {
            inner.warnings.extend(warnings);
        }
        self
    }

    /// The warnings that the passing of time has brought.
    pub(crate) fn reminders(&self, now: SystemTime) -> Vec<String> {
        checks::reminders(&self.0.paths, &self.0.revocations, now)
    }
}

impl fmt::Debug for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stores: Vec<_> = self
            .0
            .stores
            .all()
            .iter()
            .map(|store| &store.label)
            .collect();
        f.debug_struct("Generation")
            .field("number", &self.number())
            .field("stores", &stores)
            .finish_non_exhaustive()
    }
}

/// An expired entry that merely stays in a store, beside one that works, must not lift every guard.
fn follows_expiry(served: &[KeyEntry], candidate: &[KeyEntry], now: SystemTime) -> bool {
    let leaves = served.iter().map(KeyEntry::leaf);
    let expired: Vec<_> = leaves.filter(|it| now > it.not_after()).collect();
    let goes = |old: &Certificate| candidate.iter().all(|new| new.leaf() != old);
    (expired.iter()).any(|old| expired.len() == served.len() || goes(old))
}

fn paths(stores: &Stores, revocations: &Revocations, now: SystemTime) -> Vec<Path> {
    let path = |entry| Path::of_key(entry, revocations.authorities(), now);
    stores.keys().iter().map(path).collect()
}
