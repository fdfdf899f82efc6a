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
        ("ed448", "issuerAltName=DNS:ca", "cannot be verified"),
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
