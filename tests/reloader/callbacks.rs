//! The host's callbacks: their order, their failures, and what they may call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use storewatch::{CallbackResult, ErrorCode, FileBuilder, Generation, Level, Reloader, Store};

use crate::support::files::{put, replace};
use crate::support::stage::{Record, Stage, await_served, codes};
use crate::support::{DEADLINE, eventually};

fn noting(
    record: &Record<String>,
    name: &'static str,
) -> impl Fn(&Generation) -> CallbackResult + use<> {
    let record = record.clone();
    move |generation| {
        record.push(format!("{name} {}", generation.number()));
        Ok(())
    }
}

#[test]
fn validators_run_before_the_swap_and_listeners_after_it_in_order() {
    let stage = Stage::without_events();
    let calls = Record::new();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle
        .on_reload(noting(&calls, "first"))
        .on_reload(noting(&calls, "second"));
    let bundle = bundle
        .validate(noting(&calls, "validate"))
        .register()
        .unwrap();
    assert_eq!(calls.all(), ["validate 1", "first 1", "second 1"]);

    let (served, record) = (bundle.clone(), calls.clone());
    let note_served = move |_: &Generation| noting(&record, "served")(&served.current());
    bundle.validate(note_served.clone());
    bundle.on_reload(note_served).unwrap();
    replace(&path, stage.ca.issue().pem());
    bundle.reload().unwrap();
    bundle.reload().unwrap();
    assert_eq!(
        calls.all()[3..],
        [
            "served 1",
            "validate 2",
            "served 1",
            "first 2",
            "second 2",
            "served 2"
        ]
    );
}

#[test]
fn validators_never_see_what_the_checks_refuse() {
    let stage = Stage::without_events();
    let calls = Record::new();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle
        .validate(noting(&calls, "validate"))
        .register()
        .unwrap();
    replace(&path, stage.ca.issue_expired().pem());
    assert_eq!(codes(bundle.reload()), [Some(ErrorCode::Expired)]);
    assert_eq!(calls.all(), ["validate 1"]);
}

#[test]
fn callbacks_are_added_to_and_removed_from_a_live_bundle() {
    let stage = Stage::without_events();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    let calls = Record::new();
    let listener = bundle.on_reload(noting(&calls, "listener")).unwrap();
    let validator = bundle.validate(|_| panic!("not this one"));
    let failed = bundle
        .on_reload(|_| Err("cannot start".into()))
        .unwrap_err();
    assert_eq!(failed.code(), ErrorCode::CallbackFailed);

    replace(&path, stage.ca.issue().pem());
    let refusal = bundle.reload().unwrap().remove(0).error.unwrap();
    assert!(refusal.code() == ErrorCode::Rejected && refusal.to_string().contains("not this one"));
    validator.remove();
    assert_eq!(codes(bundle.reload()), [None]);

    listener.remove();
    replace(&path, stage.ca.issue().pem());
    assert_eq!(codes(bundle.reload()), [None]);
    assert_eq!(calls.all(), ["listener 1", "listener 2"]);
}

#[test]
fn a_listener_added_from_a_callback_gets_the_current_generation_afterwards() {
    let stage = Stage::without_events();
    let bundle = stage.pem_bundle("store").0.register().unwrap();
    let calls = Record::new();
    let (same, record) = (bundle.clone(), calls.clone());
    bundle
        .on_reload(move |_| Ok(same.on_reload(noting(&record, "inner")).map(drop)?))
        .unwrap();
    eventually("the inner listener is called", || {
        calls.all() == ["inner 1"]
    });
}

