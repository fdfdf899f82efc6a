//! From registration to close, and what is held in between.

use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use storewatch::{ErrorCode, Generation, Level, Reloader, Store};

use crate::support::eventually;
use crate::support::files::replace;
use crate::support::pki::PASSWORD;
use crate::support::process::{Resources, alone};
use crate::support::stage::{Record, Stage, await_served, codes};

#[test]
fn a_failed_registration_leaves_no_thread_watch_or_name_behind() {
    alone(|| {
        let stage = Stage::new();
        let before = Resources::now();
        let failures = [
            stage
                .pem_bundle("store")
                .0
                .trust_store(Store::at(stage.put("trust", "garbage")))
                .register(),
            stage
                .pem_bundle("store")
                .0
                .validate(|_| Err("no".into()))
                .register(),
            stage
                .pem_bundle("store")
                .0
                .on_reload(|_| Err("no".into()))
                .register(),
        ];
        let codes = failures.map(|outcome| outcome.unwrap_err().code());
        assert_eq!(
            codes,
            [
                ErrorCode::Malformed,
                ErrorCode::Rejected,
                ErrorCode::CallbackFailed
            ]
        );
        eventually("everything is let go", || Resources::now() == before);
        stage.pem_bundle("store").0.register().unwrap();
    });
}

#[test]
fn many_bundles_share_the_threads_and_a_close_lets_everything_go() {
    alone(|| {
        let before = Resources::now();
        let stage = Stage::new();
        stage.pem_bundle("0/store").0.register().unwrap();
        let with_one = Resources::now();
        let more: Vec<_> = (1..50)
            .map(|n| {
                stage
                    .pem_bundle(&format!("{n}/store"))
                    .0
                    .register()
                    .unwrap()
            })
            .collect();
        stage.reloader.reload().unwrap();
        eventually("no thread was added", || {
            Resources::now().threads <= with_one.threads
        });
        assert_eq!(Resources::now().inotify_instances, 2);

        more.iter().for_each(|bundle| bundle.close().unwrap());
        eventually("their watches are gone", || {
            Resources::now().watches == with_one.watches
        });
        stage.reloader.close().unwrap();
        eventually("everything is let go", || Resources::now() == before);
    });
}

#[test]
fn the_threads_of_the_library_take_no_signal() {
    alone(|| {
        let stage = Stage::new();
        stage.pem_bundle("store").0.register().unwrap();
        let tasks = fs::read_dir("/proc/self/task").unwrap();
        let statuses =
            tasks.map(|task| fs::read_to_string(task.unwrap().path().join("status")).unwrap());
        let open = statuses.filter(|status| status.contains("SigBlk:\t0000000000000000"));
        // The harness's main thread, and this one.
        assert!((1..=2).contains(&open.count()));
    });
}

#[test]
fn a_name_is_free_again_once_closed() {
    let stage = Stage::without_events();
    let first = stage.pem_bundle("store").0.register().unwrap();
    assert_eq!(
        stage.pem_bundle("store").0.register().unwrap_err().code(),
        ErrorCode::InvalidArgument
    );
    assert_eq!(codes(first.reload()), [None]);
    first.close().unwrap();
    stage.pem_bundle("store").0.register().unwrap();
}

#[test]
fn a_reloader_and_its_files_live_on_unreferenced() {
    let stage = Stage::new();
    let (path, seen) = (stage.put("users", "1"), Record::new());
    let record = seen.clone();
    let file = Reloader::builder()
        .build()
        .unwrap()
        .file("users", &path)
        .on_reload(move |bytes| {
            record.push(bytes.to_vec());
            Ok(())
        });
    drop(file.register().unwrap());
    replace(&path, "2");
    eventually("the edit arrives", || seen.all() == [b"1", b"2"]);
}

#[test]
fn a_closed_bundle_keeps_its_last_generation_and_lets_its_callbacks_go() {
    let stage = Stage::new();
    let (bundle, path) = stage.pem_bundle("store");
    let captured = Arc::new(());
    let held = Arc::clone(&captured);
    let bundle = bundle.on_reload(move |_| {
        let _held = &held;
        Ok(())
    });
    let bundle = bundle.register().unwrap();
    let last = stage.ca.issue();
    replace(&path, last.pem());
    assert_eq!(codes(bundle.reload()), [None]);

    bundle.close().unwrap();
    bundle.close().unwrap();
    assert_eq!(Arc::strong_count(&captured), 1);
    let (witness, later) = (stage.follow(Store::at(&path)), stage.ca.issue());
    stage.put("store", later.pem());
    await_served(&witness, &later);
    assert!(last.is_in(&bundle.current()));
    assert_eq!(bundle.reload().unwrap_err().code(), ErrorCode::Closed);
    assert_eq!(bundle.status().successes, 1);
}

