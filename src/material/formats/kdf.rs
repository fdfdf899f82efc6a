//! From passwords to keys.

use std::num::NonZeroU32;

use aws_lc_rs::pbkdf2 as lc;
use hmac::{KeyInit, Mac, SimpleHmac};
use pkcs12::kdf::Pkcs12KeyType;
use sha2::Digest;
use zeroize::Zeroizing;

use super::algorithm::unsupported_algorithm;
use super::ber::{Fields, INTEGER, SEQUENCE};
use super::work::Budget;
use super::{Secret, damaged};
use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hash {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
    Sha512_224,
    Sha512_256,
    Sha3_224,
    Sha3_256,
    Sha3_384,
    Sha3_512,
}

/// Evaluates `$body` with `$type` naming the implementation of `$hash`.
macro_rules! with_hash {
    ($hash:expr, $type:ident => $body:expr) => {
        with_hash!($hash, $type => $body; Md5 md5, Sha1 sha1, Sha224 sha2, Sha256 sha2,
            Sha384 sha2, Sha512 sha2, Sha512_224 sha2, Sha512_256 sha2,
            Sha3_224 sha3, Sha3_256 sha3, Sha3_384 sha3, Sha3_512 sha3)
    };
    ($hash:expr, $type:ident => $body:expr; $($name:ident $library:ident),+) => {
        match $hash {
            $(Hash::$name => {
                type $type = $library::$name;
                $body
            })+
        }
    };
}

impl Hash {
    /// Takes the identifier of a hash or of its HMAC.
    pub fn from_oid(oid: &str) -> Result<Self> {
        Ok(match oid {
            "1.2.840.113549.2.5" | "1.2.840.113549.2.6" => Self::Md5,
            "1.3.14.3.2.26" | "1.2.840.113549.2.7" => Self::Sha1,
            "2.16.840.1.101.3.4.2.4" | "1.2.840.113549.2.8" => Self::Sha224,
            "2.16.840.1.101.3.4.2.1" | "1.2.840.113549.2.9" => Self::Sha256,
            "2.16.840.1.101.3.4.2.2" | "1.2.840.113549.2.10" => Self::Sha384,
            "2.16.840.1.101.3.4.2.3" | "1.2.840.113549.2.11" => Self::Sha512,
            "2.16.840.1.101.3.4.2.5" | "1.2.840.113549.2.12" => Self::Sha512_224,
            "2.16.840.1.101.3.4.2.6" | "1.2.840.113549.2.13" => Self::Sha512_256,
            "2.16.840.1.101.3.4.2.7" | "2.16.840.1.101.3.4.2.13" => Self::Sha3_224,
            "2.16.840.1.101.3.4.2.8" | "2.16.840.1.101.3.4.2.14" => Self::Sha3_256,
            "2.16.840.1.101.3.4.2.9" | "2.16.840.1.101.3.4.2.15" => Self::Sha3_384,
            "2.16.840.1.101.3.4.2.10" | "2.16.840.1.101.3.4.2.16" => Self::Sha3_512,
            _ => return Err(unsupported_algorithm("hash", oid)),
        })
    }

    pub fn length(self) -> usize {
        with_hash!(self, H => H::output_size())
    }

    pub fn digest(self, parts: &[&[u8]]) -> Secret {
        let mut digest = Zeroizing::new(vec![0; self.length()]);
        with_hash!(self, H => {
            let hasher = parts.iter().fold(H::new(), Digest::chain_update);
            digest.copy_from_slice(&hasher.finalize());
        });
        digest
    }

    /// Whether `signature` is the key's RSA-PSS signature of `message`.
    pub fn pss_matches(
        self,
        key: &rsa::PublicKey,
        salt_length: usize,
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        let digest = self.digest(&[message]);
        with_hash!(self, H => key.verify(rsa::Pss::<H>::new_with_salt(salt_length), &digest, signature).is_ok())
    }

    pub fn hmac_matches(self, key: &[u8], data: &[u8], tag: &[u8]) -> bool {
        with_hash!(self, H => SimpleHmac::<H>::new_from_slice(key)
            .is_ok_and(|hmac| hmac.chain_update(data).verify_slice(tag).is_ok()))
    }
}

/// The salt and the iteration count that most derivations take.
pub(super) struct Stretch {
    hash: Hash,
    salt: Secret,
    iterations: NonZeroU32,
}

impl Stretch {
    pub fn parse(hash: Hash, fields: &mut Fields<'_>, budget: &mut Budget) -> Result<Self> {
        let salt = fields.octets()?;
        let count = fields.optional(INTEGER).map_or(1, |count| count.unsigned());
        Ok(Self {
            hash,
            salt,
            iterations: budget.iterations(count)?,
        })
    }

