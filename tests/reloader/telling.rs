//! Counters and log lines.

use std::time::SystemTime;

use storewatch::{Level, Store, StoreKind, counters};

use crate::support::eventually;
use crate::support::files::replace;
use crate::support::pki::{Authority, DAY, PASSWORD};
use crate::support::process::alone;
use crate::support::stage::{Stage, await_served};

#[test]
fn the_meters_count_each_store_once_however_many_bundles_follow_it() {
    alone(|| {
        let counts = || {
            let [keys, trust] = [StoreKind::KeyStore, StoreKind::TrustStore].map(counters);
            [keys.success, keys.failure, trust.success, trust.failure].map(|meter| meter.count)
        };
        let stage = Stage::without_events();
        let (key, trust) = (
            stage.put("key", stage.ca.issue().pem()),
            stage.put("trust", stage.ca.pem()),
        );
        for name in ["one", "two", "three"] {
            let bundle = stage.reloader.bundle(name).key_store(Store::at(&key));
            bundle.trust_store(Store::at(&trust)).register().unwrap();
        }
        assert_eq!(counts(), [0, 0, 0, 0], "the first load is no reload");

        replace(&key, stage.ca.issue().pem());
        stage.reloader.reload().unwrap();
        assert_eq!(counts(), [1, 0, 0, 0]);

        replace(&key, stage.ca.issue().pem());
        replace(&trust, stage.ca.pem() + &Authority::new("Second").pem());
        stage.reloader.reload().unwrap();
        assert_eq!(counts(), [2, 0, 1, 0]);

        replace(&trust, "garbage");
        stage.reloader.reload().unwrap();
        assert_eq!(counts(), [2, 0, 1, 1]);
        assert!(counters(StoreKind::KeyStore).success.mean_rate > 0.0);
    });
}

#[test]
fn each_distinct_bad_state_counts_and_is_logged_once() {
    let stage = Stage::new();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    let good = std::fs::read(&path).unwrap();

    replace(&path, "garbage");
    eventually("it is counted unasked", || bundle.status().failures == 1);
    replace(&path, "garbage");
    bundle.reload().unwrap();
    assert_eq!(bundle.status().failures, 1);

    replace(&path, "other garbage");
    bundle.reload().unwrap();
    assert_eq!(bundle.status().failures, 2);

    replace(&path, good);
    stage.await_log(Level::Info, "again holds what is in service");
    let status = bundle.status();
    assert_eq!(
        (status.successes, status.in_sync, status.last_error),
        (0, true, None)
    );
    assert_eq!(stage.logged(Level::Error, "").len(), 2);
}

#[test]
fn a_reload_is_logged_with_its_trigger_and_certificate() {
    let stage = Stage::new();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    let identity = stage.ca.issue();
    replace(&path, identity.pem());
    await_served(&bundle, &identity);

    let line = stage.await_log(Level::Info, "reloaded (event)");
    let serial = bundle.current().keys()[0].leaf().serial();
    for part in [
        "bundle \"store\"",
        &format!("key store {}", path.display()),
        "CN=broker",
        &serial,
        "expires 2",
    ] {
        assert!(line.contains(part), "{line} lacks {part}");
    }
    assert!(bundle.status().last_reload.is_some());
}

#[test]
fn explicit_triggers_are_named() {
    let stage = Stage::without_events();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    replace(&path, stage.ca.issue().pem());
    bundle.request_reload();
    stage.await_log(Level::Info, "reloaded (manual)");
    replace(&path, stage.ca.issue().pem());
    stage.reloader.promote().unwrap();
    stage.await_log(Level::Info, "reloaded (promotion)");
}

#[test]
fn a_failure_is_logged_with_path_cause_remedy_and_what_still_serves() {
    let stage = Stage::without_events();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    replace(&path, stage.ca.issue_expired().pem());
    bundle.reload().unwrap();

    let line = stage.await_log(Level::Error, path.to_str().unwrap());
    let serial = bundle.current().keys()[0].leaf().serial();
    for part in [
        "expired on",
        "Install a renewed one",
        "still in effect",
        &serial,
    ] {
        assert!(line.contains(part), "{line} lacks {part}");
    }
}

#[test]
fn a_leaf_in_the_last_tenth_of_its_life_is_warned_of_once() {
    let stage = Stage::without_events();
    let now = SystemTime::now();
    let path = stage.put(
        "store",
        stage
            .ca
            .issue_as("broker", now - 89 * DAY, now + 11 * DAY)
            .pem(),
    );
    let bundle = stage.follow(Store::at(&path));
    assert_eq!(stage.logged(Level::Warn, ""), [""; 0]);

    replace(
        &path,
        stage
            .ca
            .issue_as("broker", now - 91 * DAY, now + 9 * DAY)
            .pem(),
    );
    for _ in 0..3 {
        bundle.reload().unwrap();
    }
    stage.await_log(Level::Warn, "last tenth");
    assert_eq!(stage.logged(Level::Warn, "").len(), 1);
}

#[test]
fn text_from_users_stays_on_one_line_and_secrets_stay_out() {
    let stage = Stage::without_events();
    let now = SystemTime::now();
    let identity = stage
        .ca
        .issue_as("evil\nERROR forged", now - DAY, now + 90 * DAY);
    let path = stage.put("new\nline", identity.pkcs12(PASSWORD));
    let store = Store::at(&path).password(PASSWORD);
    let bundle = stage
        .reloader
        .bundle("a\r\u{1b}[2J")
        .key_store(store.clone())
        .register()
        .unwrap();
    bundle.validate(|_| Err("two\nlines".into()));
    for content in [
        stage.ca.issue().pkcs12(PASSWORD),
        identity.pkcs12("other"),
        identity.key_pem.clone().into(),
    ] {
        replace(&path, content);
        bundle.reload().unwrap();
    }
    eventually("all three are logged", || {
        stage.logged(Level::Error, r"new\nline").len() == 3
    });

    let mut shown = stage.whole_log();
    shown.push(format!(
        "{store:?} {bundle:?} {:?} {:?}",
        bundle.current(),
        bundle.status()
    ));
    let key_line = identity.key_pem.lines().nth(2).unwrap();
    for line in shown {
        assert!(!line.contains(char::is_control), "{line:?}");
        assert!(
            !line.contains(PASSWORD) && !line.contains(key_line),
            "{line}"
        );
    }
}
