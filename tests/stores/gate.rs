//! `storewatch check` as a gate before deploying, and on folders and several sources.

use std::fs;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;

use rcgen::{ExtendedKeyUsagePurpose, KeyPair};
use serde_json::Value;

use crate::lab::*;
use crate::pki::{Identity, authority_params, day, params};

/// Runs `check --json`, and holds the exit status against the verdict.
#[track_caller]
fn report_of(command: &mut Command) -> Value {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let report: Value = serde_json::from_slice(&output.stdout).expect(&errors);
    let status = report.get("error").is_some().into();
    assert_eq!(output.status.code(), Some(status), "{report}");
    report
}

fn command(lab: &Lab, flags: &str) -> Command {
    lab.command(STOREWATCH, &format!("check --json {flags}"))
}

/// Gives the warnings.
#[track_caller]
fn passes(lab: &Lab, flags: &str) -> String {
    let report = report_of(&mut command(lab, flags));
    assert_eq!(report["error"], Value::Null, "{flags}");
    report["warnings"].to_string()
}

#[track_caller]
fn fails(lab: &Lab, flags: &str, code: &str, words: &str) {
    let error = &report_of(&mut command(lab, flags))["error"];
    assert_eq!(error["code"], code, "{flags}: {error}");
    assert!(error["message"].to_string().contains(words), "{error}");
}

fn subjects(report: &Value, list: &str) -> Vec<String> {
    let entries = report[list].as_array().expect(list).iter();
    entries
        .map(|it| it["subject"].as_str().unwrap().into())
        .collect()
}

#[test]
fn each_requirement_passes_and_fails_with_or_without_the_key() {
    let (lab, _, root) = Lab::with_leaf();
    let mut issuer = authority_params("issuer");
    issuer.not_after = day(10);
    let issuer = root.sign(issuer, KeyPair::generate().unwrap());
    let mut leaf = params("server");
    leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    let leaf = issuer.sign(leaf, KeyPair::generate().unwrap());
    lab.write("chain.crt", leaf.pem() + &issuer.pem());
    lab.write("server.pem", leaf.key_and_pem() + &issuer.pem());
    lab.write("other.crt", Identity::authority("ca").pem());

    for store in ["--key-store server.pem", "--certificate chain.crt"] {
        for (met, missed, words) in [
            (
                "--host localhost --host 127.0.0.1",
                "--host localhost --host b.example",
                "b.example",
            ),
            (
                "--usage server",
                "--usage server --usage client",
                "clientAuth",
            ),
            ("--valid-for 9d", "--valid-for 11d", "CN=issuer expires"),
            (
                "--verify-chain --trust-store ca.crt",
                "--verify-chain --trust-store other.crt",
                "does not verify",
            ),
        ] {
            passes(&lab, &format!("{store} {met}"));
            fails(
                &lab,
                &format!("{store} {missed}"),
                "UNMET_REQUIREMENT",
                words,
            );
        }
    }
}

#[test]
fn a_renewal_is_compared_with_the_store_that_it_replaces() {
    let (lab, leaf, ca) = Lab::with_leaf();
    lab.write("old.pem", leaf.key_and_pem());
    lab.pkcs12("-out old.p12");
    lab.write("password", PASSWORD);
    lab.write("expired.crt", ca.issue_for("leaf", -9, -1).pem());
    lab.write("renewed.crt", ca.issue("leaf").pem());
    let mut narrower = params("leaf");
    narrower.subject_alt_names.pop();
    lab.write(
        "narrower.crt",
        ca.sign(narrower, KeyPair::generate().unwrap()).pem(),
    );

    for old in [
        "old.pem",
        "leaf.crt",
        "old.p12 --replaces-password-file password",
    ] {
        passes(
            &lab,
            &format!("--strict --certificate renewed.crt --replaces {old}"),
        );
        let flags = format!("--certificate narrower.crt --replaces {old}");
        assert!(passes(&lab, &flags).contains("127.0.0.1"));
        fails(
            &lab,
            &format!("--strict {flags}"),
            "UNSAFE_RENEWAL",
            "127.0.0.1",
        );
    }
    passes(
        &lab,
        "--strict --certificate narrower.crt --replaces expired.crt",
    );
    passes(
        &lab,
        "--key-store old.p12 --password-file password --replaces old.p12",
    );
    fails(
        &lab,
        "--key-store old.pem --replaces missing",
        "NOT_FOUND",
        "the store to replace",
    );
}

