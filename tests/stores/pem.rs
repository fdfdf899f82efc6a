//! PEM, DER and PKCS#7, and password files.

use storewatch::ErrorCode::*;

use crate::asn1;
use crate::lab::*;
use crate::pki::{Identity, day, params};

const LEGACY: &str = "-provider default -provider legacy";

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(unit)
        .collect()
}

#[test]
fn blocks_in_any_order_give_the_same_chain() {
    let root = Identity::authority("root");
    let middle = root.issue_authority("middle");
    let leaf = middle.issue("leaf");
    let blocks = [leaf.key_pem(), leaf.pem(), middle.pem(), root.pem()];
    for order in 0..24 {
        let mut left = blocks.to_vec();
        let picks = [order % 4, order / 4 % 3, order / 12, 0];
        let generation = keys(bytes(picks.map(|pick| left.remove(pick)).concat())).unwrap();
        assert_eq!(chain(&generation), ["CN=leaf", "CN=middle", "CN=root"]);
        assert_eq!(generation.keys()[0].private_key(), leaf.key.serialize_der());
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let (_lab, leaf, ca) = Lab::with_leaf();
    let blocks = [leaf.key_pem(), leaf.pem(), ca.pem()];
    let clean = blocks.concat();
    let each = |change: fn(&str) -> String| blocks.each_ref().map(|it| change(it)).concat();
    let cases = [
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("one line", clean.replace('\n', " ")),
        (
            "YAML",
            format!("tls: |\n    {}", clean.replace('\n', "\n    ")),
        ),
        ("spaces and blank lines", clean.replace('\n', " \t\n\n")),
        ("no-break spaces", clean.replace('\n', "\n\u{a0}")),
        ("C string", format!("{clean}\0")),
        ("repeated", format!("{clean}{}{}", leaf.pem(), ca.pem())),
        ("byte-order marks", each(|block| format!("\u{feff}{block}"))),
        ("rulers", each(|block| format!("-------{block}"))),
        ("no final line ends", each(|block| block.trim_end().into())),
        (
            "notes",
            each(|block| format!("0 s:Zürich\n----------\n{block}---\n")),
        ),
    ];
    for (case, text) in cases {
        assert_serves_leaf(bytes(text), case);
    }
    assert_serves_leaf(bytes(utf16(&clean, u16::to_le_bytes)), "UTF-16LE");
    assert_serves_leaf(bytes(utf16(&clean, u16::to_be_bytes)), "UTF-16BE");
    assert_serves_leaf(
        bytes([b"# Z\xfcrich\n", clean.as_bytes()].concat()),
        "Latin-1",
    );
}

#[test]
fn a_block_that_is_commented_out_is_not_trusted() {
    let [old, new] = ["old", "new"].map(|name| Identity::authority(name).pem());
    let old: String = old.lines().map(|line| format!("# {line}\n")).collect();
    assert_eq!(trusted(&trust(bytes(old + &new)).unwrap()), ["CN=new"]);
}

#[test]
fn a_damaged_block_refuses_the_whole_file() {
    let [first, second] = ["first", "second"].map(|name| Identity::authority(name).pem());
    let without_line = |number: usize| {
        let mut lines: Vec<_> = second.split_inclusive('\n').collect();
        lines.remove(number.min(lines.len() - 1));
        trust(bytes([&*first, &lines.concat(), &first].concat()))
    };
    assert_refused(without_line(0), Malformed, "no BEGIN line");
    assert_refused(without_line(usize::MAX), Truncated, "cut short");
    let place = format!("CERTIFICATE at line {}", first.lines().count() + 1);
    assert_refused(without_line(2), Malformed, &place);

    let starred = first.clone() + &second.replacen('M', "*", 1);
    assert_refused(trust(bytes(starred)), Malformed, "base64");
    let mixed = [first.as_bytes(), &utf16(&second, u16::to_le_bytes)].concat();
    assert_refused(trust(bytes(mixed)), Malformed, "zero bytes");
    let hole = [first.as_bytes(), &[0; 512]].concat();
    assert_refused(trust(bytes(hole)), Malformed, "zero bytes");
}

#[test]
fn a_block_with_mangled_markers_does_not_pass_for_a_note() {
    let [whole, block] = ["whole", "mangled"].map(|name| Identity::authority(name).pem());
    let place = format!("line {}: a BEGIN line", whole.lines().count() + 1);
    for mangled in [
        block.replace("-----", "----"),
        block.replace("-----", "\u{2014}\u{2013}"),
        block.replace(' ', "\u{a0}"),
        block.replace(' ', "\n"),
        "-----BEGIN\n".into(),
    ] {
        for after in ["", &whole] {
            let file = [&whole, &mangled, after].concat();
            assert_refused(trust(bytes(file)), Malformed, &place);
        }
    }
    let notes = "BEGIN ours\n--- BEGIN ours ---\nCN=RE-BEGIN\n# ----BEGIN\n";
    assert!(trust(bytes([notes, &whole, notes].concat())).is_ok());
}

#[test]
fn a_block_that_is_still_a_json_string_is_explained() {
    let escaped = serde_json::to_string(&Identity::authority("ca").pem()).unwrap();
    assert_refused(trust(bytes(escaped)), Malformed, "as in JSON");
}

#[test]
fn every_type_of_key_is_read_in_every_encoding() {
    let (lab, _, ca) = Lab::with_leaf();
    lab.write("ca.key", ca.key_pem());
    lab.openssl("dsaparam -out dsa.parameters 1024");
    let curve = |name| format!("ec -pkeyopt ec_paramgen_curve:{name}");
    let mut types = ["P-256", "P-384", "P-521", "secp256k1", "brainpoolP256r1"]
        .map(curve)
        .to_vec();
    types.extend(
        [
            "rsa:1024",
            "rsa:2048",
            "dsa:dsa.parameters",
            "ed25519",
            "ed448",
        ]
        .map(Into::into),
    );
    types.push("rsa-pss -pkeyopt rsa_keygen_bits:1024".into());
    types.push("rsa:1024 -pkeyopt rsa_keygen_primes:3".into());
    for kind in types {
        lab.openssl(&format!(
            "req -newkey {kind} -nodes -keyout k -subj /CN=leaf -out request"
        ));
        // Without extensions, OpenSSL 3.0 writes X.509 version 1.
        let leaf = lab.openssl("x509 -req -in request -CA ca.crt -CAkey ca.key -set_serial 1");
        let certificates = bytes([&leaf, ca.pem().as_bytes()].concat());
        let mut encodings = vec![lab.read("k"), lab.openssl("pkey -in k -outform DER")];
        if !kind.starts_with("ed") && !kind.starts_with("rsa-pss") {
            encodings.push(lab.openssl("pkey -in k -traditional"));
        }
        for key in encodings {
            let store = certificates.clone().key_file(lab.write("key", key));
            let generation = keys(store).expect(&kind);
            assert_eq!(chain(&generation), ["CN=leaf", "CN=ca"], "{kind}");
            let cannot_be_matched = kind == "ed448" || kind.starts_with("dsa");
            assert_eq!(
                generation.warnings().len(),
                usize::from(cannot_be_matched),
                "{kind}"
            );

            lab.write(
                "served",
                asn1::pem("PRIVATE KEY", generation.keys()[0].private_key()),
            );
            let public = |file| lab.openssl(&format!("pkey -pubout -in {file}"));
            assert_eq!(public("served"), public("k"), "{kind}");
        }
    }
}

#[test]
fn a_compressed_point_matches_its_key() {
    let (lab, ..) = Lab::with_leaf();
    lab.openssl("ec -in leaf.key -conv_form compressed -out compressed.key");
    let certificate = lab.openssl("req -x509 -key compressed.key -subj /CN=leaf");
    let generation = keys(bytes(certificate).key_file(lab.path("leaf.key"))).unwrap();
    assert_eq!(generation.warnings(), [""; 0]);
}

#[test]
fn keys_are_decrypted_in_each_way_that_openssl_writes() {
    let (lab, leaf, ca) = Lab::with_leaf();
    let mut ways = vec!["pkcs8 -topk8 -scrypt -scrypt_N 64".to_owned()];
    let ciphers = "aes128 aes192 aes256 aria128 aria192 aria256 camellia128 camellia192 \
                   camellia256 des des3 rc2 rc2-40-cbc rc2-64-cbc";
    for cipher in ciphers.split_whitespace() {
        ways.push(format!("pkcs8 -topk8 -v2 {cipher}"));
        ways.push(format!("pkey -traditional -{cipher}"));
    }
    for hash in "MD5 SHA1 SHA224 SHA384 SHA512 SHA512-224 SHA512-256".split(' ') {
        ways.push(format!("pkcs8 -topk8 -v2 aes128 -v2prf hmacWith{hash}"));
    }
    let schemes = "MD5-DES MD5-RC2-64 SHA1-DES SHA1-RC2-64 SHA1-RC4-128 SHA1-RC4-40 SHA1-3DES \
                   SHA1-2DES SHA1-RC2-128 SHA1-RC2-40";
    ways.extend(
        schemes
            .split_whitespace()
            .map(|it| format!("pkcs8 -topk8 -v1 PBE-{it}")),
    );
    ways.push("pkcs8 -topk8 -outform DER".into());
    for way in ways {
        lab.openssl(&format!(
            "{way} {LEGACY} -in leaf.key -passout pass:pässword -out key"
        ));
        let store = bytes(leaf.pem() + &ca.pem()).key_file(lab.path("key"));
        assert_serves_leaf(store.clone().password("pässword"), &way);
        assert_serves_leaf(
            store.clone().password("other").key_password("pässword"),
            &way,
        );
        assert_refused(
            keys(store.clone().password("other")),
            WrongPassword,
            "key file",
        );
        assert_refused(keys(store), WrongPassword, "no password is set");
    }
}

#[test]
fn a_password_file_loses_its_last_line_ends_and_nothing_else() {
    let (lab, ..) = Lab::with_leaf();
    lab.write("password", " sécret \n");
    let store = bytes(lab.pkcs12("-passout file:password"));
    let with = |content: &[u8]| store.clone().password_file(lab.write("password", content));
    for text in [
        " sécret ",
        " sécret \n",
        " sécret \r\n",
        "\u{feff} sécret \r\n",
        " sécret \n\n",
        " sécret \r\n \t\r\n\r\n",
    ] {
        assert_serves_leaf(with(text.as_bytes()), text);
    }
    assert_serves_leaf(with(&utf16(" sécret \r\n", u16::to_le_bytes)), "UTF-16");
    let file = lab.path("password").display().to_string();
    for text in ["sécret\n", " sécret \nmore\n"] {
        assert_refused(keys(with(text.as_bytes())), WrongPassword, &file);
    }
    assert_refused(
        keys(with(b" s\xe9cret \n")),
        WrongPassword,
        "Save it as UTF-8",
    );
}

#[test]
fn der_and_pkcs7_are_read() {
    let (lab, leaf, ca) = Lab::with_leaf();
    let pkcs7 = lab.openssl("crl2pkcs7 -nocrl -certfile ca.crt -certfile leaf.crt -outform DER");
    let cases = [
        (
            "DER",
            [&ca.certificate.der()[..], leaf.certificate.der(), b"\n"].concat(),
        ),
        ("PKCS#7 as PEM", asn1::pem("PKCS7", &pkcs7).into()),
        (
            "PKCS#7 as Windows labels it",
            asn1::pem("CERTIFICATE", &pkcs7).into(),
        ),
        ("PKCS#7", pkcs7),
    ];
    for (case, content) in cases {
        assert_eq!(
            trusted(&trust(bytes(&content)).unwrap()),
            ["CN=ca", "CN=leaf"],
            "{case}"
        );
        assert_serves_leaf(bytes(content).key_file(lab.path("leaf.key")), case);
    }
}

#[test]
fn a_certificate_that_is_not_for_tls_is_not_trusted() {
    let (lab, leaf, ca) = Lab::with_leaf();
    let marked = |how: &str| lab.openssl(&format!("x509 -in ca.crt -trustout {how}"));
    for how in [
        "",
        "-addtrust serverAuth -setalias ca",
        "-addreject emailProtection",
    ] {
        assert_eq!(
            trusted(&trust(bytes(marked(how))).unwrap()),
            ["CN=ca"],
            "{how}"
        );
    }
    for how in [
        "-addreject serverAuth",
        "-addtrust serverAuth -addreject clientAuth",
        "-addreject anyExtendedKeyUsage",
        "-addtrust emailProtection",
    ] {
        let file = [ca.pem().as_bytes(), &marked(how), leaf.pem().as_bytes()].concat();
        let generation = trust(bytes(file)).unwrap();
        assert_eq!(trusted(&generation), ["CN=leaf"], "{how}");
        assert_warns(&generation, "not trusted: CN=ca");
    }
}

#[test]
fn each_of_several_keys_finds_its_own_chain() {
    // The two authorities differ only in their keys.
    let authorities = ["ca", "ca"].map(Identity::authority);
    let leaves = authorities.each_ref().map(|ca| ca.issue("leaf"));
    let certificates = authorities.iter().chain(&leaves).rev().map(Identity::pem);
    let file: String = leaves
        .iter()
        .map(Identity::key_pem)
        .chain(certificates)
        .collect();
    for (alias, index) in [("1", 0), ("2", 1)] {
        let generation = keys(bytes(&file).alias(alias)).unwrap();
        let served: Vec<_> = generation.keys()[0]
            .chain()
            .iter()
            .map(|it| it.der())
            .collect();
        let expected = [&leaves[index], &authorities[index]].map(|it| &it.certificate.der()[..]);
        assert_eq!(served, expected);
    }
    assert_eq!(keys(bytes(&file)).unwrap().keys().len(), 2);
}

#[test]
fn a_cross_signed_issuer_stays_in_the_chain() {
    let [old_root, new_root] = ["old", "new"].map(Identity::authority);
    let middle = new_root.issue_authority("middle");
    let crossed = old_root.sign(middle.params.clone(), middle.same_key());
    let file = middle.issue("leaf").key_and_pem() + &middle.pem() + &crossed.pem();
    assert_eq!(
        chain(&keys(bytes(file)).unwrap()),
        ["CN=leaf", "CN=middle", "CN=middle"]
    );
}

#[test]
fn the_renewed_one_of_two_certificates_for_a_key_is_served() {
    let (_lab, leaf, ca) = Lab::with_leaf();
    let mut renewed = params("renewed");
    renewed.not_after = day(90);
    let renewed = ca.sign(renewed, leaf.same_key());
    let generation = keys(bytes(leaf.key_and_pem() + &renewed.pem() + &ca.pem())).unwrap();
    assert_eq!(chain(&generation), ["CN=renewed", "CN=ca"]);
    assert_warns(&generation, "not served: CN=leaf");
}

#[test]
fn what_is_left_out_is_named() {
    let (_lab, leaf, ca) = Lab::with_leaf();
    let spare_key = keys(bytes(ca.key_pem() + &leaf.key_and_pem())).unwrap();
    assert_warns(&spare_key, "keys without a certificate are not served: 1");
    let odd = trust(bytes(ca.pem() + &asn1::pem("CERTIFICAT", b"x"))).unwrap();
    assert_warns(&odd, "ignored: CERTIFICAT");
}