#[test]
fn a_failed_listener_is_told_once_and_called_again_at_each_refresh() {
    let stage = Stage::new();
    let (broken, calls) = (Arc::new(AtomicBool::new(false)), Record::new());
    let (is_broken, note) = (Arc::clone(&broken), noting(&calls, "flaky"));
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.on_reload(move |generation| {
        note(generation)?;
        assert!(!is_broken.load(Ordering::SeqCst), "the port is taken");
        Ok(())
    });
    let bundle = bundle
        .on_reload(noting(&calls, "sound"))
        .register()
        .unwrap();
    let count = |call: &str| calls.all().iter().filter(|it| *it == call).count();

    broken.store(true, Ordering::SeqCst);
    let identity = stage.ca.issue();
    replace(&path, identity.pem());
    stage.await_log(Level::Error, "the port is taken");
    let status = bundle.status();
    assert!(identity.is_in(&bundle.current()) && !status.in_sync);
    assert_eq!(status.last_error.unwrap().code(), ErrorCode::CallbackFailed);
    assert_eq!(count("flaky 2"), 1);

    stage
        .reloader
        .set_refresh_window(Duration::from_millis(100))
        .unwrap();
    eventually("it is called again", || count("flaky 2") >= 3);
    broken.store(false, Ordering::SeqCst);
    eventually("it recovers", || bundle.status().in_sync);
    assert_eq!(
        (bundle.status().successes, bundle.status().failures),
        (1, 1)
    );
    assert_eq!(
        (stage.logged(Level::Error, "").len(), count("sound 2")),
        (1, 1)
    );
}

#[test]
fn calls_that_wait_are_errors_inside_a_callback_and_the_others_work() {
    let stage = Stage::without_events();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    let (reloader, same, outcomes) = (stage.reloader.clone(), bundle.clone(), Record::new());
    let record = outcomes.clone();
    let callback = move |_: &Generation| {
        record.push([
            reloader.promote().err(),
            reloader.demote().err(),
            reloader.reload().err(),
            same.reload().err(),
            reloader.bundle("inner").register().err(),
        ]);
        // These take the lock, so they would hang if it were held.
        reloader.set_refresh_window(reloader.refresh_window())?;
        assert!(same.status().generation > 0);
        Ok(())
    };
    bundle.validate(callback.clone());
    bundle.on_reload(callback).unwrap();
    replace(&path, stage.ca.issue().pem());
    assert_eq!(codes(bundle.reload()), [None]);

    let seen: Vec<_> = outcomes
        .all()
        .into_iter()
        .flatten()
        .map(|error| error.map(|it| it.code()))
        .collect();
    assert_eq!(seen, [Some(ErrorCode::InsideCallback); 15]);
}

#[test]
fn every_wait_for_a_stuck_callback_runs_out_and_says_so() {
    let stage = Stage::with(Reloader::builder().timeout(Duration::from_secs(3)));
    let (file, gate) = stage.stuck_file(FileBuilder::primary_only);

    assert_eq!(codes(file.reload()), [Some(ErrorCode::TimedOut)]);
    let failures = [
        stage.reloader.demote().err(),
        file.close().err(),
        stage.reloader.close().err(),
    ];
    assert_eq!(
        failures.map(|error| error.unwrap().code()),
        [ErrorCode::TimedOut; 3]
    );
    gate.open();
}

#[test]
fn a_polled_reloader_calls_back_on_the_polling_thread_alone() {
    let stage = Stage::new();
    let (reloader, driver) = Reloader::builder().build_polled().unwrap();
    let (path, threads) = (stage.put("users", "1"), Record::new());
    let record = threads.clone();
    let file = reloader.file("users", &path).on_reload(move |_| {
        record.push(thread::current().id());
        Ok(())
    });
    let file = file.register().unwrap();
    let is_readable = || {
        let timeout = Timespec::try_from(DEADLINE).unwrap();
        poll(&mut [PollFd::new(&driver, PollFlags::IN)], Some(&timeout)) == Ok(1)
    };

    put(&path, "2");
    while file.current() != b"2" {
        assert!(is_readable() && driver.run_pending());
    }
    // Nobody polls while this thread waits, so it must do the work itself.
    put(&path, "3");
    assert_eq!(codes(file.reload()), [None]);
    assert_eq!(threads.all(), [thread::current().id(); 3]);

    reloader.close().unwrap();
    assert!(!driver.run_pending() && is_readable());
}

#[test]
fn a_logger_that_panics_stops_nothing() {
    let stage = Stage::new();
    let reloader = Reloader::builder()
        .logger(|_, _| panic!("the disk is full"))
        .build()
        .unwrap();
    let path = stage.put("store", stage.ca.issue().pem());
    let bundle = reloader
        .bundle("test")
        .key_store(Store::at(&path))
        .register()
        .unwrap();
    for _ in 0..2 {
        let identity = stage.ca.issue();
        replace(&path, identity.pem());
        await_served(&bundle, &identity);
    }
    reloader.close().unwrap();
}
