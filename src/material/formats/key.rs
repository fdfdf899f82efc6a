//! Private keys in each encoding, and the public keys that they belong to.

use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, RsaKeyPair};
use zeroize::Zeroizing;

use super::ber::{self, CONTEXT_0, CONTEXT_1, Element, Fields, INTEGER, OCTET_STRING, SEQUENCE};
use super::{Secret, damaged};
use crate::{Error, Result};

pub(super) const P256: &str = "1.2.840.10045.3.1.7";
pub(super) const P384: &str = "1.3.132.0.34";
pub(super) const P521: &str = "1.3.132.0.35";
pub(super) const P256K1: &str = "1.3.132.0.10";
pub(super) const ED25519: &str = "1.3.101.112";
pub(super) const RSA_PSS: &str = "1.2.840.113549.1.1.10";
const RSA: &str = "1.2.840.113549.1.1.1";
const EC: &str = "1.2.840.10045.2.1";

const RSA_ALGORITHM: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01\x05\x00";
const EC_OID: &[u8] = b"\x06\x07\x2a\x86\x48\xce\x3d\x02\x01";
const DSA_OID: &[u8] = b"\x06\x07\x2a\x86\x48\xce\x38\x04\x01";

/// The public key of a certificate.
pub(super) struct PublicKey {
    /// The identifier of the algorithm. RSA-PSS counts as RSA, since one key can serve as both.
    pub algorithm: String,
    pub curve: Option<String>,
    pub bits: Vec<u8>,
    /// The same bytes however the key is encoded.
    pub identity: Vec<u8>,
}

impl PublicKey {
    pub fn parse(der: &[u8]) -> Result<Self> {
        let mut fields = ber::parse(der)?.sequence()?;
        let (algorithm, curve) = algorithm(&mut fields)?;
        let bits = fields.bits()?.to_vec();
        let identity = match algorithm.as_str() {
            RSA => rsa_identity(&mut ber::parse(&bits)?.sequence()?)?,
            EC => compressed(&bits),
            _ => bits.clone(),
        };
        Ok(Self {
            algorithm,
            curve,
            bits,
            identity,
        })
    }
}

pub(super) struct PrivateKey {
    pub pkcs8: Secret,
    pub algorithm: String,
    /// That of the public key, where it can be computed.
    pub identity: Option<Vec<u8>>,
}

impl PrivateKey {
    /// Reads PKCS#8, PKCS#1, SEC1 or OpenSSL's DSA form. Labels are often wrong, so the shape decides.
    pub fn parse(der: &[u8]) -> Result<Self> {
        let key = ber::parse(der)?;
        let pkcs8 = to_pkcs8(key)?;
        let mut fields = ber::parse(&pkcs8)?.sequence()?;
        fields.required(INTEGER)?;
        let parameters = fields.clone().field()?.content;
        let (algorithm, curve) = algorithm(&mut fields)?;
        let inner = fields.octets()?;
        // Attributes are left out, because the library takes only some of them.
        let bare = || wrap(&[parameters], &inner);
        let identity = match algorithm.as_str() {
            RSA => Some(rsa_public_half(&inner)?),
            EC => ec_public_half(curve.as_deref(), &inner, &bare())?,
            ED25519 => {
                let pair = Ed25519KeyPair::from_pkcs8(&bare()).map_err(|_| inconsistent())?;
                Some(pair.public_key().as_ref().to_vec())
            }
            _ => None,
        };
        Ok(Self {
            pkcs8,
            algorithm,
            identity,
        })
    }
}

fn algorithm(fields: &mut Fields<'_>) -> Result<(String, Option<String>)> {
    let (oid, mut parameters) = fields.algorithm()?;
    Ok(match oid.as_str() {
        RSA_PSS => (RSA.to_owned(), None),
        _ => (oid, parameters.oid().ok()),
    })
}

