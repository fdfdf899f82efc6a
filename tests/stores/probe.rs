//! `storewatch probe`, on OpenSSL's server and on ports that are not what they should be.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, ServerConnection};
use serde_json::{Value, json};

use crate::lab::*;
use crate::pki::Identity;
use crate::servers::{openssl_server, probe, probe_all};

const LEAF: &str = "-cert leaf.crt -key leaf.key";
const VERSIONS: [(&str, &str); 2] = [("-tls1_2", "TLSv1.2"), ("-tls1_3", "TLSv1.3")];

#[track_caller]
fn assert_passes(finding: &Value, subject: &str) {
    assert_eq!(finding["error"], Value::Null, "{finding}");
    assert_eq!(finding["certificate"]["subject"], subject, "{finding}");
}

#[track_caller]
fn assert_fails(finding: &Value, code: &str, words: &str) {
    assert_eq!(finding["error"]["code"], code, "{finding}");
    assert!(finding["error"].to_string().contains(words), "{finding}");
}

/// A port whose first connection is handed to `serve`.
fn port(serve: impl FnOnce(TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || serve(listener.accept().unwrap().0));
    address
}

#[test]
fn it_sees_every_kind_of_key_in_both_versions() {
    let lab = Lab::new();
    for key in [
        "rsa:2048",
        "rsa:1024",
        "rsa-pss -pkeyopt rsa_keygen_bits:1024",
        "ec -pkeyopt ec_paramgen_curve:P-256",
        "ec -pkeyopt ec_paramgen_curve:P-384",
        "ed25519",
    ] {
        lab.openssl(&format!(
            "req -x509 -nodes -subj /CN=server -keyout key -out crt -newkey {key}"
        ));
        for (option, protocol) in VERSIONS {
            let options = format!("-cert crt -key key -cipher DEFAULT@SECLEVEL=0 {option}");
            let (_server, address) = openssl_server(&lab, &options);
            let finding = probe(&lab, &format!("{address} --key-store crt"));
            assert_eq!(finding["error"], Value::Null, "{key} {option}");
            assert_eq!(finding["protocol"], protocol);
        }
    }
}

#[test]
fn a_server_with_two_kinds_of_key_serves_each_store() {
    let (lab, ..) = Lab::with_leaf();
    lab.openssl("req -x509 -nodes -subj /CN=rsa -keyout rsa.key -out rsa.crt -newkey rsa:2048");
    let (_server, address) = openssl_server(&lab, &format!("{LEAF} -dcert rsa.crt -dkey rsa.key"));
    for name in ["leaf", "rsa"] {
        let finding = probe(&lab, &format!("{address} --key-store {name}.crt"));
        assert_passes(&finding, &format!("CN={name}"));
    }
}

#[test]
fn it_sees_a_version_1_certificate_and_an_expired_one() {
    let (lab, _, ca) = Lab::with_leaf();
    lab.openssl("req -new -key leaf.key -subj /CN=old -out request");
    lab.openssl("x509 -req -in request -key leaf.key -out old.crt");
    let (_server, address) = openssl_server(&lab, "-cert old.crt -key leaf.key");
    assert_passes(&probe(&lab, &address), "CN=old");

    lab.write("expired", ca.issue_for("expired", -9, -1).key_and_pem());
    let (_server, address) = openssl_server(&lab, "-cert expired");
    let finding = probe(&lab, &format!("{address} --key-store expired"));
    assert_passes(&finding, "CN=expired");
    assert!(finding["warnings"].to_string().contains("expired on"));
}

