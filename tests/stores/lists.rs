//! Which revocation lists may go into service.

use rcgen::KeyUsagePurpose;
use storewatch::ErrorCode::*;
use storewatch::{Generation, Result};

use crate::lab::*;
use crate::pki::{Identity, authority_params};

fn check(trusted: impl AsRef<[u8]>, list: impl AsRef<[u8]>) -> Result<Generation> {
    storewatch::check(None, Some(bytes(trusted)), Some(bytes(list)))
}

fn serve(lab: &Lab, trusted: &str, list: &str) -> Served {
    lab.write("trust", trusted);
    lab.write("list", list);
    Served::new(|bundle| {
        bundle
            .trust_store(lab.store("trust"))
            .revocation_list(lab.store("list"))
    })
}

/// A list from `openssl ca`, with `ca.crt` made to sign it.
fn openssl_list(lab: &Lab, key: &str, options: &str, extension: &str) -> Vec<u8> {
    lab.openssl(&format!(
        "req -x509 -newkey {key} -nodes -keyout ca.key -out ca.crt -subj /CN=ca"
    ));
    lab.write("index", "");
    lab.write(
        "config",
        format!("[ca]\ndatabase=index\n[extra]\n{extension}\n"),
    );
    lab.openssl(&format!(
        "ca -gencrl -config config -name ca -cert ca.crt -keyfile ca.key -crldays 1 {options}"
    ))
}

#[test]
fn lists_are_verified_for_each_type_of_authority() {
    let lab = Lab::new();
    for (key, options) in [
        ("rsa:1024", "-md sha1"),
        ("rsa:1024", "-md sha256"),
        ("rsa:1024", "-md sha512"),
        (
            "rsa:2048",
            "-md sha256 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest",
        ),
        (
            "rsa:2048",
            "-md sha256 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:max",
        ),
        (
            "rsa:1024",
            "-md sha384 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:0",
        ),
        (
            "rsa:1024",
            "-md sha1 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:20",
        ),
        ("rsa-pss -pkeyopt rsa_keygen_bits:1024", "-md sha256"),
        ("ec -pkeyopt ec_paramgen_curve:P-384", "-md sha256"),
        ("ec -pkeyopt ec_paramgen_curve:P-521", "-md sha512"),
        ("ed25519", "-md default"),
    ] {
        lab.write("list", openssl_list(&lab, key, options, ""));
        let mut der = lab.openssl("crl -in list -outform DER");
        for list in [&lab.read("list"), &der] {
            let generation = check(lab.read("ca.crt"), list).expect(key);
            assert_eq!(generation.revocation_lists()[0].der(), der);
            assert_eq!(generation.revocation_lists()[0].issuer(), "CN=ca");
        }
        *der.last_mut().unwrap() ^= 1;
        assert_refused(check(lab.read("ca.crt"), der), UntrustedList, "CN=ca");
    }
}

#[test]
fn a_list_that_cannot_be_relied_on_is_refused() {
    let lab = Lab::new();
    for (key, extension, words) in [
        ("ed448", "issuerAltName=DNS:ca", "Ed448 (1.3.101.113)"),
        (
            "ed25519",
            "2.5.29.27=critical,ASN1:INTEGER:1",
            "a delta list",
        ),
        (
            "ed25519",
            "issuingDistributionPoint=indirectCRL:TRUE",
            "an indirect list",
        ),
    ] {
        let list = openssl_list(&lab, key, "-md default -crlexts extra", extension);
        assert_refused(check(lab.read("ca.crt"), list), Unsupported, words);
    }
}

#[test]
fn an_authority_of_the_bundle_must_have_signed_it() {
    let [ca, namesake, stranger] = ["ca", "ca", "stranger"].map(Identity::authority);
    for signer in [&namesake, &stranger] {
        let list = signer.list(1, -1, 1, &[]);
        assert_refused(check(ca.pem(), &list), UntrustedList, "no authority");
        let beside = check(ca.pem(), list + &ca.list(1, -1, 1, &[])).unwrap();
        assert_eq!(beside.revocation_lists().len(), 2);
        assert_warns(&beside, "whose chains hold its signer");
    }
    assert!(check(namesake.pem() + &ca.pem(), ca.list(1, -1, 1, &[])).is_ok());
    assert_refused(check(ca.pem(), ca.pem()), Malformed, "no revocation list");

    let middle = ca.issue_authority("middle");
    let key_store = bytes(middle.issue("leaf").key_and_pem() + &middle.pem());
    let list = bytes(middle.list(1, -1, 1, &[]));
    assert!(storewatch::check(Some(key_store), Some(bytes(ca.pem())), Some(list)).is_ok());
}

#[test]
fn the_authority_must_be_allowed_to_sign_lists() {
    let mut params = authority_params("ca");
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let mut ca = Identity::self_signed(params);
    ca.params.key_usages.clear();
    assert_refused(
        check(ca.pem(), ca.list(1, -1, 1, &[])),
        UntrustedList,
        "cRLSign",
    );
}

