//! The way in for the targets in `fuzz/`. It exists only in their builds.

use std::time::SystemTime;

use crate::material::digest::Digest;
use crate::material::formats::{self, Input, Password, Source, StoreKind, Stored};
use crate::material::generation::{Generation, Loaded, Rules};
use crate::material::rules::Occasion;

/// Reads the bytes as every kind of store, and checks what was read as one bundle.
pub fn read_and_check(bytes: &[u8]) {
    let name = "tls.crt";
    let files = [Source { name, bytes }];
    for store in [
        Stored::File(files[0]),
        Stored::Folder {
            name,
            files: &files,
        },
    ] {
        let input = Input {
            store,
            key_file: None,
            password: Some(Password::Value("changeit")),
            key_password: None,
            alias: None,
        };
        let kinds = [
            StoreKind::KeyStore,
            StoreKind::TrustStore,
            StoreKind::RevocationList,
        ];
        let loaded = kinds.into_iter().filter_map(|kind| {
            let read = formats::read(kind, &input).or_else(|_| formats::read_lenient(kind, &input));
            Loaded::new(kind, String::new(), Digest::default(), read).ok()
        });
        let loaded: Vec<_> = loaded.collect();
        check(&loaded.iter().collect::<Vec<_>>());
    }
}

fn check(stores: &[&Loaded]) {
    let now = SystemTime::now();
    let rules = Rules {
        strict_revocation: true,
        ..Rules::on(Occasion::LenientStart)
    };
    let Ok(generation) = Generation::empty().propose(stores, rules, now) else {
        return;
    };
    let _ = generation.propose(stores, Rules::RELOAD, now);
    generation.reminders(now);
    generation.keys_for("localhost");
    generation.incomplete_chains();
    let trusted = generation.trusted().iter();
    let chain: Vec<_> = trusted.map(|it| it.certificate().clone()).collect();
    let _ = generation.revocations().check(&chain, now);
    for certificate in &chain {
        certificate.names();
    }
}
