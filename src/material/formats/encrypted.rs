//! Keys and certificates that are encrypted with a password.

use std::sync::OnceLock;

use pkcs12::kdf::Pkcs12KeyType;

use super::algorithm::unsupported_algorithm;
use super::ber::{self, Element, Fields, INTEGER};
use super::cipher::Cipher;
use super::kdf::{self, Derivation, Hash, Stretch};
use super::key::PrivateKey;
use super::password::Attempt;
use super::work::{Budget, Job};
use super::{Secret, damaged, unsupported};
use crate::error::Result;

/// One encrypted ASN.1 sequence.
pub(super) struct Encrypted {
    scheme: Scheme,
    data: Secret,
    opened: OnceLock<Option<Secret>>,
}

enum Scheme {
    Pbes2(Derivation, Cipher, Secret),
    Pbes1(Stretch, Cipher),
    Pkcs12(Stretch, Cipher),
    PemHeader(Cipher, Vec<u8>),
}

impl Encrypted {
    /// Reads the identifier of a scheme, and the data that follows it.
    pub fn parse(mut fields: Fields<'_>, budget: &mut Budget) -> Result<Self> {
        let scheme = Scheme::parse(&mut fields, budget)?;
        Ok(Self::new(scheme, fields.field()?.octets()?))
    }

    /// Takes the value of a `DEK-Info` header, such as `AES-256-CBC,0F3A…`.
    pub fn from_pem_header(header: &str, data: Secret) -> Result<Self> {
        let invalid = || damaged("the DEK-Info line of an encrypted key is not valid");
        let (name, iv) = header.split_once(',').ok_or_else(invalid)?;
        let cipher = Cipher::from_name(name.trim())
            .ok_or_else(|| unsupported(format_args!("the cipher {name:.20}")))?;
        let iv = iv.trim();
        let length = iv.len() / 2;
        let iv = u128::from_str_radix(iv, 16)
            .ok()
            .filter(|_| matches!(length, 8 | 16));
        let iv = iv.ok_or_else(invalid)?.to_be_bytes()[16 - length..].to_vec();
        Ok(Self::new(Scheme::PemHeader(cipher, iv), data))
    }

    fn new(scheme: Scheme, data: Secret) -> Self {
        let opened = OnceLock::new();
        Self {
            scheme,
            data,
            opened,
        }
    }

    /// Decrypts once, and gives the same answer from then on. Nothing means a wrong password.
    pub fn open(&self, password: &Attempt<'_>) -> Option<&[u8]> {
        let opened = self.opened.get_or_init(|| self.decrypt(password));
        opened.as_ref().map(|plain| plain.as_slice())
    }

    /// Does the slow part of `open` ahead of time.
    pub fn job<'a>(&'a self, password: &'a Attempt<'_>) -> Job<'a> {
        Box::new(move || {
            self.open(password);
        })
    }

    fn decrypt(&self, password: &Attempt<'_>) -> Option<Secret> {
        let decrypt = |cipher: &Cipher, key: &[u8], iv: &[u8]| {
            let plain = cipher.decrypt(key, iv, &self.data);
            plain.filter(|plain| ber::is_one_sequence(plain))
        };
        match &self.scheme {
            Scheme::Pbes2(derivation, cipher, iv) => {
                let key = derivation.derive(password.utf8(), cipher.key_length())?;
                decrypt(cipher, &key, iv)
            }
            Scheme::Pbes1(stretch, cipher) => {
                let derived = stretch.pbkdf1(password.utf8());
                decrypt(cipher, &derived[..8], &derived[8..16])
            }
            Scheme::Pkcs12(stretch, cipher) => password.pkcs12_forms().iter().find_map(|form| {
                let key =
                    stretch.pkcs12(form, Pkcs12KeyType::EncryptionKey, cipher.key_length())?;
                decrypt(cipher, &key, &stretch.pkcs12(form, Pkcs12KeyType::Iv, 8)?)
            }),
            Scheme::PemHeader(cipher, iv) => {
                let key = kdf::openssl_legacy(password.utf8(), &iv[..8], cipher.key_length());
                decrypt(cipher, &key, iv)
            }
        }
    }
}

