//! Checks stores without following them.

use std::time::SystemTime;

use super::store::Store;
use crate::material::formats::StoreKind;
use crate::material::generation::{Generation, Loaded, Rules};
use crate::runtime::snapshot::Snapshot;
use crate::{Result, guard};

/// Reads and checks stores once, as a reload would, without watching them.
///
/// # Errors
///
/// The first refusal, which names its file.
pub fn check(
    key_store: Option<Store>,
    trust_store: Option<Store>,
    revocation_list: Option<Store>,
) -> Result<Generation> {
    let mut loaded = Vec::new();
    for (kind, store) in [
        (StoreKind::KeyStore, key_store),
        (StoreKind::TrustStore, trust_store),
        (StoreKind::RevocationList, revocation_list),
    ] {
        let Some(Store(store)) = store else { continue };
        store.refuse_key_text(kind)?;
        let snapshot = Snapshot::take(kind, &store);
        loaded.push(Loaded::new(
            kind,
            store.label(kind),
            snapshot.digest(),
            snapshot.parse(&store),
        )?);
    }
    let all: Vec<_> = loaded.iter().collect();
    let now = SystemTime::now();
    guard::internal(|| {
        Generation::empty()
            .propose(&all, Rules::Reload, now)
            .map(|generation| generation.with_reminders(now))
            .map_err(|refusal| refusal.error)
    })
}
