//! JKS and PKCS12 as the JVM writes them.

use std::collections::HashMap;
use std::fs;
use std::sync::LazyLock;

use storewatch::ErrorCode::*;
use storewatch::Store;

use crate::lab::*;

const TYPES: [&str; 2] = ["jks", "pkcs12"];
const ODD_ALIAS: &str = "kéy 😀\0";

/// A file that `Stores.java` writes.
pub fn written(name: &str) -> &'static [u8] {
    static FILES: LazyLock<HashMap<String, Vec<u8>>> = LazyLock::new(|| {
        let (lab, _, ca) = Lab::with_leaf();
        lab.pkcs12("-iter 1 -out one.p12");
        let second = ca.issue("second");
        lab.write("leaf.key", second.key_pem());
        lab.write("leaf.crt", second.pem());
        lab.pkcs12("-iter 1 -out two.p12");
        lab.write("Stores.java", include_str!("Stores.java"));
        lab.run(
            "java",
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC Stores.java",
        );
        let files = fs::read_dir(lab.path("")).unwrap();
        let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
        names.map(|name| (name.clone(), lab.read(&name))).collect()
    });
    &FILES[name]
}

fn store(name: &str, extension: &str) -> Store {
    bytes(written(&format!("{name}.{extension}"))).password(PASSWORD)
}

#[test]
fn every_key_is_read_under_its_alias() {
    for extension in TYPES {
        let generation = keys(store("several", extension)).unwrap();
        let found = generation.keys().iter();
        let mut found: Vec<_> = found
            .map(|it| (it.alias(), it.leaf().subject(), it.chain().len()))
            .collect();
        found.sort();
        assert_eq!(
            found,
            [("first", "CN=leaf", 2), (ODD_ALIAS, "CN=second", 2)]
        );
        assert_eq!(generation.warnings(), [""; 0]);
    }
}

#[test]
fn an_alias_chooses_one_entry_whatever_its_case() {
    for extension in TYPES {
        let store = store("several", extension);
        assert_serves_leaf(store.clone().alias("FIRST"), extension);
        assert_eq!(
            trusted(&trust(store.clone().alias("CA")).unwrap()),
            ["CN=ca"]
        );
        assert_refused(keys(store.alias("ca")), AliasNotFound, "\"first\"");
    }
}

#[test]
fn only_the_chosen_key_needs_its_password() {
    for extension in TYPES {
        let store = store("own-passwords", extension);
        assert_refused(
            keys(store.clone().alias("one")),
            WrongPassword,
            "Set the right key password",
        );
        let store = store.key_password("password one");
        assert_serves_leaf(store.clone().alias("one"), extension);
        assert_refused(keys(store), WrongPassword, "the key \"two\"");
    }
}

#[test]
fn unusual_passwords_and_old_ciphers_work() {
    for extension in TYPES {
        assert_serves_leaf(store("empty-password", extension).password(""), extension);
    }
    assert_serves_leaf(store("non-ascii", "jks").password("päss密😀"), "not ASCII");
    assert_serves_leaf(store("legacy", "pkcs12"), "legacy");
}

#[test]
fn marked_certificates_and_the_leaves_of_keys_are_trusted() {
    for extension in TYPES {
        let generation = trust(store("several", extension)).unwrap();
        let mut subjects = trusted(&generation);
        subjects.sort();
        assert_eq!(subjects, ["CN=ca", "CN=leaf", "CN=second"]);
        assert_eq!(
            trust(store("own-passwords", extension))
                .unwrap()
                .trusted()
                .len(),
            2
        );
    }
}

#[test]
fn a_trust_store_needs_a_password_only_when_it_is_encrypted() {
    for name in ["trust.jks", "open-trust.pkcs12"] {
        let store = bytes(written(name));
        assert_eq!(trusted(&trust(store.clone()).unwrap()), ["CN=ca"]);
        assert_refused(trust(store.password("other")), WrongPassword, "the store");
    }
    assert_refused(
        trust(bytes(written("trust.pkcs12"))),
        WrongPassword,
        "no password",
    );
}

#[test]
fn a_key_filed_with_another_certificate_is_refused() {
    for extension in TYPES {
        assert_refused(keys(store("mismatched", extension)), KeyMismatch, "CN=leaf");
    }
}

#[test]
fn jceks_is_left_to_the_jvm() {
    assert_refused(keys(store("one", "jceks")), Unsupported, "JCEKS");
}
