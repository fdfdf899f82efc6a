//! Damaged stores. The cases come from a fixed seed, on stores that are made anew in each run.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use storewatch::ErrorCode::{Internal, Truncated};
use storewatch::Generation;

use crate::lab::*;
use crate::{asn1, jvm};

fn for_all<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        failure_persistence: None,
        ..Config::default()
    };
    let seed = TestRng::deterministic_rng(RngAlgorithm::default());
    let outcome = TestRunner::new_with_rng(config, seed).run(&strategy, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap();
}

/// Every format, without the checksums that would keep damage from the parsers behind them.
fn unprotected_samples() -> Vec<Vec<u8>> {
    let (lab, leaf, ca) = Lab::with_leaf();
    let plain = lab.pkcs12("-nomac -keypbe NONE -certpbe NONE -name key");
    lab.write("list", ca.list(1, -1, 1, &[&leaf]));
    let encrypted = |how: &str| {
        let key = lab.openssl(&format!("{how} -in leaf.key -passout pass:{PASSWORD}"));
        [key, leaf.certificate.der().to_vec()].concat()
    };
    vec![
        asn1::to_ber(&plain, 2),
        plain,
        lab.pkcs12("-iter 1 -nomac -certpbe PBE-SHA1-3DES"),
        jvm::written("empty-password.jks").to_vec(),
        lab.openssl("crl2pkcs7 -in list -certfile ca.crt -outform DER"),
        encrypted("pkcs8 -topk8 -outform DER -iter 1"),
        encrypted("pkcs8 -topk8 -outform DER -scrypt -scrypt_N 2 -scrypt_r 1"),
        [
            lab.openssl(&format!(
                "pkey -in leaf.key -traditional -aes128 -passout pass:{PASSWORD}"
            )),
            lab.openssl("x509 -in ca.crt -addtrust serverAuth"),
            leaf.pem().into(),
            lab.read("list"),
        ]
        .concat(),
    ]
}

/// The library catches a panic in a reader and reports it as `Internal`.
fn assert_no_panic(content: &[u8]) {
    // JKS checks its checksum only when it is given a password.
    let store = match content {
        [0xfe, ..] => bytes(content),
        _ => bytes(content).password(PASSWORD),
    };
    let as_list = storewatch::check(None, Some(store.clone()), Some(store.clone()));
    for error in [keys(store).err(), as_list.err()].into_iter().flatten() {
        assert_ne!(error.code(), Internal, "{error}");
    }
}

#[test]
fn flipped_bytes_never_panic() {
    let samples = unprotected_samples();
    let flips = prop::collection::vec((any::<Index>(), 1..=u8::MAX), 1..4);
    for_all(10_000, (select(samples), flips), |(mut content, flips)| {
        for (place, bits) in flips {
            *place.get_mut(&mut content) ^= bits;
        }
        assert_no_panic(&content);
    });
}

#[test]
fn huge_counts_and_lengths_never_panic() {
    let huge: [&[u8]; 5] = [
        &[0xff; 4],
        &[0x7f, 0xff, 0xff, 0xff],
        &[0x84, 0xff, 0xff, 0xff, 0xff],
        &[0x88, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff],
        &[0x80],
    ];
    let cases = (
        select(unprotected_samples()),
        any::<Index>(),
        select(huge.to_vec()),
    );
    for_all(10_000, cases, |(mut content, place, number)| {
        let start = place.index(content.len() - number.len());
        content[start..start + number.len()].copy_from_slice(number);
        assert_no_panic(&content);
    });
}

#[test]
fn damage_under_a_checksum_never_changes_what_is_served() {
    let (lab, ..) = Lab::with_leaf();
    let samples = vec![lab.pkcs12("-iter 1"), jvm::written("several.jks").to_vec()];
    let served = |generation: Generation| {
        let entries = generation.keys().iter();
        entries
            .map(|it| (it.private_key().to_vec(), it.chain().to_vec()))
            .collect::<Vec<_>>()
    };
    let read = |content: &[u8]| keys(bytes(content).password(PASSWORD)).map(served);
    for_all(
        2_000,
        (select(samples), any::<Index>(), 1..=u8::MAX),
        |(whole, place, bits)| {
            let mut damaged = whole.clone();
            *place.get_mut(&mut damaged) ^= bits;
            match read(&damaged) {
                Ok(entries) => assert_eq!(entries, read(&whole).unwrap()),
                Err(error) => assert_ne!(error.code(), Internal, "{error}"),
            }
        },
    );
}

#[test]
fn a_binary_store_that_is_cut_anywhere_is_refused() {
    let (lab, ..) = Lab::with_leaf();
    let pkcs12 = lab.pkcs12("");
    for whole in [
        &pkcs12,
        &asn1::to_ber(&pkcs12, 0),
        jvm::written("several.jks"),
    ] {
        for length in 0..whole.len() {
            let error = trust(bytes(&whole[..length])).unwrap_err();
            assert_eq!(error.code(), Truncated, "{length} bytes: {error}");
        }
    }
}

#[test]
fn pem_that_is_cut_inside_a_block_is_refused() {
    let (_lab, leaf, ca) = Lab::with_leaf();
    // A trust store has no use for the key, but must still notice the cut.
    let whole = ca.pem() + &leaf.key_and_pem();
    for length in 0..whole.len() {
        let cut = &whole[..length];
        let last_line = cut.lines().last().unwrap_or_default();
        let is_between_blocks =
            last_line.starts_with("-----END") && whole.contains(&format!("{last_line}\n"));
        let code = trust(bytes(cut)).err().map(|error| error.code());
        assert_eq!(code, (!is_between_blocks).then_some(Truncated), "{cut}");
    }
}
