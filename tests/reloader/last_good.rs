//! Last good copies: a start on a bad file, and what can happen to the copies.

use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io, thread};

use storewatch::{Bundle, BundleBuilder, ErrorCode, Level, Reloader, Result, Store};

use crate::support::eventually;
use crate::support::files::replace;
use crate::support::fuse::{self, Mount};
use crate::support::pki::{Authority, Identity, PASSWORD};
use crate::support::process::in_namespace;
use crate::support::stage::{Record, Stage, await_served, codes};

fn describe(stage: &Stage, key_store: Store) -> BundleBuilder {
    let bundle = stage.reloader.bundle("test").key_store(key_store);
    bundle.last_good_dir(stage.path("copies"))
}

fn start(stage: &Stage) -> Result<Bundle> {
    describe(stage, Store::at(stage.path("store"))).register()
}

fn copies(stage: &Stage) -> Vec<PathBuf> {
    let files = fs::read_dir(stage.path("copies")).into_iter().flatten();
    let paths = files.map(|entry| entry.unwrap().path());
    paths.filter(|it| it.extension().is_some()).collect()
}

fn copy_holds(stage: &Stage, part: impl AsRef<[u8]>) -> bool {
    let part = part.as_ref();
    let mut copies = copies(stage).into_iter().flat_map(fs::read);
    copies.any(|copy| copy.windows(part.len()).any(|it| it == part))
}

/// Runs a bundle on this store until its copy is written.
fn run_once(stage: &Stage, store: Store, content: impl AsRef<[u8]>) {
    stage.put("store", &content);
    let bundle = describe(stage, store).register().unwrap();
    eventually("the copy is written", || copy_holds(stage, &content));
    bundle.close().unwrap();
}

fn stage_with_copy() -> (Stage, Identity) {
    let stage = Stage::new();
    let identity = stage.ca.issue();
    run_once(&stage, Store::at(stage.path("store")), identity.pem());
    (stage, identity)
}

#[test]
fn a_start_on_junk_serves_the_copy_out_of_sync_until_the_file_is_mended() {
    let (stage, first) = stage_with_copy();
    stage.put("store", "junk");
    let bundle = start(&stage).unwrap();
    assert!(first.is_in(&bundle.current()));
    let status = bundle.status();
    assert_eq!((status.in_sync, status.failures), (false, 1));
    assert_eq!(status.last_error.unwrap().code(), ErrorCode::Malformed);
    assert_eq!(stage.logged(Level::Error, "still in effect").len(), 1);

    let second = stage.ca.issue();
    replace(&stage.path("store"), second.pem());
    await_served(&bundle, &second);
    eventually("the copy follows", || copy_holds(&stage, second.pem()));
    assert!(bundle.status().in_sync);
}

#[test]
fn the_disk_is_judged_as_a_reload_and_listeners_only_hear_the_outcome() {
    let (stage, first) = stage_with_copy();
    let renewed = stage.ca.issue();
    // A start without copies would take the expired one, with a warning.
    let cases = [
        (&first, &first, 1),
        (&stage.ca.issue_expired(), &first, 1),
        (&renewed, &renewed, 2),
    ];
    for (on_disk, served, generation) in cases {
        stage.put("store", on_disk.pem());
        let (heard, hearing) = (
            Record::new(),
            describe(&stage, Store::at(stage.path("store"))),
        );
        let record = heard.clone();
        let bundle = hearing.on_reload(move |generation| {
            record.push(generation.keys()[0].leaf().der().to_vec());
            Ok(())
        });
        let bundle = bundle.register().unwrap();
        assert_eq!(heard.all(), std::slice::from_ref(&served.leaf_der));
        assert_eq!(bundle.status().generation, generation);
        assert_eq!(bundle.status().in_sync, on_disk.leaf_der == served.leaf_der);
        bundle.close().unwrap();
    }
}

#[test]
fn a_bad_key_store_does_not_bring_back_a_removed_authority() {
    let stage = Stage::new();
    let (identity, other) = (stage.ca.issue(), Authority::new("Other"));
    let trust = stage.put("trust", stage.ca.pem() + &other.pem());
    let start = || {
        describe(&stage, Store::at(stage.path("store")))
            .trust_store(Store::at(&trust))
            .register()
    };
    stage.put("store", identity.pem());
    let bundle = start().unwrap();
    eventually("the copy is written", || copy_holds(&stage, other.pem()));
    bundle.close().unwrap();

    stage.put("trust", stage.ca.pem());
    fs::remove_file(stage.path("store")).unwrap();
    let generation = start().unwrap().current();
    assert!(identity.is_in(&generation));
    assert_eq!(generation.trusted().len(), 1);
}

