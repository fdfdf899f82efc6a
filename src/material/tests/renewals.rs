//! Which renewals are refused, by default and under the strict rules.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rcgen::ExtendedKeyUsagePurpose::{self, ClientAuth, ServerAuth};
use rcgen::{CertificateParams, KeyPair, SanType};

use super::pki::{Identity, authority_params, day, params};
use super::support::*;
use crate::error::{ErrorCode, Result};
use crate::material::formats::StoreKind::{KeyStore, RevocationList, TrustStore};
use crate::material::generation::{Generation, Rules};
use crate::material::usage::{Usage, Usages};

fn strict() -> Rules {
    Rules {
        strict: true,
        ..Rules::RELOAD
    }
}

fn playing(usage: Usage) -> Rules {
    Rules {
        plays: Usages {
            server: usage == Usage::Server,
            client: usage == Usage::Client,
        },
        ..strict()
    }
}

fn renew(served: &Generation, keys: &str, rules: Rules) -> Result<Generation> {
    propose(served, &[(KeyStore, keys)], rules, on_day(0))
}

fn leaf(issuer: &Identity, change: impl FnOnce(&mut CertificateParams)) -> String {
    let mut params = params("leaf");
    change(&mut params);
    issuer
        .sign(params, KeyPair::generate().unwrap())
        .key_and_pem()
}

fn host(name: &str) -> SanType {
    SanType::DnsName(name.try_into().unwrap())
}