    /// RFC 7292, appendix B.
    pub fn pkcs12(&self, password: &[u8], purpose: Pkcs12KeyType, length: usize) -> Option<Secret> {
        let iterations = self.iterations.get().try_into().ok()?;
        let key = with_hash!(self.hash, H => {
            pkcs12::kdf::derive_key::<H>(password, &self.salt, purpose, iterations, length)
        });
        key.ok().map(Zeroizing::new)
    }

    /// RFC 8018, section 5.1, which no maintained crate has.
    pub fn pbkdf1(&self, password: &[u8]) -> Secret {
        let first = self.hash.digest(&[password, &self.salt]);
        (1..self.iterations.get()).fold(first, |digest, _| self.hash.digest(&[&digest]))
    }

    /// AWS-LC is the faster of the two libraries, but has only the usual hashes.
    fn pbkdf2(&self, password: &[u8], key: &mut [u8]) {
        let algorithm = match self.hash {
            Hash::Sha1 => lc::PBKDF2_HMAC_SHA1,
            Hash::Sha256 => lc::PBKDF2_HMAC_SHA256,
            Hash::Sha384 => lc::PBKDF2_HMAC_SHA384,
            Hash::Sha512 => lc::PBKDF2_HMAC_SHA512,
            hash => {
                return with_hash!(hash, H => {
                    let rounds = self.iterations.get();
                    // This fails only for a length of password that the MAC refuses, and HMAC takes any.
                    let _ = pbkdf2::pbkdf2::<SimpleHmac<H>>(password, &self.salt, rounds, key);
                });
            }
        };
        lc::derive(algorithm, self.iterations, &self.salt, password, key);
    }
}

/// A derivation that PBES2 or PBMAC1 names.
pub(super) struct Derivation {
    method: Method,
    pub key_length: Option<u64>,
}

enum Method {
    Pbkdf2(Stretch),
    Scrypt(Secret, scrypt::Params),
}

impl Derivation {
    pub fn parse(fields: &mut Fields<'_>, budget: &mut Budget) -> Result<Self> {
        let (oid, mut parameters) = fields.algorithm()?;
        let mut parameters = parameters.sequence()?;
        let mut method = match oid.as_str() {
            "1.2.840.113549.1.5.12" => {
                Method::Pbkdf2(Stretch::parse(Hash::Sha1, &mut parameters, budget)?)
            }
            "1.3.6.1.4.1.11591.4.11" => parse_scrypt(&mut parameters, budget)?,
            _ => return Err(unsupported_algorithm("key derivation", &oid)),
        };
        let key_length = parameters.optional(INTEGER).map(|length| length.unsigned());
        if let (Method::Pbkdf2(stretch), Some(hmac)) = (&mut method, parameters.optional(SEQUENCE))
        {
            stretch.hash = Hash::from_oid(&hmac.fields().oid()?)?;
        }
        Ok(Self { method, key_length })
    }

    pub fn derive(&self, password: &[u8], length: usize) -> Option<Secret> {
        let mut key = Zeroizing::new(vec![0; length]);
        match &self.method {
            Method::Pbkdf2(stretch) => stretch.pbkdf2(password, &mut key),
            Method::Scrypt(salt, cost) => scrypt::scrypt(password, salt, cost, &mut key).ok()?,
        }
        Some(key)
    }
}

fn parse_scrypt(fields: &mut Fields<'_>, budget: &mut Budget) -> Result<Method> {
    let salt = fields.octets()?;
    let (cost, block_size, lanes) = (fields.unsigned()?, fields.unsigned()?, fields.unsigned()?);
    // Within the budget, all three fit the narrower types below.
    budget.scrypt(cost, block_size, lanes)?;
    scrypt::Params::new(cost.ilog2() as u8, block_size as u32, lanes as u32)
        .ok()
        .filter(|_| cost.is_power_of_two())
        .map(|parameters| Method::Scrypt(salt, parameters))
        .ok_or_else(|| damaged("its scrypt parameters are not valid"))
}

/// OpenSSL's `EVP_BytesToKey` as PEM headers use it, which no maintained crate has.
pub(super) fn openssl_legacy(password: &[u8], salt: &[u8], length: usize) -> Secret {
    let mut key = Zeroizing::new(Vec::with_capacity(length + Hash::Md5.length()));
    let mut block = Secret::default();
    while key.len() < length {
        block = Hash::Md5.digest(&[&block, password, salt]);
        key.extend_from_slice(&block);
    }
    key.truncate(length);
    key
}