#[test]
fn a_closed_reloader_refuses_further_work() {
    let stage = Stage::new();
    let bundle = stage.pem_bundle("store").0.register().unwrap();
    stage.reloader.close().unwrap();
    stage.reloader.close().unwrap();
    let failures = [
        stage.reloader.reload().err(),
        stage.reloader.promote().err(),
        stage.reloader.demote().err(),
        stage.pem_bundle("other").0.register().err(),
        bundle.on_reload(|_| Ok(())).err(),
    ];
    assert_eq!(
        failures.map(|error| error.unwrap().code()),
        [ErrorCode::Closed; 5]
    );
    assert_eq!(bundle.current().keys().len(), 1);
}

#[test]
fn closing_works_from_a_callback_and_no_later_one_runs() {
    let stage = Stage::new();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    let (reloader, same, outcomes) = (stage.reloader.clone(), bundle.clone(), Record::new());
    let record = outcomes.clone();
    let close = move |generation: &Generation| {
        if generation.number() > 1 {
            record.push((same.close(), reloader.close()));
        }
        Ok(())
    };
    bundle.on_reload(close.clone()).unwrap();
    bundle.on_reload(close).unwrap();

    replace(&path, stage.ca.issue().pem());
    eventually("the callback has closed both", || {
        !outcomes.all().is_empty()
    });
    stage.reloader.close().unwrap();
    assert_eq!(outcomes.all(), [(Ok(()), Ok(()))]);
}

#[test]
fn closing_waits_for_the_callback_that_is_running() {
    let stage = Stage::new();
    let (file, gate) = stage.stuck_file(|file| file);
    thread::scope(|scope| {
        let closings = [
            scope.spawn(|| (file.close(), gate.is_open())),
            scope.spawn(|| (stage.reloader.close(), gate.is_open())),
        ];
        eventually("the reloader is closed", || {
            !stage.reloader.events_working()
        });
        gate.open();
        assert_eq!(
            closings.map(|closing| closing.join().unwrap()),
            [(Ok(()), true), (Ok(()), true)]
        );
    });
}

#[test]
fn slow_key_derivations_delay_their_own_bundles_alone() {
    let stage = Stage::new();
    let quick = stage.put("slow", stage.ca.issue().pkcs12(PASSWORD));
    // More of them than there are workers at rest.
    let slow = ["a", "b", "c"].map(|name| {
        stage
            .reloader
            .bundle(name)
            .key_store(Store::at(&quick).password(PASSWORD))
            .register()
            .unwrap()
    });
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();

    let (laborious, identity) = (stage.ca.issue(), stage.ca.issue());
    replace(
        &quick,
        laborious.pkcs12_with_iterations(PASSWORD, 2_000_000),
    );
    replace(&path, identity.pem());
    await_served(&bundle, &identity);
    assert!(
        slow.iter().all(|bundle| bundle.current().number() == 1),
        "it waited for a slow one"
    );
    slow.iter()
        .for_each(|bundle| await_served(bundle, &laborious));
}

#[test]
fn a_read_that_outlasts_the_timeout_is_reported_and_still_ends_well() {
    let stage = Stage::with(Reloader::builder().timeout(Duration::from_millis(200)));
    let path = stage.put("store", stage.ca.issue().pkcs12(PASSWORD));
    let register = || {
        stage
            .reloader
            .bundle("test")
            .key_store(Store::at(&path).password(PASSWORD))
            .register()
    };
    // A loaded machine may need more than one try to read even a quick store in that time.
    let bundle = std::iter::repeat_with(register)
        .take(50)
        .find_map(Result::ok)
        .unwrap();

    let laborious = stage.ca.issue();
    replace(&path, laborious.pkcs12_with_iterations(PASSWORD, 3_000_000));
    stage.await_log(Level::Error, "was not checked within 200ms");
    await_served(&bundle, &laborious);
    eventually("it is in sync again", || bundle.status().in_sync);
    assert_eq!(bundle.status().failures, 1);
}
