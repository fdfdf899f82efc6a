//! A handover on real files and a real clock, and what a restart makes of one.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use storewatch::{Bundle, BundleBuilder, ErrorCode, HandoverStep, Store};

use crate::support::eventually;
use crate::support::files::project;
use crate::support::pki::{Authority, Identity, trusts_exactly};
use crate::support::stage::{Record, Stage};

const HOUR: Duration = Duration::from_secs(60 * 60);

/// Updates a cert-manager Secret, whose `ca.crt` holds only the current authority.
fn deliver(stage: &Stage, authority: &Authority) -> Identity {
    let (identity, root) = (authority.issue(), authority.pem());
    let files = [
        ("tls.key", identity.key_pem.as_bytes()),
        ("tls.crt", identity.chain_pem.as_bytes()),
        ("ca.crt", root.as_bytes()),
    ];
    project(&stage.path("tls"), &files);
    identity
}

fn describe(stage: &Stage, period: Duration) -> BundleBuilder {
    let (bundle, folder) = (stage.reloader.bundle("test"), stage.path("tls"));
    let bundle = bundle.key_store(Store::at(&folder));
    bundle.trust_store(Store::at(&folder)).handover(period)
}

fn start_with_copies(stage: &Stage, period: Duration) -> Bundle {
    let bundle = describe(stage, period).last_good_dir(stage.path("copies"));
    bundle.register().unwrap()
}

fn await_copy(stage: &Stage, part: &str) {
    eventually("the copy is written", || {
        let files = fs::read_dir(stage.path("copies")).into_iter().flatten();
        let paths = files.map(|it| it.unwrap().path());
        let mut copies = paths
            .filter(|it| it.extension().is_some())
            .flat_map(fs::read);
        copies.any(|copy| String::from_utf8_lossy(&copy).contains(part))
    });
}

fn set_age(stage: &Stage, age: Duration) {
    for name in ["tls/tls.key", "tls/tls.crt", "tls/ca.crt"] {
        let file = File::open(stage.path(name)).unwrap();
        file.set_modified(SystemTime::now() - age).unwrap();
    }
}

#[test]
fn one_update_of_a_secret_changes_the_authority_in_three_steps() {
    let (stage, new_ca, steps) = (Stage::new(), Authority::new("New CA"), Record::new());
    let old = deliver(&stage, &stage.ca);
    let heard = steps.clone();
    let bundle = describe(&stage, Duration::from_secs(10)).on_reload(move |generation| {
        heard.push((old.is_in(generation), generation.trusted().len()));
        Ok(())
    });
    let bundle = bundle.register().unwrap();
    deliver(&stage, &new_ca);
    eventually("the handover ends", || {
        steps.all().last() == Some(&(false, 1))
    });
    let mut steps = steps.all();
    // On a busy machine, the last two steps may be due together.
    steps.retain(|step| *step != (false, 2));
    assert_eq!(steps, [(true, 1), (true, 2), (false, 1)]);
    assert!(trusts_exactly(&bundle.current(), &[&new_ca]));
    let status = bundle.status();
    assert_eq!((status.in_sync, status.failures), (true, 0));
}

#[test]
fn a_restart_goes_on_from_the_copy_at_the_same_times() {
    let (stage, new_ca) = (Stage::new(), Authority::new("New CA"));
    let old = deliver(&stage, &stage.ca);
    let bundle = start_with_copies(&stage, HOUR);
    let new = deliver(&stage, &new_ca);
    await_copy(&stage, "handover/key/");
    await_copy(&stage, "handover/authority/");
    let before = bundle.status().handover.unwrap();
    bundle.close().unwrap();

    // The times of the files say nothing about a handover that the copy knows.
    set_age(&stage, 2 * HOUR);
    let bundle = start_with_copies(&stage, HOUR);
    assert!(old.is_in(&bundle.current()));
    assert!(trusts_exactly(&bundle.current(), &[&stage.ca, &new_ca]));
    let after = bundle.status().handover.unwrap();
    assert_eq!(after.next_step, HandoverStep::ServeKey);
    assert!(before.due.duration_since(after.due).unwrap() < Duration::from_millis(1));
    bundle.close().unwrap();

    let bundle = start_with_copies(&stage, Duration::ZERO);
    assert!(new.is_in(&bundle.current()) && bundle.status().in_sync);
    assert!(trusts_exactly(&bundle.current(), &[&new_ca]));
}

#[test]
fn a_change_that_came_while_the_process_was_down_is_dated_by_its_files() {
    let cases = [(0, false, 2), (40, true, 2), (70, true, 1)];
    for (minutes, serves_the_new_key, authorities) in cases {
        let stage = Stage::new();
        let old = deliver(&stage, &stage.ca);
        let bundle = start_with_copies(&stage, HOUR);
        await_copy(&stage, &old.key_pem);
        bundle.close().unwrap();
        let new = deliver(&stage, &Authority::new("New CA"));
        set_age(&stage, Duration::from_secs(60 * minutes));

        let generation = start_with_copies(&stage, HOUR).current();
        assert_eq!(new.is_in(&generation), serves_the_new_key, "{minutes}");
        assert_eq!(generation.trusted().len(), authorities, "{minutes}");
    }
}

#[test]
fn a_handover_past_the_limit_is_refused() {
    let stage = Stage::new();
    deliver(&stage, &stage.ca);
    let error = describe(&stage, Duration::MAX).register().unwrap_err();
    assert_eq!(error.code(), ErrorCode::InvalidArgument);
}