#[test]
fn it_names_the_server_that_does_not_serve_the_store() {
    let (lab, _, ca) = Lab::with_leaf();
    lab.pkcs12("-name server -out keys.p12");
    lab.write("password", PASSWORD);
    lab.write("stale", ca.issue("leaf").key_and_pem());
    let (_fresh, fresh) = openssl_server(&lab, LEAF);
    let (_stale, stale) = openssl_server(&lab, "-cert stale");
    for store in [
        "keys.p12 --password-file password --alias server",
        "leaf.crt --key-file leaf.key",
        "leaf.crt",
    ] {
        let findings = probe_all(&lab, &format!("{stale} {fresh} --key-store {store}"));
        assert_eq!(findings[0]["server"], stale);
        assert_fails(&findings[0], "NOT_SERVED", "CN=leaf (serial");
        assert_passes(&findings[1], "CN=leaf");
    }
    let refused = probe(&lab, &format!("{fresh} --key-store keys.p12"));
    assert_fails(&refused, "WRONG_PASSWORD", "keys.p12");
}

#[test]
fn a_missing_intermediate_counts_and_a_missing_root_does_not() {
    let (lab, _, root) = Lab::with_leaf();
    let middle = root.issue_authority("middle");
    let leaf = middle.issue("leaf");
    lab.write("alone", leaf.key_and_pem());
    lab.write("middle", middle.pem());
    lab.write("full", leaf.key_and_pem() + &middle.pem() + &root.pem());
    let (_server, address) = openssl_server(&lab, "-cert alone");
    let finding = probe(&lab, &format!("{address} --key-store full"));
    assert_fails(&finding, "NOT_SERVED", "without its issuer CN=middle");

    let (_server, address) = openssl_server(&lab, "-cert alone -cert_chain middle");
    let finding = probe(&lab, &format!("{address} --key-store full"));
    assert_passes(&finding, "CN=leaf");
    assert_eq!(finding["certificate"]["issuers"][0]["subject"], "CN=middle");
}

#[test]
fn it_asks_for_the_name_of_the_host_or_the_one_that_is_given() {
    let (lab, _, ca) = Lab::with_leaf();
    lab.write("named", ca.issue("named").key_and_pem());
    let options = format!("{LEAF} -servername localhost -cert2 named -key2 named");
    let (_server, address) = openssl_server(&lab, &options);
    let by_name = address.replace("127.0.0.1", "localhost");
    for (arguments, subject) in [
        (address.clone(), "CN=leaf"),
        (by_name.clone(), "CN=named"),
        (format!("{address} --server-name localhost"), "CN=named"),
        (format!("{by_name} --server-name other.test"), "CN=leaf"),
    ] {
        let finding = probe(&lab, &arguments);
        assert_passes(&finding, subject);
        assert_eq!(finding["address"], address);
    }
}

#[test]
fn it_reaches_an_ipv6_address() {
    if TcpListener::bind("[::1]:0").is_err() {
        return eprintln!("not run: this machine has no IPv6 loopback");
    }
    let (lab, ..) = Lab::with_leaf();
    let (_server, address) = openssl_server(&lab, &format!("{LEAF} -accept [::1]:0"));
    assert!(address.starts_with("[::1]:"), "{address}");
    assert_passes(&probe(&lab, &address), "CN=leaf");
}

#[test]
fn a_server_that_demands_a_client_certificate_still_shows_its_own() {
    let (lab, ..) = Lab::with_leaf();
    lab.pkcs12("-out client.p12");
    lab.write("password", PASSWORD);
    lab.write(
        "stranger",
        Identity::authority("other").issue("stranger").key_and_pem(),
    );
    for (version, _) in VERSIONS {
        let options = format!("{LEAF} {version} -Verify 2 -verify_return_error -CAfile ca.crt");
        let (_server, address) = openssl_server(&lab, &options);
        let warnings = |client: &str| {
            let finding = probe(&lab, &format!("{address} --key-store leaf.crt {client}"));
            assert_passes(&finding, "CN=leaf");
            finding["warnings"].to_string()
        };
        assert!(
            warnings("").contains("demands a client certificate"),
            "{version}"
        );
        assert!(
            warnings("--client-key-store stranger").contains("turned the client certificate away")
        );
        assert_eq!(
            warnings("--client-key-store leaf.crt --client-key-file leaf.key"),
            "[]"
        );
        assert_eq!(
            warnings("--client-key-store client.p12 --client-password-file password"),
            "[]"
        );
        let other = probe(&lab, &format!("{address} --key-store stranger"));
        assert_fails(&other, "NOT_SERVED", "CN=stranger");
    }
}

