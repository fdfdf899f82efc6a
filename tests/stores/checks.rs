//! What is refused, what only warns, and how each is explained.

use std::time::{Duration, SystemTime};

use rcgen::{DnType, DnValue, KeyPair, date_time_ymd};
use storewatch::ErrorCode::*;

use crate::asn1;
use crate::lab::*;
use crate::pki::{Identity, authority_params, day, params};

#[test]
fn the_usual_mistakes_are_explained() {
    let (lab, leaf, ca) = Lab::with_leaf();
    let request = lab.openssl("req -new -key leaf.key -subj /CN=leaf");
    let der_request = lab.openssl("req -new -key leaf.key -subj /CN=leaf -outform DER");
    let with_key = |content: &[u8]| bytes(content).key_file(lab.path("leaf.key"));
    let ssh_key = asn1::pem("OPENSSH PRIVATE KEY", b"key");
    for (store, code, words) in [
        (bytes(""), Truncated, "empty"),
        (bytes("\n\n\n\n"), Truncated, "cut short"),
        (bytes("LS0tLS1CRUdJTiBDRVJU"), Malformed, "base64"),
        (bytes(leaf.pem()), NoKey, "no private key"),
        (bytes(leaf.key_pem()), NoCertificate, "has no certificate"),
        (
            bytes(ssh_key + &leaf.pem()),
            Unsupported,
            "OPENSSH PRIVATE KEY",
        ),
        (with_key(&request), SigningRequest, "Have an authority sign"),
        (with_key(&der_request), SigningRequest, "signing request"),
        (
            with_key(ca.issue("other").pem().as_bytes()),
            KeyMismatch,
            "CN=other",
        ),
        (
            with_key(&lab.pkcs12("")),
            InvalidArgument,
            "holds its own keys",
        ),
        (
            lab.store("leaf.key").key_file(lab.path("leaf.crt")),
            NoKey,
            "leaf.crt",
        ),
    ] {
        assert_refused(keys(store), code, words);
    }
    let path = lab.path("leaf.key").display().to_string();
    assert_refused(trust(lab.store("leaf.key")), NoCertificate, &path);
}

#[test]
fn a_mismatch_is_found_for_every_type_of_key() {
    let (lab, leaf, _) = Lab::with_leaf();
    for kind in [
        "rsa:1024",
        "ed25519",
        "ec -pkeyopt ec_paramgen_curve:brainpoolP256r1",
    ] {
        for name in ["a", "b"] {
            lab.openssl(&format!("req -x509 -newkey {kind} -nodes -keyout {name}.key -out {name}.crt -subj /CN={name}"));
        }
        let key = lab.path("b.key");
        assert_refused(
            keys(lab.store("a.crt").key_file(&key)),
            KeyMismatch,
            "different pairs",
        );
        assert_refused(
            keys(bytes(leaf.pem()).key_file(&key)),
            KeyMismatch,
            "different pairs",
        );
    }
}

#[test]
fn a_key_whose_secret_half_is_damaged_is_refused() {
    let lab = Lab::new();
    for (kind, secret_at) in [
        ("rsa:512", 120),
        ("rsa:1024", 200),
        ("rsa:1024", 560),
        ("rsa:1024 -pkeyopt rsa_keygen_primes:3", 200),
        ("rsa:2048", 400),
        ("ec -pkeyopt ec_paramgen_curve:P-256", 20),
    ] {
        lab.openssl(&format!(
            "req -x509 -newkey {kind} -nodes -keyout key -out crt -subj /CN=a"
        ));
        lab.openssl("pkey -in key -traditional -out traditional");
        let mut key = lab.openssl("asn1parse -in traditional -noout -out /dev/stdout");
        assert!(keys(lab.store("crt").key_file(lab.write("key", &key))).is_ok());
        key[secret_at] ^= 1;
        let store = lab.store("crt").key_file(lab.write("key", key));
        assert_refused(keys(store), Malformed, "do not fit together");
    }
}

#[test]
fn a_new_leaf_must_be_within_its_dates() {
    let ca = Identity::authority("ca");
    assert_refused(
        keys(bytes(ca.issue_for("old", -9, -1).key_and_pem())),
        Expired,
        "CN=old expired on",
    );
    assert_refused(
        keys(bytes(ca.issue_for("early", 1, 9).key_and_pem())),
        NotYetValid,
        "clock",
    );
}

#[test]
fn an_expired_leaf_starts_and_then_blocks_no_reload() {
    let (lab, leaf, ca) = Lab::with_leaf();
    let expired = ca.issue_for("old", -9, -1).key_and_pem();
    lab.write("keys", &expired);
    let served = Served::new(|bundle| bundle.key_store(lab.store("keys")));
    assert_warns(&served.bundle.current(), "CN=old expired");
    lab.write("keys", expired + &leaf.key_and_pem());
    assert_eq!(served.reload().unwrap().keys().len(), 2);
}

