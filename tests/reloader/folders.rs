//! A store that is a folder, whose files come and go.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use storewatch::{Bundle, Error, ErrorCode, Level, Reloader, Store};

use crate::support::files::{chmod, relink, replace};
use crate::support::pki::{Authority, PASSWORD, trusts_exactly};
use crate::support::process::{Resources, alone, become_unprivileged};
use crate::support::stage::{Stage, codes};
use crate::support::{IS_PORTABLE, eventually};

/// Follows the folder `trust`, which holds the stage's authority.
fn follow(stage: &Stage) -> Bundle {
    stage.put("trust/ca.pem", stage.ca.pem());
    stage.follow_trust(&stage.path("trust"))
}

#[track_caller]
fn await_trusted(bundle: &Bundle, authorities: &[&Authority]) {
    eventually("exactly these are trusted", || {
        trusts_exactly(&bundle.current(), authorities)
    });
}

fn refusal(folder: &Path) -> Error {
    storewatch::check(None, Some(Store::at(folder)), None).unwrap_err()
}

#[test]
fn files_come_change_and_go_in_every_way() {
    let stage = Stage::new();
    let bundle = follow(&stage);
    let path = stage.path("trust/partner");
    let ways: [&dyn Fn(String); 6] = [
        &|pem| fs::write(&path, pem).unwrap(),
        &|pem| replace(&path, pem),
        &|pem| {
            let _ = fs::remove_file(&path);
            fs::write(&path, pem).unwrap();
        },
        &|pem| {
            replace(&stage.path("elsewhere/target"), pem);
            let _ = symlink("../elsewhere/target", &path);
        },
        &|pem| {
            let target = stage.put("elsewhere/target", pem);
            let _ = fs::hard_link(target, &path);
        },
        &|pem| {
            let target = stage.put("elsewhere/target", pem);
            let _ = symlink(target, &path);
        },
    ];
    for install in ways {
        for name in ["Added", "Changed"] {
            let partner = Authority::new(name);
            install(partner.pem());
            await_trusted(&bundle, &[&stage.ca, &partner]);
        }
        fs::remove_file(&path).unwrap();
        await_trusted(&bundle, &[&stage.ca]);
    }
}

#[test]
fn the_folder_itself_is_replaced_in_every_way() {
    let stage = Stage::new();
    let bundle = follow(&stage);
    let (path, next) = (stage.path("trust"), stage.path("next"));
    let ways: [&dyn Fn(String); 4] = [
        &|pem| {
            fs::remove_dir_all(&path).unwrap();
            stage.put("trust/other.pem", pem);
        },
        &|pem| {
            stage.put("next/ca.pem", pem);
            fs::rename(&path, stage.path("old")).unwrap();
            fs::rename(&next, &path).unwrap();
        },
        &|pem| {
            stage.put("next/ca.pem", pem);
            fs::remove_dir_all(&path).unwrap();
            symlink(&next, &path).unwrap();
        },
        &|pem| {
            stage.put("last/ca.pem", pem);
            relink(&path, "last");
        },
    ];
    for install in ways {
        let [first, second] = ["First", "Second"].map(Authority::new);
        install(first.pem());
        await_trusted(&bundle, &[&first]);
        stage.put("trust/added.pem", second.pem());
        await_trusted(&bundle, &[&first, &second]);
    }
}

#[test]
fn what_is_passed_over_is_not_trusted_and_is_no_change() {
    // The reload gives up well before an open writer would count as finished.
    let stage = Stage::with(Reloader::builder().timeout(Duration::from_secs(8)));
    let bundle = follow(&stage);
    let stranger = Authority::new("Stranger");
    for name in [
        ".hidden.pem",
        "a.pem~",
        "a.tmp",
        "a.swp",
        "a.pem.new",
        "a.pem.bak",
        "sub/a.pem",
    ] {
        stage.put(&format!("trust/{name}"), stranger.pem());
    }
    symlink("sub", stage.path("trust/link-to-a-folder")).unwrap();
    mkfifoat(CWD, stage.path("trust/pipe.pem"), Mode::RWXU).unwrap();
    stage.put("trust/README", "Put authorities here.");
    stage.put("trust/copy.p12", stranger.issue().pkcs12(PASSWORD));
    let mut log = File::create(stage.path("trust/sync.log")).unwrap();
    log.write_all(b"still being written").unwrap();

    assert_eq!(codes(bundle.reload()), [None]);
    assert_eq!(bundle.current().number(), 1);
}

