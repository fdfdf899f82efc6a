//! Valid files that common tools write in an unusual way.

use rcgen::KeyPair;
use storewatch::ErrorCode::*;

use crate::asn1::{self, octets, oid, sequence, typed, value};
use crate::lab::*;
use crate::pki::{Identity, params};

#[test]
fn padding_after_der_changes_nothing() {
    let (lab, leaf, ca) = Lab::with_leaf();
    lab.write("list", ca.list(1, -1, 1, &[]));
    let list = lab.openssl("crl -in list -outform DER");
    let pkcs7 = lab.openssl("crl2pkcs7 -nocrl -certfile ca.crt -outform DER");
    let (key, pkcs12) = (leaf.key.serialize_der(), lab.pkcs12(""));
    for padding in [&[0][..], &[0; 4], &[0; 4096], &[0xff; 7], b"\r\n\0\x1a"] {
        let padded = |der: &[u8]| [der, padding].concat();
        let block = |label, der: &[u8]| asn1::pem(label, &padded(der)).into_bytes();
        let root = ca.certificate.der();
        for store in [
            padded(root),
            padded(&pkcs7),
            block("CERTIFICATE", root),
            block("PKCS7", &pkcs7),
        ] {
            let generation = trust(bytes(store)).unwrap();
            assert_eq!(generation.trusted()[0].certificate().der(), &root[..]);
        }
        for store in [padded(&list), block("X509 CRL", &list)] {
            let generation = storewatch::check(None, Some(bytes(ca.pem())), Some(bytes(store)));
            assert_eq!(generation.unwrap().revocation_lists()[0].der(), list);
        }
        let joined = [padded(&key), padded(leaf.certificate.der()), padded(root)];
        assert_serves_leaf(bytes(joined.concat()), "DER");
        assert_serves_leaf(bytes(padded(&pkcs12)).password(PASSWORD), "PKCS12");
        let text = [block("PRIVATE KEY", &key), (leaf.pem() + &ca.pem()).into()];
        assert_serves_leaf(bytes(text.concat()), "PEM");
    }
    let junk = [&pkcs7[..], &[0, 0, 4, 1, 7]].concat();
    assert_refused(trust(bytes(junk)), Malformed, "not valid");
}

#[test]
fn a_pkcs12_leaf_is_found_wherever_the_key_identifier_is() {
    let (_lab, leaf, ca) = Lab::with_leaf();
    let key_id = sequence(&[&oid("1.2.840.113549.1.9.21"), &value(0x31, &octets(b"id"))]);
    let bag = |kind: &str, content: &[u8], has_id: bool| {
        let attributes = value(0x31, if has_id { &key_id } else { &[] });
        let kind = oid(&format!("1.2.840.113549.1.12.10.1.{kind}"));
        sequence(&[&kind, &value(0xa0, content), &attributes])
    };
    let certificate = |of: &Identity, has_id| {
        bag(
            "3",
            &typed("1.2.840.113549.1.9.22.1", &octets(of.certificate.der())),
            has_id,
        )
    };
    let store = |bags: [Vec<u8>; 2]| {
        let bags = [bag("1", &leaf.key.serialize_der(), true), bags.concat()];
        bytes(asn1::pkcs12(&asn1::safes(&bags.concat()), &[]))
    };
    for order in [[&ca, &leaf], [&leaf, &ca]] {
        let on_all = store(order.map(|it| certificate(it, true)));
        assert_eq!(trusted(&trust(on_all.clone()).unwrap()), ["CN=leaf"]);
        assert_serves_leaf(on_all, "on every certificate");
    }
    let on_root = store([certificate(&ca, true), certificate(&leaf, false)]);
    assert_serves_leaf(on_root, "on the root alone");
}

