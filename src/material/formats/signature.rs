//! Verifies the signature on a revocation list.

use aws_lc_rs::signature::{self as lc, UnparsedPublicKey, VerificationAlgorithm};

use super::ber::{self, CONTEXT_0, Fields};
use super::kdf::Hash;
use super::key::{ED25519, P256, P256K1, P384, P521, PublicKey, RSA_PSS};
use crate::{Error, ErrorCode, Result};

/// Whether `key` signed the object. It is an error when there is no way to tell.
pub(super) fn verify(signed_object: &[u8], key: &PublicKey) -> Result<bool> {
    let mut fields = ber::parse(signed_object)?.sequence()?;
    let message = fields.field()?.raw;
    let (oid, parameters) = fields.algorithm()?;
    let algorithm = match oid.strip_prefix("1.2.840.10045.4.") {
        // A key of another type cannot have made the signature.
        Some(_) if key.curve.is_none() => return Ok(false),
        Some(hash) => key.curve.as_deref().and_then(|curve| ecdsa(curve, hash)),
        None if oid == RSA_PSS => rsa_pss(parameters),
        None => other(&oid),
    };
    let algorithm = algorithm.ok_or_else(|| {
        Error::new(
            ErrorCode::Unsupported,
            format_args!(
                "a signature of type {oid} with these parameters cannot be verified. \
                 Have the list signed with RSA or ECDSA and SHA-256, or with Ed25519."
            ),
        )
    })?;
    let key = UnparsedPublicKey::new(algorithm, &key.bits);
    Ok(key.verify(message, fields.bits()?).is_ok())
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

fn rsa_pss(mut parameters: Fields<'_>) -> Option<Algorithm> {
    const SALT_LENGTH: u8 = CONTEXT_0 + 2;
    let mut parameters = parameters.sequence().ok()?;
    let hash = parameters.explicit().ok()?.fields().oid().ok()?;
    let salt_length = parameters.find(|field| field.tag == SALT_LENGTH)?;
    // The library takes only a salt that is as long as the hash.
    Some(
        match (
            Hash::from_oid(&hash).ok()?,
            salt_length.fields().unsigned().ok()?,
        ) {
            (Hash::Sha256, 32) => &lc::RSA_PSS_2048_8192_SHA256,
            (Hash::Sha384, 48) => &lc::RSA_PSS_2048_8192_SHA384,
            (Hash::Sha512, 64) => &lc::RSA_PSS_2048_8192_SHA512,
            _ => return None,
        },
    )
}

fn other(oid: &str) -> Option<Algorithm> {
    Some(match oid {
        "1.2.840.113549.1.1.5" => &lc::RSA_PKCS1_1024_8192_SHA1_FOR_LEGACY_USE_ONLY,
        "1.2.840.113549.1.1.11" => &lc::RSA_PKCS1_1024_8192_SHA256_FOR_LEGACY_USE_ONLY,
        "1.2.840.113549.1.1.12" => &lc::RSA_PKCS1_2048_8192_SHA384,
        "1.2.840.113549.1.1.13" => &lc::RSA_PKCS1_1024_8192_SHA512_FOR_LEGACY_USE_ONLY,
        "2.16.840.1.101.3.4.3.17" => &lc::ML_DSA_44,
        "2.16.840.1.101.3.4.3.18" => &lc::ML_DSA_65,
        "2.16.840.1.101.3.4.3.19" => &lc::ML_DSA_87,
        ED25519 => &lc::ED25519,
        _ => return None,
    })
}