#[test]
fn a_certificate_without_its_key_still_has_to_be_a_current_certificate() {
    let (lab, _, ca) = Lab::with_leaf();
    let report = report_of(&mut command(&lab, "--certificate leaf.crt"));
    assert_eq!(subjects(&report, "keys"), ["CN=leaf"]);
    lab.write("expired.crt", ca.issue_for("leaf", -9, -1).pem());
    fails(&lab, "--certificate expired.crt", "EXPIRED", "expired.crt");
    fails(&lab, "--certificate leaf.key", "NO_CERTIFICATE", "leaf.key");
}

#[test]
fn a_requirement_that_cannot_apply_is_bad_usage() {
    let (lab, ..) = Lab::with_leaf();
    for flags in [
        "--trust-store ca.crt --host localhost",
        "--trust-store ca.crt --usage server",
        "--trust-store ca.crt --valid-for 1d",
        "--trust-store ca.crt --verify-chain",
        "--trust-store ca.crt --replaces ca.crt",
        "--certificate leaf.crt --verify-chain",
        "--certificate leaf.crt --valid-for 30",
        "--certificate leaf.crt --usage both",
        "--certificate leaf.crt --key-store leaf.crt",
        "--certificate leaf.crt --key-file leaf.key",
    ] {
        let status = command(&lab, flags).output().unwrap().status;
        assert_eq!(status.code(), Some(2), "{flags}");
    }
}