fn to_pkcs8(key: Element<'_>) -> Result<Secret> {
    let mut fields = key.sequence()?;
    fields.required(INTEGER)?;
    let rest: Vec<_> = fields.take(6).collect();
    match rest[..] {
        [first, ..] if first.tag == SEQUENCE => Ok(Zeroizing::new(key.raw.to_vec())),
        [scalar, curve, ..] if scalar.tag == OCTET_STRING && curve.tag == CONTEXT_0 => {
            Ok(wrap(&[EC_OID, curve.content], key.raw))
        }
        [p, q, g, _, x] => {
            let group = ber::encode(SEQUENCE, &[p.raw, q.raw, g.raw]);
            Ok(wrap(&[DSA_OID, &group], x.raw))
        }
        [modulus, ..] if modulus.tag == INTEGER => Ok(wrap(&[RSA_ALGORITHM], key.raw)),
        _ => Err(damaged("a private key is in no known form")),
    }
}

fn wrap(algorithm: &[&[u8]], key: &[u8]) -> Secret {
    let version = [INTEGER, 1, 0];
    let algorithm = ber::encode(SEQUENCE, algorithm);
    let key = ber::encode(OCTET_STRING, &[key]);
    ber::encode(SEQUENCE, &[&version, &algorithm, &key])
}

fn rsa_identity(fields: &mut Fields<'_>) -> Result<Vec<u8>> {
    let (modulus, exponent) = (fields.integer()?, fields.integer()?);
    Ok([&ber::encode(INTEGER, &[modulus]), exponent].concat())
}

fn rsa_public_half(pkcs1: &[u8]) -> Result<Vec<u8>> {
    let key = ber::parse(pkcs1)?;
    let mut fields = key.sequence()?;
    let has_two_primes = fields.unsigned()? == 0;
    let numbers = (0..8).map(|_| fields.integer());
    let numbers = numbers.collect::<Result<Vec<_>>>()?;

    // A key damaged past its modulus still matches its certificate, and fails every handshake.
    // The library can tell, for the keys that it would use itself.
    let is_ordinary = has_two_primes
        && (256..=1024).contains(&numbers[0].len())
        && numbers[1].len() <= 4
        && !numbers.contains(&[0].as_slice());
    if is_ordinary {
        // Some writers pad the numbers or drop their sign byte, which only the library minds.
        let numbers: Vec<_> = numbers.iter().map(|digits| unsigned(digits)).collect();
        let mut parts: Vec<&[u8]> = vec![&[INTEGER, 1, 0]];
        parts.extend(numbers.iter().map(|number| number.as_slice()));
        let verdict = RsaKeyPair::from_der(&ber::encode(SEQUENCE, &parts));
        if verdict.is_err_and(|rejected| rejected.to_string() != "TooSmall") {
            return Err(inconsistent());
        }
    }
    let mut public = key.fields();
    public.next();
    rsa_identity(&mut public)
}

fn unsigned(digits: &[u8]) -> Secret {
    match digits {
        [0x80..=0xff, ..] => ber::encode(INTEGER, &[&[0], digits]),
        _ => ber::encode(INTEGER, &[digits]),
    }
}

fn ec_public_half(curve: Option<&str>, sec1: &[u8], pkcs8: &[u8]) -> Result<Option<Vec<u8>>> {
    let algorithm = match curve {
        Some(P256) => &signature::ECDSA_P256_SHA256_ASN1_SIGNING,
        Some(P384) => &signature::ECDSA_P384_SHA384_ASN1_SIGNING,
        Some(P521) => &signature::ECDSA_P521_SHA512_ASN1_SIGNING,
        Some(P256K1) => &signature::ECDSA_P256K1_SHA256_ASN1_SIGNING,
        _ => {
            // On another curve, all there is to go by is the point that the key may carry.
            let mut fields = ber::parse(sec1)?.sequence()?;
            let point = fields.find(|field| field.tag == CONTEXT_1);
            let point = point.map(|point| point.fields().bits()).transpose()?;
            return Ok(point.map(compressed));
        }
    };
    let pair = EcdsaKeyPair::from_pkcs8(algorithm, pkcs8).map_err(|_| inconsistent())?;
    Ok(Some(compressed(pair.public_key().as_ref())))
}

fn compressed(point: &[u8]) -> Vec<u8> {
    match point {
        [4 | 6 | 7, both @ .., last] => {
            [&[2 | (last & 1)], &both[..both.len().div_ceil(2)]].concat()
        }
        _ => point.to_vec(),
    }
}

fn inconsistent() -> Error {
    damaged("the numbers of a private key do not fit together")
}
