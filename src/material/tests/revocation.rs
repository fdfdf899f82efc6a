//! Whom the lists turn away.

use rcgen::{
    CertificateRevocationListParams, CrlDistributionPoint, CrlIssuingDistributionPoint, CrlScope,
    Issuer, KeyIdMethod, KeyPair, RevokedCertParams,
};

use super::pki::{Identity, authority_params, day, params};
use super::support::*;
use crate::material::formats::StoreKind::{KeyStore, RevocationList, TrustStore};
use crate::material::formats::VERIFICATIONS;
use crate::material::generation::{Generation, Rules};
use crate::material::revocation::Reason::{self, *};
use crate::material::revocation::Required;
use crate::material::rules::Occasion;

fn strict() -> Rules {
    Rules {
        strict_revocation: true,
        ..Rules::START
    }
}

fn serve(trusted: &[&Identity], lists: &str, rules: Rules) -> Generation {
    let trusted: String = trusted.iter().map(|it| it.pem()).collect();
    let stores = [(TrustStore, &*trusted), (RevocationList, lists)];
    next(&Generation::empty(), &stores, rules)
}

fn verdict_on(day: i64, generation: &Generation, chain: &[&Identity]) -> Option<(usize, Reason)> {
    let chain = chain.iter().map(|it| it.certificate.der());
    let rejection = generation
        .revocations()
        .check_der(chain, on_day(day))
        .err()?;
    Some((rejection.depth, rejection.reason))
}

fn verdict(generation: &Generation, chain: &[&Identity]) -> Option<(usize, Reason)> {
    verdict_on(0, generation, chain)
}

fn with_serial(issuer: &Identity, serial: u64) -> Identity {
    let mut params = params("leaf");
    params.serial_number = Some(serial.into());
    issuer.sign(params, KeyPair::generate().unwrap())
}

fn custom_list(
    issuer: &Identity,
    change: impl FnOnce(&mut CertificateRevocationListParams),
) -> String {
    let mut list = CertificateRevocationListParams {
        this_update: day(-1),
        next_update: day(9),
        crl_number: 1.into(),
        issuing_distribution_point: None,
        revoked_certs: Vec::new(),
        key_identifier_method: KeyIdMethod::Sha256,
    };
    change(&mut list);
    let issuer = Issuer::from_params(&issuer.params, &issuer.key);
    list.signed_by(&issuer).unwrap().pem().unwrap()
}

#[test]
fn a_large_list_names_its_entries_and_no_others() {
    let ca = Identity::authority("ca");
    let entry = |serial: u64| RevokedCertParams {
        serial_number: (serial * 2).into(),
        revocation_time: day(-1),
        reason_code: None,
        invalidity_date: None,
    };
    let list = custom_list(&ca, |list| {
        list.revoked_certs = (1..=20_000).map(entry).collect()
    });
    let generation = serve(&[&ca], &list, Rules::START);
    for serial in [1, 2, 127, 128, 255, 256, 32_767, 32_768, 40_000, 40_002] {
        let expected = (serial % 2 == 0 && serial <= 40_000).then_some((0, Revoked));
        assert_eq!(
            verdict(&generation, &[&with_serial(&ca, serial)]),
            expected,
            "{serial}"
        );
    }
}

#[test]
fn a_root_is_not_revoked_with_a_leaf_of_its_serial() {
    let mut root = authority_params("root");
    root.serial_number = Some(1.into());
    let root = Identity::self_signed(root);
    let leaver = with_serial(&root, 1);
    let generation = serve(&[&root], &root.list(1, -1, 9, &[&leaver]), Rules::START);
    assert_eq!(verdict(&generation, &[&leaver, &root]), Some((0, Revoked)));
    assert_eq!(verdict(&generation, &[&root.issue("other"), &root]), None);
    assert_eq!(
        (generation.anchors().count(), generation.distrusted().len()),
        (1, 0)
    );
}

