//! What a folder gives as each kind of store, and how several sources are joined.

use storewatch::ErrorCode::*;
use storewatch::Generation;

use crate::asn1;
use crate::lab::*;
use crate::pki::{Identity, authority_params};

struct Pki {
    root: Identity,
    middle: Identity,
    leaf: Identity,
}

impl Pki {
    fn new() -> Self {
        let root = Identity::authority("root");
        let middle = root.issue_authority("middle");
        let leaf = middle.issue("leaf");
        Self { root, middle, leaf }
    }

    fn full_chain(&self) -> String {
        self.leaf.pem() + &self.middle.pem()
    }
}

fn leaves(generation: &Generation) -> Vec<(&str, &str)> {
    let entries = generation.keys().iter();
    entries
        .map(|it| (it.alias(), it.leaf().subject()))
        .collect()
}

#[test]
fn the_folders_of_the_usual_issuers_serve_as_they_are() {
    let (lab, pki) = (Lab::new(), Pki::new());
    let (key, full, root) = (pki.leaf.key_pem(), pki.full_chain(), pki.root.pem());
    let cert_manager = lab.folder(
        "cert-manager",
        &[
            ("ca.crt", &root),
            ("key.der", &pki.leaf.key.serialize_der()),
            ("tls-combined.pem", &(key.clone() + &full)),
            ("tls.crt", &full),
            ("tls.key", &key),
        ],
    );
    let spiffe = lab.folder(
        "spiffe",
        &[
            ("svid.pem", &full),
            ("svid_bundle.pem", &root),
            ("svid_key.pem", &key),
        ],
    );
    let certbot = lab.folder(
        "certbot",
        &[
            ("README", &"This directory contains your keys.\n-----\n"),
            ("cert.pem", &pki.leaf.pem()),
            ("chain.pem", &pki.middle.pem()),
            ("fullchain.pem", &full),
            ("privkey.pem", &key),
        ],
    );
    for (folder, authority) in [
        (cert_manager, "CN=root"),
        (spiffe, "CN=root"),
        (certbot, "CN=middle"),
    ] {
        let generation = storewatch::check(Some(folder.clone()), Some(folder), None).unwrap();
        assert_eq!(chain(&generation), ["CN=leaf", "CN=middle"]);
        assert_eq!(trusted(&generation), [authority]);
        assert_eq!(generation.warnings(), [""; 0]);
    }
}

#[test]
fn a_chain_is_completed_from_other_files_up_to_its_root() {
    let (lab, pki) = (Lab::new(), Pki::new());
    let with = |leaf: &Identity, authorities: String| {
        let files: [(_, &dyn AsRef<[u8]>); 3] = [
            ("ca.crt", &authorities),
            ("tls.crt", &leaf.pem()),
            ("tls.key", &leaf.key_pem()),
        ];
        keys(lab.folder("tls", &files)).unwrap()
    };
    let generation = with(&pki.leaf, pki.root.pem() + &pki.middle.pem());
    assert_eq!(chain(&generation), ["CN=leaf", "CN=middle"]);
    let generation = with(&pki.root.issue("direct"), pki.root.pem());
    assert_eq!(chain(&generation), ["CN=direct"]);
    assert_eq!(generation.warnings(), [""; 0]);
    assert_warns(&with(&pki.leaf, String::new()), "lacks its issuer");
}

#[test]
fn what_is_neither_pem_nor_der_is_passed_over() {
    let (lab, leaf, ca) = Lab::with_leaf();
    let folder = lab.folder(
        "tls",
        &[
            ("0a1b2c3d.0", &ca.pem()),
            ("empty", &""),
            ("keystore.jks", &crate::jvm::written("empty-password.jks")),
            ("keystore.p12", &lab.pkcs12("")),
            ("logo.png", b"\x89PNG\0\0-----\0"),
            ("password", &"0-----secret\n"),
            ("server", &leaf.key_and_pem()),
        ],
    );
    let generation = storewatch::check(Some(folder.clone()), Some(folder), None).unwrap();
    assert_eq!(leaves(&generation), [("server", "CN=leaf")]);
    assert_eq!(trusted(&generation), ["CN=ca"]);

    let only_pkcs12 = lab.folder("tls", &[("keystore.p12", &lab.pkcs12(""))]);
    assert_refused(keys(only_pkcs12), NoKey, "name a PKCS12 or JKS file itself");
    assert_refused(
        trust(lab.folder("tls", &[])),
        NoCertificate,
        "Only the PEM and DER",
    );
}

#[test]
fn one_damaged_file_refuses_the_folder_by_its_name() {
    let lab = Lab::new();
    let [good, other] = ["good", "other"].map(Identity::authority);
    let (pem, der) = (other.pem(), other.certificate.der());
    for (name, content, code) in [
        ("b.crt", &pem.as_bytes()[..200], Truncated),
        ("b", &pem.as_bytes()[..200], Truncated),
        ("b", &der[..200], Truncated),
        ("b.crt", b"", Truncated),
        ("b.PEM", b"<html>Not Found</html>", Malformed),
    ] {
        let folder = lab.folder("trust", &[("a.crt", &good.pem()), (name, &content)]);
        assert_refused(trust(folder), code, &format!("file {name}: "));
    }
    let folder = lab.folder(
        "keys",
        &[("a.pem", &good.key_and_pem()), ("b.key", &"junk\n")],
    );
    assert_refused(keys(folder), Malformed, "file b.key: ");
}

