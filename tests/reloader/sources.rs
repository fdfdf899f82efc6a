//! Stores of several sources, and what may be given as a source.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use storewatch::{ErrorCode, Store};

use crate::support::eventually;
use crate::support::files::replace;
use crate::support::pki::{Authority, PASSWORD};
use crate::support::stage::{Stage, codes};

#[test]
fn each_source_of_a_trust_store_is_followed() {
    let stage = Stage::new();
    let [ours, partner, fixed, added] = ["Ours", "Partner", "Fixed", "Added"].map(Authority::new);
    let paths = [stage.put("a", ours.pem()), stage.put("b", partner.pem())];
    let store = Store::at(&paths[0]).and(Store::at(&paths[1]).and(Store::from_bytes(fixed.pem())));
    let bundle = stage.reloader.bundle("test").trust_store(store);
    let bundle = bundle.register().unwrap();
    assert_eq!(bundle.current().trusted().len(), 3);

    replace(&paths[1], partner.pem() + &added.pem());
    eventually("the added authority is trusted", || {
        bundle.current().trusted().len() == 4
    });

    replace(&paths[1], "junk");
    assert_eq!(codes(bundle.reload()), [Some(ErrorCode::Malformed)]);
    assert_eq!(bundle.current().trusted().len(), 4);
}

#[test]
fn each_source_has_its_own_password() {
    let stage = Stage::without_events();
    let (first, second) = (stage.ca.issue(), stage.ca.issue());
    let one = Store::at(stage.put("one.p12", first.pkcs12("one"))).password("one");
    let two = Store::at(stage.put("two.p12", second.pkcs12("two")))
        .password_file(stage.put("password", "two\n"));
    let generation = stage.follow(one.and(two)).current();
    assert!(first.is_in(&generation) && second.is_in(&generation));
}

#[test]
fn a_key_given_as_a_path_is_refused_and_never_repeated() {
    let stage = Stage::without_events();
    let identity = stage.ca.issue();
    let good = || Store::at(stage.put("store", identity.pem()));
    let body: Vec<_> = identity.key_pem.lines().collect();
    let body = &body[1..body.len() - 1];
    for text in [
        identity.key_pem.clone(),
        identity.key_pem.replace('\n', "\\n"),
        identity.key_pem.replace('\n', " "),
        body.join("\n"),
        format!("/etc/tls/{}", body.concat()),
        STANDARD.encode(identity.pem()),
        STANDARD.encode(identity.pkcs12(PASSWORD)),
    ] {
        let mut errors = vec![stage.reloader.file("file", &text).register().unwrap_err()];
        let mut shown = String::new();
        for store in [
            Store::at(&text),
            good().key_file(&text),
            good().password_file(&text),
            good().key_password_file(&text),
            good().and(Store::at(&text)),
        ] {
            shown += &format!("{store:?}");
            let bundle = stage.reloader.bundle("test").key_store(store.clone());
            shown += &format!("{bundle:?}");
            errors.push(bundle.register().unwrap_err());
            errors.push(storewatch::check(Some(store), None, None).unwrap_err());
        }
        for error in errors {
            assert_eq!(error.code(), ErrorCode::InvalidArgument, "{error}");
            assert!(error.to_string().contains("in place of a path"), "{error}");
            shown += &format!("{error:?}");
        }
        shown += &stage.whole_log().concat();
        assert!(!shown.contains(&text[30..50]), "{shown}");
    }
}