#[test]
fn a_list_applies_to_the_chain_that_brings_its_signer() {
    let root = Identity::authority("root");
    let [middle, namesake] = ["middle", "middle"].map(|name| root.issue_authority(name));
    let (leaver, twin) = (with_serial(&middle, 7), with_serial(&namesake, 7));
    let lists = root.list(1, -1, 9, &[]) + &middle.list(1, -1, 9, &[&leaver]);
    let generation = serve(&[&root], &lists, Rules::START);
    assert_eq!(verdict(&generation, &[&twin, &namesake]), None);
    assert_eq!(
        verdict(&generation, &[&middle.issue("other"), &middle]),
        None
    );
    for chain in [
        &[&leaver, &middle][..],
        &[&leaver, &namesake, &root, &middle],
        &[&leaver],
    ] {
        assert_eq!(verdict(&generation, chain), Some((0, Revoked)));
    }
}

#[test]
fn a_damaged_list_whose_signer_is_absent_lets_nobody_back_in() {
    let root = Identity::authority("root");
    let middle = root.issue_authority("middle");
    let (leaver, of_root) = (middle.issue("leaver"), root.list(1, -1, 9, &[]));
    let lists = of_root.clone() + &middle.list(1, -1, 9, &[&leaver]);
    let served = serve(&[&root], &lists, Rules::START);

    let mut damaged = middle.list(2, -1, 9, &[&leaver]);
    let in_signature = damaged.match_indices('\n').nth_back(2).unwrap().0 - 1;
    let other = match &damaged[in_signature..=in_signature] {
        "A" => "B",
        _ => "A",
    };
    damaged.replace_range(in_signature..=in_signature, other);
    let lists = [(RevocationList, &*(of_root + &damaged))];
    let after = next(&served, &lists, Rules::RELOAD);
    assert_eq!(verdict(&after, &[&leaver, &middle]), Some((0, Revoked)));
    assert_eq!(verdict(&after, &[&middle.issue("other"), &middle]), None);
}

#[test]
fn a_trust_store_that_started_on_an_intermediates_list_takes_its_next_edition() {
    let root = Identity::authority("root");
    let middle = root.issue_authority("middle");
    let leaver = middle.issue("leaver");
    let served = start(&[(TrustStore, &(root.pem() + &middle.list(1, -1, 9, &[])))]);
    let revoking = root.pem() + &middle.list(2, -1, 9, &[&leaver]);
    let after = next(&served, &[(TrustStore, &revoking)], Rules::RELOAD);
    assert_eq!(verdict(&after, &[&leaver, &middle]), Some((0, Revoked)));
}

#[test]
fn a_namesakes_list_counts_only_without_a_current_one_of_the_issuer() {
    let [old, new] = ["ca", "ca"].map(Identity::authority);
    let leaf = with_serial(&old, 7);
    let of_new = new.list(1, -1, 9, &[&leaf]);
    let alone = serve(&[&old, &new], &of_new, Rules::START);
    assert_eq!(verdict(&alone, &[&leaf]), Some((0, Revoked)));
    let both = serve(
        &[&old, &new],
        &(of_new + &old.list(1, -1, 2, &[])),
        Rules::START,
    );
    assert_eq!(verdict(&both, &[&leaf]), None);
    assert_eq!(verdict(&both, &[&with_serial(&new, 7)]), Some((0, Revoked)));
    assert_eq!(verdict_on(3, &both, &[&leaf]), Some((0, Revoked)));
}

#[test]
fn without_a_trust_store_a_list_goes_by_its_name() {
    let ca = Identity::authority("ca");
    let leaver = ca.issue("leaver");
    let stores = [(RevocationList, &*ca.list(1, -1, 9, &[&leaver]))];
    let generation = next(
        &Generation::empty(),
        &stores,
        Rules::on(Occasion::LenientStart),
    );
    assert_eq!(verdict(&generation, &[&leaver]), Some((0, Revoked)));
    assert_eq!(verdict(&generation, &[&ca.issue("other")]), None);
}

