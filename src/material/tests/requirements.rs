//! What a caller can demand of a key store.

use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, GeneralSubtree, IsCa, KeyPair, NameConstraints};

use super::pki::{Identity, authority_params, day, params};
use super::support::*;
use crate::error::ErrorCode;
use crate::material::formats::StoreKind::{KeyStore, TrustStore};
use crate::material::formats::read_without_keys;
use crate::material::generation::{Generation, Rules};
use crate::material::rules::Requirements;
use crate::material::usage::Usage;

/// The refusal, or nothing. The reload is forced, which must make no difference.
fn miss(keys: &str, trusted: &str, change: impl FnOnce(&mut Requirements)) -> String {
    let mut rules = Rules {
        forced: true,
        ..Rules::START
    };
    change(&mut rules.required);
    let stores = [(KeyStore, keys), (TrustStore, trusted)];
    let Err(error) = propose(&Generation::empty(), &stores, rules, on_day(0)) else {
        return String::new();
    };
    assert_eq!(error.code(), ErrorCode::UnmetRequirement, "{error}");
    error.to_string()
}

fn authority(issuer: &Identity, change: impl FnOnce(&mut CertificateParams)) -> Identity {
    let mut params = authority_params("middle");
    params.subject_alt_names.clear();
    change(&mut params);
    issuer.sign(params, KeyPair::generate().unwrap())
}

#[test]
fn names_and_usages_can_be_required() {
    let ca = Identity::authority("ca");
    let mut params = params("leaf");
    params.subject_alt_names = CertificateParams::new(["*.a.test".into(), "::1".into()])
        .unwrap()
        .subject_alt_names;
    params.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ServerAuth];
    let keys = ca.sign(params, KeyPair::generate().unwrap()).key_and_pem();
    let name = |name: &str| {
        miss(&keys, &ca.pem(), |it| {
            it.names = vec!["x.a.test".into(), name.into()]
        })
    };
    for present in ["Y.a.test", "::1", "[0:0:0:0:0:0:0:1]"] {
        assert_eq!(name(present), "");
    }
    for absent in ["a.test", "127.0.0.1", "leaf"] {
        assert!(name(absent).contains(&format!("is not valid for {absent};")));
    }
    let usage = |usage| miss(&keys, &ca.pem(), |it| it.usages.insert(usage));
    assert_eq!(usage(Usage::Server), "");
    assert!(usage(Usage::Client).contains("clientAuth"));
}

#[test]
fn the_issuers_must_last_as_long_as_the_leaf() {
    let root = Identity::authority("root");
    let middle = authority(&root, |it| it.not_after = day(5));
    let keys = middle.issue("leaf").key_and_pem() + &middle.pem();
    let days = |days: u64| {
        miss(&keys, &root.pem(), |it| {
            it.valid_for = Some(Duration::from_secs(days * 86_400))
        })
    };
    assert_eq!(days(4), "");
    assert!(days(6).contains("CN=middle expires on"));
}

#[test]
fn a_verified_chain_keeps_every_limit_of_its_authorities() {
    let root = Identity::authority("root");
    let verify = |above: &[&Identity], trusted: &str| {
        let issuers: String = above.iter().map(|it| it.pem()).collect();
        miss(
            &(above[0].issue("leaf").key_and_pem() + &issuers),
            trusted,
            |it| it.verified_chain = true,
        )
    };
    let good = authority(&root, |_| ());
    assert_eq!(verify(&[&good], &root.pem()), "");
    assert_eq!(verify(&[&good], &good.pem()), "");
    assert!(
        verify(&[&good], &Identity::authority("root").pem()).contains("has the authority CN=root")
    );
    assert!(
        verify(&[&good], &(root.pem() + &root.list(1, -1, 1, &[&good]))).contains("is revoked")
    );

    let expired = authority(&root, |it| {
        (it.not_before, it.not_after) = (day(-9), day(-1))
    });
    let no_authority = authority(&root, |it| it.is_ca = IsCa::ExplicitNoCa);
    let last = authority(&root, |it| {
        it.is_ca = IsCa::Ca(BasicConstraints::Constrained(0))
    });
    let constrained = authority(&root, |it| {
        it.name_constraints = Some(NameConstraints {
            permitted_subtrees: vec![GeneralSubtree::DnsName("example.test".into())],
            excluded_subtrees: Vec::new(),
        });
    });
    for (above, words) in [
        (&[&expired][..], "expired on"),
        (&[&no_authority], "not an authority"),
        (&[&last.issue_authority("lower"), &last], "longer than"),
        (&[&constrained], "for its names"),
    ] {
        let refusal = verify(above, &root.pem());
        assert!(refusal.contains(words), "{words}: {refusal}");
    }
}

#[test]
fn a_required_chain_holds_up_no_removal_of_an_authority() {
    let [ours, other] = ["ours", "other"].map(Identity::authority);
    let mut rules = Rules::RELOAD;
    rules.required.verified_chain = true;
    let stores = [
        (KeyStore, &*ours.issue("leaf").key_and_pem()),
        (TrustStore, &*ours.pem()),
    ];
    let served = next(&Generation::empty(), &stores, rules.clone());
    let after = next(&served, &[(TrustStore, &other.pem())], rules);
    assert!(
        after
            .warnings()
            .iter()
            .any(|it| it.contains("does not verify"))
    );
}

#[test]
fn certificates_can_be_read_without_their_keys() {
    let root = Identity::authority("root");
    let middle = root.issue_authority("middle");
    let leaf = middle.issue("leaf");
    for chain in [&[&leaf, &middle, &root][..], &[&root]] {
        let text: String = chain.iter().rev().map(|it| it.pem()).collect();
        let keys = read_without_keys(&input(text.as_bytes())).unwrap().keys;
        assert!(matches!(&keys[..], [only] if only.chain() == certificates(chain)));
    }
}
