//! Prometheus text, against the exporter's rules and the shipped alerts.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::ErrorKind;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use storewatch::{Peer, Store, tls};

use crate::peers::{client, connect, describe, install};
use crate::support::eventually;
use crate::support::pki::{Authority, DAY};
use crate::support::process::pass_over;
use crate::support::stage::Stage;

const ALERTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/monitoring/alerts.yml");
const EXPORTER_RULES: &str = include_str!("../../monitoring/jmx-exporter.yml");
/// What only a broker's adapter knows.
const JVM_ONLY: &[&str] = &[
    "storewatch_broker_",
    "storewatch_bundle_followed",
    "storewatch_bundle_listeners",
    "storewatch_bundle_peers_tracked",
    "storewatch_bundle_readable_by_host",
];

/// A healthy server with one connected peer, beside a watched file.
fn serving(stage: &Stage) -> Peer {
    let partner = Authority::new("Partner \"A\\B\"\n");
    stage.put("keys", stage.ca.issue().pem());
    stage.put("trust", stage.ca.pem() + &partner.pem());
    stage.put("lists", stage.ca.revoke(&[], SystemTime::now() + DAY));
    let bundle = describe(stage).register().unwrap();
    let users = stage.reloader.file("users", stage.put("users", "admin"));
    users.register().unwrap();
    let server = tls::server(&bundle).build().unwrap();
    let both = connect(&client(stage, Some(&partner.issue())), &server).unwrap();
    bundle.record_peer(both.server.peer_certificates().unwrap())
}

/// Each series with its value.
fn samples(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.lines().filter(|it| !it.starts_with('#'));
    lines.map(|it| it.rsplit_once(' ').unwrap())
}

fn value(text: &str, start: &str) -> f64 {
    let (_, value) = samples(text).find(|it| it.0.starts_with(start)).unwrap();
    value.parse().unwrap()
}

fn promtool(arguments: &[&str], input: Stdio) {
    let output = Command::new("promtool")
        .args(arguments)
        .stdin(input)
        .output();
    match output {
        Err(error) if error.kind() == ErrorKind::NotFound => pass_over("promtool is missing"),
        output => assert!(output.as_ref().unwrap().status.success(), "{output:?}"),
    }
}

/// Has promtool hold the text steady for 20 minutes, and compare the alerts that then fire.
fn assert_alerts(stage: &Stage, text: &str, expected: &[&str]) {
    let mut test = format!("rule_files: [{ALERTS:?}]\ntests:\n- interval: 1m\n  input_series:\n");
    for (series, value) in samples(text) {
        test += &format!("  - {{series: {series:?}, values: '{value}+0x20'}}\n");
    }
    let firing = "count by (alertname) (ALERTS{alertstate='firing'})";
    let expected =
        (expected.iter()).map(|it| format!("{{labels: '{{alertname=\"{it}\"}}', value: 1}}"));
    let expected = expected.collect::<Vec<_>>().join(", ");
    test += "  promql_expr_test:\n";
    test += &format!("  - {{expr: {firing:?}, eval_time: 20m, exp_samples: [{expected}]}}\n");
    let path = stage.put("alerts-test.yml", test);
    promtool(&["test", "rules", path.to_str().unwrap()], Stdio::null());
}

#[test]
fn the_text_has_the_names_of_the_exporter_rules_and_no_peer() {
    let stage = Stage::without_events();
    let _peer = serving(&stage);
    let text = stage.reloader.prometheus_text("app");

    let names = samples(&text).map(|it| it.0.split('{').next().unwrap());
    let exported = EXPORTER_RULES.lines();
    let exported = exported.filter_map(|it| it.trim().strip_prefix("name: "));
    let exported = exported.filter(|name| !JVM_ONLY.iter().any(|it| name.starts_with(it)));
    let (names, exported): (BTreeSet<_>, BTreeSet<_>) = (names.collect(), exported.collect());
    assert!(exported.len() > 10);
    assert_eq!(exported.difference(&names).collect::<Vec<_>>(), [&""; 0]);

    let in_sync = r#"storewatch_bundle_in_sync{reloader="app",bundle="test"}"#;
    assert_eq!(value(&text, in_sync), 1.0);
    assert_eq!(value(&text, "storewatch_bundle_peer_connections"), 1.0);
    assert_eq!(
        (value(&text, "storewatch_bundle_expiry_seconds") / 86_400.0).round(),
        90.0
    );
    assert!(!text.contains("CN=broker"));
    let scraped = File::open(stage.put("scraped", &text)).unwrap();
    promtool(&["check", "metrics"], scraped.into());
}

#[test]
fn the_shipped_alerts_are_quiet_on_a_healthy_host_and_fire_on_a_sick_one() {
    let stage = Stage::new();
    let _peer = serving(&stage);
    let text = || stage.reloader.prometheus_text("app");
    assert_alerts(&stage, &text(), &[]);

    let now = SystemTime::now();
    let brief = stage.ca.issue_as("broker", now - DAY, now + 2 * DAY);
    assert_eq!(install(&stage, "keys", brief.pem()), None);
    assert!(install(&stage, "trust", "damaged").is_some());
    let failures =
        r#"kafka_server_brokermetrics_numsecuritystorereloadfailure_total{store_type="t"#;
    eventually("it is counted", || value(&text(), failures) > 0.0);
    assert_alerts(
        &stage,
        &text(),
        &["CertificateExpiresSoon", "StoreOutOfSync"],
    );
}

#[test]
fn a_handover_shows_while_the_bundle_is_out_of_sync() {
    let stage = Stage::without_events();
    let trust = Store::at(stage.put("trust", stage.ca.pem()));
    let bundle = stage.reloader.bundle("test").trust_store(trust);
    bundle.handover(DAY).register().unwrap();
    assert_eq!(install(&stage, "trust", Authority::new("New").pem()), None);

    let text = stage.reloader.prometheus_text("app");
    assert_eq!(value(&text, "storewatch_bundle_handover{"), 1.0);
    assert_eq!(value(&text, "storewatch_bundle_in_sync"), 0.0);
    assert_eq!(
        text.matches("storewatch_bundle_trusted_authority{").count(),
        2
    );
}
