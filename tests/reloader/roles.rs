//! Standby, promotion and demotion.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use storewatch::{ErrorCode, FileBuilder, Reloader, Role, WatchedFile};

use crate::support::eventually;
use crate::support::files::replace;
use crate::support::stage::{Record, Stage, await_served, codes};

/// A primary-only file that notes what it applies. It refuses `invalid` and fails on `unusable`.
fn users(stage: &Stage, name: &str, calls: &Record<String>) -> (WatchedFile, PathBuf) {
    let (path, calls) = (stage.put(name, name), calls.clone());
    let file = stage.reloader.file(name, &path).primary_only();
    let file = file.validate(|bytes| {
        if bytes == b"invalid" {
            Err("bad syntax".into())
        } else {
            Ok(())
        }
    });
    let file = file.on_reload(move |bytes| {
        calls.push(String::from_utf8(bytes.to_vec())?);
        if bytes == b"unusable" {
            Err("the port is taken".into())
        } else {
            Ok(())
        }
    });
    (file.register().unwrap(), path)
}

fn note_roles(stage: &Stage, calls: &Record<String>) {
    let calls = calls.clone();
    stage.reloader.on_role_change(move |role| {
        calls.push(format!("{role:?}"));
        Ok(())
    });
}

#[test]
fn a_standby_follows_and_checks_its_stores() {
    let stage = Stage::new();
    stage.reloader.demote().unwrap();
    let (numbers, (bundle, path)) = (Record::new(), stage.pem_bundle("store"));
    let record = numbers.clone();
    let bundle = bundle.on_reload(move |generation| {
        record.push(generation.number());
        Ok(())
    });
    let bundle = bundle.register().unwrap();

    let identity = stage.ca.issue();
    replace(&path, identity.pem());
    await_served(&bundle, &identity);
    replace(&path, "garbage");
    eventually("the bad file alerts", || bundle.status().failures == 1);
    assert_eq!(numbers.all(), [1, 2]);
}

#[test]
fn a_primary_only_callback_never_runs_on_a_standby() {
    let stage = Stage::new();
    assert_eq!(stage.reloader.role(), Role::Primary);
    stage.reloader.demote().unwrap();
    let calls = Record::new();
    let (file, path) = users(&stage, "users", &calls);
    let bundle = stage.pem_bundle("store").0.register().unwrap();
    bundle
        .on_primary_reload(|_| panic!("ran on a standby"))
        .unwrap();

    replace(&path, "edited");
    assert_eq!(codes(stage.reloader.reload()), [None, None]);
    assert!(file.current() == b"edited" && file.status().in_sync);
    assert_eq!(calls.all(), [""; 0]);
}

#[test]
fn a_promotion_applies_what_is_on_disk_now_before_it_returns() {
    let stage = Stage::without_events();
    stage.reloader.demote().unwrap();
    let calls = Record::new();
    let (_, path) = users(&stage, "users", &calls);
    users(&stage, "rules", &calls);
    note_roles(&stage, &calls);

    replace(&path, "edited");
    assert_eq!(codes(stage.reloader.promote()), [None, None]);
    assert_eq!(calls.all(), ["edited", "rules", "Primary"]);
    assert_eq!(stage.reloader.role(), Role::Primary);
}

#[test]
fn roles_change_in_any_order_and_every_promotion_calls_back() {
    let stage = Stage::without_events();
    let calls = Record::new();
    users(&stage, "users", &calls);
    note_roles(&stage, &calls);
    let reloader = &stage.reloader;

    reloader.promote().unwrap();
    reloader.demote().unwrap();
    reloader.demote().unwrap();
    reloader.promote().unwrap();
    reloader.demote().unwrap();
    assert_eq!(
        calls.all(),
        ["users", "users", "Standby", "users", "Primary", "Standby"]
    );
}