#[test]
fn a_chain_warns_only_when_the_issuer_of_its_leaf_is_missing() {
    let root = Identity::authority("root");
    let middle = root.issue_authority("middle");
    let leaf = middle.issue("leaf").key_and_pem();
    assert_warns(&keys(bytes(&leaf)).unwrap(), "lacks its issuer CN=middle");
    assert_warns(
        &keys(bytes(leaf.clone() + &root.pem())).unwrap(),
        "lacks its issuer",
    );
    for quiet in [
        keys(bytes(leaf.clone() + &middle.pem())),
        keys(bytes(root.key_and_pem())),
        storewatch::check(Some(bytes(leaf)), Some(bytes(middle.pem())), None),
    ] {
        assert_eq!(quiet.unwrap().warnings(), [""; 0]);
    }
}

#[test]
fn expired_authorities_only_warn() {
    let mut old = authority_params("old");
    (old.not_before, old.not_after) = (day(-9), day(-1));
    let old = Identity::self_signed(old);
    assert_warns(&trust(bytes(old.pem())).unwrap(), "have expired: CN=old");
    let chain = old.issue("leaf").key_and_pem() + &old.pem();
    assert_warns(&keys(bytes(chain)).unwrap(), "CN=old expired");
}

#[test]
fn a_reload_names_the_authorities_that_it_removes() {
    let lab = Lab::new();
    let [kept, removed] = ["kept", "removed"].map(|name| Identity::authority(name).pem());
    lab.write("trust", removed + &kept);
    let served = Served::new(|bundle| bundle.trust_store(lab.store("trust")));
    lab.write("trust", kept);
    let generation = served.reload().unwrap();
    assert_warns(&generation, "no longer trusted: CN=removed");
    assert!(!generation.warnings()[0].contains("CN=kept"));
}

#[test]
fn dates_at_either_end_of_the_calendar_are_read() {
    let mut params = params("ancient");
    params.not_before = date_time_ymd(1, 1, 1);
    params.not_after = date_time_ymd(9999, 12, 31) + time::Duration::seconds(86_399);
    let generation = keys(bytes(Identity::self_signed(params.clone()).key_and_pem())).unwrap();
    let leaf = generation.keys()[0].leaf();
    assert_eq!(
        leaf.not_before(),
        SystemTime::UNIX_EPOCH - Duration::from_secs(62_135_596_800)
    );
    assert_eq!(
        leaf.not_after(),
        SystemTime::UNIX_EPOCH + Duration::from_secs(253_402_300_799)
    );

    params.not_after = date_time_ymd(1960, 2, 29);
    let expired = Identity::self_signed(params).key_and_pem();
    assert_refused(keys(bytes(expired)), Expired, "1960-02-29T00:00:00Z");
}

#[test]
fn a_certificate_is_described_as_openssl_describes_it() {
    let lab = Lab::new();
    let mut params = params("broker, first");
    params.distinguished_name.push(
        DnType::OrganizationName,
        DnValue::BmpString("Zürich".try_into().unwrap()),
    );
    params.serial_number = Some(0x8fa2.into());
    lab.write(
        "crt",
        Identity::authority("ca")
            .sign(params, KeyPair::generate().unwrap())
            .pem(),
    );
    let generation = trust(lab.store("crt")).unwrap();
    let certificate = generation.trusted()[0].certificate();
    let ours = format!(
        "subject={}\nissuer={}\nsha256 Fingerprint={}\n",
        certificate.subject(),
        certificate.issuer(),
        certificate.fingerprint().to_uppercase()
    );
    let theirs = lab.openssl(
        "x509 -in crt -noout -subject -issuer -fingerprint -sha256 -nameopt RFC2253,-esc_msb",
    );
    assert_eq!(ours, String::from_utf8(theirs).unwrap());
    assert_eq!(certificate.serial(), "8f:a2");
    assert_eq!(certificate.names(), ["localhost", "127.0.0.1"]);
}

#[test]
fn an_issuer_is_found_despite_case_and_spacing() {
    let mut ca = Identity::authority("Our CA");
    let certificate = ca.pem();
    ca.params
        .distinguished_name
        .push(DnType::CommonName, "our  ca");
    let file = ca.issue("leaf").key_and_pem() + &certificate;
    assert_eq!(chain(&keys(bytes(file)).unwrap()), ["CN=leaf", "CN=Our CA"]);
}

#[test]
fn text_from_a_certificate_cannot_start_a_line() {
    let ca = Identity::authority("ca\nERROR forged");
    let warned = keys(bytes(ca.issue("leaf").key_and_pem())).unwrap();
    assert_warns(&warned, r"ca\nERROR forged");
    let expired = ca.issue_for("old\n\u{1b}[2J", -9, -1).key_and_pem();
    assert_refused(keys(bytes(expired)), Expired, r"old\n\u{1b}[2J");
}
