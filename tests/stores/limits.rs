//! Files past a limit, read by a process that has 1 GB of address space.

use crate::asn1::{self, integer, octets, oid, sequence, typed};
use crate::lab::*;
use crate::pki::Identity;

#[track_caller]
fn assert_over_limit(content: impl AsRef<[u8]>, limit: &str) {
    let lab = Lab::new();
    lab.write("store", content);
    lab.write("password", PASSWORD);
    let script = r#"ulimit -v 1048576; exec "$0" check --key-store store --password-file password"#;
    let output = lab
        .command("sh", "-c")
        .args([script, STOREWATCH])
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(
        message.contains("LIMIT_EXCEEDED") && message.contains(limit),
        "{message}"
    );
}

fn key_bag(iterations: u128) -> Vec<u8> {
    typed(
        "1.2.840.113549.1.12.10.1.2",
        &asn1::encrypted_key(&asn1::pbkdf2(iterations)),
    )
}

fn mac(iterations: u128) -> Vec<u8> {
    let digest = sequence(&[&sequence(&[&oid("1.3.14.3.2.26")]), &octets(&[0; 20])]);
    sequence(&[&digest, &octets(asn1::SALT), &integer(iterations)])
}

#[test]
fn a_file_may_have_64_mib() {
    assert_over_limit(vec![b'\n'; (64 << 20) + 1], "64 MiB");
}

#[test]
fn one_derivation_may_take_five_million_iterations() {
    for iterations in [5_000_001, (1 << 32) + 1, (1 << 64) + 1] {
        assert_over_limit(asn1::encrypted_key(&asn1::pbkdf2(iterations)), "5,000,000");
        assert_over_limit(
            asn1::pkcs12(&asn1::safes(&key_bag(iterations)), &[]),
            "5,000,000",
        );
        assert_over_limit(
            asn1::pkcs12(&asn1::safes(&[]), &mac(iterations)),
            "5,000,000",
        );
    }
}

#[test]
fn all_derivations_may_take_twenty_million_iterations() {
    let bags = key_bag(5_000_000).repeat(4);
    assert_over_limit(asn1::pkcs12(&asn1::safes(&bags), &mac(1)), "20,000,000");
    let key = asn1::pem(
        "ENCRYPTED PRIVATE KEY",
        &asn1::encrypted_key(&asn1::pbkdf2(5_000_000)),
    );
    assert_over_limit(key.repeat(5), "20,000,000");
}

#[test]
fn scrypt_may_take_256_mib() {
    let scrypt = |cost, block_size, lanes| {
        let parameters = [
            octets(asn1::SALT),
            integer(cost),
            integer(block_size),
            integer(lanes),
        ];
        let parameters = sequence(&[&parameters.concat()]);
        asn1::encrypted_key(&sequence(&[&oid("1.3.6.1.4.1.11591.4.11"), &parameters]))
    };
    assert_over_limit(scrypt(1 << 19, 8, 1), "256 MiB");
    assert_over_limit(scrypt(2, 8, 1 << 19), "256 MiB");
    assert_over_limit(scrypt(1 << 70, 1 << 70, 1), "256 MiB");
    assert_over_limit(scrypt(1 << 14, 8, 1 << 14), "5,000,000");
}

#[test]
fn asn1_may_be_nested_64_deep() {
    let nested = |depth| (1..depth).fold(octets(&[0; 200]), |inner, _| sequence(&[&inner]));
    let within = keys(bytes(nested(64))).unwrap_err();
    assert_eq!(within.code(), storewatch::ErrorCode::Malformed);
    assert_over_limit(nested(65), "limit of 64");
    assert_over_limit([0x30, 0x80].repeat(1 << 20), "limit of 64");
    assert_over_limit(asn1::pkcs12(&nested(65), &[]), "limit of 64");
    assert_over_limit(asn1::pem("CERTIFICATE", &nested(65)), "limit of 64");
}

#[test]
fn a_store_may_hold_250_000_items() {
    assert_over_limit(
        sequence(&[&integer(0), &integer(0)]).repeat(1 << 20),
        "250,000",
    );
    let bag = typed("1.2.840.113549.1.12.10.1.1", &sequence(&[]));
    assert_over_limit(
        asn1::pkcs12(&asn1::safes(&bag.repeat(250_001)), &[]),
        "250,000",
    );
    let header = [0xfeed_feed, 2, u32::MAX].map(u32::to_be_bytes).concat();
    let empty_key = [&[0, 0, 0, 1], &[0; 18][..]].concat();
    assert_over_limit([header, empty_key.repeat(250_001)].concat(), "250,000");
}

#[test]
fn a_certificate_may_have_1_mib() {
    assert_over_limit(Identity::authority(&"a".repeat(1 << 19)).pem(), "1 MiB");
}

#[test]
fn a_large_bundle_is_read_whole() {
    let names: Vec<_> = (0..1500).map(|number| format!("CN={number}")).collect();
    let bundle: String = names
        .iter()
        .map(|name| Identity::authority(&name[3..]).pem())
        .collect();
    assert_eq!(trusted(&trust(bytes(bundle)).unwrap()), names);
}
