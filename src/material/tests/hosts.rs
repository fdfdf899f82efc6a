//! The choice of a key, the lenient reader, and the types of the JVM.

use rcgen::KeyPair;

use super::pki::{Identity, params};
use super::support::*;
use crate::error::ErrorCode;
use crate::material::formats::StoreKind::{KeyStore, TrustStore};
use crate::material::formats::{self, Pairing, jvm_type, read_lenient};

#[test]
fn the_key_of_the_very_name_goes_before_a_wildcard() {
    let ca = Identity::authority("ca");
    let key = |common_name: &str, names: &[&str]| {
        let mut params = params(common_name);
        let names = names
            .iter()
            .map(|name| rcgen::SanType::DnsName((*name).try_into().unwrap()));
        params.subject_alt_names = names.collect();
        ca.sign(params, KeyPair::generate().unwrap()).key_and_pem()
    };
    let keys = [
        key("ignored.test", &["*.example.test"]),
        key("a", &["other.test", "A.example.test", "*.example.test"]),
        key("legacy.test", &[]),
    ];
    let generation = start(&[(KeyStore, &keys.concat())]);
    for (name, expected) in [
        ("a.example.test", &[1, 0][..]),
        ("a.EXAMPLE.test.", &[1, 0]),
        ("b.example.test", &[0, 1]),
        ("legacy.test", &[2]),
        ("ignored.test", &[]),
        ("example.test", &[]),
        (".example.test", &[]),
        ("x.b.example.test", &[]),
        ("", &[]),
    ] {
        assert_eq!(generation.keys_for(name), expected, "{name}");
    }
}

#[test]
fn a_lone_leaf_is_incomplete_when_its_intermediate_is_trusted() {
    let root = Identity::authority("root");
    let middle = root.issue_authority("middle");
    let trusted = root.pem() + &middle.pem();
    let warnings =
        |keys: String| start(&[(KeyStore, &keys), (TrustStore, &trusted)]).incomplete_chains();
    let leaf = middle.issue("leaf").key_and_pem();
    assert!(warnings(leaf.clone())[0].contains("without its intermediate CN=middle"));
    assert_eq!(warnings(leaf + &middle.pem()), [""; 0]);
    assert_eq!(warnings(root.issue("leaf").key_and_pem()), [""; 0]);
}

#[test]
fn the_lenient_reader_takes_the_complete_blocks_in_their_order() {
    let ca = Identity::authority("ca");
    let leaf = ca.issue("leaf");
    let cut = &leaf.pem()[..100];
    let text = [
        &ca.pem(),
        cut,
        "\n",
        &leaf.key_and_pem(),
        &ca.list(1, -1, 1, &[]),
        cut,
    ]
    .concat();
    let input = input(text.as_bytes());
    assert!(formats::read(TrustStore, &input).is_err());

    let trust = read_lenient(TrustStore, &input).unwrap();
    let subjects: Vec<_> = trust
        .trusted
        .iter()
        .map(|it| it.certificate().subject())
        .collect();
    assert_eq!(subjects, ["CN=ca", "CN=leaf"]);
    assert_eq!(trust.lists.len(), 1);
    let entry = &read_lenient(KeyStore, &input).unwrap().keys[0];
    assert_eq!(entry.chain(), certificates(&[&ca, &leaf]));
    assert!(entry.pairing() == Pairing::Differs);
}

#[test]
fn the_lenient_reader_needs_one_key_and_a_certificate() {
    let leaf = Identity::authority("leaf");
    let code = |kind, text: String| {
        read_lenient(kind, &input(text.as_bytes()))
            .err()
            .map(|it| it.code())
    };
    assert_eq!(code(KeyStore, leaf.pem()), Some(ErrorCode::Malformed));
    assert_eq!(
        code(KeyStore, leaf.key_pem() + &leaf.key_and_pem()),
        Some(ErrorCode::Malformed)
    );
    assert_eq!(
        code(KeyStore, leaf.key_pem()),
        Some(ErrorCode::NoCertificate)
    );
    assert_eq!(
        code(TrustStore, leaf.key_pem()),
        Some(ErrorCode::NoCertificate)
    );
}

#[test]
fn only_a_key_store_has_a_type_in_the_jvm() {
    let leaf = Identity::authority("leaf");
    for (bytes, expected) in [
        (&b"\xfe\xed\xfe\xed\0"[..], Some("JKS")),
        (b"\xce\xce\xce\xce\0", Some("JCEKS")),
        (b"\x30\x82\x01\x00\x02\x01\x03", Some("PKCS12")),
        (b"\x30\x06\x30\x02\x30\x00\x30\x00", Some("BCFKS")),
        (leaf.certificate.der(), None),
        (&leaf.key.serialize_der(), None),
        (leaf.pem().as_bytes(), None),
        (b"", None),
    ] {
        assert_eq!(jvm_type(bytes), expected);
    }
}