#[test]
fn any_file_may_be_a_pipe_or_standard_input() {
    let (lab, leaf, _) = Lab::with_leaf();
    lab.pkcs12("-out keys.p12");
    for script in [
        "cat leaf.crt | $0 --certificate -",
        "$0 --certificate - < leaf.crt",
        "$0 --key-store <(cat leaf.crt) --key-file <(sleep 0.1; cat leaf.key)",
        "echo changeit | $0 --key-store <(cat keys.p12) --password-file - --replaces keys.p12",
    ] {
        let mut shell = lab.command("bash", "-c");
        shell.args([&script.replace("$0", r#""$0" check --json"#), STOREWATCH]);
        assert_eq!(
            subjects(&report_of(&mut shell), "keys"),
            ["CN=leaf"],
            "{script}"
        );
    }

    let (mut ours, theirs) = UnixStream::pair().unwrap();
    ours.write_all(leaf.pem().as_bytes()).unwrap();
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    let report = report_of(command(&lab, "--certificate -").stdin(OwnedFd::from(theirs)));
    assert_eq!(subjects(&report, "keys"), ["CN=leaf"]);

    let endless = fs::File::open("/dev/zero").unwrap();
    let report = report_of(command(&lab, "--certificate -").stdin(endless));
    assert_eq!(report["error"]["code"], "LIMIT_EXCEEDED");
    fails(&lab, "--certificate -", "TRUNCATED", "/dev/stdin");
}

#[test]
fn what_a_jvm_would_refuse_is_warned_of() {
    let lab = Lab::new();
    let warnings = |key: &str| {
        lab.openssl(&format!("ecparam -genkey -noout -out key -name {key}"));
        lab.openssl("req -x509 -key key -subj /CN=leaf -out certificate");
        passes(&lab, "--certificate certificate")
    };
    assert_eq!(warnings("prime256v1"), "[]");
    assert!(warnings("secp256k1").contains("secp256k1"));
    assert!(warnings("prime256v1 -param_enc explicit").contains("explicit curve parameters"));
}

#[test]
fn trust_may_come_from_files_folders_and_the_system() {
    let (lab, leaf, ca) = Lab::with_leaf();
    for folder in ["partners", "hashed", "lists"] {
        fs::create_dir(lab.path(folder)).unwrap();
    }
    for (name, file) in [
        ("partner", "partners/a.pem"),
        ("system", "roots"),
        ("hashed", "hashed/1.0"),
    ] {
        lab.write(file, Identity::authority(name).pem());
    }
    let mut all = command(
        &lab,
        "--trust-store ca.crt --trust-store partners --system-roots",
    );
    all.env("SSL_CERT_FILE", "roots")
        .env("SSL_CERT_DIR", "hashed:partners");
    assert_eq!(
        subjects(&report_of(&mut all), "trusted"),
        ["CN=ca", "CN=partner", "CN=system", "CN=hashed"]
    );
    // The distribution's roots must not stand in for a file that was asked for.
    let error = &report_of(all.env("SSL_CERT_FILE", "missing"))["error"];
    assert!(
        error["message"]
            .to_string()
            .contains("refused: missing: there is no such file")
    );

    let mut usual = command(&lab, "--system-roots");
    usual.env_remove("SSL_CERT_FILE").env_remove("SSL_CERT_DIR");
    assert!(subjects(&report_of(&mut usual), "trusted").len() > 50);

    lab.write("lists/ca.crl", ca.list(1, -1, 1, &[&leaf]));
    for lists in ["--crl lists", "--trust-store lists"] {
        let flags = format!("--trust-store ca.crt --trust-store partners {lists}");
        let report = report_of(&mut command(&lab, &flags));
        assert_eq!(report["revocation_lists"][0]["issuer"], "CN=ca");
        assert!(passes(&lab, &format!("{flags} --strict-revocation")).contains("turned away"));
        assert!(!passes(&lab, &flags).contains("turned away"));
        let flags = format!("{flags} --certificate leaf.crt --verify-chain");
        fails(&lab, &flags, "UNMET_REQUIREMENT", "revoked");
    }
}

#[test]
fn watch_follows_a_folder_under_the_strict_rules() {
    let (lab, leaf, ca) = Lab::with_leaf();
    fs::create_dir(lab.path("tls")).unwrap();
    lab.write("tls/server.pem", leaf.key_and_pem());
    let watch = Watch::spawn(&mut Watch::command(&lab, "--strict --key-store tls"));
    watch.line_with("CN=leaf");
    lab.write("tls/second.pem", ca.issue("second").key_and_pem());
    watch.line_with("reloaded");

    let mut narrower = params("narrower");
    narrower.subject_alt_names.pop();
    let narrower = ca.sign(narrower, KeyPair::generate().unwrap());
    lab.write("tls/second.pem", narrower.key_and_pem());
    fs::remove_file(lab.path("tls/server.pem")).unwrap();
    assert!(watch.line_with("ERROR").contains("127.0.0.1"));
}

#[test]
fn a_name_that_no_client_would_match_is_a_miss() {
    let (lab, ..) = Lab::with_leaf();
    let names = "subjectAltName=DNS:10.0.0.1,URI:a.test,URI:spiffe://test/a";
    lab.openssl(&format!(
        "req -x509 -key leaf.key -subj /CN=leaf -addext {names} -out odd.crt"
    ));
    passes(&lab, "--certificate odd.crt --host spiffe://test/a");
    for (host, words) in [("10.0.0.1", "IP:"), ("a.test", "DNS:"), ("", "empty name")] {
        let flags = format!("--certificate odd.crt --host={host}");
        fails(&lab, &flags, "UNMET_REQUIREMENT", words);
    }
}

#[test]
fn a_signature_that_cannot_be_checked_does_not_verify() {
    let (lab, ..) = Lab::with_leaf();
    for name in ["issuer", "namesake"] {
        lab.openssl(&format!(
            "req -x509 -newkey ed448 -nodes -subj /CN=ca -keyout {name}.key -out {name}"
        ));
    }
    lab.openssl("req -x509 -key leaf.key -subj /CN=leaf -CA issuer -CAkey issuer.key -out issued");
    let flags = "--certificate issued --trust-store namesake --verify-chain";
    fails(&lab, flags, "UNMET_REQUIREMENT", "cannot be checked");
}

#[test]
fn what_is_replaced_is_taken_to_have_the_same_trust_store() {
    let (lab, _, root) = Lab::with_leaf();
    let middle = root.issue_authority("middle");
    let renewed = middle.issue("leaf").pem();
    lab.write("full.crt", renewed.clone() + &middle.pem());
    lab.write("alone.crt", renewed);
    let flags = "--strict --trust-store ca.crt --replaces leaf.crt --certificate";
    passes(&lab, &format!("{flags} full.crt"));
    let flags = format!("{flags} alone.crt");
    fails(&lab, &flags, "UNSAFE_RENEWAL", "stops short");
}

#[test]
fn an_alias_is_not_asked_of_the_one_certificate_that_is_replaced() {
    let (lab, ..) = Lab::with_leaf();
    lab.pkcs12("-name server -out new.p12");
    lab.write("password", PASSWORD);
    passes(
        &lab,
        "--key-store new.p12 --password-file password --alias server --replaces leaf.crt",
    );
}
