//! Configs follow their bundle, and refuse what rustls cannot use.

use std::sync::Arc;

use rustls::crypto::aws_lc_rs::default_provider;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::{ALL_VERSIONS, CertificateError, Error, SignatureScheme};
use storewatch::tls::{self, ClientAuth};
use storewatch::{ErrorCode, Store};

use crate::peers::{client, client_of, connect, install, register, self_signed, server};
use crate::support::pki::Authority;
use crate::support::stage::{Record, Stage};

#[test]
fn a_rotation_is_served_and_ends_resumption() {
    let stage = Stage::without_events();
    let server = server(&stage);
    for version in ALL_VERSIONS {
        let client = client_of(&stage, None, version);
        connect(&client, &server).unwrap();
        assert!(connect(&client, &server).unwrap().was_resumed());

        let renewed = stage.ca.issue();
        assert_eq!(install(&stage, "keys", renewed.pem()), None);
        let connection = connect(&client, &server).unwrap();
        assert!(!connection.was_resumed());
        assert_eq!(connection.served(), renewed.leaf_der);
    }
}

#[test]
fn a_key_that_rustls_cannot_use_is_refused_for_as_long_as_it_matters() {
    let stage = Stage::without_events();
    let (server, weak) = (server(&stage), self_signed(&stage, "rsa:1024"));
    let before = server.current();

    assert_eq!(install(&stage, "keys", &weak), Some(ErrorCode::Rejected));
    assert!(Arc::ptr_eq(&before, &server.current()));
    let clone = server.clone();
    drop(server);
    assert_eq!(install(&stage, "keys", &weak), Some(ErrorCode::Rejected));

    drop(clone);
    assert_eq!(install(&stage, "keys", &weak), None);
}

#[test]
fn building_says_what_is_missing_or_unusable() {
    let stage = Stage::without_events();
    let empty = stage.reloader.bundle("empty").register().unwrap();
    let error = tls::server(&empty).build().unwrap_err();
    assert!(error.to_string().contains("needs a key store"), "{error}");
    let error = tls::client(&empty).build().unwrap_err();
    assert!(error.to_string().contains("needs a trust store"), "{error}");

    stage.put("keys", self_signed(&stage, "rsa:1024"));
    let bundle = register(&stage);
    let error = tls::server(&bundle).build().unwrap_err();
    assert_eq!(error.code(), ErrorCode::Unsupported);
    assert!(error.to_string().contains("CN=other"), "{error}");
    let checking = tls::server(&bundle).client_auth(ClientAuth::Optional);
    assert_eq!(
        checking.build().unwrap_err().code(),
        ErrorCode::InvalidArgument
    );
}

#[test]
fn a_candidate_that_a_later_check_refuses_is_not_served() {
    let stage = Stage::without_events();
    stage.put("keys", stage.ca.issue().pem());
    let bundle = register(&stage);
    let server = tls::server(&bundle).build().unwrap();
    let before = server.current();
    bundle.validate(|_| Err("no".into()));

    let refusal = install(&stage, "keys", stage.ca.issue().pem());
    assert_eq!(refusal, Some(ErrorCode::Rejected));
    assert!(Arc::ptr_eq(&before, &server.current()));
}

#[test]
fn the_new_config_is_current_before_any_reload_callback_runs() {
    let stage = Stage::without_events();
    stage.put("keys", stage.ca.issue().pem());
    let bundle = register(&stage);
    let (server, seen) = (Arc::new(std::sync::OnceLock::new()), Record::new());
    let (late, record) = (Arc::clone(&server), seen.clone());
    let first_in_line = bundle.on_reload(move |_| {
        record.push(late.get().map(tls::Configs::current));
        Ok(())
    });
    first_in_line.unwrap();
    let server = server.get_or_init(|| tls::server(&bundle).build().unwrap());
    let before = server.current();

    assert_eq!(install(&stage, "keys", stage.ca.issue().pem()), None);
    let in_callback = seen.all().pop().flatten().unwrap();
    assert!(Arc::ptr_eq(&in_callback, &server.current()));
    assert!(!Arc::ptr_eq(&in_callback, &before));
}

