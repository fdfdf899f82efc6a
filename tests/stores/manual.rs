//! The commands and the nginx settings of docs/cli.md, run as they are written there.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::lab::*;
use crate::pki::{Identity, authority_params, day, params};
use crate::servers::{Running, eventually, nginx, text, works};

const MANUAL: &str = include_str!("../../docs/cli.md");
/// nginx is the one in the lab's folder, and kubectl gives the lab's certificate.
const WRAPPERS: [(&str, &str); 2] = [
    (
        "nginx",
        r#"PATH=${PATH#*:} exec nginx -e nginx.log -p . -c nginx.conf "$@""#,
    ),
    ("kubectl", "base64 tls/tls.crt"),
];

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    let blocks = MANUAL.split("```").skip(1).step_by(2);
    blocks.filter_map(move |it| it.strip_prefix(language)?.strip_prefix('\n'))
}

/// The files that the manual speaks of.
fn lab() -> Lab {
    let lab = Lab::new();
    let mut params = params("broker-1");
    params.subject_alt_names = vec![rcgen::SanType::DnsName(
        "broker-1.internal".try_into().unwrap(),
    )];
    params.not_after = day(90);
    let mut lasting = authority_params("Example CA");
    lasting.not_after = day(900);
    let ca = Identity::self_signed(lasting);
    let leaf = ca.sign(params, rcgen::KeyPair::generate().unwrap());
    for (name, content) in [
        ("leaf.crt", leaf.pem()),
        ("leaf.key", leaf.key_pem()),
        ("ca.crt", ca.pem()),
        ("old.key", ca.issue("old").key_pem()),
        ("client.pem", ca.issue("client").key_and_pem()),
        ("server.password", PASSWORD.into()),
    ] {
        lab.write(name, content);
    }
    lab.pkcs12("-name server -out server.p12");
    lab.write("server.p12.new", lab.read("server.p12"));
    let chain = leaf.pem() + &ca.pem();
    _ = lab.folder(
        "tls",
        &[
            ("tls.crt", &chain),
            ("tls.key", &leaf.key_pem()),
            ("ca.crt", &ca.pem()),
        ],
    );
    _ = lab.folder("partners", &[("ca.crt", &ca.pem())]);
    for folder in ["bin", "textfile"] {
        fs::create_dir(lab.path(folder)).unwrap();
    }
    for (name, script) in WRAPPERS {
        // Written by another process, since a file that any thread here has open cannot be run.
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"bin/$0" && chmod +x "bin/$0""#;
        assert!(
            lab.command("sh", "-c")
                .args([write, name, script])
                .status()
                .unwrap()
                .success()
        );
    }
    lab
}

fn shell(lab: &Lab, script: &str) -> Command {
    let folders = [&lab.path("bin"), Path::new(STOREWATCH).parent().unwrap()];
    let [wrappers, storewatch] = folders.map(Path::display);
    let path = format!("{wrappers}:{storewatch}:{}", std::env::var("PATH").unwrap());
    let output = File::create(lab.path("output")).unwrap();
    let mut shell = lab.command("bash", "-o pipefail -c");
    shell.arg(script).env("PATH", path);
    shell.stdout(output.try_clone().unwrap()).stderr(output);
    shell
}

/// What a line says whichever certificate it is about.
fn gist(line: &str) -> Option<&str> {
    line.split_whitespace().next()
}

#[test]
fn every_command_of_the_manual_works() {
    if !works("nginx -v") {
        return;
    }
    let lab = lab();
    let settings = blocks("nginx").next().unwrap().replace("/etc/nginx/", "");
    let (_nginx, address) = nginx(&lab, &settings);
    let local = |script: &str| {
        let script = script.replace("/etc/nginx/", "");
        let script = script.replace("/var/lib/prometheus/node-exporter", "textfile");
        let hosts = [
            "localhost:443",
            "broker-1.internal:9093",
            "broker-2.internal:9093",
        ];
        hosts
            .iter()
            .fold(script, |it, host| it.replace(host, &address))
    };

    let sessions =
        blocks("console").map(|it| it.strip_prefix("$ ").unwrap().split_once('\n').unwrap());
    let examples = Vec::from_iter(sessions.chain(blocks("sh").map(|it| (it, ""))));
    assert!(examples.len() >= 10);
    for (script, shown) in examples {
        let shown = Vec::from_iter(shown.lines().filter_map(gist));
        let output = || text(&lab, "output");
        if script.starts_with("storewatch watch") {
            let _watch = Running(
                shell(&lab, &format!("exec {}", local(script)))
                    .spawn()
                    .unwrap(),
            );
            let end = if script.contains("--exec") {
                "command succeeded"
            } else {
                "trust store"
            };
            eventually(script, || output().contains(end));
            assert!(!output().contains("ERROR"), "{}", output());
            continue;
        }
        let status = shell(&lab, &local(script)).status().unwrap();
        let output = output();
        assert_eq!(
            status.code(),
            Some(shown.contains(&"error").into()),
            "{script}\n{output}"
        );
        if !shown.is_empty() {
            assert_eq!(
                Vec::from_iter(output.lines().filter_map(gist)),
                shown,
                "{script}"
            );
        }
    }
    assert!(text(&lab, "textfile/nginx.prom").contains("storewatch_bundle_in_sync"));
}

#[test]
fn the_manual_names_every_flag() {
    for command in ["check", "watch", "probe"] {
        let help = Lab::new().run(STOREWATCH, &format!("{command} --help"));
        let help = String::from_utf8(help).unwrap();
        for flag in help.split_whitespace().filter(|it| it.starts_with("--")) {
            let is_named = |end| MANUAL.contains(&format!("`{flag}{end}"));
            assert!(is_named('`') || is_named(' '), "{flag}");
        }
    }
}
