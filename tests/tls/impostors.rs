//! The verifiers wrap those of rustls, and must leave out none of their checks.

use std::sync::Arc;

use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::crypto::aws_lc_rs::{cipher_suite, default_provider};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, Error};
use storewatch::tls;

use crate::peers::{client, connect, openssl, register, server};
use crate::support::stage::Stage;

#[test]
fn a_trusted_certificate_without_its_key_is_turned_away() {
    let stage = Stage::without_events();
    stage.put("keys", stage.ca.issue().pem());
    stage.put("trust", stage.ca.pem());
    let bundle = register(&stage);
    let key = PrivateKeyDer::from_pem_slice(stage.ca.issue().key_pem.as_bytes()).unwrap();
    let chain = vec![stage.ca.issue().leaf_der.into()];
    let copied = CertifiedKey::new(chain, any_supported_type(&key).unwrap());
    let copied = Arc::new(SingleCertAndKey::from(copied));

    for suite in [
        cipher_suite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
        cipher_suite::TLS13_AES_128_GCM_SHA256,
    ] {
        let mut provider = default_provider();
        provider.cipher_suites = vec![suite];
        let client = tls::client(&bundle).provider(Arc::new(provider));
        let client = client.build().unwrap().current();
        let server = tls::server(&bundle).build().unwrap();
        let mut false_client = (*client).clone();
        false_client.client_auth_cert_resolver = copied.clone();
        let shown = copied.clone();
        let false_server =
            tls::server(&bundle).customize(move |it| it.cert_resolver = shown.clone());

        for attempt in [
            connect(&client, &false_server.build().unwrap()),
            connect(&Arc::new(false_client), &server),
        ] {
            assert_eq!(attempt.unwrap_err(), CertificateError::BadSignature.into());
        }
        connect(&client, &server).unwrap();
    }
}

#[test]
fn a_server_with_another_name_is_turned_away() {
    let stage = Stage::without_events();
    let run = |arguments: &str| openssl(&stage.path(""), arguments);
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    run(&format!("{request} -subj /CN=CA -keyout ca.key -out trust"));
    let elsewhere = run(&format!(
        "{request} -subj /CN=localhost -keyout - -CA trust -CAkey ca.key \
         -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:elsewhere"
    ));
    stage.put("keys", elsewhere);
    let bundle = register(&stage);
    let client = tls::client(&bundle).build().unwrap().current();

    let error = connect(&client, &tls::server(&bundle).build().unwrap()).unwrap_err();
    let Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. }) = error else {
        panic!("{error}");
    };
}

#[test]
fn an_expired_client_is_turned_away() {
    let stage = Stage::without_events();
    stage.put("trust", stage.ca.pem());
    let client = client(&stage, Some(&stage.ca.issue_expired()));

    let error = connect(&client, &server(&stage)).unwrap_err();
    let Error::InvalidCertificate(CertificateError::ExpiredContext { .. }) = error else {
        panic!("{error}");
    };
}
