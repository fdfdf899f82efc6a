//! Folders, several sources, and the choice among several keys.

use std::fs;
use std::time::SystemTime;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ALL_VERSIONS, CertificateError};
use storewatch::{Level, Store, tls};

use crate::peers::{client, client_of, connect, connect_to, install, openssl, register};
use crate::support::pki::{Authority, DAY};
use crate::support::stage::Stage;

#[test]
fn a_secrets_folder_and_a_further_source_are_served_as_files_come_and_go() {
    let stage = Stage::without_events();
    let (served, member) = (stage.ca.issue(), stage.ca.issue());
    let partner = Authority::new("Partner");
    fs::create_dir(stage.path("secret")).unwrap();
    stage.put("secret/tls.crt", &served.chain_pem);
    stage.put("secret/tls.key", &served.key_pem);
    stage.put("secret/ca.crt", stage.ca.pem());
    let partners = Store::at(stage.put("partners", partner.pem()));
    let secret = Store::at(stage.path("secret"));
    let bundle = stage.reloader.bundle("test").key_store(secret.clone());
    let bundle = bundle.trust_store(secret.and(partners)).register().unwrap();
    let server = tls::server(&bundle).build().unwrap();
    let visit = |who: &_| connect(&client(&stage, Some(who)), &server);
    assert_eq!(visit(&member).unwrap().served(), served.leaf_der);

    let list = stage
        .ca
        .revoke(&[&member.leaf_der], SystemTime::now() + DAY);
    assert_eq!(install(&stage, "secret/ca.crl", list), None);
    assert_eq!(
        visit(&member).unwrap_err(),
        CertificateError::Revoked.into()
    );
    visit(&partner.issue()).unwrap();
}

#[test]
fn the_key_with_the_clients_server_name_is_served() {
    let stage = Stage::without_events();
    stage.put("ca", stage.ca.pem() + &stage.ca.key_pem());
    let keys = ["a.test.example", "*.test.example", "b.test.example"].map(|name| {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -CA ca \
             -subj /CN=broker -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{name}"
        );
        openssl(&stage.path(""), &arguments)
    });
    stage.put("keys", keys.concat());
    let server = tls::server(&register(&stage)).build().unwrap();
    let leaf = |index: usize| CertificateDer::from_pem_slice(keys[index].as_bytes()).unwrap();

    for version in ALL_VERSIONS {
        let client = client_of(&stage, None, version);
        for (name, index) in [
            ("a.test.example", 0),
            ("B.test.example", 2),
            ("c.test.example", 1),
        ] {
            let connection = connect_to(name, &client, server.current()).unwrap();
            assert_eq!(connection.served(), &*leaf(index), "{name}");
        }
        let refusal = connect(&client, &server).unwrap_err().to_string();
        assert!(refusal.contains("a.test.example"), "{refusal}");
    }
}

#[test]
fn each_side_shows_the_key_with_its_own_usage() {
    let stage = Stage::without_events();
    stage.put("ca", stage.ca.pem() + &stage.ca.key_pem());
    stage.put("trust", stage.ca.pem());
    let mut keys = ["clientAuth", "serverAuth"].map(|usage| {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -CA ca \
             -subj /CN=broker -addext basicConstraints=CA:FALSE \
             -addext subjectAltName=DNS:localhost -addext extendedKeyUsage={usage}"
        );
        openssl(&stage.path(""), &arguments)
    });
    stage.put("keys", keys.concat());
    let bundle = register(&stage);
    let (server, client) = (tls::server(&bundle).build(), tls::client(&bundle).build());
    let (server, client) = (server.unwrap(), client.unwrap());
    connect(&client.current(), &server).unwrap();

    keys.reverse();
    assert_eq!(install(&stage, "keys", keys.concat()), None);
    connect(&client.current(), &server).unwrap();
}

#[test]
fn a_lone_leaf_whose_intermediate_is_only_in_the_trust_store_is_warned_of() {
    let stage = Stage::without_events();
    let team = stage.ca.intermediate("Team");
    stage.put("keys", team.issue().pem().replace(&team.pem(), ""));
    stage.put("trust", stage.ca.pem() + &team.pem());
    let server = tls::server(&register(&stage)).build().unwrap();

    let refusal = connect(&client(&stage, None), &server).unwrap_err();
    assert_eq!(refusal, CertificateError::UnknownIssuer.into());
    stage.await_log(Level::Warn, "CN=Team");
}
