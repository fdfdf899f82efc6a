//! The status says when each thing that a bundle depends on runs out.

use std::time::{Duration, SystemTime};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use storewatch::Store;

use crate::support::files::replace;
use crate::support::pki::DAY;
use crate::support::stage::Stage;

type Issued = CertifiedIssuer<'static, KeyPair>;

/// Certificates count in whole seconds, and so does the start of this clock.
fn clock() -> impl Fn(u32) -> SystemTime {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    move |days| SystemTime::UNIX_EPOCH + Duration::from_secs(now) + days * DAY
}

fn params(name: &str, until: SystemTime) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.not_after = until.into();
    if name != "leaf" {
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    }
    params
}

fn issue(name: &str, until: SystemTime, issuer: Option<&Issued>) -> Issued {
    let (params, key) = (params(name, until), KeyPair::generate().unwrap());
    match issuer {
        Some(issuer) => CertifiedIssuer::signed_by(params, key, issuer).unwrap(),
        None => CertifiedIssuer::self_signed(params, key).unwrap(),
    }
}

#[test]
fn a_chain_lasts_as_long_as_its_intermediate_and_an_unused_root_does_not_count() {
    let (stage, day) = (Stage::new(), clock());
    let (root, unused) = (issue("root", day(400), None), issue("unused", day(2), None));
    let chain_under = |days| {
        let intermediate = issue("intermediate", day(days), Some(&root));
        let leaf = issue("leaf", day(90), Some(&intermediate));
        leaf.key().serialize_pem() + &leaf.pem() + &intermediate.pem()
    };
    let keys = stage.put("keys", chain_under(1));
    let trust = stage.put("trust", unused.pem() + &root.pem());
    let bundle = stage.reloader.bundle("test").key_store(Store::at(&keys));
    let bundle = bundle.trust_store(Store::at(trust)).register().unwrap();
    let status = bundle.status();
    assert_eq!(status.chain_expiry, Some(day(1)));
    assert_eq!(status.authority_expiry, Some(day(400)));
    assert_eq!(status.next_list_update, None);

    replace(&keys, chain_under(200));
    bundle.reload().unwrap();
    assert_eq!(bundle.status().chain_expiry, Some(day(90)));
}

#[test]
fn a_cross_signature_above_a_trusted_root_is_not_needed() {
    let (stage, day) = (Stage::new(), clock());
    let (root, old_root) = (issue("root", day(400), None), issue("old", day(1), None));
    let cross = params("root", day(1))
        .signed_by(root.key(), &old_root)
        .unwrap();
    let leaf = issue("leaf", day(90), Some(&root));
    let keys = stage.put(
        "keys",
        leaf.key().serialize_pem() + &leaf.pem() + &cross.pem(),
    );
    let bundle = stage.reloader.bundle("test").key_store(Store::at(keys));
    let bundle = bundle.trust_store(Store::at(stage.put("trust", root.pem())));
    assert_eq!(
        bundle.register().unwrap().status().chain_expiry,
        Some(day(90))
    );
}

#[test]
fn the_first_list_to_lapse_gives_the_next_update() {
    let (stage, day) = (Stage::new(), clock());
    let below = stage.ca.intermediate("below");
    let lists = stage.ca.revoke(&[], day(7)) + &below.revoke(&[], day(3));
    let trust = stage.put("trust", stage.ca.pem() + &below.pem() + &lists);
    let status = stage.follow_trust(&trust).status();
    assert_eq!(status.next_list_update, Some(day(3)));
    assert_eq!((status.chain_expiry, status.authority_expiry), (None, None));
}
