//! What goes into service, and what stays when something is refused.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use storewatch::{Bundle, ErrorCode, Generation, Level, Store, StoreKind};

use crate::support::files::replace;
use crate::support::pki::{Authority, PASSWORD};
use crate::support::stage::{Record, Stage, await_served, codes};

fn trusts(generation: &Generation, authority: &Authority) -> bool {
    generation
        .trusted()
        .iter()
        .any(|entry| entry.certificate().der() == authority.der())
}

#[test]
fn each_kind_of_bad_store_is_refused_and_the_last_good_one_stays() {
    let stage = Stage::without_events();
    let (good, other) = (stage.ca.issue(), stage.ca.issue());
    let path = stage.put("store", good.pkcs12(PASSWORD));
    let bundle = stage.follow(Store::at(&path).password(PASSWORD));

    let whole = other.pkcs12(PASSWORD);
    let cases = [
        (ErrorCode::Malformed, b"<html>503</html>".to_vec()),
        (ErrorCode::Truncated, Vec::new()),
        (ErrorCode::Truncated, whole[..whole.len() / 2].to_vec()),
        (ErrorCode::WrongPassword, other.pkcs12("another")),
        (ErrorCode::NoKey, other.chain_pem.clone().into_bytes()),
        (
            ErrorCode::KeyMismatch,
            (good.key_pem.clone() + &other.chain_pem).into_bytes(),
        ),
        (
            ErrorCode::Expired,
            stage.ca.issue_expired().pkcs12(PASSWORD),
        ),
    ];
    for (code, content) in cases {
        replace(&path, content);
        assert_eq!(codes(bundle.reload()), [Some(code)]);
        let status = bundle.status();
        assert!(good.is_in(&bundle.current()) && !status.in_sync, "{code}");
        assert!(
            status
                .last_error
                .unwrap()
                .to_string()
                .contains(path.to_str().unwrap()),
            "{code}"
        );
    }

    replace(&path, whole);
    assert_eq!(codes(bundle.reload()), [None]);
    let status = bundle.status();
    assert_eq!(
        (status.generation, status.in_sync, status.last_error),
        (2, true, None)
    );
}

#[test]
fn only_a_regular_file_of_bounded_size_is_read() {
    let stage = Stage::without_events();
    let refusal = |path: &Path| stage.reloader.file("file", path).register().unwrap_err();

    mkfifoat(CWD, stage.path("fifo"), Mode::RWXU).unwrap();
    for path in [stage.path("fifo"), stage.path(""), "/dev/zero".into()] {
        assert_eq!(refusal(&path).code(), ErrorCode::NotARegularFile);
    }
    assert_eq!(refusal(&stage.path("missing")).code(), ErrorCode::NotFound);
    assert_eq!(refusal(Path::new("")).code(), ErrorCode::InvalidArgument);

    let large = File::create(stage.path("large")).unwrap();
    large.set_len((64 << 20) + 1).unwrap();
    let error = refusal(&stage.path("large"));
    assert!(error.code() == ErrorCode::LimitExceeded && error.to_string().contains("64 MiB"));
    large.set_len(64 << 20).unwrap();
    assert_eq!(
        stage
            .reloader
            .file("file", stage.path("large"))
            .register()
            .unwrap()
            .current()
            .len(),
        64 << 20
    );
}

#[test]
fn a_missing_password_file_is_named() {
    let stage = Stage::without_events();
    let store = Store::at(stage.put("store", stage.ca.issue().pkcs12(PASSWORD)))
        .password_file(stage.path("secret"));
    let error = stage
        .reloader
        .bundle("test")
        .key_store(store)
        .register()
        .unwrap_err();
    assert_eq!(error.code(), ErrorCode::NotFound);
    assert!(
        error
            .to_string()
            .contains(&format!("password file {}", stage.path("secret").display()))
    );
}

