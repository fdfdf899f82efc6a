//! Trouble in the machine. Each fault is logged once, and recovery needs nobody's help.

use std::fs::{self, File};
use std::process::{self, Command};
use std::thread;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use storewatch::{Bundle, ErrorCode, Level, Store};

use crate::support::eventually;
use crate::support::files::{chmod, relink, replace};
use crate::support::fuse::{self, Mount};
use crate::support::process::{alone, become_unprivileged, in_namespace};
use crate::support::stage::{Stage, await_served};

/// Rotates `name` while events are missing because of `cause`, and again after `mend`.
fn polls_until_mended(
    stage: &Stage,
    bundle: &Bundle,
    name: &str,
    cause: &str,
    mend: impl FnOnce(),
) {
    let rotate = || {
        let identity = stage.ca.issue();
        replace(&stage.path(name), identity.pem());
        await_served(bundle, &identity);
    };
    stage.await_log(Level::Warn, cause);
    assert!(!stage.reloader.events_working());
    rotate();

    mend();
    stage.await_log(Level::Info, "file events work again");
    assert!(stage.reloader.events_working());
    rotate();
    stage.await_log(Level::Info, "reloaded (event) as generation 3");
    assert_eq!(stage.logged(Level::Warn, "").len(), 1);
}

fn survives_the_inotify_limit(limit: &str, cause: &str) {
    in_namespace(|| {
        let set_limit = |value| fs::write(format!("/proc/sys/user/{limit}"), value).unwrap();
        set_limit("0");
        let stage = Stage::new();
        let bundle = stage.pem_bundle("store").0.register().unwrap();
        stage.pem_bundle("hit-by-the-same").0.register().unwrap();
        polls_until_mended(&stage, &bundle, "store", cause, || set_limit("100"));
    });
}

#[test]
fn inotify_watches_are_used_up() {
    survives_the_inotify_limit("max_inotify_watches", "fs.inotify.max_user_watches");
}

#[test]
fn inotify_instances_are_used_up() {
    survives_the_inotify_limit("max_inotify_instances", "fs.inotify.max_user_instances");
}

#[test]
fn an_ancestor_cannot_be_listed() {
    alone(|| {
        become_unprivileged();
        let stage = Stage::new();
        let (bundle, _) = stage.pem_bundle("private/tls/store");
        chmod(&stage.path("private"), 0o300);
        let bundle = bundle.register().unwrap();
        let mend = || chmod(&stage.path("private"), 0o700);
        polls_until_mended(&stage, &bundle, "private/tls/store", "may not list", mend);
    });
}

#[test]
fn a_file_is_unreadable_until_its_permissions_change() {
    alone(|| {
        become_unprivileged();
        let stage = Stage::new();
        let (bundle, path) = stage.pem_bundle("store");
        let bundle = bundle.register().unwrap();
        let identity = stage.ca.issue();
        chmod(&stage.put("staged", identity.pem()), 0o000);
        fs::rename(stage.path("staged"), &path).unwrap();
        stage.await_log(Level::Error, "no permission");
        assert_eq!(
            bundle.status().last_error.unwrap().code(),
            ErrorCode::PermissionDenied
        );

        chmod(&path, 0o600);
        await_served(&bundle, &identity);
        assert_eq!(
            (
                stage.logged(Level::Error, "").len(),
                stage.logged(Level::Warn, "").len()
            ),
            (1, 0)
        );
    });
}

#[test]
fn descriptors_are_used_up() {
    alone(|| {
        let stage = Stage::new();
        let (bundle, path) = stage.pem_bundle("store");
        let bundle = bundle.register().unwrap();
        let identity = stage.ca.issue();
        let staged = stage.put("staged", identity.pem());

        setrlimit(
            Resource::Nofile,
            Rlimit {
                current: Some(64),
                ..getrlimit(Resource::Nofile)
            },
        )
        .unwrap();
        let hoard: Vec<_> = std::iter::from_fn(|| File::open("/dev/null").ok()).collect();
        fs::rename(staged, path).unwrap();
        stage.await_log(Level::Error, "cannot be read");

        drop(hoard);
        await_served(&bundle, &identity);
        assert_eq!(stage.logged(Level::Error, "").len(), 1);
    });
}

#[test]
fn a_change_lost_in_a_flood_of_events_is_found() {
    alone(|| {
        let stage = Stage::new();
        let (second, third) = (stage.ca.issue(), stage.ca.issue());
        relink(
            &stage.path("store"),
            stage.put("first", stage.ca.issue().pem()),
        );
        relink(&stage.path("next"), stage.put("second", second.pem()));
        let bundle = stage.follow(Store::at(stage.path("store")));

        // With this process stopped its queue overflows, and the swap of the link is dropped.
        let script = r#"
            kill -STOP "$1"
            room=$(cat /proc/sys/fs/inotify/max_queued_events)
            while [ $((room -= 1)) -gt -100 ]; do : > a; : > b; done
            mv -T next store
            kill -CONT "$1""#;
        let mut shell = Command::new("sh");
        shell
            .args(["-c", script, "sh", &process::id().to_string()])
            .current_dir(stage.path(""));
        assert!(shell.status().unwrap().success());
        await_served(&bundle, &second);

        relink(&stage.path("store"), stage.put("third", third.pem()));
        await_served(&bundle, &third);
        eventually("the flood is logged once", || {
            stage.logged(Level::Warn, "were lost").len() == 1
        });
    });
}

#[test]
fn a_single_file_mount_is_warned_of_and_writes_through_it_are_heard() {
    in_namespace(|| {
        let stage = Stage::new();
        let (source, path) = (
            stage.put("host/store", stage.ca.issue().pem()),
            stage.put("container/store", ""),
        );
        assert!(
            Command::new("mount")
                .arg("--bind")
                .args([&source, &path])
                .status()
                .unwrap()
                .success()
        );
        let bundle = stage.follow(Store::at(&path));
        stage.await_log(Level::Warn, "is mounted as a single file");

        let identity = stage.ca.issue();
        fs::write(source, identity.pem()).unwrap();
        await_served(&bundle, &identity);
        assert!(
            Command::new("umount")
                .arg("--lazy")
                .arg(path)
                .status()
                .unwrap()
                .success()
        );
    });
}

#[test]
fn a_mount_that_hangs_at_any_request_holds_up_no_other_bundle() {
    if !fuse::is_available() {
        return;
    }
    in_namespace(|| {
        let stage = Stage::new();
        let (healthy, path) = stage.pem_bundle("local/store");
        let healthy = healthy.register().unwrap();

        let hangs_after = |answers: &usize| {
            thread::scope(|scope| {
                let remote = stage.path(&format!("remote-{answers}"));
                let mount = Mount::at(&remote);
                let file = stage.reloader.file("remote", remote.join("etc/users"));
                let registration = scope.spawn(|| file.register());
                for answered in 0..=*answers {
                    eventually("a request comes, or the last has", || {
                        mount.has_request() || registration.is_finished()
                    });
                    if registration.is_finished() {
                        return false;
                    }
                    if answered < *answers {
                        mount.answer();
                    }
                }
                // Only a folder reports a link swap, and each of these needs new watches.
                for turn in 0..2 {
                    let identity = stage.ca.issue();
                    let target = stage.put(&format!("{answers}-{turn}/store"), identity.pem());
                    relink(&path, target);
                    await_served(&healthy, &identity);
                    assert!(stage.reloader.events_working());
                }
                true
            })
        };
        assert!((0..).take_while(hangs_after).count() > 3);
        assert_eq!(stage.logged(Level::Info, "reloaded (refresh)"), [""; 0]);
    });
}