#[test]
fn a_server_with_the_new_certificate_and_the_old_key_fails() {
    let (lab, leaf, ca) = Lab::with_leaf();
    let old_key = PrivatePkcs8KeyDer::from(ca.issue("old").key.serialize_der());
    let old_key = aws_lc_rs::sign::any_supported_type(&old_key.into()).unwrap();
    let pair = CertifiedKey::new(vec![leaf.certificate.der().clone()], old_key);
    for version in rustls::ALL_VERSIONS {
        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_protocol_versions(&[version])
            .unwrap()
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(pair.clone())));
        let mut tls = ServerConnection::new(Arc::new(config)).unwrap();
        let address = port(move |mut socket| _ = tls.complete_io(&mut socket));
        let finding = probe(&lab, &format!("{address} --key-store leaf.crt"));
        assert_fails(&finding, "HANDSHAKE_FAILED", "not that of its certificate");
    }
}

#[test]
fn ports_that_hang_close_or_speak_no_tls_fail_and_hide_no_other() {
    let (lab, ..) = Lab::with_leaf();
    let (_good, good) = openssl_server(&lab, LEAF);
    let (_old, old) = openssl_server(
        &lab,
        &format!("{LEAF} -tls1_2 -cipher ECDHE-ECDSA-AES128-SHA"),
    );
    let silent = port(|mut socket| _ = socket.read_to_end(&mut Vec::new()));
    let endless = port(|mut socket| {
        // The head of a handshake record, whose body then comes a byte at a time.
        let _ = socket.write_all(&[22, 3, 3, 63, 0]);
        while socket.write_all(&[0]).is_ok() {
            thread::sleep(std::time::Duration::from_millis(100));
        }
    });
    let closing = port(drop);
    let plain = port(|mut socket| {
        let _ = socket.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
        let _ = socket.read_to_end(&mut Vec::new());
    });
    // The near end of a connection holds a port on which nobody listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let closed = connection.local_addr().unwrap();

    let servers = format!("{silent} {endless} {closing} {plain} {closed} {old} {good}");
    let findings = probe_all(&lab, &format!("--timeout 6s {servers}"));
    assert_fails(&findings[0], "TIMED_OUT", "within 6s");
    assert_fails(&findings[1], "TIMED_OUT", "within 6s");
    assert_fails(&findings[2], "HANDSHAKE_FAILED", "closed the connection");
    assert_fails(&findings[3], "HANDSHAKE_FAILED", "not TLS");
    assert_fails(&findings[4], "UNREACHABLE", "refused");
    assert_fails(&findings[5], "HANDSHAKE_FAILED", "GCM");
    assert_eq!(findings[5]["certificate"], json!(null));
    assert_passes(&findings[6], "CN=leaf");
}

#[test]
fn text_from_a_server_stays_text() {
    let (lab, _, ca) = Lab::with_leaf();
    lab.write("odd", ca.issue_for("a\nb\u{1b}[2J", -9, -1).key_and_pem());
    let (_server, address) = openssl_server(&lab, "-cert odd");
    let table = String::from_utf8(lab.run(STOREWATCH, &format!("probe {address}"))).unwrap();
    assert_eq!(table.matches(r"CN=a\nb\u{1b}[2J").count(), 2, "{table}");
}

#[test]
fn a_server_without_a_port_is_bad_usage() {
    let lab = Lab::new();
    for arguments in [
        "",
        "localhost",
        "::1:443",
        "localhost:https",
        "https://localhost:443",
        ":443",
    ] {
        let output = lab
            .command(STOREWATCH, &format!("probe {arguments}"))
            .output();
        assert_eq!(output.unwrap().status.code(), Some(2), "{arguments}");
    }
}
