//! PKCS12 as OpenSSL and streaming writers make it.

use aws_lc_rs::{hmac, pbkdf2};
use storewatch::ErrorCode::*;

use crate::asn1::{self, integer, octets, oid, sequence, typed};
use crate::lab::*;
use crate::pki::{Identity, day};

#[test]
fn every_cipher_and_mac_of_openssl_is_read() {
    let (lab, ..) = Lab::with_leaf();
    for options in [
        "",
        "-legacy",
        "-legacy -descert",
        "-legacy -keypbe PBE-SHA1-RC4-128 -certpbe PBE-SHA1-2DES",
        "-keypbe AES-128-CBC -certpbe CAMELLIA-256-CBC -macalg sha512",
        "-macalg md5",
        "-macalg sha224",
        "-macalg sha384",
        "-macalg sha512-256",
        "-macalg sha3-224",
        "-macalg sha3-256",
        "-macalg sha3-384",
        "-macalg sha3-512",
        "-noiter -nomaciter",
        "-nomac",
        "-keypbe NONE -certpbe NONE",
        "-LMK -CSP provider -keyex",
    ] {
        let store = bytes(lab.pkcs12(options));
        assert_serves_leaf(store.clone().password(PASSWORD), options);
        assert_refused(
            keys(store.password("other")),
            WrongPassword,
            "password is wrong",
        );
    }
}

#[test]
fn empty_and_non_ascii_passwords_work() {
    let (lab, ..) = Lab::with_leaf();
    for options in ["", "-legacy"] {
        for password in ["", "pässwörd密码😀"] {
            let store = bytes(lab.pkcs12(&format!("{options} -passout pass:{password}")));
            assert_serves_leaf(store.password(password), password);
        }
        let empty = bytes(lab.pkcs12(&format!("{options} -passout pass:")));
        assert_serves_leaf(empty, "no password for an empty one");
        // OpenSSL 1.0 took the two bytes of "ä" for these two characters.
        let old = bytes(lab.pkcs12("-legacy -passout pass:Ã¤"));
        assert_serves_leaf(old.password("ä"), "OpenSSL 1.0");
    }
}

#[test]
fn ber_is_read() {
    let (lab, ..) = Lab::with_leaf();
    // Rewriting the inside would break a MAC.
    for (options, levels) in [
        ("", 0),
        ("-nomac -certpbe AES-128-CBC", 1),
        ("-nomac -certpbe NONE", 2),
    ] {
        let ber = asn1::to_ber(&lab.pkcs12(options), levels);
        assert!(ber.starts_with(&[0x30, 0x80]));
        assert_serves_leaf(bytes(ber).password(PASSWORD), options);
    }
}

#[test]
fn pbmac1_is_verified() {
    let (_lab, leaf, ca) = Lab::with_leaf();
    let certificate_bag = |der: &[u8]| {
        typed(
            "1.2.840.113549.1.12.10.1.3",
            &typed("1.2.840.113549.1.9.22.1", &octets(der)),
        )
    };
    // No attribute ties the key to a certificate, and the leaf is not the first.
    let bags = [
        certificate_bag(ca.certificate.der()),
        certificate_bag(leaf.certificate.der()),
        typed("1.2.840.113549.1.12.10.1.1", &leaf.key.serialize_der()),
    ];
    let safes = asn1::safes(&bags.concat());
    let mut key = [0; 32];
    let iterations = 100.try_into().unwrap();
    pbkdf2::derive(
        pbkdf2::PBKDF2_HMAC_SHA256,
        iterations,
        asn1::SALT,
        PASSWORD.as_bytes(),
        &mut key,
    );
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &safes);
    let parameters = sequence(&[&asn1::pbkdf2(100), &sequence(&[&oid(asn1::HMAC_SHA256)])]);
    let algorithm = sequence(&[&oid("1.2.840.113549.1.5.14"), &parameters]);
    let digest = sequence(&[&algorithm, &octets(tag.as_ref())]);
    let mac = sequence(&[&digest, &octets(b"unused"), &integer(1)]);

    let store = bytes(asn1::pkcs12(&safes, &mac));
    assert_serves_leaf(store.clone().password(PASSWORD), "PBMAC1");
    assert_refused(keys(store.password("other")), WrongPassword, "the store");
}

#[test]
fn damage_is_told_from_a_wrong_password() {
    let (lab, ..) = Lab::with_leaf();
    let mut store = lab.pkcs12("");
    // This is the last byte of the MAC's iteration count.
    *store.last_mut().unwrap() ^= 1;
    assert_refused(
        keys(bytes(store).password(PASSWORD)),
        Malformed,
        "integrity check fails",
    );
}

#[test]
fn a_trust_store_from_openssl_is_trusted_without_marks() {
    let (lab, leaf, ca) = Lab::with_leaf();
    lab.write("both.crt", ca.pem() + &leaf.pem());
    let store = bytes(
        lab.openssl("pkcs12 -export -nokeys -in both.crt -caname a -caname A -passout pass:x"),
    );
    let generation = trust(store.clone().password("x")).unwrap();
    assert_eq!(trusted(&generation), ["CN=ca", "CN=leaf"]);
    let aliases: Vec<_> = generation
        .trusted()
        .iter()
        .map(|entry| entry.alias())
        .collect();
    assert_eq!(aliases, ["a", "a-2"]);
    let second = trust(store.clone().password("x").alias("a-2")).unwrap();
    assert_eq!(trusted(&second), ["CN=leaf"]);
    assert_refused(trust(store.clone()), WrongPassword, "no password is set");
    assert_refused(keys(store.password("x")), NoKey, "swapped");
}

#[test]
fn a_key_store_trusts_its_leaf_and_not_its_chain() {
    let (lab, ..) = Lab::with_leaf();
    let generation = trust(bytes(lab.pkcs12("")).password(PASSWORD)).unwrap();
    assert_eq!(trusted(&generation), ["CN=leaf"]);
}

#[test]
fn a_key_without_its_certificate_is_refused() {
    let (lab, ..) = Lab::with_leaf();
    let store = bytes(lab.openssl("pkcs12 -export -nocerts -inkey leaf.key -passout pass:x"));
    assert_refused(
        keys(store.password("x")),
        NoCertificate,
        "has no certificate",
    );
}

#[test]
fn the_first_issuer_that_fits_is_served() {
    let lab = Lab::new();
    let [old, new] = ["old", "new"].map(Identity::authority);
    // A root's cross-signed copy ends sooner than the root, and is all that old peers can verify.
    let mut crossed = new.params.clone();
    crossed.not_after = day(9);
    let crossed = old.sign(crossed, new.same_key());
    let leaf = new.issue("leaf");
    lab.write("leaf.key", leaf.key_pem());
    lab.write("leaf.crt", leaf.pem());
    for (first, second) in [(&crossed, &new), (&new, &crossed)] {
        let issuers = first.pem() + &second.pem();
        lab.write("ca.crt", &issuers);
        for store in [bytes(lab.pkcs12("")), bytes(leaf.key_and_pem() + &issuers)] {
            let generation = keys(store.password(PASSWORD)).unwrap();
            let issuer = &generation.keys()[0].chain()[1];
            assert_eq!(issuer.der(), &first.certificate.der()[..]);
        }
    }
}
