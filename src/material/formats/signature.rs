//! Verifies the signature on a certificate or a revocation list.

use std::collections::VecDeque;

use aws_lc_rs::signature::{self as lc, UnparsedPublicKey, VerificationAlgorithm};
use parking_lot::Mutex;
use rsa::BoxedUint;

use super::ber::{self, CONTEXT_0, CONTEXT_1, Fields};
use super::curve::{P256, P256K1, P384, P521};
use super::kdf::Hash;
use super::key::{EC, ED25519, PublicKey, RSA, RSA_PSS};
use super::{algorithm, cut_short};
use crate::error::{Error, ErrorCode, Result};
use crate::material::digest::Digest;

const ECDSA_PREFIX: &str = "1.2.840.10045.4.";
const RSA_PREFIX: &str = "1.2.840.113549.1.1.";

#[cfg(test)]
thread_local! {
    /// Lets a test hold the work to a bound without timing it.
    pub(crate) static VERIFICATIONS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// As [`verify`], for a certificate. A reload asks about each link of a chain several times, and
/// a renewal changes only the lowest, so the latest good signatures are remembered.
pub(super) fn verify_once(certificate: &[u8], key: &PublicKey) -> Result<bool> {
    const REMEMBERED: usize = 64;
    static GOOD: Mutex<VecDeque<Digest>> = Mutex::new(VecDeque::new());

    // DER states its own length, so no other pair has these bytes.
    let kind = format!("{} {:?}:", key.algorithm, key.curve);
    let pair = Digest::of([certificate, kind.as_bytes(), &key.bits]);
    if GOOD.lock().contains(&pair) {
        return Ok(true);
    }
    let verdict = verify(certificate, key);
    if verdict == Ok(true) {
        let mut good = GOOD.lock();
        good.truncate(REMEMBERED - 1);
        good.push_front(pair);
    }
    verdict
}

/// Whether `key` signed the object, which has been parsed before. It is an error when there is no
/// way to tell.
pub(super) fn verify(signed_object: &[u8], key: &PublicKey) -> Result<bool> {
    #[cfg(test)]
    VERIFICATIONS.set(VERIFICATIONS.get() + 1);
    let mut fields = ber::peek(signed_object).ok_or_else(cut_short)?.sequence()?;
    let message = fields.field()?.raw;
    let (oid, parameters) = fields.algorithm()?;
    let signature = fields.bits()?;
    let with = |algorithm: Algorithm| {
        let key = UnparsedPublicKey::new(algorithm, &key.bits);
        key.verify(message, signature).is_ok()
    };
    let verdict = match (oid.strip_prefix(ECDSA_PREFIX), oid.strip_prefix(RSA_PREFIX)) {
        // A key of another type cannot have made the signature.
        (Some(_), _) if key.algorithm != EC => Some(false),
        (_, Some(_)) if key.algorithm != RSA => Some(false),
        (Some(hash), _) => key
            .curve
            .as_deref()
            .and_then(|curve| ecdsa(curve, hash))
            .map(with),
        _ if oid == RSA_PSS => rsa_pss(parameters, key, message, signature),
        (_, Some(hash)) => rsa_pkcs1(key.rsa_numbers()?.0.len(), hash).map(with),
        _ => other(&oid).map(with),
    };
    verdict.ok_or_else(|| {
        Error::new(
            ErrorCode::Unsupported,
            format_args!(
                "a signature of type {} with this key and these parameters cannot be verified. \
                 Have the list signed with RSA or ECDSA and SHA-256, or with Ed25519.",
                algorithm::name(&oid)
            ),
        )
    })
}

type Algorithm = &'static dyn VerificationAlgorithm;

/// `hash` is the end of the signature's identifier.
fn ecdsa(curve: &str, hash: &str) -> Option<Algorithm> {
    Some(match (curve, hash) {
        (P256, "1") => &lc::ECDSA_P256_SHA1_ASN1,
        (P256, "3.2") => &lc::ECDSA_P256_SHA256_ASN1,
        (P256, "3.3") => &lc::ECDSA_P256_SHA384_ASN1,
        (P256, "3.4") => &lc::ECDSA_P256_SHA512_ASN1,
        (P384, "3.2") => &lc::ECDSA_P384_SHA256_ASN1,
        (P384, "3.3") => &lc::ECDSA_P384_SHA384_ASN1,
        (P384, "3.4") => &lc::ECDSA_P384_SHA512_ASN1,
        (P521, "1") => &lc::ECDSA_P521_SHA1_ASN1,
        (P521, "3.2") => &lc::ECDSA_P521_SHA256_ASN1,
        (P521, "3.3") => &lc::ECDSA_P521_SHA384_ASN1,
        (P521, "3.4") => &lc::ECDSA_P521_SHA512_ASN1,
        (P256K1, "3.2") => &lc::ECDSA_P256K1_SHA256_ASN1,
        _ => return None,
    })
}

/// `hash` is the end of the signature's identifier.
fn rsa_pkcs1(modulus_bytes: usize, hash: &str) -> Option<Algorithm> {
    Some(match (modulus_bytes, hash) {
        (128..=1024, "5") => &lc::RSA_PKCS1_1024_8192_SHA1_FOR_LEGACY_USE_ONLY,
        (128..=1024, "11") => &lc::RSA_PKCS1_1024_8192_SHA256_FOR_LEGACY_USE_ONLY,
        (256..=1024, "12") => &lc::RSA_PKCS1_2048_8192_SHA384,
        (128..=1024, "13") => &lc::RSA_PKCS1_1024_8192_SHA512_FOR_LEGACY_USE_ONLY,
        _ => return None,
    })
}

/// AWS-LC takes only a salt that is as long as the hash, so this goes to another library.
fn rsa_pss(
    mut parameters: Fields<'_>,
    key: &PublicKey,
    message: &[u8],
    signature: &[u8],
) -> Option<bool> {
    const SALT_LENGTH: u8 = CONTEXT_0 + 2;
    let hash_in = |mut fields: Fields<'_>| Hash::from_oid(&fields.algorithm().ok()?.0).ok();
    let mut parameters = parameters.sequence().ok()?;
    // What is left out has its default from RFC 4055.
    let hash = match parameters.optional(CONTEXT_0) {
        Some(hash) => hash_in(hash.fields())?,
        None => Hash::Sha1,
    };
    let mask_hash = match parameters.optional(CONTEXT_1) {
        Some(mask) => hash_in(mask.fields().algorithm().ok()?.1)?,
        None => Hash::Sha1,
    };
    let salt_length = match parameters.optional(SALT_LENGTH) {
        Some(length) => u16::try_from(length.fields().unsigned().ok()?).ok()?,
        None => 20,
    };
    let (modulus, exponent) = key.rsa_numbers().ok()?;
    let [modulus, exponent] = [modulus, exponent].map(BoxedUint::from_be_slice_vartime);
    let key = rsa::PublicKey::new(modulus, exponent).ok()?;
    (hash == mask_hash).then(|| hash.pss_matches(&key, salt_length.into(), message, signature))
}

fn other(oid: &str) -> Option<Algorithm> {
    Some(match oid {
        "2.16.840.1.101.3.4.3.17" => &lc::ML_DSA_44,
        "2.16.840.1.101.3.4.3.18" => &lc::ML_DSA_65,
        "2.16.840.1.101.3.4.3.19" => &lc::ML_DSA_87,
        ED25519 => &lc::ED25519,
        _ => return None,
    })
}
