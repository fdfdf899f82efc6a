//! Folders as cert-manager, the kubelet, SPIFFE's helper and certbot lay them out and renew them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use storewatch::{Bundle, ErrorCode, Generation, Level, Store};

use crate::support::files::{project, put};
use crate::support::pki::{Authority, Identity, PASSWORD, trusts_exactly};
use crate::support::stage::{Record, Stage, await_served, codes};
use crate::support::{IS_PORTABLE, eventually};

/// Takes the one folder as key store and as trust store.
fn follow_both(stage: &Stage, folder: &Path) -> Bundle {
    let bundle = stage.reloader.bundle("test").key_store(Store::at(folder));
    bundle.trust_store(Store::at(folder)).register().unwrap()
}

fn cert_manager_secret(folder: &Path, identity: &Identity, ca: &Authority) {
    project(
        folder,
        &[
            ("ca.crt", ca.pem().as_bytes()),
            ("tls.crt", identity.chain_pem.as_bytes()),
            ("tls.key", identity.key_pem.as_bytes()),
            ("tls-combined.pem", identity.pem().as_bytes()),
            ("keystore.p12", &identity.pkcs12(PASSWORD)),
            ("password", PASSWORD.as_bytes()),
        ],
    );
}

#[test]
fn cert_manager_renews_a_secret_and_changes_its_issuer_in_one_generation() {
    let stage = Stage::new();
    let folder = stage.path("tls");
    cert_manager_secret(&folder, &stage.ca.issue(), &stage.ca);
    let bundle = follow_both(&stage, &folder);
    for renewal in 1..=3 {
        let ca = Authority::new(&format!("Issuer {renewal}"));
        let identity = ca.issue();
        cert_manager_secret(&folder, &identity, &ca);
        eventually("both stores are renewed", || {
            identity.is_in(&bundle.current()) && trusts_exactly(&bundle.current(), &[&ca])
        });
        assert_eq!(bundle.current().keys().len(), 1);
        // Without inotify, news of a swap can come after the scan that it fell into.
        assert!(IS_PORTABLE || bundle.current().number() == 1 + renewal);
    }
    assert_eq!(stage.logged(Level::Error, ""), [""; 0]);
}

#[test]
fn the_kubelet_adds_and_removes_files_and_no_mixture_is_ever_served() {
    let stage = Stage::new();
    let folder = stage.path("authorities");
    let sets = ["old", "new"].map(|set| {
        let file = |n| {
            (
                format!("{set}-{n}.crt"),
                Authority::new(&format!("{set} {n}")).pem(),
            )
        };
        (0..30).map(file).collect::<Vec<_>>()
    });
    let install = |turn: usize| {
        let files = sets[turn % 2]
            .iter()
            .map(|(name, pem)| (&**name, pem.as_bytes()));
        project(&folder, &files.collect::<Vec<_>>());
    };
    let count_new = |generation: &Generation| {
        let trusted = generation.trusted();
        let new = trusted.iter().filter(|it| it.alias().starts_with("new"));
        (trusted.len(), new.count())
    };
    install(0);
    let served = Record::new();
    let record = served.clone();
    let bundle = stage
        .reloader
        .bundle("test")
        .trust_store(Store::at(&folder));
    let bundle = bundle.on_reload(move |generation| {
        record.push(count_new(generation));
        Ok(())
    });
    let bundle = bundle.register().unwrap();

    // A check has no events to go by, so it shows what a read that meets a swap finds.
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                match storewatch::check(None, Some(Store::at(&folder)), None) {
                    Ok(generation) => served.push(count_new(&generation)),
                    Err(error) => assert_eq!(error.code(), ErrorCode::ReadFailed, "{error}"),
                }
            }
        });
        (1..=41).for_each(install);
        is_done.store(true, Ordering::Relaxed);
    });
    eventually("the last set is served", || {
        count_new(&bundle.current()) == (30, 30)
    });
    for seen in served.all() {
        assert!(matches!(seen, (30, 0 | 30)), "{seen:?}");
    }
}

