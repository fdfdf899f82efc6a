//! The parsed stores of a bundle.

use std::sync::Arc;

use super::digest::Digest;
use super::formats::{Certificate, Contents, KeyEntry, RevocationList, StoreKind, TrustedEntry};
use super::rules::Leaving;
use crate::error::{Error, Result};
use crate::text::one_line;

/// One parsed version of one store.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub kind: StoreKind,
    pub label: String,
    pub digest: Digest,
    pub contents: Arc<Contents>,
    /// The last of its trusted entries, which are no longer in its files.
    pub leaving: Arc<[Leaving]>,
}

impl Loaded {
    pub fn new(
        kind: StoreKind,
        label: String,
        digest: Digest,
        parsed: Result<Contents>,
    ) -> Result<Self> {
        match parsed {
            Ok(contents) => Ok(Self {
                kind,
                label,
                digest,
                contents: Arc::new(contents),
                leaving: Arc::default(),
            }),
            Err(error) => Err(refused(&label, error)),
        }
    }

    /// The trusted entries that its files hold.
    pub fn own_entries(&self) -> &[TrustedEntry] {
        let all = &self.contents.trusted;
        &all[..all.len() - self.leaving.len()]
    }

    pub(super) fn warning(&self, text: &str) -> String {
        one_line(&format!("{}: {text}", self.label))
    }
}

pub(crate) fn refused(label: &str, error: Error) -> Error {
    error.about(format_args!("{label} refused"))
}

/// At most one store of each kind.
#[derive(Clone, Default)]
pub(super) struct Stores(Vec<Loaded>);

impl Stores {
    /// These stores, with `changed` in place of those of the same kinds.
    pub fn with(&self, changed: &[&Loaded]) -> Self {
        let is_kept = |old: &&Loaded| changed.iter().all(|new| new.kind != old.kind);
        let kept = self.0.iter().filter(is_kept);
        Self(kept.chain(changed.iter().copied()).cloned().collect())
    }

    pub fn all(&self) -> &[Loaded] {
        &self.0
    }

    pub fn get(&self, kind: StoreKind) -> Option<&Loaded> {
        self.0.iter().find(|store| store.kind == kind)
    }

    pub fn keys(&self) -> &[KeyEntry] {
        self.get(StoreKind::KeyStore)
            .map_or(&[], |store| &store.contents.keys)
    }

    /// The certificates of the key store that are above its leaves.
    pub fn key_issuers(&self) -> impl Iterator<Item = &Certificate> {
        let sent = self.keys().iter().flat_map(|entry| &entry.chain()[1..]);
        sent.chain(self.unsent_roots())
    }

    pub fn unsent_roots(&self) -> &[Certificate] {
        self.get(StoreKind::KeyStore)
            .map_or(&[], |store| &store.contents.unsent_roots)
    }

    pub fn trusted_entries(&self) -> &[TrustedEntry] {
        self.get(StoreKind::TrustStore)
            .map_or(&[], |store| &store.contents.trusted)
    }

    pub fn trusted(&self) -> impl Iterator<Item = &Certificate> {
        self.trusted_entries().iter().map(TrustedEntry::certificate)
    }

    pub fn lists_in(&self, kind: StoreKind) -> &[RevocationList] {
        self.get(kind).map_or(&[], |store| &store.contents.lists)
    }
}
