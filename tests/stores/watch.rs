//! `storewatch watch` as a service: its flags, its start, its metrics and its end.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use rcgen::{ExtendedKeyUsagePurpose, KeyPair};
use rustix::process::{Pid, Signal, kill_process};

use crate::lab::*;
use crate::pki::{Identity, params};
use crate::servers::{eventually, object_with, text, works};

fn status_of(child: &mut Child) -> ExitStatus {
    eventually("it ends", || child.try_wait().unwrap().is_some());
    child.wait().unwrap()
}

#[track_caller]
fn assert_ends(lab: &Lab, flags: &str, status: i32, words: &str) {
    let errors = File::create(lab.path("errors")).unwrap();
    let mut child = Watch::command(lab, flags).stderr(errors).spawn().unwrap();
    assert_eq!(status_of(&mut child).code(), Some(status), "{flags}");
    assert!(
        text(lab, "errors").contains(words),
        "{}",
        text(lab, "errors")
    );
}

#[test]
fn each_json_line_says_whether_the_disk_is_in_sync() {
    let (lab, leaf, ca) = Lab::with_leaf();
    lab.write("keys", leaf.key_and_pem());
    let flags = "--json --key-store keys --trust-store ca.crt";
    let watch = Watch::spawn(&mut Watch::command(&lab, flags));
    let next = || {
        let line = object_with(&watch, "");
        (
            line["generation"].as_u64(),
            line["in_sync"].as_bool().unwrap(),
        )
    };
    assert_eq!(next(), (Some(1), true));
    lab.write("keys", ca.issue_for("expired", -9, -1).key_and_pem());
    assert_eq!(next(), (None, false));
    lab.write("ca.crt", ca.pem() + &Identity::authority("added").pem());
    assert_eq!(next(), (Some(2), false));
    lab.write("keys", leaf.key_and_pem());
    assert_eq!(next(), (Some(2), true));

    let output = Watch::command(&lab, "--json --key-store missing").output();
    assert!(String::from_utf8_lossy(&output.unwrap().stdout).contains("\"in_sync\":false"));
}

#[test]
fn it_has_every_flag_of_check() {
    let help = |command| String::from_utf8(Lab::new().run(STOREWATCH, command)).unwrap();
    let (check, watch) = (help("check --help"), help("watch --help"));
    let flags = Vec::from_iter(check.split_whitespace().filter(|it| it.starts_with("--")));
    assert!(flags.contains(&"--valid-for"));
    for flag in flags {
        assert!(watch.split_whitespace().any(|it| it == flag), "{flag}");
    }
}

#[test]
fn each_requirement_holds_at_the_start_and_in_a_reload_with_or_without_the_key() {
    let ca = Identity::authority("ca");
    let mut nameless = params("leaf");
    nameless.subject_alt_names.pop();
    let mut server = params("leaf");
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    let sign = |params| ca.sign(params, KeyPair::generate().unwrap());
    let cases = [
        ("--host 127.0.0.1", sign(nameless)),
        ("--usage client", sign(server)),
        ("--valid-for 9d", ca.issue_for("leaf", -1, 8)),
        ("--verify-chain", Identity::authority("ca").issue("leaf")),
    ];
    let mut running = Vec::new();
    for (requirement, unfit) in &cases {
        let stores = [
            (
                "--key-store",
                Identity::key_and_pem as fn(&Identity) -> String,
            ),
            ("--certificate", Identity::pem),
        ];
        for (store, content) in stores {
            let lab = Lab::new();
            lab.write("ca", ca.pem());
            lab.write("store", content(unfit));
            let flags = format!("{store} store --trust-store ca {requirement}");
            assert_ends(&lab, &flags, 1, "UNMET_REQUIREMENT");

            lab.write("store", content(&ca.issue("fit")));
            let watch = Watch::spawn(Watch::command(&lab, &flags).arg("--json"));
            watch.line_with("CN=fit");
            lab.write("store", content(unfit));
            running.push((watch, lab));
        }
    }
    for (watch, _) in &running {
        assert_eq!(object_with(watch, "")["error"]["code"], "UNMET_REQUIREMENT");
    }
}

#[test]
fn the_first_store_is_compared_with_the_one_that_it_replaces() {
    let (lab, _, ca) = Lab::with_leaf();
    let mut narrower = params("leaf");
    narrower.subject_alt_names.pop();
    lab.write(
        "new",
        ca.sign(narrower, KeyPair::generate().unwrap())
            .key_and_pem(),
    );
    let flags = "--strict --key-store new --replaces leaf.crt";
    assert_ends(&lab, flags, 1, "UNSAFE_RENEWAL");
    lab.write("new", ca.issue("renewed").key_and_pem());
    Watch::spawn(&mut Watch::command(&lab, flags)).line_with("CN=renewed");
}

#[test]
fn it_waits_for_files_that_arrive_one_by_one() {
    let (lab, leaf, _) = Lab::with_leaf();
    let flags = "--json --wait --key-store tls --metrics-file web.prom --exec true";
    let watch = Watch::spawn(&mut Watch::command(&lab, flags));
    let waiting = object_with(&watch, "");
    assert_eq!(waiting["error"]["code"], "NOT_FOUND");
    assert_eq!(waiting["in_sync"], false);
    assert!(text(&lab, "web.prom").contains("bundle=\"watch\"} 0\n"));

    _ = lab.folder("tls", &[("tls.crt", &leaf.pem())]);
    watch.line_with("NO_KEY");
    lab.write("tls/tls.key", leaf.key_pem());
    assert_eq!(object_with(&watch, "\"keys\"")["generation"], 1);
    assert_eq!(object_with(&watch, "")["exec"]["successes"], 1);
}

