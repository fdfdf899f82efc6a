//! `storewatch check` and `storewatch watch`, run as a user runs them.

use std::fs::File;
use std::io::{self, Write};

use serde_json::{Value, json};

use crate::lab::*;
use crate::pki::Identity;

/// The exit status, the output and the error output.
fn storewatch(lab: &Lab, arguments: &str) -> (i32, String, String) {
    let output = lab.command(STOREWATCH, arguments).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code().unwrap(), out, errors)
}

fn parse(line: &str) -> Value {
    serde_json::from_str(line).expect(line)
}

#[test]
fn check_prints_a_table_and_the_warnings() {
    let (lab, ..) = Lab::with_leaf();
    let (status, out, _) = storewatch(&lab, "check --key-store leaf.crt --key-file leaf.key");
    assert_eq!(status, 0);
    let generation = trust(lab.store("leaf.crt")).unwrap();
    let leaf = generation.trusted()[0].certificate();
    for words in [
        "Subject      CN=leaf",
        "Names        localhost, 127.0.0.1",
        "Issuer       CN=ca",
        &format!("Serial       {}", leaf.serial()),
        "Expires      20",
        &format!("Fingerprint  {}", leaf.fingerprint()),
        "warning: key store leaf.crt: the chain of certificate CN=leaf lacks its issuer",
    ] {
        assert!(out.contains(words), "{words} is not in {out}");
    }
}

#[test]
fn check_takes_every_flag_and_prints_json() {
    let (lab, _, ca) = Lab::with_leaf();
    lab.pkcs12("-name server -out keys.p12");
    lab.openssl("pkcs12 -export -nokeys -in ca.crt -passout pass:trust -out trust.p12");
    lab.write("password", "changeit\n");
    lab.write("trust-password", "trust\n");
    lab.write("list", ca.list(1, -1, 1, &[]));
    let (status, out, _) = storewatch(
        &lab,
        "check --json --key-store keys.p12 --alias server --password-file password \
         --key-password-file password --trust-store trust.p12 \
         --trust-password-file trust-password --crl list",
    );
    assert_eq!(status, 0, "{out}");
    let report = parse(&out);
    let fields =
        |value: &Value| Vec::from_iter(value.as_object().unwrap().keys().cloned()).join(" ");
    assert_eq!(fields(&report), "keys revocation_lists trusted warnings");
    let (key, list) = (&report["keys"][0], &report["revocation_lists"][0]);
    assert_eq!(
        fields(key),
        "alias fingerprint issuer issuers names not_after not_before serial subject"
    );
    assert_eq!(fields(list), "issuer next_update this_update");
    assert_eq!(key["alias"], "server");
    assert_eq!(key["names"], json!(["localhost", "127.0.0.1"]));
    assert_eq!(
        key["issuers"][0]["fingerprint"],
        report["trusted"][0]["fingerprint"]
    );
    assert_eq!(report["trusted"][0]["subject"], "CN=ca");
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn check_warns_of_a_certificate_near_its_end() {
    let (lab, _, ca) = Lab::with_leaf();
    lab.write(
        "keys",
        ca.issue_for("leaf", -95, 5).key_and_pem() + &ca.pem(),
    );
    let (status, out, _) = storewatch(&lab, "check --key-store keys");
    assert_eq!(status, 0);
    assert!(out.contains("last tenth of its life"), "{out}");
}

#[test]
fn a_refusal_exits_with_1() {
    let (lab, ..) = Lab::with_leaf();
    for command in ["check", "watch"] {
        let (status, out, errors) = storewatch(&lab, &format!("{command} --key-store leaf.crt"));
        assert_eq!((status, &*out), (1, ""));
        assert!(
            errors.starts_with("error NO_KEY: ") && errors.contains("leaf.crt"),
            "{errors}"
        );

        let (status, out, _) = storewatch(&lab, &format!("{command} --json --trust-store missing"));
        assert_eq!(status, 1);
        let error = &parse(&out)["error"];
        assert_eq!(error["code"], "NOT_FOUND");
        assert!(error["message"].as_str().unwrap().contains("missing"));
    }
}

#[test]
fn bad_usage_exits_with_2() {
    let (lab, ..) = Lab::with_leaf();
    for arguments in [
        "",
        "check",
        "watch --json",
        "check --crl list",
        "check --trust-store ca.crt --password-file password",
        "check --key-store leaf.crt --password secret",
    ] {
        assert_eq!(storewatch(&lab, arguments).0, 2, "{arguments}");
    }
    let version = format!("storewatch {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(storewatch(&lab, "--version"), (0, version, String::new()));
}

#[test]
fn a_closed_pipe_keeps_the_verdict_and_a_full_disk_does_not() {
    let (lab, ..) = Lab::with_leaf();
    for (arguments, status) in [
        ("check --trust-store ca.crt", 0),
        ("check --json --key-store ca.crt", 1),
        ("watch --trust-store ca.crt", 0),
    ] {
        let (_, mut closed) = io::pipe().unwrap();
        // A process that another test is starting may hold the other end for a moment.
        while closed.write(b"?").is_ok() {}
        let output = lab
            .command(STOREWATCH, arguments)
            .stdout(closed)
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(status), &[][..])
        );
    }
    let full = File::create("/dev/full").unwrap();
    let output = lab
        .command(STOREWATCH, "check --trust-store ca.crt")
        .stdout(full)
        .output();
    assert_eq!(output.unwrap().status.code(), Some(2));
}