#[test]
fn the_signature_tells_two_issuers_of_one_name_apart() {
    let lab = Lab::new();
    let [old, new] = ["ca", "ca"].map(Identity::authority);
    // Unlike `Identity::issue`, this leaves out the identifier of the issuer's key.
    let key = KeyPair::generate().unwrap();
    let issuer = rcgen::Issuer::from_params(&new.params, &new.key);
    let leaf = params("leaf").signed_by(&key, &issuer).unwrap().pem();
    lab.write("leaf.key", key.serialize_pem());
    lab.write("leaf.crt", &leaf);
    for issuers in [old.pem() + &new.pem(), new.pem() + &old.pem()] {
        lab.write("ca.crt", &issuers);
        for store in [
            bytes(key.serialize_pem() + &issuers + &leaf),
            bytes(lab.pkcs12("")),
        ] {
            let generation = keys(store.password(PASSWORD)).unwrap();
            let above = generation.keys()[0].chain()[1..].iter().map(|it| it.der());
            assert_eq!(above.collect::<Vec<_>>(), [&new.certificate.der()[..]]);
        }
    }
    let beside = |authority: &Identity| {
        let store = bytes(key.serialize_pem() + &leaf);
        storewatch::check(Some(store), Some(bytes(authority.pem())), None).unwrap()
    };
    assert_warns(&beside(&old), "lacks its issuer");
    assert_eq!(beside(&new).warnings(), [""; 0]);
}

#[test]
fn a_leaf_with_the_name_of_its_issuer_keeps_its_chain() {
    let ca = Identity::authority("same");
    let key = KeyPair::generate().unwrap();
    let issuer = rcgen::Issuer::from_params(&ca.params, &ca.key);
    let leaf = params("same").signed_by(&key, &issuer).unwrap().pem();
    let generation = keys(bytes(key.serialize_pem() + &leaf + &ca.pem())).unwrap();
    assert_eq!(chain(&generation), ["CN=same", "CN=same"]);
}

#[test]
fn a_key_with_explicit_parameters_is_served_under_the_name_of_its_curve() {
    let lab = Lab::new();
    for curve in ["prime256v1", "secp384r1", "secp521r1", "secp256k1"] {
        lab.openssl(&format!(
            "ecparam -name {curve} -genkey -noout -param_enc explicit -out sec1"
        ));
        lab.openssl("pkey -in sec1 -out pkcs8");
        lab.openssl("ec -in sec1 -param_enc named_curve -out named");
        let certificate = |key| bytes(lab.openssl(&format!("req -x509 -key {key} -subj /CN=leaf")));
        for key in ["sec1", "pkcs8"] {
            let generation = keys(certificate("named").key_file(lab.path(key))).expect(curve);
            assert_eq!(generation.warnings(), [""; 0]);
            let named = lab.openssl("pkcs8 -topk8 -nocrypt -in named -outform DER");
            assert_eq!(generation.keys()[0].private_key(), named, "{curve} {key}");
        }
        let explicit = keys(certificate("sec1").key_file(lab.path("sec1"))).unwrap();
        assert_warns(&explicit, "explicit curve parameters");
    }
}

#[test]
fn an_unsupported_algorithm_is_refused_by_name() {
    let (lab, ..) = Lab::with_leaf();
    for (options, name) in [
        ("-macalg md4", "MD4"),
        ("-macalg ripemd160", "RIPEMD-160"),
        ("-macalg sm3", "SM3"),
        ("-macalg blake2b512", "BLAKE2"),
        ("-keypbe bf-cbc", "Blowfish"),
        ("-certpbe cast5-cbc", "CAST5"),
        ("-keypbe seed-cbc", "SEED"),
        ("-keypbe sm4-cbc", "SM4"),
        ("-keypbe aes-128-ofb", "AES in another mode"),
    ] {
        let store = bytes(lab.pkcs12(&format!("-legacy {options}")));
        assert_refused(keys(store.password(PASSWORD)), Unsupported, name);
    }
}

#[test]
fn stray_spaces_after_a_password_do_no_harm() {
    let (lab, ..) = Lab::with_leaf();
    let file = lab.write("password", format!("{PASSWORD} \t\r\n"));
    assert_serves_leaf(bytes(lab.pkcs12("")).password_file(file), "spaces");
}

#[test]
fn a_password_that_ends_in_a_line_end_still_opens() {
    let (lab, ..) = Lab::with_leaf();
    let mut export = lab.command(
        "openssl",
        "pkcs12 -export -inkey leaf.key -in leaf.crt -certfile ca.crt",
    );
    let store = export.args(["-passout", "pass:secret\n"]).output().unwrap();
    for text in ["secret\n", "secret\n\n", "secret\n\n\n"] {
        let file = lab.write("password", text);
        assert_serves_leaf(bytes(&store.stdout).password_file(&file), text);
        let both = bytes(&store.stdout)
            .password_file(&file)
            .key_password_file(&file);
        assert_serves_leaf(both, text);
    }
    let without = bytes(&store.stdout).password_file(lab.write("password", "secret"));
    assert_refused(keys(without), WrongPassword, "password");
}