#[test]
fn a_vanished_list_revokes_until_a_forced_reload() {
    let [a, b] = ["a", "b"].map(Identity::authority);
    let middle = a.issue_authority("middle");
    let (of_b, of_middle) = (b.issue("leaver"), middle.issue("leaver"));
    let of_a = a.list(1, -1, 9, &[]);
    let all = of_a.clone() + &b.list(1, -1, 9, &[&of_b]) + &middle.list(1, -1, 9, &[&of_middle]);
    let fewer = [(RevocationList, &*of_a)];
    let kept = next(&serve(&[&a, &b], &all, Rules::START), &fewer, Rules::RELOAD);
    let forced = next(
        &kept,
        &fewer,
        Rules {
            forced: true,
            ..Rules::RELOAD
        },
    );
    for chain in [&[&of_b][..], &[&of_middle, &middle]] {
        assert_eq!(verdict(&kept, chain), Some((0, Revoked)));
        assert_eq!(verdict(&forced, chain), None);
    }
}

#[test]
fn a_later_edition_can_release_a_certificate() {
    let ca = Identity::authority("ca");
    let held = ca.issue("held");
    let first = serve(&[&ca], &ca.list(1, -1, 9, &[&held]), Rules::START);
    let second = next(
        &first,
        &[(RevocationList, &ca.list(2, -1, 9, &[]))],
        Rules::RELOAD,
    );
    assert_eq!(verdict(&second, &[&held]), None);
}

#[test]
fn strict_revocation_needs_a_current_list_at_each_step() {
    let root = Identity::authority("root");
    let middle = root.issue_authority("middle");
    let leaf = middle.issue("leaf");
    let (of_root, of_middle) = (root.list(1, -1, 5, &[]), middle.list(1, -3, 9, &[]));
    let both = serve(&[&root], &(of_root.clone() + &of_middle), strict());
    let stranger = Identity::authority("stranger").issue("extra");
    for chain in [
        &[&leaf, &middle][..],
        &[&leaf, &root, &middle],
        &[&leaf, &stranger, &middle],
    ] {
        assert_eq!(verdict(&both, chain), None);
    }
    let chain = [&leaf, &middle];
    assert_eq!(verdict_on(6, &both, &chain), Some((1, LapsedList)));
    assert_eq!(verdict_on(10, &both, &chain), Some((0, LapsedList)));
    assert_eq!(verdict_on(-2, &both, &chain), Some((1, EarlyList)));
    assert_eq!(
        verdict(&serve(&[&root], &of_root, strict()), &chain),
        Some((0, NoList))
    );
    assert_eq!(
        verdict(&serve(&[&middle], &of_middle, strict()), &chain),
        None
    );
    assert_eq!(
        verdict_on(10, &serve(&[&root], &of_root, Rules::START), &chain),
        None
    );
}

#[test]
fn strict_revocation_is_not_met_by_a_chain_that_the_peer_made_up() {
    let [root, other, own] = ["root", "other", "own"].map(Identity::authority);
    let middle = root.issue_authority("middle");
    let copy = own.sign(middle.params.clone(), middle.same_key());
    let lists = [&other, &middle, &own]
        .map(|it| it.list(1, -1, 9, &[]))
        .concat();
    let generation = serve(&[&root, &other], &lists, strict());
    let verdict = verdict(&generation, &[&middle.issue("leaf"), &copy, &own, &middle]);
    assert_eq!(verdict.map(|(_, reason)| reason), Some(NoList));
}

#[test]
fn strict_revocation_without_lists_admits_only_a_trusted_leaf() {
    let ca = Identity::authority("ca");
    let pinned = ca.issue("pinned");
    let stores = [(TrustStore, &*(ca.pem() + &pinned.pem()))];
    let generation = next(&Generation::empty(), &stores, strict());
    assert!(generation.warnings()[0].contains("turned away"));
    assert_eq!(
        verdict(&generation, &[&ca.issue("leaf")]),
        Some((0, NoList))
    );
    assert_eq!(verdict(&generation, &[&pinned]), None);
}

