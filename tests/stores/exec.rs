//! `storewatch watch --exec`: when the command runs, and what becomes of a run that fails.

use std::fs;

use serde_json::json;

use crate::lab::*;
use crate::pki::Identity;
use crate::servers::{eventually, object_with, text};

const NOTE: &str = "echo $STOREWATCH_GENERATION >>runs";

/// Starts with the key store `keys`.
fn lab() -> (Lab, Identity, Identity) {
    let (lab, leaf, ca) = Lab::with_leaf();
    lab.write("keys", leaf.key_and_pem());
    (lab, leaf, ca)
}

fn watch(lab: &Lab, flags: &str, script: &str) -> Watch {
    Watch::spawn(Watch::command(lab, &format!("{flags} --exec")).arg(script))
}

#[test]
fn it_runs_at_the_start_and_once_after_each_change() {
    let (lab, _, ca) = lab();
    let watch = watch(&lab, "--key-store keys", NOTE);
    watch.line_with("succeeded on generation 1");
    for generation in 2..=3 {
        let renewed = ca.issue("leaf").key_and_pem();
        lab.write("keys", &renewed);
        lab.write("keys", &renewed);
        watch.line_with(&format!("succeeded on generation {generation}"));
    }
    assert_eq!(text(&lab, "runs"), "1\n2\n3\n");
}

#[test]
fn a_good_change_waits_until_the_other_store_is_put_back() {
    let (lab, leaf, ca) = lab();
    let watch = watch(&lab, "--key-store keys --trust-store ca.crt", NOTE);
    watch.line_with("succeeded on generation 1");
    lab.write("keys", ca.issue_for("expired", -9, -1).key_and_pem());
    lab.write("ca.crt", ca.pem() + &Identity::authority("added").pem());
    watch.line_with("WARN  ");
    assert_eq!(text(&lab, "runs"), "1\n");

    lab.write("keys", leaf.key_and_pem());
    watch.line_with("succeeded on generation 2");
    assert_eq!(text(&lab, "runs"), "1\n2\n");
}

#[test]
fn it_does_not_run_on_a_store_that_only_a_start_would_take() {
    let (lab, leaf, ca) = lab();
    lab.write("keys", ca.issue_for("expired", -9, -1).key_and_pem());
    let watch = watch(&lab, "--json --key-store keys", NOTE);
    let refusal = object_with(&watch, "until the files pass the check");
    assert_eq!(refusal["error"]["code"], "EXPIRED");
    assert_eq!(refusal["in_sync"], false);

    lab.write("keys", leaf.key_and_pem());
    assert_eq!(object_with(&watch, "\"exec\"")["in_sync"], true);
    assert_eq!(text(&lab, "runs"), "2\n");
}

#[test]
fn changes_during_a_run_make_one_more_after_it() {
    let (lab, _, ca) = lab();
    let script = format!("{NOTE}; until [ -e go ]; do sleep 0.05; done; echo end >>runs");
    let watch = watch(&lab, "--key-store keys", &script);
    eventually("it runs", || text(&lab, "runs") == "1\n");
    for generation in 2..=4 {
        lab.write("keys", ca.issue("leaf").key_and_pem());
        watch.line_with(&format!("as generation {generation}"));
        // Long enough for a second run to start, if one could.
        std::thread::sleep(std::time::Duration::from_millis(300));
    }
    lab.write("go", "");
    watch.line_with("succeeded on generation 4");
    assert_eq!(text(&lab, "runs"), "1\nend\n4\nend\n");
}

#[test]
fn it_runs_again_when_a_file_went_bad_during_a_run_and_is_put_back() {
    let (lab, leaf, _) = lab();
    let script = format!("{NOTE}; until [ -e go ]; do sleep 0.05; done");
    let watch = watch(&lab, "--key-store keys", &script);
    eventually("it runs", || text(&lab, "runs") == "1\n");
    lab.write("keys", leaf.pem());
    watch.line_with("no private key");
    lab.write("go", "");
    watch.line_with("while the server may have been reading it");

    lab.write("keys", leaf.key_and_pem());
    watch.line_with("succeeded on generation 1");
    assert_eq!(text(&lab, "runs"), "1\n1\n");
}

#[test]
fn a_failed_run_is_counted_shown_in_the_metrics_and_tried_again() {
    let (lab, ..) = lab();
    let flags = "--json --key-store keys --metrics-file web.prom";
    let watch = watch(&lab, flags, "[ -e mended ] || exit 3");
    let failure = object_with(&watch, "exit status: 3");
    assert_eq!(failure["error"]["code"], "CALLBACK_FAILED");
    let counts = json!({ "generation": 1, "successes": 0, "failures": 1 });
    assert_eq!(
        (&failure["exec"], &failure["in_sync"]),
        (&counts, &json!(false))
    );
    let shows = |line: &str| eventually(line, || text(&lab, "web.prom").contains(line));
    eventually("it is tried again", || {
        let name = "storewatch_exec_failures_total{reloader=\"web\"} ";
        let metrics = text(&lab, "web.prom");
        let count = metrics.lines().find_map(|it| it.strip_prefix(name));
        count.is_some_and(|it| it.parse::<u32>().unwrap() >= 2)
    });
    shows("storewatch_bundle_in_sync{reloader=\"web\",bundle=\"watch\"} 0\n");

    lab.write("mended", "");
    assert_eq!(object_with(&watch, "\"successes\":1")["in_sync"], true);
    shows("storewatch_exec_successes_total{reloader=\"web\"} 1\n");
    shows("storewatch_bundle_in_sync{reloader=\"web\",bundle=\"watch\"} 1\n");
}

#[test]
fn a_run_that_hangs_is_killed_with_what_it_started() {
    let (lab, ..) = lab();
    let script = "[ -e child ] || { sleep 600 & echo $! >child; wait; }";
    let watch = watch(&lab, "--key-store keys --exec-timeout 1s", script);
    watch.line_with("took longer than 1s");
    watch.line_with("succeeded");
    let state = format!("/proc/{}/cmdline", text(&lab, "child").trim());
    eventually("its child ends", || {
        fs::read(&state).unwrap_or_default().is_empty()
    });
}

#[test]
fn nothing_from_a_file_reaches_the_shell_and_its_output_stays_out_of_ours() {
    let lab = Lab::new();
    let name = "$(touch hit)`touch hit`';touch hit;'\";touch hit;\"";
    let keys = Identity::authority("ca").issue(name).key_and_pem();
    _ = lab.folder("tls", &[(&format!("{name}.pem"), &keys)]);
    let script = "echo noise; { env; echo \"$0 $*\"; cat; } >given";
    let watch = watch(&lab, "--json --key-store tls", script);
    assert_eq!(object_with(&watch, "")["generation"], 1);
    assert_eq!(object_with(&watch, "")["exec"]["successes"], 1);
    let given = text(&lab, "given");
    assert!(given.contains("STOREWATCH_GENERATION=1") && !given.contains("touch hit"));
    assert!(!lab.path("hit").exists());
}