#[test]
fn text_from_a_certificate_stays_text() {
    let lab = Lab::new();
    lab.write("ca", Identity::authority("a\nAccepted.\u{1b}[2J").pem());
    let (_, table, _) = storewatch(&lab, "check --trust-store ca");
    assert!(table.contains(r"CN=a\nAccepted.\u{1b}[2J") && !table.contains('\u{1b}'));
    let (_, json, _) = storewatch(&lab, "check --json --trust-store ca");
    assert_eq!(
        parse(&json)["trusted"][0]["subject"],
        "CN=a\nAccepted.\u{1b}[2J"
    );
}

#[test]
fn json_escapes_all_that_a_terminal_or_a_line_reader_would_obey() {
    let lab = Lab::new();
    let hidden =
        "\u{7f}\u{85}\u{9b}\u{61c}\u{200f}\u{2028}\u{2029}\u{202e}\u{2066}\u{feff}\u{e0041}";
    let name = format!("Zürich{hidden}");
    lab.write("ca", Identity::authority(&name).pem());
    let watch = Watch::spawn(&mut Watch::command(&lab, "--json --trust-store ca"));
    let (_, checked, _) = storewatch(&lab, "check --json --trust-store ca");
    for line in [watch.line_with("Zürich"), checked] {
        assert!(!line.contains(|it| hidden.contains(it)), "{line:?}");
        assert_eq!(parse(&line)["trusted"][0]["subject"], format!("CN={name}"));
    }
    let mut missing = lab.command(STOREWATCH, "check --json --trust-store");
    let refusal = String::from_utf8(missing.arg(&name).output().unwrap().stdout).unwrap();
    assert!(refusal.contains("Zürich") && !refusal.contains(|it| hidden.contains(it)));
}

#[test]
fn a_key_given_as_an_argument_is_not_printed() {
    let (lab, leaf, _) = Lab::with_leaf();
    let key = leaf.key_and_pem();
    let secret = key.lines().nth(1).unwrap();
    for (flags, argument) in [
        ("check --key-store", &*key),
        ("check --key-store leaf.crt --key-file", secret),
        ("watch --json", &format!("--key-store={key}")),
        ("check", &key),
        ("", secret),
    ] {
        let output = lab
            .command(STOREWATCH, flags)
            .arg(argument)
            .output()
            .unwrap();
        assert!(!output.status.success());
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            printed.contains("in place of a path") && !printed.contains(secret),
            "{printed}"
        );
    }
}

#[test]
fn watch_prints_each_reload_and_refusal() {
    let (lab, leaf, ca) = Lab::with_leaf();
    lab.write("keys", leaf.key_and_pem());
    let watch = Watch::spawn(&mut Watch::command(&lab, "--key-store keys"));
    watch.line_with("CN=leaf");
    lab.write("keys", ca.issue("second").key_and_pem());
    assert!(watch.line_with("reloaded").contains("CN=second"));
    lab.write("keys", leaf.pem());
    assert!(watch.line_with("ERROR").contains("no private key"));
}

#[test]
fn watch_prints_json_with_the_code_of_each_refusal() {
    let (lab, leaf, ca) = Lab::with_leaf();
    lab.write("keys", leaf.key_and_pem());
    let watch = Watch::spawn(&mut Watch::command(
        &lab,
        "--json --key-store keys --trust-store ca.crt",
    ));
    assert_eq!(parse(&watch.line_with("CN=leaf"))["generation"], 1);
    lab.write("keys", ca.issue("second").key_and_pem());
    assert_eq!(parse(&watch.line_with("CN=second"))["generation"], 2);

    lab.write("keys", leaf.pem());
    lab.write("ca.crt", "");
    let code = || parse(&watch.line_with("\"error\""))["error"]["code"].to_string();
    let mut codes = [code(), code()];
    codes.sort();
    assert_eq!(codes, ["\"NO_KEY\"", "\"TRUNCATED\""]);
}