#[test]
fn a_promotion_reports_a_refused_file_and_uses_its_last_good_content() {
    let stage = Stage::without_events();
    stage.reloader.demote().unwrap();
    let calls = Record::new();
    let (file, path) = users(&stage, "users", &calls);
    replace(&path, "invalid");
    assert_eq!(codes(stage.reloader.promote()), [Some(ErrorCode::Rejected)]);
    assert_eq!(
        (calls.all(), file.status().failures),
        (vec!["users".to_owned()], 1)
    );
}

#[test]
fn a_failed_promotion_stays_standby_and_has_the_host_stop_what_it_started() {
    let stage = Stage::without_events();
    stage.reloader.demote().unwrap();
    let calls = Record::new();
    let [_, (_, path), (last, last_path)] =
        ["first", "second", "third"].map(|name| users(&stage, name, &calls));
    note_roles(&stage, &calls);

    replace(&path, "unusable");
    let error = stage.reloader.promote().unwrap_err();
    assert!(
        error.code() == ErrorCode::CallbackFailed
            && error.to_string().contains("the port is taken")
    );
    assert_eq!(stage.reloader.role(), Role::Standby);
    assert_eq!(calls.all(), ["first", "unusable", "Standby"]);

    replace(&path, "mended");
    stage.reloader.promote().unwrap();
    replace(&last_path, "later");
    last.reload().unwrap();
    assert_eq!(
        calls.all()[3..],
        ["first", "mended", "third", "Primary", "later"]
    );
}

#[test]
fn a_role_callback_that_fails_undoes_a_promotion_but_not_a_demotion() {
    let stage = Stage::without_events();
    let failing = stage.reloader.on_role_change(|_| Err("no".into()));
    let calls = Record::new();
    note_roles(&stage, &calls);

    assert_eq!(
        stage.reloader.demote().unwrap_err().code(),
        ErrorCode::CallbackFailed
    );
    assert_eq!(
        stage.reloader.promote().unwrap_err().code(),
        ErrorCode::CallbackFailed
    );
    assert_eq!(stage.reloader.role(), Role::Standby);
    failing.remove();
    stage.reloader.promote().unwrap();
    assert_eq!(calls.all(), ["Standby", "Standby", "Primary"]);
}

#[test]
fn a_demotion_waits_for_the_primary_only_callback_that_is_running() {
    let stage = Stage::new();
    let (_, gate) = stage.stuck_file(FileBuilder::primary_only);

    thread::scope(|scope| {
        let demotion = scope.spawn(|| (stage.reloader.demote(), gate.is_open()));
        eventually("the demotion has begun", || {
            stage.reloader.role() == Role::Standby
        });
        gate.open();
        assert_eq!(demotion.join().unwrap(), (Ok(()), true));
    });
}

#[test]
fn a_demotion_that_ran_out_is_told_before_the_next_promotion() {
    let stage = Stage::with(Reloader::builder().timeout(Duration::from_secs(5)));
    let calls = Record::new();
    note_roles(&stage, &calls);
    let (_, gate) = stage.stuck_file(FileBuilder::primary_only);
    let error = stage.reloader.demote().unwrap_err();
    assert_eq!((error.code(), calls.all().len()), (ErrorCode::TimedOut, 0));

    gate.open();
    stage.reloader.promote().unwrap();
    assert_eq!(calls.all(), ["Standby", "Primary"]);
}

#[test]
fn a_promotion_is_fresh_though_the_driver_is_stuck_in_another_callback() {
    let stage = Stage::with(Reloader::builder().timeout(Duration::from_secs(5)));
    stage.reloader.demote().unwrap();
    let calls = Record::new();
    let (_, path) = users(&stage, "users", &calls);
    let (_, gate) = stage.stuck_file(|file| file);

    replace(&path, "edited");
    assert_eq!(
        codes(stage.reloader.promote()),
        [None, Some(ErrorCode::TimedOut)]
    );
    assert_eq!(calls.all(), ["edited"]);
    gate.open();
}