#[test]
fn a_copy_is_private_and_stays_encrypted_without_a_password_that_was_a_value() {
    let stage = Stage::new();
    let identity = stage.ca.issue();
    let store = |password| Store::at(stage.path("store")).password(password);
    run_once(&stage, store(PASSWORD), identity.pkcs12(PASSWORD));
    assert!(!copy_holds(&stage, PASSWORD));
    let mode = |path: &Path| fs::metadata(path).unwrap().mode() & 0o777;
    assert_eq!(
        [mode(&stage.path("copies")), mode(&copies(&stage)[0])],
        [0o700, 0o600]
    );

    let renewed = stage.ca.issue();
    stage.put("store", renewed.pkcs12("another"));
    let bundle = describe(&stage, store("another")).register().unwrap();
    assert!(renewed.is_in(&bundle.current()) && bundle.status().in_sync);
    assert!(
        stage
            .await_log(Level::Warn, "copy is ignored")
            .contains("password")
    );
}

#[test]
fn a_password_file_is_copied_with_its_store() {
    let stage = Stage::new();
    let identity = stage.ca.issue();
    let store = Store::at(stage.path("store")).password_file(stage.put("password", PASSWORD));
    run_once(&stage, store.clone(), identity.pkcs12(PASSWORD));
    stage.put("password", "the next one");
    let bundle = describe(&stage, store).register().unwrap();
    assert!(identity.is_in(&bundle.current()));
    assert_eq!(codes(bundle.reload()), [Some(ErrorCode::WrongPassword)]);
}

#[test]
fn a_number_after_the_name_does_not_lose_the_copy_but_another_name_does() {
    let (stage, _) = stage_with_copy();
    let store = Store::at(stage.put("store", "junk"));
    let starts = ["test-2", "test #3", "other"].map(|name| {
        let bundle = stage.reloader.bundle(name).key_store(store.clone());
        bundle
            .last_good_dir(stage.path("copies"))
            .register()
            .is_ok()
    });
    assert_eq!(starts, [true, true, false]);
}

#[test]
fn a_copy_never_stands_in_for_another_path() {
    let (stage, _) = stage_with_copy();
    let mistyped = describe(&stage, Store::at(stage.path("stroe"))).register();
    assert_eq!(mistyped.unwrap_err().code(), ErrorCode::NotFound);
}

#[test]
fn a_damaged_copy_is_ignored_with_a_warning_and_replaced() {
    let (stage, identity) = stage_with_copy();
    let path = copies(&stage).remove(0);
    let whole = fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let later = [b"storewatch last good copy, format 2\n", &whole[..]].concat();
    for (round, damaged) in [&flipped, &whole[..whole.len() - 1], b"", &later]
        .iter()
        .enumerate()
    {
        fs::write(&path, damaged).unwrap();
        stage.put("store", "junk");
        assert_eq!(start(&stage).unwrap_err().code(), ErrorCode::Malformed);

        stage.put("store", identity.pem());
        let bundle = start(&stage).unwrap();
        eventually("the copy is replaced", || fs::read(&path).unwrap() == whole);
        bundle.close().unwrap();
        assert_eq!(
            stage.logged(Level::Warn, "copy is ignored").len(),
            2 * (round + 1)
        );
    }
}

#[test]
fn another_users_copy_is_ignored() {
    let (stage, _) = stage_with_copy();
    let another = rustix::process::geteuid().as_raw() + 1;
    if chown(&copies(&stage)[0], Some(another), None).is_err() {
        return eprintln!("not run: only root can give a file away");
    }
    stage.put("store", "junk");
    assert!(start(&stage).is_err());
    stage.await_log(Level::Warn, "belongs to another user");
}

#[test]
fn a_full_disk_keeps_the_old_copy_shows_in_the_status_and_stops_no_reload() {
    in_namespace(|| {
        let stage = Stage::new();
        let folder = stage.path("copies");
        fs::create_dir(&folder).unwrap();
        let mut mount = Command::new("mount");
        mount
            .args(["-t", "tmpfs", "-o", "size=64k", "test"])
            .arg(&folder);
        assert!(mount.status().unwrap().success());
        let (first, second) = (stage.ca.issue(), stage.ca.issue());
        run_once(&stage, Store::at(stage.path("store")), first.pem());
        assert!(fs::write(folder.join("filler"), [0; 100_000]).is_err());

        let bundle = start(&stage).unwrap();
        replace(&stage.path("store"), second.pem());
        await_served(&bundle, &second);
        stage.await_log(Level::Warn, "No space left");
        assert!(bundle.status().last_good_error.is_some() && copy_holds(&stage, first.pem()));

        fs::remove_file(folder.join("filler")).unwrap();
        bundle.reload().unwrap();
        eventually("the copy follows", || copy_holds(&stage, second.pem()));
        eventually("all is well", || bundle.status().last_good_error.is_none());
    });
}