#[test]
fn a_new_list_must_be_within_its_dates() {
    let ca = Identity::authority("ca");
    assert_refused(
        check(ca.pem(), ca.list(1, -9, -1, &[])),
        Expired,
        "lapsed on",
    );
    assert_refused(
        check(ca.pem(), ca.list(1, 1, 9, &[])),
        NotYetValid,
        "not valid until",
    );
}

#[test]
fn a_list_cannot_be_rolled_back() {
    let (lab, ca) = (Lab::new(), Identity::authority("ca"));
    let served = serve(&lab, &ca.pem(), &ca.list(256, -2, 9, &[]));
    for older in [ca.list(257, -3, 9, &[]), ca.list(255, -1, 9, &[])] {
        lab.write("list", older);
        assert_refused(served.reload(), OlderList, "CN=ca");
    }
    lab.write("list", ca.list(257, -1, 9, &[]));
    assert_eq!(served.reload().unwrap().number(), 2);
}

#[test]
fn the_latest_of_two_editions_in_a_file_is_used() {
    let ca = Identity::authority("ca");
    let [old, new] = [ca.list(1, -2, 9, &[]), ca.list(2, -1, 9, &[])];
    let alone = check(ca.pem(), &new).unwrap();
    for file in [[&*old, &new].concat(), [&*new, &old].concat()] {
        let generation = check(ca.pem(), file).unwrap();
        assert_eq!(generation.revocation_lists().len(), 1);
        assert_eq!(
            generation.revocation_lists()[0].der(),
            alone.revocation_lists()[0].der()
        );
    }
}

#[test]
fn two_authorities_of_one_name_each_keep_their_list() {
    let lab = Lab::new();
    // By default, OpenSSL's lists do not say which key signed them.
    let authority = |issued: &str| {
        let dates = format!("-crl_lastupdate {issued}0101000000Z -crl_nextupdate 20990101000000Z");
        let list = openssl_list(&lab, "ed25519", &format!("-md default {dates}"), "");
        [lab.read("ca.crt"), list].map(|pem| String::from_utf8(pem).unwrap())
    };
    let ([old, old_list], [new, new_list]) = (authority("2021"), authority("2020"));
    let served = serve(&lab, &(old + &new), &old_list);
    lab.write("list", old_list + &new_list);
    assert_eq!(served.reload().unwrap().revocation_lists().len(), 2);
}

#[test]
fn a_lapsed_list_in_service_holds_up_nothing() {
    let lab = Lab::new();
    let [lapsed, other] = ["lapsed", "other"].map(Identity::authority);
    let old_list = lapsed.list(1, -9, -1, &[]);
    let served = serve(&lab, &(lapsed.pem() + &other.pem()), &old_list);
    assert_warns(&served.bundle.current(), "CN=lapsed lapsed on");
    assert_warns(
        &served.bundle.current(),
        "no revocation list from: CN=other",
    );

    lab.write("list", old_list + &other.list(1, -1, 1, &[]));
    assert_eq!(served.reload().unwrap().revocation_lists().len(), 2);
    lab.write("trust", other.pem() + &Identity::authority("added").pem());
    assert_warns(
        &served.reload().unwrap(),
        "no revocation list from: CN=added",
    );
}

#[test]
fn a_list_that_names_our_own_certificate_warns() {
    let ca = Identity::authority("ca");
    let [before, ours, after] = ["before", "ours", "after"].map(|name| ca.issue(name));
    let with = |revoked: &[&Identity]| {
        let list = bytes(ca.list(1, -1, 1, revoked));
        storewatch::check(
            Some(bytes(ours.key_and_pem())),
            Some(bytes(ca.pem())),
            Some(list),
        )
        .unwrap()
    };
    let generation = with(&[&after, &before, &ours]);
    assert_warns(&generation, "is revoked");
    assert_eq!(generation.warnings().len(), 1);
    assert_eq!(with(&[&before, &after]).warnings(), [""; 0]);
}

fn issuers(generation: &Generation) -> Vec<&str> {
    let lists = generation.revocation_lists().iter();
    let mut issuers: Vec<_> = lists.map(|list| list.issuer()).collect();
    issuers.sort_unstable();
    issuers
}

#[test]
fn an_intermediates_list_beside_the_roots_holds_up_no_reload() {
    let (lab, root) = (Lab::new(), Identity::authority("root"));
    let middle = root.issue_authority("middle");
    let both = |number| root.list(number, -1, 9, &[]) + &middle.list(number, -1, 9, &[]);
    let served = serve(&lab, &root.pem(), &both(1));
    lab.write("list", both(3));
    assert_eq!(issuers(&served.reload().unwrap()), ["CN=middle", "CN=root"]);

    lab.write(
        "list",
        root.list(4, -1, 9, &[]) + &middle.list(2, -1, 9, &[]),
    );
    assert_refused(served.reload(), OlderList, "CN=middle");
}

