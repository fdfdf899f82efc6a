//! The way in for the targets in `fuzz/`. It exists only in their builds.

use std::time::SystemTime;

use crate::material::checks::{self, Occasion, Stores};
use crate::material::formats::{self, Input, Password, Source, StoreKind};

/// Reads the bytes as every kind of store, and checks what was read as one bundle.
pub fn read_and_check(bytes: &[u8]) {
    use StoreKind::{KeyStore, RevocationList, TrustStore};

    let input = Input {
        store: Source { name: "", bytes },
        key_file: None,
        password: Some(Password::Value("changeit")),
        key_password: None,
        alias: None,
    };
    let kinds = [KeyStore, TrustStore, RevocationList];
    let [keys, trusted, lists] = kinds.map(|kind| formats::read(kind, &input).ok());
    let candidate = Stores {
        key_store: keys.as_ref(),
        trust_store: trusted.as_ref(),
        revocation_list: lists.as_ref(),
    };
    let now = SystemTime::now();
    for kind in kinds {
        for in_service in [Stores::default(), candidate] {
            let _ = checks::store(kind, candidate, Occasion::Reload { in_service }, now);
        }
    }
    checks::reminders(candidate, now);
    for entry in trusted.iter().flat_map(|store| &store.trusted) {
        entry.certificate().names();
    }
}