#[test]
fn a_partial_list_is_current_only_for_what_it_covers() {
    let ca = Identity::authority("ca");
    let point = |name: &str| CrlDistributionPoint {
        uris: vec![format!("http://crl.test/{name}")],
    };
    let leaf_at = |name| {
        let mut params = params("leaf");
        params.crl_distribution_points = vec![point(name)];
        ca.sign(params, KeyPair::generate().unwrap())
    };
    let serve = |scope| {
        let point = CrlIssuingDistributionPoint {
            distribution_point: point("1"),
            scope,
        };
        serve(
            &[&ca],
            &custom_list(&ca, |it| it.issuing_distribution_point = Some(point)),
            strict(),
        )
    };
    assert_eq!(
        verdict(&serve(Some(CrlScope::UserCertsOnly)), &[&leaf_at("1")]),
        None
    );
    assert_eq!(verdict(&serve(None), &[&leaf_at("12")]), Some((0, NoList)));
    assert_eq!(
        verdict(&serve(Some(CrlScope::CaCertsOnly)), &[&leaf_at("1")]),
        Some((0, NoList))
    );
}

#[test]
fn a_host_can_require_the_list_of_the_leaf_alone() {
    let root = Identity::authority("root");
    let middle = root.issue_authority("middle");
    let chain = certificates(&[&middle.issue("leaf"), &middle, &root]);
    let failing_depth = |generation: &Generation, required| {
        let outcome = generation
            .revocations()
            .check_requiring(&chain, on_day(0), required);
        outcome.err().map(|rejection| rejection.depth)
    };
    let generation = start(&[(TrustStore, &(root.pem() + &middle.list(1, -1, 9, &[])))]);
    assert_eq!(failing_depth(&generation, Required::Leaf), None);
    assert_eq!(failing_depth(&generation, Required::Chain), Some(1));
    assert_eq!(
        failing_depth(&start(&[(TrustStore, &root.pem())]), Required::Leaf),
        Some(0)
    );
}

#[test]
fn a_revoked_authority_and_those_below_it_are_no_anchors() {
    let root = Identity::authority("root");
    let region = root.issue_authority("region");
    let team = region.issue_authority("team");
    let generation = serve(
        &[&root, &region, &team],
        &root.list(1, -1, 9, &[&region]),
        Rules::START,
    );
    let anchors: Vec<_> = generation
        .anchors()
        .map(|it| it.certificate().subject())
        .collect();
    assert_eq!(anchors, ["CN=root"]);
    assert_eq!(generation.distrusted(), certificates(&[&region, &team]));
}

#[test]
fn a_renewed_key_leaves_the_decision_the_same() {
    let ca = Identity::authority("ca");
    let first = serve(&[&ca], &ca.list(1, -1, 9, &[]), Rules::START);
    let is_same = |kind, text: &str| {
        next(&first, &[(kind, text)], Rules::RELOAD)
            .revocations()
            .same_as(first.revocations())
    };
    assert!(is_same(KeyStore, &ca.issue("leaf").key_and_pem()));
    assert!(!is_same(RevocationList, &ca.list(2, -1, 9, &[])));
    assert!(!is_same(TrustStore, &Identity::authority("ca").pem()));
}

#[test]
fn each_list_of_many_namesakes_is_verified_about_once() {
    const COUNT: usize = 60;
    let verifications = |work: &mut dyn FnMut()| {
        VERIFICATIONS.set(0);
        work();
        VERIFICATIONS.get()
    };
    // An empty key identifier is as good as none, and leaves only the order to go by.
    for key_id in [KeyIdMethod::Sha256, KeyIdMethod::PreSpecified(Vec::new())] {
        let authorities = [(); COUNT].map(|()| {
            let mut params = authority_params("ca");
            params.key_identifier_method = key_id.clone();
            Identity::self_signed(params)
        });
        let list = |it| custom_list(it, |list| list.key_identifier_method = key_id.clone());
        let mut lists: Vec<_> = authorities.iter().map(list).collect();
        for _ in 0..2 {
            lists.reverse();
            let mut generation = Generation::empty();
            let at_start = verifications(&mut || {
                generation = serve(&authorities.each_ref(), &lists.concat(), Rules::START)
            });
            assert_eq!(generation.revocation_lists().len(), COUNT);
            assert!((COUNT..=4 * COUNT).contains(&at_start), "{at_start}");
            let again = [(RevocationList, &*lists.concat())];
            assert_eq!(
                verifications(&mut || drop(next(&generation, &again, Rules::RELOAD))),
                0
            );
        }
    }
}
