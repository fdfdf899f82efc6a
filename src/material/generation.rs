//! One immutable, checked snapshot of a bundle.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use crate::material::checks::{self, Occasion, Refusal, Stores};
use crate::material::digest::Digest;
use crate::material::formats::{Contents, KeyEntry, RevocationList, StoreKind, TrustedEntry};
use crate::text::one_line;
use crate::{Error, Result};

/// The keys, authorities and revocation lists that a bundle served at one time.
///
/// It is cheap to clone, never changes, and outlives its bundle and reloader.
#[derive(Clone)]
pub struct Generation(Arc<Inner>);

#[derive(Default)]
struct Inner {
    id: u64,
    number: u64,
    stores: Vec<Loaded>,
    /// Stands in for the trust store's entries when one of them is revoked.
    pruned_trust: Option<Vec<TrustedEntry>>,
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
        self.contents(StoreKind::KeyStore)
            .map_or(&[], |store| &store.keys)
    }

    /// The trusted certificates; none without a trust store.
    ///
    /// Those below a trusted authority that a revocation list names are left out.
    pub fn trusted(&self) -> &[TrustedEntry] {
        if let Some(pruned) = &self.0.pruned_trust {
            return pruned;
        }
        self.contents(StoreKind::TrustStore)
            .map_or(&[], |store| &store.trusted)
    }

    /// The revocation lists; none without a file of them.
    pub fn revocation_lists(&self) -> &[RevocationList] {
        self.contents(StoreKind::RevocationList)
            .map_or(&[], |store| &store.lists)
    }

    /// What is doubtful, though not refused, in the stores that are new in this generation.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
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
        self.0.stores.iter().find(|store| store.kind == kind)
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

        let changed_kinds: Vec<_> = changed.iter().map(|store| store.kind).collect();
        let kept = self
            .0
            .stores
            .iter()
            .filter(|store| !changed_kinds.contains(&store.kind));
        let stores: Vec<_> = kept.chain(changed.iter().copied()).cloned().collect();
        let occasion = match rules {
            Rules::Start | Rules::LenientStart => Occasion::Start,
            Rules::Reload => Occasion::Reload {
                in_service: by_kind(&self.0.stores),
            },
        };

        let mut warnings = Vec::new();
        for store in changed.iter().filter(|store| store.kind != StoreKind::File) {
            let found = match checks::store(store.kind, by_kind(&stores), occasion, now) {
                Ok(found) => found,
                Err(refusal) if rules == Rules::LenientStart => {
                    vec![format!(
                        "{} It is served for now; a reload would refuse it.",
                        refusal.error
                    )]
                }
                Err(refusal) => {
                    return Err(Refusal {
                        error: refused(&store.label, refusal.error),
                        ..refusal
                    });
                }
            };
            warnings.extend(found.iter().map(|warning| store.warning(warning)));
        }
        for store in changed {
            warnings.extend(
                store
                    .contents
                    .warnings
                    .iter()
                    .map(|warning| store.warning(warning)),
            );
        }

        Ok(Self(Arc::new(Inner {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            number: self.number() + 1,
            pruned_trust: checks::anchors::pruned(by_kind(&stores)),
            stores,
            changed: changed_kinds,
            warnings,
        })))
    }

    /// Adds the reminders to the warnings, for a caller that has no log to find them in.
    pub(crate) fn with_reminders(mut self, now: SystemTime) -> Self {
        let reminders = self.reminders(now);
        if let Some(inner) = Arc::get_mut(&mut self.0) {
            inner.warnings.extend(reminders);
        }
        self
    }

    /// The warnings that the passing of time has brought.
    pub(crate) fn reminders(&self, now: SystemTime) -> Vec<String> {
        checks::reminders(by_kind(&self.0.stores), now)
    }
}

impl fmt::Debug for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stores: Vec<_> = self.0.stores.iter().map(|store| &store.label).collect();
        f.debug_struct("Generation")
            .field("number", &self.number())
            .field("stores", &stores)
            .finish_non_exhaustive()
    }
}

/// How strictly a candidate is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rules {
    /// Dates only warn.
    Start,
    /// Every check only warns, so that a broker which started without storewatch still does.
    LenientStart,
    Reload,
}

/// One parsed version of one store.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub kind: StoreKind,
    pub label: String,
    pub digest: Digest,
    pub contents: Arc<Contents>,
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
            }),
            Err(error) => Err(refused(&label, error)),
        }
    }

    fn warning(&self, text: &str) -> String {
        one_line(&format!("{}: {text}", self.label))
    }
}

pub(crate) fn refused(label: &str, error: Error) -> Error {
    error.about(format_args!("{label} refused"))
}

fn by_kind(stores: &[Loaded]) -> Stores<'_> {
    let find = |kind| {
        stores
            .iter()
            .find(|store| store.kind == kind)
            .map(|store| &*store.contents)
    };
    Stores {
        key_store: find(StoreKind::KeyStore),
        trust_store: find(StoreKind::TrustStore),
        revocation_list: find(StoreKind::RevocationList),
    }
}