#[test]
fn the_metrics_have_what_the_shipped_alerts_ask_for() {
    let (lab, leaf, _) = Lab::with_leaf();
    lab.write("keys", leaf.key_and_pem());
    let flags = "--key-store keys --trust-store ca.crt --metrics-file web.prom --exec true";
    let watch = Watch::spawn(&mut Watch::command(&lab, flags));
    watch.line_with("succeeded");
    lab.write("keys", leaf.pem());
    let alerts = include_str!("../../monitoring/alerts.yml");
    for (name, end) in [
        (
            "kafka_server_brokermetrics_numsecuritystorereloadfailure_total",
            "} 1",
        ),
        ("storewatch_bundle_in_sync", "} 0"),
        ("storewatch_bundle_expiry_seconds", ""),
        ("storewatch_bundle_authority_expiry_seconds", ""),
    ] {
        assert!(alerts.contains(name), "{name}");
        let is_it = |line: &str| line.starts_with(&format!("{name}{{")) && line.ends_with(end);
        eventually(name, || text(&lab, "web.prom").lines().any(is_it));
    }

    // The collector refuses a series that two of its files have.
    let metrics = text(&lab, "web.prom");
    for series in metrics.lines().filter(|it| !it.starts_with('#')) {
        assert_eq!(series.matches("reloader=\"web\"").count(), 1, "{series}");
    }
    if works("promtool --version") {
        let mut promtool = lab.command("promtool", "check metrics");
        let output = promtool
            .stdin(File::open(lab.path("web.prom")).unwrap())
            .output();
        assert!(output.as_ref().unwrap().status.success(), "{output:?}");
    }
}

#[test]
fn the_metrics_never_go_to_a_store_and_a_lost_folder_stops_no_command() {
    let (lab, leaf, ca) = Lab::with_leaf();
    _ = lab.folder("tls", &[("keys.pem", &leaf.key_and_pem())]);
    let flags = |file| format!("--key-store tls --exec true --metrics-file {file}");
    assert_ends(&lab, &flags("tls/keys.pem"), 2, "nginx.prom");
    assert_ends(&lab, &flags("tls/web.prom"), 2, "a folder that is watched");
    assert_ends(&lab, &flags("metrics/web.prom"), 2, "metrics/web.prom");

    fs::create_dir(lab.path("metrics")).unwrap();
    let watch = Watch::spawn(&mut Watch::command(&lab, &flags("metrics/web.prom")));
    watch.line_with("succeeded");
    fs::rename(lab.path("metrics"), lab.path("moved")).unwrap();
    lab.write("tls/keys.pem", ca.issue("renewed").key_and_pem());
    watch.line_with("the metrics are not up to date");
    watch.line_with("succeeded on generation 2");
}

#[test]
fn a_signal_ends_it_and_is_passed_on_to_the_command() {
    for signal in [Signal::TERM, Signal::INT] {
        let (lab, ..) = Lab::with_leaf();
        let script = "trap 'echo told >>state; exit' TERM; echo running >state; while :; do sleep 0.05; done";
        let mut watch =
            Watch::spawn(Watch::command(&lab, "--trust-store ca.crt --exec").arg(script));
        eventually("it runs", || !text(&lab, "state").is_empty());
        kill_process(Pid::from_child(&watch.child), signal).unwrap();
        assert_eq!(status_of(&mut watch.child).signal(), Some(signal.as_raw()));
        eventually("it is told", || text(&lab, "state") == "running\ntold\n");
    }
}

#[test]
fn as_process_1_it_waits_for_orphans_and_ends_on_sigterm() {
    const NAMESPACE: &str = "--user --map-root-user --pid --fork --kill-child";
    if !works(&format!("unshare {NAMESPACE} true")) {
        return;
    }
    let (lab, ..) = Lab::with_leaf();
    for (flags, words) in [
        ("--trust-store ca.crt", "succeeded"),
        ("--trust-store missing --wait", "waiting for the files"),
    ] {
        let mut command = lab.command("unshare", NAMESPACE);
        command.args([STOREWATCH, "watch", "--exec", "sleep 0.1 & [ $PPID = 1 ]"]);
        let mut watch = Watch::spawn(command.args(flags.split(' ')));
        watch.line_with(words);
        let [process] = children_of(watch.child.id())[..] else {
            panic!("unshare has one child");
        };
        eventually("no zombie is left", || children_of(process).is_empty());
        kill_process(Pid::from_raw(process.cast_signed()).unwrap(), Signal::TERM).unwrap();
        assert_eq!(status_of(&mut watch.child).code(), Some(0));
    }
}

fn children_of(parent: u32) -> Vec<u32> {
    let all = fs::read_dir("/proc").unwrap().flatten();
    let all = all.filter_map(|it| it.file_name().to_str()?.parse().ok());
    let is_child = |process: &u32| {
        let status = fs::read_to_string(format!("/proc/{process}/status"));
        status.is_ok_and(|it| it.contains(&format!("\nPPid:\t{parent}\n")))
    };
    all.filter(is_child).collect()
}
