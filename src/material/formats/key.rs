//! Private keys in each encoding, and the public keys that they belong to.

use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, RsaKeyPair};
use rsa::BoxedUint;
use zeroize::Zeroizing;

use super::ber::{self, CONTEXT_0, CONTEXT_1, Element, Fields, INTEGER, OCTET_STRING, SEQUENCE};
use super::curve::{self, P256, P256K1, P384, P521};
use super::{Secret, damaged};
use crate::error::{Error, Result};

pub(super) const ED25519: &str = "1.3.101.112";
pub(super) const RSA_PSS: &str = "1.2.840.113549.1.1.10";
pub(super) const RSA: &str = "1.2.840.113549.1.1.1";
pub(super) const EC: &str = "1.2.840.10045.2.1";

/// 16,384 bits, the most that any TLS stack takes.
const MAX_RSA_BYTES: usize = 2048;

const RSA_ALGORITHM: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01\x05\x00";
const EC_OID: &[u8] = b"\x06\x07\x2a\x86\x48\xce\x3d\x02\x01";
const DSA_OID: &[u8] = b"\x06\x07\x2a\x86\x48\xce\x38\x04\x01";

/// The public key of a certificate.
pub(super) struct PublicKey {
    /// The identifier of the algorithm. RSA-PSS counts as RSA, since one key can serve as both.
    pub algorithm: String,
    pub curve: Option<String>,
    pub has_explicit_curve: bool,
    pub bits: Vec<u8>,
    /// The same bytes however the key is encoded.
    pub identity: Vec<u8>,
}

impl PublicKey {
    pub fn parse(der: &[u8]) -> Result<Self> {
        let mut fields = ber::parse(der)?.sequence()?;
        let has_explicit_curve = explicit_curve(&fields).is_some();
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
            has_explicit_curve,
            bits,
            identity,
        })
    }

    /// Describes the key if it is one that TLS clients refuse by default.
    pub fn unusual(&self) -> Option<String> {
        match (self.algorithm.as_str(), self.curve.as_deref()) {
            (EC, _) if self.has_explicit_curve => Some("explicit curve parameters".to_owned()),
            (EC, Some(P256 | P384 | P521)) => None,
            (EC, curve) => Some(format!(
                "a key on the curve {}",
                super::algorithm::name(curve?)
            )),
            (RSA, _) => {
                let bits = self.rsa_numbers().ok()?.0.len() * 8;
                (bits < 1024).then(|| format!("an RSA key of {bits} bits"))
            }
            _ => None,
        }
    }

    /// The modulus and the exponent of an RSA key.
    pub fn rsa_numbers(&self) -> Result<(&[u8], &[u8])> {
        let mut fields = ber::parse(&self.bits)?.sequence()?;
        Ok((fields.integer()?, fields.integer()?))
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
        let pkcs8 = with_named_curve(to_pkcs8(key)?)?;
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

    /// Whether it is an RSA key with more than two primes, which its version tells.
    pub fn has_several_primes(&self) -> bool {
        let version = || {
            let key = ber::parse(&self.pkcs8)?
                .sequence()?
                .find(|it| it.tag == OCTET_STRING);
            key.map_or(Ok(0), |key| {
                ber::parse(&key.octets()?)?.sequence()?.unsigned()
            })
        };
        self.algorithm == RSA && version() == Ok(1)
    }

    /// Takes the key as it is, and leaves it to the host to use or refuse.
    pub fn unchecked(der: &[u8]) -> Result<Self> {
        let pkcs8 = to_pkcs8(ber::parse(der)?)?;
        let mut fields = ber::parse(&pkcs8)?.sequence()?;
        fields.required(INTEGER)?;
        let (algorithm, _) = algorithm(&mut fields)?;
        Ok(Self {
            pkcs8,
            algorithm,
            identity: None,
        })
    }
}

fn algorithm(fields: &mut Fields<'_>) -> Result<(String, Option<String>)> {
    let known = explicit_curve(fields).and_then(curve::identify);
    let (oid, mut parameters) = fields.algorithm()?;
    Ok(match (oid.as_str(), known) {
        (RSA_PSS, _) => (RSA.to_owned(), None),
        (_, Some(curve)) => (oid, Some(curve.oid.to_owned())),
        _ => (oid, parameters.oid().ok()),
    })
}

/// The numbers of the curve, if the algorithm that comes next spells them out.
fn explicit_curve<'a>(fields: &Fields<'a>) -> Option<Element<'a>> {
    let (oid, mut parameters) = fields.clone().algorithm().ok()?;
    parameters.optional(SEQUENCE).filter(|_| oid == EC)
}

/// LibreSSL spells out the numbers of a curve, and a JVM takes only its name.
fn with_named_curve(pkcs8: Secret) -> Result<Secret> {
    let mut fields = ber::parse(&pkcs8)?.sequence()?;
    fields.required(INTEGER)?;
    let Some(curve) = explicit_curve(&fields).and_then(curve::identify) else {
        return Ok(pkcs8);
    };
    fields.algorithm()?;
    let sec1 = fields.octets()?;
    let kept = ber::parse(&sec1)?.sequence()?;
    let kept: Vec<_> = kept
        .filter(|it| it.tag != CONTEXT_0)
        .map(|it| it.raw)
        .collect();
    Ok(wrap(
        &[EC_OID, curve.oid_der],
        &ber::encode(SEQUENCE, &kept),
    ))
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
    let can_be_checked = numbers[0].len() <= MAX_RSA_BYTES
        && numbers[1].len() <= 4
        && !numbers.contains(&[0].as_slice());
    if can_be_checked {
        let fits = if has_two_primes {
            two_primes_fit(&numbers)
        } else {
            several_primes_fit(&numbers, fields.sequence()?)?
        };
        if !fits {
            return Err(inconsistent());
        }
    }
    let mut public = key.fields();
    public.next();
    rsa_identity(&mut public)
}

/// The library checks the numbers before it minds their size.
fn two_primes_fit(numbers: &[&[u8]]) -> bool {
    // Some writers pad the numbers or drop their sign byte, which only the library minds.
    let numbers: Vec<_> = numbers.iter().map(|digits| unsigned(digits)).collect();
    let mut parts: Vec<&[u8]> = vec![&[INTEGER, 1, 0]];
    parts.extend(numbers.iter().map(|number| number.as_slice()));
    match RsaKeyPair::from_der(&ber::encode(SEQUENCE, &parts)) {
        Ok(_) => true,
        Err(rejected) => matches!(rejected.to_string().as_str(), "TooSmall" | "TooLarge"),
    }
}

fn several_primes_fit(numbers: &[&[u8]], others: Fields<'_>) -> Result<bool> {
    const MAX_PRIMES: usize = 16;
    let number = BoxedUint::from_be_slice_vartime;
    let others = others
        .take(MAX_PRIMES)
        .map(|other| other.sequence()?.integer());
    let primes = [Ok(numbers[3]), Ok(numbers[4])].into_iter().chain(others);
    let primes = primes.collect::<Result<Vec<_>>>()?;
    if primes.iter().any(|prime| prime.len() > numbers[0].len())
        || numbers[2].len() > numbers[0].len()
    {
        return Ok(false);
    }
    let [n, e, d] = [0, 1, 2].map(|index| number(numbers[index]));
    let key = rsa::PrivateKey::from_components(n, e, d, primes.into_iter().map(number).collect());
    Ok(!matches!(
        key,
        Err(rsa::Error::InvalidModulus | rsa::Error::InvalidExponent | rsa::Error::InvalidPrime)
    ))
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
