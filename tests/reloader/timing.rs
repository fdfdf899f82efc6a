//! When a change is looked at, and when it is believed. The exact times are in the schedule's tests.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use storewatch::{ErrorCode, Level, Reloader, Store};

use crate::support::eventually;
use crate::support::files::replace;
use crate::support::pki::{DAY, PASSWORD};
use crate::support::stage::{Stage, await_served, codes};

const SHORTEST_WINDOW: Duration = Duration::from_millis(100);

#[test]
fn the_same_bytes_again_are_no_reload() {
    let stage = Stage::new();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    replace(&path, fs::read(&path).unwrap());
    assert_eq!(codes(bundle.reload()), [None]);
    assert_eq!(
        (bundle.current().number(), bundle.status().successes),
        (1, 0)
    );
}

#[test]
fn an_emptied_watched_file_is_served_but_never_at_once() {
    let stage = Stage::new();
    let path = stage.put("users", "admin");
    let file = stage.reloader.file("users", &path).register().unwrap();
    let start = Instant::now();
    replace(&path, "");
    eventually("the empty list is served", || file.current().is_empty());
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn no_common_tool_is_taken_for_a_writer_that_is_still_at_work() {
    // The reload gives up well before an open writer would count as finished.
    let stage = Stage::with(Reloader::builder().timeout(Duration::from_secs(5)));
    let path = stage.put("users", "first");
    let file = stage.reloader.file("users", path).register().unwrap();
    for command in [
        "cp new users",
        "cp -p new users",
        "cp --remove-destination new users",
        "cp --backup new users",
        "install -p -m 640 new users",
        "mv new users",
        "sed -i -n -e 'r new' users",
        "dd if=new of=users status=none",
        "cat new > users && touch users",
        "tar -c --transform s/new/users/ new | tar -x",
        "ln -f new users && rm new",
        "ln -sf new users",
    ] {
        stage.put("new", command);
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(stage.path(""));
        assert!(shell.status().unwrap().success(), "{command}");
        assert_eq!(codes(file.reload()), [None], "{command}");
        assert_eq!(file.current(), command.as_bytes(), "{command}");
    }
}

#[test]
fn a_complete_pkcs12_does_not_wait_for_its_writer() {
    // The reload gives up well before an open writer would count as finished.
    let stage = Stage::with(Reloader::builder().timeout(Duration::from_secs(5)));
    let path = stage.put("store.p12", stage.ca.issue().pkcs12(PASSWORD));
    let bundle = stage.follow(Store::at(&path).password(PASSWORD));

    let identity = stage.ca.issue();
    let mut writer = File::create(&path).unwrap();
    eventually("the emptied file is noticed", || !bundle.status().in_sync);
    writer.write_all(&identity.pkcs12(PASSWORD)).unwrap();
    assert_eq!(codes(bundle.reload()), [None]);
    assert!(identity.is_in(&bundle.current()));
}

#[test]
fn writes_to_a_neighbour_prompt_no_look() {
    let stage = Stage::new();
    let [(left_alone, _), (witness, path)] =
        ["store", "witness"].map(|name| stage.pem_bundle(name));
    left_alone.register().unwrap();
    let witness = witness.register().unwrap();
    let start = Instant::now();
    // Events come in order, so those of the log have been dealt with when the witness is served.
    for _ in 0..10 {
        stage.put("broker.log", "a line");
        let identity = stage.ca.issue();
        replace(&path, identity.pem());
        await_served(&witness, &identity);
    }
    let elapsed = start.elapsed();
    assert!(stage.reloader.last_check_age() >= elapsed);
}

#[test]
fn without_events_the_window_finds_the_change() {
    let stage = Stage::with(
        Reloader::builder()
            .file_events(false)
            .refresh_window(SHORTEST_WINDOW),
    );
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    for _ in 0..2 {
        let identity = stage.ca.issue();
        replace(&path, identity.pem());
        await_served(&bundle, &identity);
    }
    stage.await_log(Level::Info, "reloaded (refresh)");
    assert!(!stage.reloader.events_working());
}

#[test]
fn a_shorter_window_applies_to_the_wait_under_way() {
    let stage = Stage::without_events();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    let with_events = Stage::new();
    let witness = with_events.follow(Store::at(&path));
    let identity = stage.ca.issue();
    stage.put("store", identity.pem());
    await_served(&witness, &identity);
    assert_eq!(bundle.current().number(), 1);

    stage.reloader.set_refresh_window(SHORTEST_WINDOW).unwrap();
    await_served(&bundle, &identity);
}

#[test]
fn the_window_is_five_minutes_unless_set_and_at_least_100_ms() {
    let stage = Stage::new();
    let too_short = Duration::from_millis(99);
    let refused = stage.reloader.set_refresh_window(too_short).unwrap_err();
    assert_eq!(refused.code(), ErrorCode::InvalidArgument);
    assert_eq!(stage.reloader.refresh_window(), Duration::from_secs(300));
    assert_eq!(
        Reloader::builder()
            .refresh_window(too_short)
            .build()
            .unwrap_err(),
        refused
    );
}

#[test]
fn the_longest_window_and_timeout_do_not_overflow() {
    let stage = Stage::with(
        Reloader::builder()
            .refresh_window(Duration::MAX)
            .timeout(Duration::MAX),
    );
    let bundle = stage.pem_bundle("store").0.register().unwrap();
    assert_eq!(codes(bundle.reload()), [None]);
}

#[test]
fn an_early_certificate_goes_in_when_its_time_comes() {
    let stage = Stage::without_events();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    let start = SystemTime::now() + Duration::from_secs(7);
    let early = stage.ca.issue_as("broker", start, start + DAY);
    replace(&path, early.pem());
    assert_eq!(codes(bundle.reload()), [Some(ErrorCode::NotYetValid)]);

    await_served(&bundle, &early);
    assert!(bundle.current().keys()[0].leaf().not_before() <= SystemTime::now());
}

#[test]
fn a_refused_renewal_goes_in_when_the_served_certificate_expires() {
    let stage = Stage::without_events();
    let (bundle, path) = stage.pem_bundle("store");
    let end = SystemTime::now() + Duration::from_secs(7);
    replace(&path, stage.ca.issue_as("broker", end - DAY, end).pem());
    let compares = bundle.validate(|it| match it.number() == 1 || it.is_forced() {
        true => Ok(()),
        false => Err("it has another subject".into()),
    });
    let bundle = compares.register().unwrap();
    let renewed = stage.ca.issue_as("other", end - DAY, end + DAY);
    replace(&path, renewed.pem());
    assert_eq!(codes(bundle.reload()), [Some(ErrorCode::Rejected)]);
    await_served(&bundle, &renewed);
}