#[test]
fn a_projected_volume_holds_each_store_in_a_folder_of_its_own() {
    let stage = Stage::new();
    let install = |identity: &Identity| {
        let files = [
            ("server/tls.crt", identity.chain_pem.as_bytes()),
            ("server/tls.key", identity.key_pem.as_bytes()),
        ];
        project(&stage.path("volume"), &files);
    };
    install(&stage.ca.issue());
    let bundle = stage.follow(Store::at(stage.path("volume/server")));
    for _ in 0..3 {
        let identity = stage.ca.issue();
        install(&identity);
        await_served(&bundle, &identity);
    }
    assert_eq!(bundle.current().number(), 4);
}

#[test]
fn spiffe_helper_rewrites_three_files_in_place() {
    let stage = Stage::new();
    let install = |identity: &Identity, bundle: String| {
        stage.put("svids/svid.pem", &identity.chain_pem);
        stage.put("svids/svid_key.pem", &identity.key_pem);
        stage.put("svids/svid_bundle.pem", bundle);
    };
    install(&stage.ca.issue(), stage.ca.pem());
    let bundle = follow_both(&stage, &stage.path("svids"));
    assert!(trusts_exactly(&bundle.current(), &[&stage.ca]));

    let next = Authority::new("Next");
    let identity = next.issue();
    install(&identity, stage.ca.pem() + &next.pem());
    eventually("both stores are renewed", || {
        let current = bundle.current();
        identity.is_in(&current) && trusts_exactly(&current, &[&stage.ca, &next])
    });
    assert_eq!(bundle.current().keys().len(), 1);
}

fn certbot_issues(root: &Path, version: u32, identity: &Identity, issuer: &Authority) {
    let live = root.join("live/example.org");
    put(
        &live.join("README"),
        "This directory contains your keys and certificates.\n",
    );
    let leaf = identity.chain_pem.strip_suffix(&issuer.pem()).unwrap();
    for (name, content) in [
        ("cert", leaf),
        ("privkey", &identity.key_pem),
        ("chain", &issuer.pem()),
        ("fullchain", &identity.chain_pem),
    ] {
        let target = format!("archive/example.org/{name}{version}.pem");
        put(&root.join(&target), content);
        let link = live.join(name).with_extension("pem");
        let _ = fs::remove_file(&link);
        symlink(format!("../../{target}"), link).unwrap();
    }
}

#[test]
fn certbot_points_four_links_at_its_archive_one_by_one() {
    let stage = Stage::new();
    let (root, issuer) = (stage.path("letsencrypt"), stage.ca.intermediate("R11"));
    certbot_issues(&root, 1, &issuer.issue(), &issuer);
    let bundle = stage.follow(Store::at(root.join("live/example.org")));
    for version in 2..=4 {
        let identity = issuer.issue();
        certbot_issues(&root, version, &identity, &issuer);
        await_served(&bundle, &identity);
        assert_eq!(codes(bundle.reload()), [None]);
        let current = bundle.current();
        assert_eq!(
            (current.keys().len(), current.keys()[0].chain().len()),
            (1, 2)
        );
    }
}

#[test]
fn certbots_live_folder_without_its_archive_says_what_is_missing() {
    let stage = Stage::new();
    let root = stage.path("letsencrypt");
    certbot_issues(&root, 1, &stage.ca.issue(), &stage.ca);
    fs::remove_dir_all(root.join("archive")).unwrap();
    let store = Store::at(root.join("live/example.org"));
    let error = storewatch::check(Some(store), None, None).unwrap_err();
    assert_eq!(error.code(), ErrorCode::NoKey);
    let hint = "cert.pem leads nowhere and is left out, like 3 more";
    assert!(error.to_string().contains(hint), "{error}");
}