#[test]
fn a_certificate_in_several_files_counts_once_and_stays_until_the_last_goes() {
    let stage = Stage::new();
    let bundle = follow(&stage);
    symlink("ca.pem", stage.path("trust/5ed36f99.0")).unwrap();
    stage.put("trust/ca.der", stage.ca.der());
    assert_eq!(codes(bundle.reload()), [None]);
    assert_eq!(bundle.current().trusted().len(), 1);

    fs::remove_file(stage.path("trust/ca.pem")).unwrap();
    stage.await_log(Level::Warn, "5ed36f99.0 leads nowhere");
    assert!(trusts_exactly(&bundle.current(), &[&stage.ca]));
}

#[test]
fn a_damaged_unreadable_or_last_file_refuses_the_change() {
    alone(|| {
        become_unprivileged();
        let stage = Stage::new();
        let bundle = follow(&stage);
        let partner = Authority::new("Partner");
        let path = stage.put("trust/partner.pem", &partner.pem()[..200]);
        stage.await_log(Level::Error, "refused: file partner.pem: ");
        assert!(!bundle.status().in_sync);

        chmod(&path, 0o200);
        stage.put("trust/partner.pem", partner.pem());
        stage.await_log(
            Level::Error,
            "file partner.pem: this process has no permission",
        );
        chmod(&path, 0o600);
        await_trusted(&bundle, &[&stage.ca, &partner]);

        fs::remove_file(path).unwrap();
        await_trusted(&bundle, &[&stage.ca]);
        fs::remove_file(stage.path("trust/ca.pem")).unwrap();
        assert_eq!(codes(bundle.reload()), [Some(ErrorCode::NoCertificate)]);
        assert!(trusts_exactly(&bundle.current(), &[&stage.ca]));
    });
}

#[test]
fn a_password_in_the_folder_of_its_store_is_followed_as_both() {
    let stage = Stage::new();
    let store = Store::at(stage.path("tls")).password_file(stage.put("tls/password", "one"));
    stage.put("tls/server.pem", stage.ca.issue().pem());
    let bundle = stage.follow(store);
    stage.put("tls/password", "two");
    eventually("the password is read", || bundle.current().number() == 2);
    assert_eq!(codes(bundle.reload()), [None]);
}

#[test]
fn the_limits_cover_the_folder_as_a_whole() {
    let stage = Stage::without_events();
    let folder = stage.path("trust");
    stage.put("trust/ca.pem", stage.ca.pem());
    (1..4_000).for_each(|n| _ = stage.put(&format!("trust/{n}"), ""));
    assert!(storewatch::check(None, Some(Store::at(&folder)), None).is_ok());
    stage.put("trust/one-more", "");
    let error = refusal(&folder);
    assert!(error.code() == ErrorCode::LimitExceeded && error.to_string().contains("4000 files"));

    for name in ["a", "b"] {
        let large = File::create(stage.put(&format!("large/{name}"), "")).unwrap();
        large.set_len(33 << 20).unwrap();
    }
    let error = refusal(&stage.path("large"));
    assert!(error.code() == ErrorCode::LimitExceeded && error.to_string().contains("64 MiB"));
}

#[test]
fn a_large_folder_is_followed_and_its_watches_go_with_its_files() {
    alone(|| {
        let stage = Stage::new();
        let bundle = follow(&stage);
        let before = Resources::now().watches;
        let paths = (0..1_500).map(|n| stage.path(&format!("trust/{n}.pem")));
        let files: Vec<_> = paths
            .map(|path| (path, Authority::new("Partner").pem()))
            .collect();
        files
            .iter()
            .for_each(|(path, pem)| fs::write(path, pem).unwrap());
        eventually("all are trusted", || {
            bundle.current().trusted().len() == 1_501
        });
        let each = if IS_PORTABLE { 0 } else { 1 };
        assert_eq!(Resources::now().watches, before + 1_500 * each);

        // Moved away, since the kernel itself drops the watch of a file that is deleted.
        for (path, _) in &files {
            fs::rename(path, path.with_extension("bak")).unwrap();
        }
        await_trusted(&bundle, &[&stage.ca]);
        eventually("the watches are gone", || {
            Resources::now().watches == before
        });
    });
}