#[test]
fn a_damaged_list_is_not_taken_for_a_strangers() {
    let [good, other] = ["good", "other"].map(Identity::authority);
    let lab = Lab::new();
    lab.write("list", other.list(1, -1, 1, &[]));
    let mut damaged = lab.openssl("crl -in list -outform DER");
    *damaged.last_mut().unwrap() ^= 1;
    let lists = good.list(1, -1, 1, &[]) + &crate::asn1::pem("X509 CRL", &damaged);
    let outcome = check(good.pem() + &other.pem(), lists);
    assert_refused(outcome, UntrustedList, "It is damaged");
}

#[test]
fn a_list_that_vanishes_stays_while_its_issuer_is_trusted() {
    let lab = Lab::new();
    let [a, b] = ["a", "b"].map(Identity::authority);
    let lists = a.list(1, -1, 9, &[]) + &b.list(5, -1, 9, &[]);
    let served = serve(&lab, &(a.pem() + &b.pem()), &lists);
    for number in [2, 3] {
        lab.write("list", a.list(number, -1, 9, &[]));
        let generation = served.reload().unwrap();
        assert_eq!(issuers(&generation), ["CN=a", "CN=b"]);
        assert_warns(&generation, "stay in force: CN=b");
    }
    lab.write("list", a.list(3, -1, 9, &[]) + &b.list(4, -1, 9, &[]));
    assert_refused(served.reload(), OlderList, "CN=b");

    lab.write("list", a.list(4, -1, 9, &[]));
    lab.write("trust", a.pem());
    assert_eq!(issuers(&served.reload().unwrap()), ["CN=a"]);
}

#[test]
fn a_key_store_that_takes_the_last_signer_away_warns() {
    let (lab, root) = (Lab::new(), Identity::authority("root"));
    let [old, new] = ["old", "new"].map(|name| root.issue_authority(name));
    lab.write("keys", old.issue("leaf").key_and_pem() + &old.pem());
    let served = Served::new(|bundle| {
        bundle
            .key_store(lab.store("keys"))
            .trust_store(bytes(root.pem()))
            .revocation_list(bytes(old.list(1, -1, 9, &[])))
    });
    lab.write("keys", new.issue("leaf").key_and_pem() + &new.pem());
    let generation = served.reload().unwrap();
    assert_warns(&generation, "the next start will refuse them");
    assert_eq!(issuers(&generation), ["CN=old"]);
}

#[test]
fn the_lists_of_a_trust_store_are_in_force_and_checked() {
    let (lab, ca) = (Lab::new(), Identity::authority("ca"));
    lab.write("trust", ca.pem() + &ca.list(2, -1, 9, &[]));
    let served = Served::new(|bundle| bundle.trust_store(lab.store("trust")));
    assert_eq!(issuers(&served.bundle.current()), ["CN=ca"]);
    assert_eq!(served.bundle.current().warnings(), [""; 0]);

    lab.write("trust", ca.pem() + &ca.list(1, -1, 9, &[]));
    assert_refused(served.reload(), OlderList, "CN=ca");
    lab.write("trust", ca.pem());
    assert_eq!(issuers(&served.reload().unwrap()), ["CN=ca"]);
}

#[test]
fn a_bad_list_in_a_trust_store_holds_up_no_change_of_authorities() {
    let lab = Lab::new();
    let [kept, removed] = ["kept", "removed"].map(Identity::authority);
    lab.write(
        "trust",
        kept.pem() + &removed.pem() + &kept.list(2, -1, 9, &[]),
    );
    let served = Served::new(|bundle| bundle.trust_store(lab.store("trust")));
    let newer = served.bundle.current().revocation_lists()[0].clone();

    lab.write("trust", kept.pem() + &kept.list(1, -9, -1, &[]));
    let generation = served.reload().unwrap();
    assert_eq!(trusted(&generation), ["CN=kept"]);
    assert_warns(&generation, "is older");
    let mut in_force = generation.revocation_lists().iter();
    assert!(in_force.any(|list| list.der() == newer.der()));

    let delta = "2.5.29.27=critical,ASN1:INTEGER:1";
    let delta = openssl_list(&lab, "ed25519", "-md default -crlexts extra", delta);
    let generation = trust(bytes([lab.read("ca.crt"), delta].concat())).unwrap();
    assert_warns(&generation, "not enforced: a delta list");
}

#[test]
fn a_list_that_is_in_both_stores_counts_once() {
    let ca = Identity::authority("ca");
    let file = ca.pem() + &ca.list(1, -1, 9, &[]);
    assert_eq!(issuers(&check(&file, &file).unwrap()), ["CN=ca"]);
}
