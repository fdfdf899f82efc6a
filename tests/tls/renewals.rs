//! Renewals that would break clients are refused, and clients notice nothing.

use std::sync::Arc;

use rustls::crypto::aws_lc_rs::{cipher_suite, default_provider};
use storewatch::{ErrorCode, Level, Store, tls};

use crate::peers::{client, connect, describe, install, openssl, register, server};
use crate::support::pki::Authority;
use crate::support::stage::{Stage, codes};

const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";

/// A key with a certificate from the stage's authority, as PEM.
fn issue(stage: &Stage, key: &str, name: &str, usage: &str) -> String {
    stage.put("ca", stage.ca.pem() + &stage.ca.key_pem());
    let arguments = format!(
        "req -x509 -newkey {key} -nodes -keyout - -CA ca -subj /CN=broker \
         -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{name} \
         -addext extendedKeyUsage={usage}"
    );
    openssl(&stage.path(""), &arguments)
}

#[test]
fn a_key_that_no_ordinary_client_can_use_is_refused() {
    let stage = Stage::without_events();
    let server = server(&stage);
    for key in [
        "ec -pkeyopt ec_paramgen_curve:secp256k1",
        "ec -pkeyopt ec_paramgen_curve:brainpoolP256r1",
        "ec -pkeyopt ec_paramgen_curve:P-224",
        "ec -pkeyopt ec_paramgen_curve:P-256 -pkeyopt ec_param_enc:explicit",
        "rsa:512",
    ] {
        let renewal = issue(&stage, key, "localhost", "serverAuth");
        let refusal = install(&stage, "keys", renewal);
        assert_eq!(refusal, Some(ErrorCode::UnsafeRenewal), "{key}");
        connect(&client(&stage, None), &server).unwrap();
    }
    let three_primes = "rsa:2048 -pkeyopt rsa_keygen_primes:3";
    let renewal = issue(&stage, three_primes, "localhost", "serverAuth");
    assert_eq!(install(&stage, "keys", renewal), Some(ErrorCode::Rejected));
    connect(&client(&stage, None), &server).unwrap();

    for key in ["rsa:2048", "ed25519", "ec -pkeyopt ec_paramgen_curve:P-384"] {
        let renewal = issue(&stage, key, "localhost", "serverAuth");
        assert_eq!(install(&stage, "keys", renewal), None, "{key}");
        connect(&client(&stage, None), &server).unwrap();
    }
}

#[test]
fn a_key_that_the_cipher_suites_do_not_suit_is_refused_unless_forced() {
    let stage = Stage::without_events();
    stage.put("keys", stage.ca.issue().pem());
    let (bundle, mut provider) = (register(&stage), default_provider());
    provider.cipher_suites = vec![cipher_suite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256];
    let server = tls::server(&bundle).provider(Arc::new(provider));
    let server = server.build().unwrap();
    let before = server.current();

    let renewal = issue(&stage, "rsa:2048", "localhost", "serverAuth");
    assert_eq!(install(&stage, "keys", renewal), Some(ErrorCode::Rejected));
    assert!(Arc::ptr_eq(&before, &server.current()));

    assert_eq!(codes(bundle.force_reload()), [None]);
    assert!(!Arc::ptr_eq(&before, &server.current()));
    stage.await_log(Level::Warn, "an ordinary client cannot shake hands");
}

#[test]
fn a_server_keeps_its_usage_and_may_lose_the_clients() {
    let stage = Stage::without_events();
    let server = server(&stage);
    for (usage, is_refused) in [("clientAuth", true), ("serverAuth", false)] {
        let refusal = install(&stage, "keys", issue(&stage, P256, "localhost", usage));
        assert_eq!(refusal.is_some(), is_refused, "{usage}");
        connect(&client(&stage, None), &server).unwrap();
    }
}

#[test]
fn a_client_keeps_its_usage_once_a_server_has_asked_for_it() {
    for is_asked in [false, true] {
        let (ours, theirs) = (Stage::without_events(), Stage::without_events());
        ours.put("keys", ours.ca.issue().pem());
        ours.put("trust", theirs.ca.pem());
        if is_asked {
            theirs.put("trust", ours.ca.pem());
        }
        let server = server(&theirs);
        let client = tls::client(&register(&ours)).build().unwrap();
        connect(&client.current(), &server).unwrap();

        let refusal = install(&ours, "keys", issue(&ours, P256, "localhost", "serverAuth"));
        assert_eq!(refusal.is_some(), is_asked);
        connect(&client.current(), &server).unwrap();
    }
}

#[test]
fn a_strict_bundle_refuses_a_lost_intermediate_or_another_hosts_leaf() {
    let stage = Stage::without_events();
    let team = stage.ca.intermediate("Team");
    stage.put("keys", team.issue().pem());
    let bundle = describe(&stage).strict(true).register().unwrap();
    let server = tls::server(&bundle).build().unwrap();

    let lone_leaf = team.issue().pem().replace(&team.pem(), "");
    for renewal in [lone_leaf, issue(&stage, P256, "elsewhere", "serverAuth")] {
        assert_eq!(
            install(&stage, "keys", renewal),
            Some(ErrorCode::UnsafeRenewal)
        );
        connect(&client(&stage, None), &server).unwrap();
    }
}

#[test]
fn an_authority_is_in_use_once_a_peer_has_come_from_it() {
    let (stage, partner) = (Stage::without_events(), Authority::new("Partner"));
    let bundle = stage.reloader.bundle("test");
    let bundle = bundle.key_store(Store::from_bytes(stage.ca.issue().pem()));
    let bundle = bundle.trust_store(Store::from_bytes(partner.pem()));
    let bundle = bundle.register().unwrap();
    let server = tls::server(&bundle).build().unwrap();
    assert_eq!(bundle.status().authority_expiry, None);

    connect(&client(&stage, Some(&partner.issue())), &server).unwrap();
    let end = bundle.current().trusted()[0].certificate().not_after();
    assert_eq!(bundle.status().authority_expiry, Some(end));
}