#[test]
fn a_folder_that_hangs_does_not_stop_a_start_on_good_files() {
    if !fuse::is_available() {
        return;
    }
    in_namespace(|| {
        let stage = Stage::new();
        let identity = stage.ca.issue();
        stage.put("store", identity.pem());
        let _hung = Mount::at(&stage.path("copies"));
        assert!(identity.is_in(&start(&stage).unwrap().current()));
        stage.await_log(Level::Warn, "copy is ignored");
    });
}

#[test]
fn two_processes_on_one_folder_leave_a_whole_copy_wherever_they_are_killed() {
    const FOLDER: &str = "STOREWATCH_TEST_FOLDER";
    if let Some(folder) = env::var_os(FOLDER).map(PathBuf::from) {
        let bundle = Reloader::builder().build().unwrap().bundle("test");
        let bundle = bundle.key_store(Store::at(folder.join("store")));
        bundle
            .last_good_dir(folder.join("copies"))
            .register()
            .unwrap();
        // Ends with the parent, should that fail before its kill.
        return drop(io::read_to_string(io::stdin()));
    }

    let (stage, first) = stage_with_copy();
    let mut issued = vec![first];
    let name = thread::current().name().unwrap().to_owned();
    for round in 0..12 {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([&name, "--exact"]).env(FOLDER, stage.path(""));
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        let children = [command.spawn().unwrap(), command.spawn().unwrap()];
        let probe = stage.ca.issue();
        replace(&stage.path("store"), probe.pem());
        eventually("a child saves", || copy_holds(&stage, probe.pem()));
        issued.push(probe);
        for _ in 0..3 * round {
            issued.push(stage.ca.issue());
            replace(&stage.path("store"), issued.last().unwrap().pem());
        }
        for mut child in children {
            child.kill().unwrap();
            child.wait().unwrap();
        }

        stage.put("store", "junk");
        let bundle = start(&stage).unwrap();
        assert!(issued.iter().any(|it| it.is_in(&bundle.current())));
        bundle.close().unwrap();
        assert_eq!(copies(&stage).len(), 1);
    }
    assert_eq!(stage.logged(Level::Warn, "copy is ignored"), [""; 0]);
}

#[test]
fn folders_are_copied_without_the_files_that_are_passed_over() {
    let (stage, partner) = (Stage::new(), Authority::new("Partner"));
    let identity = stage.ca.issue();
    stage.put("tls/tls.crt", &identity.chain_pem);
    stage.put("tls/tls.key", &identity.key_pem);
    stage.put("tls/password", PASSWORD);
    stage.put("partners/README", "None yet.");
    let trust =
        Store::at(stage.put("ca.pem", partner.pem())).and(Store::at(stage.path("partners")));
    let start = || {
        let bundle = describe(&stage, Store::at(stage.path("tls")));
        bundle.trust_store(trust.clone()).register().unwrap()
    };
    let bundle = start();
    eventually("the copy is written", || {
        copy_holds(&stage, &identity.key_pem)
    });
    assert!(!copy_holds(&stage, PASSWORD));
    bundle.close().unwrap();

    let unchanged = start();
    assert_eq!(
        (unchanged.current().number(), unchanged.status().in_sync),
        (1, true)
    );
    unchanged.close().unwrap();

    fs::remove_dir_all(stage.path("tls")).unwrap();
    stage.put("partners/new.pem", "junk");
    let restored = start();
    assert!(identity.is_in(&restored.current()) && !restored.status().in_sync);
    assert_eq!(
        restored.current().trusted()[0].certificate().der(),
        partner.der()
    );
}

/// `copies/format-1` is as storewatch wrote it, and must open in every later release.
#[test]
fn a_copy_in_format_1_opens_whole() {
    let stage = Stage::new();
    let written = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reloader/copies/format-1");
    for file in fs::read_dir(written).unwrap().map(Result::unwrap) {
        let name = format!("copies/{}", file.file_name().display());
        stage.put(&name, fs::read(file.path()).unwrap());
    }
    let gone = Path::new("/srv/storewatch-format-1");
    let keys = Store::at(gone.join("broker.p12")).password_file(gone.join("password"));
    let trust = Store::at(gone.join("ca.pem")).and(Store::at(gone.join("partners")));
    let bundle = describe(&stage, keys).trust_store(trust);
    let bundle = bundle.revocation_list(Store::at(gone.join("ca.crl")));

    let generation = bundle.register().unwrap().current();
    assert_eq!(generation.keys()[0].leaf().subject(), "CN=broker");
    let trusted = generation
        .trusted()
        .iter()
        .map(|it| it.certificate().subject());
    assert_eq!(trusted.collect::<Vec<_>>(), ["CN=Root", "CN=Partner"]);
    assert_eq!(generation.revocation_lists()[0].issuer(), "CN=Root");
}
