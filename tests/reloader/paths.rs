//! Every way in which a path can come to mean new content. Only events can pass these in time.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::SystemTime;

use storewatch::{ErrorCode, Store};

use crate::support::eventually;
use crate::support::files::{put, relink, replace};
use crate::support::pki::{Identity, PASSWORD};
use crate::support::stage::{Stage, await_served, codes};

/// Installs several stores in turn, to catch a lost watch, as PEM and as PKCS12.
/// `install` gets the stage's folder, the content and the turn; the bundle starts on turn 0.
fn rotates(name: &str, install: impl Fn(&Path, &[u8], usize)) {
    let formats: [fn(&Identity) -> Vec<u8>; 2] =
        [|it| it.pem().into_bytes(), |it| it.pkcs12(PASSWORD)];
    for format in formats {
        let stage = Stage::new();
        install(&stage.path(""), &format(&stage.ca.issue()), 0);
        let bundle = stage.follow(Store::at(stage.path(name)).password(PASSWORD));
        for turn in 1..=3 {
            let identity = stage.ca.issue();
            install(&stage.path(""), &format(&identity), turn);
            await_served(&bundle, &identity);
        }
        assert_eq!(bundle.current().number(), 4);
    }
}

#[test]
fn renamed_over() {
    rotates("store", |root, content, _| {
        replace(&root.join("store"), content)
    });
}

#[test]
fn overwritten_in_place() {
    rotates("store", |root, content, _| {
        _ = put(&root.join("store"), content)
    });
}

#[test]
fn deleted_and_created() {
    rotates("store", |root, content, _| {
        let _ = fs::remove_file(root.join("store"));
        put(&root.join("store"), content);
    });
}

#[test]
fn replaced_with_the_same_modification_time() {
    rotates("store", |root, content, _| {
        let staged = put(&root.join("staged"), content);
        File::open(&staged)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
        fs::rename(staged, root.join("store")).unwrap();
    });
}

#[test]
fn kubernetes_swaps_the_data_link() {
    rotates("store", |root, content, turn| {
        put(&root.join(format!("..{turn}/store")), content);
        relink(&root.join("..data"), format!("..{turn}"));
        match turn {
            0 => symlink("..data/store", root.join("store")).unwrap(),
            _ => fs::remove_dir_all(root.join(format!("..{}", turn - 1))).unwrap(),
        }
    });
}

#[test]
fn a_relative_link_is_removed_and_made_again() {
    rotates("live/host/store", |root, content, turn| {
        put(&root.join(format!("archive/{turn}")), content);
        fs::create_dir_all(root.join("live/host")).unwrap();
        let _ = fs::remove_file(root.join("live/host/store"));
        symlink(
            format!("../../archive/{turn}"),
            root.join("live/host/store"),
        )
        .unwrap();
    });
}

#[test]
fn the_target_of_an_absolute_link_is_replaced() {
    rotates("store", |root, content, _| {
        replace(&root.join("vault/out"), content);
        let _ = symlink(root.join("vault/out"), root.join("store"));
    });
}

#[test]
fn a_link_dangles_until_its_target_arrives() {
    rotates("store", |root, content, turn| {
        relink(&root.join("store"), format!("releases/{turn}/tls/store"));
        replace(&root.join(format!("releases/{turn}/tls/store")), content);
    });
}

#[test]
fn an_ancestor_is_renamed_away_and_another_takes_its_name() {
    rotates("app/conf/tls/store", |root, content, turn| {
        put(&root.join("next/conf/tls/store"), content);
        let _ = fs::rename(root.join("app"), root.join(format!("old-{turn}")));
        fs::rename(root.join("next"), root.join("app")).unwrap();
    });
}

#[test]
fn a_folder_that_moved_away_and_back_is_still_watched() {
    let stage = Stage::new();
    let (bundle, path) = stage.pem_bundle("app/tls/store");
    let bundle = bundle.register().unwrap();
    fs::rename(stage.path("app"), stage.path("away")).unwrap();
    fs::rename(stage.path("away"), stage.path("app")).unwrap();
    assert_eq!(codes(bundle.reload()), [None]);

    // A link swap, which the watch on the file itself does not hear.
    for turn in 0..3 {
        let identity = stage.ca.issue();
        relink(&path, stage.put(&format!("target-{turn}"), identity.pem()));
        await_served(&bundle, &identity);
    }
}

#[test]
fn the_folder_is_removed_and_made_again() {
    rotates("tls/store", |root, content, _| {
        let _ = fs::remove_dir_all(root.join("tls"));
        replace(&root.join("tls/store"), content);
    });
}

#[test]
fn written_through_a_hard_link() {
    rotates("store", |root, content, _| {
        put(&root.join("elsewhere/source"), content);
        let _ = fs::hard_link(root.join("elsewhere/source"), root.join("store"));
    });
}

#[test]
fn dot_dot_after_a_link_leaves_its_target() {
    rotates("link/../store", |root, content, turn| {
        put(&root.join(format!("deep/{turn}/store")), content);
        fs::create_dir(root.join(format!("deep/{turn}/inner"))).unwrap();
        relink(&root.join("link"), format!("deep/{turn}/inner"));
    });
}

#[test]
fn a_link_loop_is_refused_and_its_repair_is_heard() {
    let stage = Stage::new();
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.register().unwrap();
    symlink("store", stage.path("other")).unwrap();
    relink(&path, "other");
    assert_eq!(codes(bundle.reload()), [Some(ErrorCode::LimitExceeded)]);

    let repaired = stage.ca.issue();
    replace(&stage.path("other"), repaired.pem());
    await_served(&bundle, &repaired);
}

#[test]
fn key_and_password_files_are_followed() {
    let stage = Stage::new();
    let (first, second) = (stage.ca.issue(), stage.ca.issue());
    let pair = Store::at(stage.put("tls.crt", &first.chain_pem))
        .key_file(stage.put("tls.key", &first.key_pem));
    let pair = stage.follow(pair);
    let locked = Store::at(stage.put("store.p12", first.pkcs12("one")))
        .password_file(stage.put("password", "one\n"));
    let locked = stage
        .reloader
        .bundle("locked")
        .key_store(locked)
        .register()
        .unwrap();

    replace(&stage.path("tls.crt"), &second.chain_pem);
    replace(&stage.path("store.p12"), second.pkcs12("two"));
    assert_eq!(
        codes(stage.reloader.reload()),
        [Some(ErrorCode::KeyMismatch), Some(ErrorCode::WrongPassword)]
    );

    stage.put("tls.key", &second.key_pem);
    stage.put("password", "two\n");
    await_served(&pair, &second);
    await_served(&locked, &second);
}

#[test]
fn closing_one_bundle_leaves_the_watches_that_another_shares() {
    let stage = Stage::new();
    let path = stage.put("users", "1");
    let [closed, open] =
        ["a", "b"].map(|name| stage.reloader.file(name, &path).register().unwrap());
    closed.close().unwrap();
    put(&path, "2");
    eventually("the edit arrives", || open.current() == b"2");
}