impl Scheme {
    fn parse(fields: &mut Fields<'_>, budget: &mut Budget) -> Result<Self> {
        let (oid, mut parameters) = fields.algorithm()?;
        let mut stretch = |hash| Stretch::parse(hash, &mut parameters.sequence()?, budget);
        Ok(match oid.as_str() {
            "1.2.840.113549.1.5.3" => Self::Pbes1(stretch(Hash::Md5)?, Cipher::Des(8)),
            "1.2.840.113549.1.5.6" => Self::Pbes1(stretch(Hash::Md5)?, Cipher::Rc2(8)),
            "1.2.840.113549.1.5.10" => Self::Pbes1(stretch(Hash::Sha1)?, Cipher::Des(8)),
            "1.2.840.113549.1.5.11" => Self::Pbes1(stretch(Hash::Sha1)?, Cipher::Rc2(8)),
            "1.2.840.113549.1.5.13" => Self::parse_pbes2(parameters.sequence()?, budget)?,
            "1.2.840.113549.1.12.1.1" => Self::Pkcs12(stretch(Hash::Sha1)?, Cipher::Rc4(16)),
            "1.2.840.113549.1.12.1.2" => Self::Pkcs12(stretch(Hash::Sha1)?, Cipher::Rc4(5)),
            "1.2.840.113549.1.12.1.3" => Self::Pkcs12(stretch(Hash::Sha1)?, Cipher::Des(24)),
            "1.2.840.113549.1.12.1.4" => Self::Pkcs12(stretch(Hash::Sha1)?, Cipher::Des(16)),
            "1.2.840.113549.1.12.1.5" => Self::Pkcs12(stretch(Hash::Sha1)?, Cipher::Rc2(16)),
            "1.2.840.113549.1.12.1.6" => Self::Pkcs12(stretch(Hash::Sha1)?, Cipher::Rc2(5)),
            _ => return Err(unsupported_algorithm("encryption scheme", &oid)),
        })
    }

    fn parse_pbes2(mut fields: Fields<'_>, budget: &mut Budget) -> Result<Self> {
        let derivation = Derivation::parse(&mut fields, budget)?;
        let (oid, mut parameters) = fields.algorithm()?;
        let unknown = || unsupported_algorithm("cipher", &oid);
        let mut cipher = Cipher::from_oid(&oid).ok_or_else(unknown)?;
        if let Cipher::Rc2(_) = cipher {
            // RFC 8018, appendix B.2.3: a version number stands for the length of the key.
            parameters = parameters.sequence()?;
            cipher = match parameters.optional(INTEGER).map(Element::unsigned) {
                Some(160) => Cipher::Rc2(5),
                Some(120) => Cipher::Rc2(8),
                Some(58) => Cipher::Rc2(16),
                _ => return Err(unknown()),
            };
        }
        Ok(Self::Pbes2(derivation, cipher, parameters.octets()?))
    }
}

/// A private key as its file has it.
pub(super) enum StoredKey {
    Plain(Secret),
    Encrypted(Encrypted),
}

impl StoredKey {
    pub fn job<'a>(&'a self, password: &'a Attempt<'_>) -> Option<Job<'a>> {
        match self {
            Self::Plain(_) => None,
            Self::Encrypted(key) => Some(key.job(password)),
        }
    }

    /// `what` is the key's name in an error.
    pub fn open(&self, password: &Attempt<'_>, what: &str) -> Result<PrivateKey> {
        PrivateKey::parse(self.decrypt(password, what)?)
    }

    pub fn decrypt(&self, password: &Attempt<'_>, what: &str) -> Result<&[u8]> {
        match self {
            Self::Plain(der) => Ok(der),
            Self::Encrypted(key) => key.open(password).ok_or_else(|| password.refused_by(what)),
        }
    }
}