#[test]
fn client_certificates_are_required_optional_or_not_asked_for() {
    let stage = Stage::without_events();
    stage.put("keys", stage.ca.issue().pem());
    stage.put("trust", stage.ca.pem());
    let bundle = register(&stage);
    let (member, stranger) = (stage.ca.issue(), Authority::new("Other").issue());
    let admitted = |builder: tls::Builder<rustls::ServerConfig>| {
        let server = builder.build().unwrap();
        [None, Some(&member), Some(&stranger)]
            .map(|who| connect(&client(&stage, who), &server).is_ok())
    };
    let with = |client_auth| admitted(tls::server(&bundle).client_auth(client_auth));

    assert_eq!(admitted(tls::server(&bundle)), [false, true, false]);
    assert_eq!(with(ClientAuth::Required), [false, true, false]);
    assert_eq!(with(ClientAuth::Optional), [true, true, false]);
    assert_eq!(with(ClientAuth::None), [true, true, true]);
}

#[test]
fn every_generation_is_customized() {
    let stage = Stage::without_events();
    stage.put("keys", stage.ca.issue().pem());
    stage.put("trust", stage.ca.pem());
    let bundle = register(&stage);
    let server = tls::server(&bundle).customize(|it| it.alpn_protocols = vec![b"h2".to_vec()]);
    let client = tls::client(&bundle).customize(|it| it.alpn_protocols = vec![b"h2".to_vec()]);
    let (server, client) = (server.build().unwrap(), client.build().unwrap());

    let renewed = stage.ca.issue();
    assert_eq!(install(&stage, "keys", renewed.pem()), None);
    let connection = connect(&client.current(), &server).unwrap();
    assert_eq!(connection.server.alpn_protocol(), Some(&b"h2"[..]));
    assert_eq!(connection.shown(), Some(&renewed.leaf_der[..]));
}

#[test]
fn a_client_stops_trusting_a_removed_authority() {
    let (ours, theirs) = (Stage::without_events(), Stage::without_events());
    let server = server(&theirs);
    ours.put("trust", theirs.ca.pem());
    let client = tls::client(&register(&ours)).build().unwrap();
    connect(&client.current(), &server).unwrap();
    assert!(connect(&client.current(), &server).unwrap().was_resumed());

    assert_eq!(install(&ours, "trust", Authority::new("Other").pem()), None);
    let error = connect(&client.current(), &server).unwrap_err();
    assert_eq!(error, Error::from(CertificateError::UnknownIssuer));
}

#[test]
fn of_several_keys_a_client_is_served_one_that_it_supports() {
    let stage = Stage::without_events();
    let ecdsa = stage.ca.issue();
    stage.put("keys", self_signed(&stage, "ed25519") + &ecdsa.pem());
    let bundle = register(&stage);
    assert_eq!(bundle.current().keys()[0].leaf().subject(), "CN=other");
    let server = tls::server(&bundle).build().unwrap();

    let supported = default_provider().signature_verification_algorithms;
    let mut schemes = supported.mapping.to_vec();
    schemes.retain(|(scheme, _)| *scheme != SignatureScheme::ED25519);
    let provider = CryptoProvider {
        signature_verification_algorithms: WebPkiSupportedAlgorithms {
            mapping: schemes.leak(),
            ..supported
        },
        ..default_provider()
    };
    let trusting = stage.reloader.bundle("client");
    let trusting = trusting.trust_store(Store::from_bytes(stage.ca.pem()));
    let client = tls::client(&trusting.register().unwrap()).provider(Arc::new(provider));
    let connection = connect(&client.build().unwrap().current(), &server).unwrap();
    assert_eq!(connection.served(), ecdsa.leaf_der);
}

#[test]
fn of_several_keys_a_server_is_shown_one_that_it_trusts() {
    let (ours, theirs) = (Stage::without_events(), Stage::without_events());
    theirs.put("trust", theirs.ca.pem());
    let member = theirs.ca.issue();
    ours.put(
        "keys",
        Authority::new("Other").issue().pem() + &member.pem(),
    );
    ours.put("trust", theirs.ca.pem());
    let client = tls::client(&register(&ours)).build().unwrap();

    let connection = connect(&client.current(), &server(&theirs)).unwrap();
    assert_eq!(connection.shown(), Some(&member.leaf_der[..]));
}

#[test]
fn more_authorities_than_a_handshake_can_name_still_work() {
    let stage = Stage::without_events();
    let others = (0..100).map(|number| Authority::new(&format!("{number:0>700}")).pem());
    stage.put("trust", others.collect::<String>() + &stage.ca.pem());
    connect(&client(&stage, Some(&stage.ca.issue())), &server(&stage)).unwrap();
}