#[test]
fn a_half_renewed_pair_refuses_the_folder() {
    let (lab, pki) = (Lab::new(), Pki::new());
    let other = pki.root.issue("other").key_and_pem();
    let renewed_key = pki.middle.issue("leaf").key_pem();
    let self_signed = Identity::self_signed(authority_params("leaf")).pem();
    for certificate in [pki.full_chain(), self_signed] {
        let folder = lab.folder(
            "tls",
            &[
                ("ca.crt", &pki.root.pem()),
                ("other.pem", &other),
                ("tls.crt", &certificate),
                ("tls.key", &renewed_key),
            ],
        );
        assert_refused(keys(folder), KeyMismatch, "CN=leaf");
    }
}

#[test]
fn every_pair_is_served_but_that_of_an_authority() {
    let (lab, pki) = (Lab::new(), Pki::new());
    let folder = lab.folder(
        "tls",
        &[
            ("account.key", &pki.root.issue("unused").key_pem()),
            ("b.pem", &pki.middle.issue("b").key_and_pem()),
            ("ca.crt", &Identity::authority("unrelated").pem()),
            ("ca.key", &asn1::encrypted_key(&asn1::pbkdf2(1))),
            ("issuing.pem", &pki.middle.key_and_pem()),
            ("tls.crt", &pki.leaf.pem()),
            ("tls.key", &pki.leaf.key_pem()),
        ],
    );
    let generation = keys(folder.clone()).unwrap();
    assert_eq!(
        leaves(&generation),
        [("b.pem", "CN=b"), ("tls.key", "CN=leaf")]
    );
    assert_warns(&generation, "not served: account.key");
    assert_eq!(leaves(&keys(folder.alias("tls.key")).unwrap()).len(), 1);
}

#[test]
fn a_trust_folder_leaves_out_only_the_leaves_of_its_own_keys() {
    let (lab, pki) = (Lab::new(), Pki::new());
    lab.write("key", pki.leaf.key_pem());
    let encrypted = lab.openssl("pkcs8 -topk8 -in key -passout pass:unknown");
    for key in [lab.read("key"), encrypted] {
        let folder = lab.folder(
            "tls",
            &[
                ("peer.crt", &pki.root.issue("peer").pem()),
                ("root.crt", &pki.root.pem()),
                ("root.key", &pki.root.key_pem()),
                ("server.crt", &pki.full_chain()),
                ("server.key", &key),
            ],
        );
        assert_eq!(trusted(&trust(folder).unwrap()), ["CN=peer", "CN=root"]);
    }

    let own = Identity::self_signed(authority_params("own"));
    for (authority, name) in [(&pki.root, "CN=root"), (&own, "CN=own")] {
        let folder = lab.folder(
            "tls",
            &[
                ("ca.crt", &authority.pem()),
                ("tls.crt", &own.pem()),
                ("tls.key", &own.key_pem()),
            ],
        );
        assert_eq!(trusted(&trust(folder).unwrap()), [name]);
    }
}

#[test]
fn a_folder_of_lists_and_the_lists_of_a_trust_folder_are_in_force() {
    let (lab, ca) = (Lab::new(), Identity::authority("ca"));
    let list = ca.list(1, -1, 1, &[]);
    let folder = lab.folder(
        "trust",
        &[
            ("0a1b2c3d.r0", &list),
            ("ca.crl", &list),
            ("ca.crt", &ca.pem()),
        ],
    );
    let as_lists = storewatch::check(None, Some(bytes(ca.pem())), Some(folder.clone()));
    for generation in [trust(folder).unwrap(), as_lists.unwrap()] {
        assert_eq!(generation.revocation_lists().len(), 1);
        assert_eq!(generation.warnings(), [""; 0]);
    }
}

#[test]
fn the_limits_cover_a_folder_and_several_sources_as_a_whole() {
    let (lab, ca) = (Lab::new(), Identity::authority("ca"));
    let costly = asn1::encrypted_key(&asn1::pbkdf2(5_000_000)).repeat(3);
    let folder = lab.folder("keys", &[("a.key", &costly), ("b.key", &costly)]);
    assert_refused(keys(folder), LimitExceeded, "20,000,000");

    let filler = asn1::sequence(&[&asn1::integer(0), &asn1::integer(0)]).repeat(130_000);
    let many = [&ca.certificate.der()[..], &filler].concat();
    assert!(trust(bytes(&many)).is_ok());
    assert_refused(
        trust(bytes(&many).and(bytes(&many))),
        LimitExceeded,
        "250,000",
    );
    let folder = lab.folder("trust", &[("a.der", &many), ("b.der", &many)]);
    assert_refused(trust(folder), LimitExceeded, "250,000");
}

#[test]
fn several_sources_are_joined_and_duplicates_count_once() {
    let (lab, _, ca) = Lab::with_leaf();
    let pkcs12 =
        bytes(lab.openssl("pkcs12 -export -nokeys -in ca.crt -passout pass:x")).password("x");
    let other = Identity::authority("other");
    let store = pkcs12
        .and(bytes(other.pem() + &ca.pem()).password("unused"))
        .and(lab.folder("empty", &[]))
        .and(bytes(ca.list(1, -1, 1, &[])));
    let generation = trust(store.clone()).unwrap();
    assert_eq!(trusted(&generation), ["CN=ca", "CN=other"]);
    assert_ne!(
        generation.trusted()[0].alias(),
        generation.trusted()[1].alias()
    );
    assert_eq!(generation.revocation_lists().len(), 1);
    assert_refused(
        trust(store.and(lab.store("leaf.key"))),
        NoCertificate,
        "leaf.key: ",
    );
}