#[track_caller]
fn assert_unsafe(outcome: Result<Generation>, words: &str) {
    let error = outcome.expect_err(words);
    assert_eq!(error.code(), ErrorCode::UnsafeRenewal, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[track_caller]
fn assert_warns(outcome: Result<Generation>, words: &str) {
    let generation = outcome.unwrap();
    let warnings = generation.warnings();
    assert!(warnings.iter().any(|it| it.contains(words)), "{warnings:?}");
}

#[track_caller]
fn assert_only_strict_refuses(served: &Generation, keys: &str, words: &str) {
    assert_warns(renew(served, keys, Rules::RELOAD), words);
    assert_unsafe(renew(served, keys, strict()), words);
}

#[test]
fn a_key_that_clients_refuse_cannot_replace_one_that_they_take() {
    let served = start(&[(KeyStore, &Identity::authority("leaf").key_and_pem())]);
    for (key, words) in [
        ("ec -pkeyopt ec_paramgen_curve:secp256k1", "secp256k1"),
        ("ec -pkeyopt ec_paramgen_curve:brainpoolP256r1", "brainpool"),
        ("ec -pkeyopt ec_paramgen_curve:P-224", "P-224"),
        (
            "ec -pkeyopt ec_paramgen_curve:P-256 -pkeyopt ec_param_enc:explicit",
            "explicit",
        ),
        ("rsa:512", "512 bits"),
    ] {
        let make = || {
            let pair = openssl(&format!(
                "req -x509 -newkey {key} -nodes -keyout - -subj /CN=leaf"
            ));
            String::from_utf8(pair).unwrap()
        };
        assert_unsafe(renew(&served, &make(), Rules::RELOAD), words);
        assert_warns(Ok(start(&[(KeyStore, &make())])), words);
        assert!(renew(&start(&[(KeyStore, &make())]), &make(), strict()).is_ok());
    }
}

#[test]
fn a_check_without_a_host_warns_of_what_a_jvm_would_not_serve() {
    let pair = |key: &str| {
        let pair = openssl(&format!(
            "req -x509 -newkey {key} -nodes -keyout - -subj /CN=leaf"
        ));
        String::from_utf8(pair).unwrap()
    };
    let middle = Identity::authority("root").issue_authority("middle");
    let check = |keys: &str| {
        let rules = Rules {
            stands_in_for_host: true,
            ..Rules::RELOAD
        };
        renew(&start(&[(TrustStore, &middle.pem())]), keys, rules)
    };
    assert_warns(
        check(&pair("ec -pkeyopt ec_paramgen_curve:secp256k1")),
        "secp256k1",
    );
    assert_warns(
        check(&pair("rsa:1024 -pkeyopt rsa_keygen_primes:3")),
        "two primes",
    );
    assert_warns(check(&leaf(&middle, |_| ())), "without its intermediate");
    assert_eq!(check(&pair("rsa:1024")).unwrap().warnings(), [""; 0]);
}

#[test]
fn a_lost_usage_is_refused_only_where_it_is_played() {
    let ca = Identity::authority("ca");
    let with = |usages: &[ExtendedKeyUsagePurpose]| {
        leaf(&ca, |it| it.extended_key_usages = usages.to_vec())
    };
    for before in [&[][..], &[ServerAuth, ClientAuth]] {
        let served = start(&[(KeyStore, &with(before))]);
        for (kept, kept_usage, lost) in [
            (ServerAuth, Usage::Server, Usage::Client),
            (ClientAuth, Usage::Client, Usage::Server),
        ] {
            let (keys, words) = (with(&[kept]), format!("usage {lost}"));
            assert_unsafe(
                renew(
                    &served,
                    &keys,
                    Rules {
                        strict: false,
                        ..playing(lost)
                    },
                ),
                &words,
            );
            assert_warns(renew(&served, &keys, playing(kept_usage)), &words);
        }
    }
    let server_only = start(&[(KeyStore, &with(&[ServerAuth]))]);
    assert!(renew(&server_only, &with(&[ServerAuth]), playing(Usage::Client)).is_ok());
}

#[test]
fn another_hosts_key_does_not_make_up_for_a_lost_usage() {
    let ca = Identity::authority("ca");
    let key = |name, usage| {
        leaf(&ca, |it| {
            it.subject_alt_names = vec![host(name)];
            it.extended_key_usages = vec![usage];
        })
    };
    let both = key("a", ServerAuth) + &key("b", ServerAuth);
    let served = start(&[(KeyStore, &both)]);
    let (broken, rules) = (key("a", ClientAuth), || playing(Usage::Server));
    assert!(renew(&served, &(both + &broken), rules()).is_ok());
    let keys = broken + &key("b", ServerAuth);
    assert_unsafe(renew(&served, &keys, rules()), "serverAuth");
}

#[test]
fn an_expired_key_that_stays_beside_a_good_one_lifts_nothing() {
    let ca = Identity::authority("ca");
    let [spare, good] = [-1, 9].map(|end| ca.issue_for("leaf", -9, end).key_and_pem());
    let is_forced = |served: &str, keys: &str| {
        let renewed = renew(&start(&[(KeyStore, served)]), keys, strict());
        renewed.unwrap().is_forced()
    };
    let (both, renewed) = (spare.clone() + &good, leaf(&ca, |_| ()));
    assert!(!is_forced(&both, &(spare.clone() + &renewed)));
    assert!(is_forced(&both, &(good + &renewed)));
    assert!(is_forced(&spare, &both));
}

#[test]
fn a_lost_name_is_refused_under_the_strict_rules() {
    let ca = Identity::authority("ca");
    let address = SanType::IpAddress([10, 0, 0, 1].into());
    let with = |names: &[&SanType]| {
        leaf(&ca, |it| {
            it.subject_alt_names = names.iter().copied().cloned().collect()
        })
    };
    let served = start(&[(KeyStore, &with(&[&host("a.example.test"), &address]))]);
    assert_only_strict_refuses(
        &served,
        &with(&[&host("b.example.test"), &address]),
        ": a.example.test.",
    );
    assert_only_strict_refuses(&served, &with(&[&host("a.example.test")]), ": 10.0.0.1.");
    let address_as_host = with(&[&host("a.example.test"), &host("10.0.0.1")]);
    assert_only_strict_refuses(&served, &address_as_host, ": 10.0.0.1.");
    let named_twice = start(&[(KeyStore, &with(&[&host("leaf")]))]);
    assert_only_strict_refuses(&named_twice, &with(&[]), ": leaf.");
    for covering in ["*.example.test", "A.Example.test"] {
        assert!(renew(&served, &with(&[&host(covering), &address]), strict()).is_ok());
    }

    let by_subject = start(&[(KeyStore, &with(&[]))]);
    assert!(renew(&by_subject, &with(&[&address]), strict()).is_ok());
    assert_only_strict_refuses(&by_subject, &ca.issue("other").key_and_pem(), ": leaf.");
}

#[test]
fn a_lost_intermediate_is_refused_under_the_strict_rules() {
    let root = Identity::authority("root");
    let region = root.issue_authority("region");
    let [team, next_team] = ["team", "next"].map(|name| region.issue_authority(name));
    let keys = leaf(&team, |_| ()) + &team.pem() + &region.pem();
    let (only_root, with_team) = (root.pem(), root.pem() + &team.pem());
    for trust in [
        &[][..],
        &[(TrustStore, &*only_root)],
        &[(TrustStore, &*with_team)],
    ] {
        let served = start(&[&[(KeyStore, &*keys)], trust].concat());
        assert_only_strict_refuses(&served, &leaf(&team, |_| ()), "short of its issuer CN=team");
        assert_only_strict_refuses(
            &served,
            &leaf(&next_team, |_| ()),
            "short of its issuer CN=next",
        );
        assert!(renew(&served, &leaf(&root, |_| ()), strict()).is_ok());
    }
    let served = start(&[(KeyStore, &keys), (TrustStore, &only_root)]);
    let both =
        root.pem() + &root.sign(authority_params("team"), team.same_key()).pem() + &next_team.pem();
    let trusting_both = start(&[(KeyStore, &keys), (TrustStore, &both)]);
    assert!(
        renew(
            &trusting_both,
            &(leaf(&team, |_| ()) + &team.pem()),
            strict()
        )
        .is_ok()
    );
    assert_only_strict_refuses(&trusting_both, &leaf(&next_team, |_| ()), "CN=next");
    let short = leaf(&team, |_| ()) + &team.pem();
    assert_only_strict_refuses(&served, &short, "short of its issuer CN=region");
}

#[test]
fn a_chain_that_does_not_hold_is_refused_under_the_strict_rules() {
    let root = Identity::authority("root");
    let middle = root.issue_authority("middle");
    let leaver = middle.issue("leaf");
    let served = start(&[
        (KeyStore, &(leaf(&middle, |_| ()) + &middle.pem())),
        (TrustStore, &root.pem()),
        (RevocationList, &middle.list(1, -1, 9, &[&leaver])),
    ]);
    assert_only_strict_refuses(
        &served,
        &(leaver.key_and_pem() + &middle.pem()),
        "is revoked",
    );
    for (from, until, words) in [
        (-9, -1, "CN=middle expired"),
        (1, 9, "CN=middle is not valid until"),
    ] {
        let mut dated = middle.params.clone();
        (dated.not_before, dated.not_after) = (day(from), day(until));
        let keys = leaf(&middle, |_| ()) + &root.sign(dated, middle.same_key()).pem();
        assert_only_strict_refuses(&served, &keys, words);
        assert!(renew(&served, &(keys + &middle.pem()), strict()).is_ok());
    }

    let mut forged = middle.params.clone();
    let key_id = certificates(&[&middle])[0].key_id().unwrap().to_vec();
    forged.key_identifier_method = rcgen::KeyIdMethod::PreSpecified(key_id);
    let forged = root.sign(forged, KeyPair::generate().unwrap());
    assert_only_strict_refuses(
        &served,
        &(leaf(&middle, |_| ()) + &forged.pem()),
        "is not signed by",
    );
}

#[test]
fn force_and_an_expired_leaf_lift_the_comparisons_alone() {
    let ca = Identity::authority("ca");
    let served = start(&[(KeyStore, &ca.issue_for("leaf", -1, 2).key_and_pem())]);
    let other = leaf(&ca, |it| {
        it.subject_alt_names = vec![host("other")];
        it.extended_key_usages = vec![ClientAuth];
    });
    let rules = || playing(Usage::Server);
    let forced = || Rules {
        forced: true,
        ..rules()
    };
    assert_unsafe(renew(&served, &other, rules()), "force a reload");
    for outcome in [
        renew(&served, &other, forced()),
        propose(&served, &[(KeyStore, &other)], rules(), on_day(3)),
    ] {
        assert!(outcome.as_ref().unwrap().is_forced());
        assert_warns(outcome, "serverAuth");
    }
    assert!(
        !renew(&served, &leaf(&ca, |_| ()), rules())
            .unwrap()
            .is_forced()
    );
    let expired = renew(
        &served,
        &ca.issue_for("leaf", -9, -1).key_and_pem(),
        forced(),
    );
    assert_eq!(expired.unwrap_err().code(), ErrorCode::Expired);
}

#[test]
fn the_chain_expires_with_the_first_issuer_that_it_needs() {
    let [old, root] = ["old", "root"].map(Identity::authority);
    let until = |mut params: CertificateParams, end| {
        (params.not_before, params.not_after) = (day(-99), day(end));
        params
    };
    let middle = root.sign(
        until(authority_params("middle"), 5),
        KeyPair::generate().unwrap(),
    );
    let crossed = old.sign(until(root.params.clone(), 1), root.same_key());
    let leaf = middle.issue("leaf");
    let generation = start(&[
        (
            KeyStore,
            &(leaf.key_and_pem() + &middle.pem() + &crossed.pem()),
        ),
        (
            TrustStore,
            &(root.pem() + &root.list(1, -1, 7, &[]) + &middle.list(1, -1, 3, &[])),
        ),
    ]);
    assert_eq!(
        generation.chain_expiry(),
        Some(certificates(&[&middle])[0].not_after())
    );
    assert_eq!(
        generation.next_list_update(),
        generation.revocation_lists()[1].next_update()
    );
    let reminders = generation.reminders(on_day(0));
    assert!(
        matches!(&reminders[..], [only] if only.contains("CN=middle expires on")),
        "{reminders:?}"
    );

    let authority = |chain: &[&Identity]| generation.authority_of(&certificates(chain)).cloned();
    assert_eq!(
        authority(&[&leaf, &crossed, &middle]),
        certificates(&[&root]).pop()
    );
    assert_eq!(authority(&[&leaf]), None);
}

/// How one certificate of a series is made.
#[derive(Clone, Debug)]
struct Edition {
    key_type: usize,
    /// The root or one of two intermediates.
    issuer: usize,
    added_names: usize,
    has_usages: bool,
    sends_cross_signed: bool,
    sends_root: bool,
}

fn edition() -> impl Strategy<Value = Edition> {
    let choices = (0..3_usize, 0..3_usize, 0..2_usize, any::<[bool; 3]>());
    choices.prop_map(
        |(key_type, issuer, added_names, [has_usages, sends_cross_signed, sends_root])| Edition {
            key_type,
            issuer,
            added_names,
            has_usages,
            sends_cross_signed,
            sends_root,
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn ordinary_renewals_are_never_refused(editions in prop::collection::vec(edition(), 2..5), trust in 0..3_usize) {
        renew_through(&editions, trust).map_err(TestCaseError::fail)?;
    }
}

fn renew_through(editions: &[Edition], trust: usize) -> Result<(), String> {
    let [old_root, root] = ["old", "root"].map(Identity::authority);
    let crossed = old_root.sign(root.params.clone(), root.same_key());
    let [first, second] = ["first", "second"].map(|name| root.issue_authority(name));
    let trusted = [None, Some(root.pem()), Some(root.pem() + &old_root.pem())];
    let mut generation = start(
        &trusted[trust]
            .iter()
            .map(|it| (TrustStore, &**it))
            .collect::<Vec<_>>(),
    );
    let mut names = Vec::new();
    for edition in editions {
        for _ in 0..edition.added_names {
            names.push(host(&format!("{}.test", names.len())));
        }
        let mut params = params("leaf");
        params.subject_alt_names.clone_from(&names);
        if edition.has_usages {
            params.extended_key_usages = vec![ServerAuth, ClientAuth];
        }
        let key_types = [
            &rcgen::PKCS_ECDSA_P256_SHA256,
            &rcgen::PKCS_ECDSA_P384_SHA384,
            &rcgen::PKCS_ED25519,
        ];
        let issuer = [&root, &first, &second][edition.issuer];
        let leaf = issuer.sign(
            params,
            KeyPair::generate_for(key_types[edition.key_type]).unwrap(),
        );
        // Without a trust store, a cross-signed root next to the leaf looks like its intermediate.
        let sends_cross_signed = edition.sends_cross_signed && (trust > 0 || edition.issuer > 0);
        let sent = [
            (edition.issuer > 0, issuer),
            (sends_cross_signed, &crossed),
            (edition.sends_root, &root),
        ];
        let sent: String = sent
            .iter()
            .filter(|(is_sent, _)| *is_sent)
            .map(|(_, it)| it.pem())
            .collect();
        let rules = Rules {
            plays: Usages {
                server: true,
                client: true,
            },
            ..strict()
        };
        generation = renew(&generation, &(leaf.key_and_pem() + &sent), rules)
            .map_err(|it| it.to_string())?;
    }
    Ok(())
}