#[test]
fn the_bytes_that_were_checked_are_served_though_the_file_changes_meanwhile() {
    let stage = Stage::without_events();
    let path = stage.put("users", "first");
    let (overwritten, served) = (path.clone(), Record::new());
    let seen = served.clone();
    let file = stage.reloader.file("users", &path);
    let file = file
        .validate(move |_| Ok(fs::write(&overwritten, "unchecked")?))
        .on_reload(move |bytes| {
            seen.push(bytes.to_vec());
            Ok(())
        });
    let file = file.register().unwrap();

    replace(&path, "second");
    file.reload().unwrap();
    assert_eq!(served.all(), [&b"first"[..], b"second"]);
    assert_eq!(file.current(), b"second");
}

/// A bundle of the files `key` and `trust`, where a key must come with its authority.
fn mutual_bundle(stage: &Stage) -> Bundle {
    let bundle = stage
        .pem_bundle("key")
        .0
        .trust_store(Store::at(stage.put("trust", stage.ca.pem())));
    let bundle = bundle.validate(|candidate| {
        let issuer = candidate.keys()[0].leaf().issuer();
        let is_trusted = candidate
            .trusted()
            .iter()
            .any(|entry| entry.certificate().subject() == issuer);
        if is_trusted {
            Ok(())
        } else {
            Err(format!("{issuer} is not trusted").into())
        }
    });
    bundle.register().unwrap()
}

#[test]
fn stores_that_need_each_other_go_in_together() {
    let stage = Stage::without_events();
    let bundle = mutual_bundle(&stage);
    let new_ca = Authority::new("New CA");
    let identity = new_ca.issue();
    replace(&stage.path("key"), identity.pem());
    replace(&stage.path("trust"), new_ca.pem());

    assert_eq!(codes(bundle.reload()), [None, None]);
    let generation = bundle.current();
    assert!(
        generation.number() == 2 && identity.is_in(&generation) && trusts(&generation, &new_ca)
    );
}

#[test]
fn a_broken_key_store_does_not_hold_up_the_removal_of_an_authority() {
    let stage = Stage::without_events();
    let bundle = mutual_bundle(&stage);
    let compromised = Authority::new("Compromised");
    for (broken, code) in [
        ("garbage".to_owned(), ErrorCode::Malformed),
        (stage.ca.issue_expired().pem(), ErrorCode::Expired),
        (
            Authority::new("Stranger").issue().pem(),
            ErrorCode::Rejected,
        ),
    ] {
        replace(&stage.path("trust"), stage.ca.pem() + &compromised.pem());
        bundle.reload().unwrap();
        assert!(trusts(&bundle.current(), &compromised));

        replace(&stage.path("key"), broken);
        replace(&stage.path("trust"), stage.ca.pem());
        assert_eq!(codes(bundle.reload()), [Some(code), None]);
        assert!(!trusts(&bundle.current(), &compromised));
    }
}

#[test]
fn a_refused_key_store_goes_in_when_its_sibling_changes() {
    let stage = Stage::new();
    let bundle = mutual_bundle(&stage);
    let new_ca = Authority::new("New CA");
    let identity = new_ca.issue();
    replace(&stage.path("key"), identity.pem());
    stage.await_log(Level::Error, "CN=New CA is not trusted");

    replace(&stage.path("trust"), stage.ca.pem() + &new_ca.pem());
    await_served(&bundle, &identity);
}

#[test]
fn a_key_store_is_tried_again_right_after_the_trust_store_that_it_waits_for() {
    let stage = Stage::without_events();
    let bundle = mutual_bundle(&stage);
    let new_ca = Authority::new("New CA");
    let (in_service, issuer) = (bundle.clone(), new_ca.der().to_vec());
    // As between brokers: peers on the generation in service must trust the candidate's key.
    bundle.validate(move |candidate| {
        let current = in_service.current();
        let is_same_key = current.keys()[0].leaf().der() == candidate.keys()[0].leaf().der();
        let is_trusted = current
            .trusted()
            .iter()
            .any(|entry| entry.certificate().der() == issuer);
        if is_same_key || is_trusted {
            Ok(())
        } else {
            Err("not yet".into())
        }
    });

    replace(&stage.path("key"), new_ca.issue().pem());
    replace(&stage.path("trust"), stage.ca.pem() + &new_ca.pem());
    assert_eq!(codes(bundle.reload()), [None, None]);
    assert_eq!(
        (bundle.current().number(), bundle.status().failures),
        (3, 0)
    );
}

#[test]
fn a_refusal_is_tried_again_at_each_refresh() {
    let stage = Stage::without_events();
    let allowed = Arc::new(AtomicBool::new(true));
    let is_allowed = Arc::clone(&allowed);
    let (bundle, path) = stage.pem_bundle("store");
    let bundle = bundle.validate(move |_| {
        if is_allowed.load(Ordering::SeqCst) {
            Ok(())
        } else {
            Err("no".into())
        }
    });
    let bundle = bundle.register().unwrap();

    allowed.store(false, Ordering::SeqCst);
    let identity = stage.ca.issue();
    replace(&path, identity.pem());
    assert_eq!(codes(bundle.reload()), [Some(ErrorCode::Rejected)]);

    allowed.store(true, Ordering::SeqCst);
    stage
        .reloader
        .set_refresh_window(Duration::from_millis(100))
        .unwrap();
    await_served(&bundle, &identity);
}

#[test]
fn dates_only_warn_at_registration_and_never_block_a_sibling() {
    let stage = Stage::without_events();
    let key_store = Store::at(stage.put("key", stage.ca.issue_expired().pem()));
    let trust_store = Store::at(stage.put("trust", stage.ca.pem()));
    let bundle = stage
        .reloader
        .bundle("test")
        .key_store(key_store)
        .trust_store(trust_store)
        .register()
        .unwrap();
    stage.await_log(Level::Warn, "expired on");

    replace(
        &stage.path("trust"),
        stage.ca.pem() + &Authority::new("Second").pem(),
    );
    assert_eq!(codes(bundle.reload()), [None, None]);
    assert_eq!(bundle.current().trusted().len(), 2);
}

#[test]
fn bytes_in_memory_serve_beside_a_followed_file() {
    let stage = Stage::new();
    let (bundle, path) = stage.pem_bundle("key");
    let bundle = bundle
        .trust_store(Store::from_bytes(stage.ca.pem()))
        .register()
        .unwrap();
    let identity = stage.ca.issue();
    replace(&path, identity.pem());
    await_served(&bundle, &identity);

    assert!(trusts(&bundle.current(), &stage.ca));
    let results: Vec<_> = bundle
        .reload()
        .unwrap()
        .into_iter()
        .map(|it| (it.store, it.path))
        .collect();
    assert_eq!(
        results,
        [
            (StoreKind::KeyStore, Some(path)),
            (StoreKind::TrustStore, None)
        ]
    );
}

#[test]
fn a_bundle_may_have_no_store() {
    let stage = Stage::new();
    let bundle = stage.reloader.bundle("empty").register().unwrap();
    assert!(bundle.current().number() == 1 && !bundle.current().has(StoreKind::KeyStore));
    assert_eq!(codes(bundle.reload()), []);
}

#[test]
fn a_forced_reload_drops_a_vanished_list_and_still_refuses_a_bad_file() {
    let stage = Stage::without_events();
    let other = crate::support::pki::Authority::new("Other");
    let until = std::time::SystemTime::now() + crate::support::pki::DAY;
    let list = stage.ca.revoke(&[], until);
    let path = stage.put("lists", list.clone() + &other.revoke(&[], until));
    let bundle = stage.reloader.bundle("test");
    let bundle = bundle.trust_store(Store::at(stage.put("trust", stage.ca.pem() + &other.pem())));
    let bundle = bundle.revocation_list(Store::at(&path)).register().unwrap();
    let in_force = || bundle.current().revocation_lists().len();

    replace(&path, list);
    assert_eq!((codes(bundle.reload()), in_force()), (vec![None, None], 2));
    for _ in 0..2 {
        assert_eq!(
            (codes(bundle.force_reload()), in_force()),
            (vec![None, None], 1)
        );
        assert_eq!(bundle.status().generation, 3);
    }
    assert_eq!(stage.logged(Level::Warn, "forced reload lifts").len(), 2);

    replace(&path, "junk");
    assert_eq!(
        codes(stage.reloader.force_reload()),
        [None, Some(ErrorCode::Malformed)]
    );
}
