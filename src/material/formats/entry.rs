//! The entries of key stores and trust stores.

use std::fmt;
use std::sync::Arc;

use super::Certificate;
use super::key::PrivateKey;
use crate::error::{Error, ErrorCode, Result};

/// A private key with its certificates. The key is wiped when the last clone is dropped.
#[derive(Clone)]
pub struct KeyEntry {
    pub(super) alias: String,
    key: Option<Arc<PrivateKey>>,
    pub(super) chain: Vec<Certificate>,
}

/// Whether a key belongs to its leaf certificate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pairing {
    Matches,
    Differs,
    Unknown,
}

impl KeyEntry {
    /// An empty `key` stands for one that the host holds and cannot export.
    pub(crate) fn new(
        alias: impl Into<String>,
        key: impl Into<super::Secret>,
        chain: Vec<Certificate>,
    ) -> Result<Self> {
        let key = key.into();
        let key = (!key.is_empty()).then(|| PrivateKey::parse(&key));
        Self::from_parsed(alias.into(), key.transpose()?, chain)
    }

    pub(super) fn from_parsed(
        alias: String,
        key: Option<PrivateKey>,
        chain: Vec<Certificate>,
    ) -> Result<Self> {
        if chain.is_empty() {
            return Err(no_certificate());
        }
        let key = key.map(Arc::new);
        Ok(Self { alias, key, chain })
    }

    /// The name of the entry in its store. Entries without one are numbered from 1.
    pub fn alias(&self) -> &str {
        &self.alias
    }

    /// The key as unencrypted PKCS#8 DER.
    pub fn private_key(&self) -> &[u8] {
        self.key.as_ref().map_or(&[], |key| &key.pkcs8)
    }

    /// The certificate of the key, then those of its issuers. It is never empty.
    pub fn chain(&self) -> &[Certificate] {
        &self.chain
    }

    /// The certificate of the key.
    pub fn leaf(&self) -> &Certificate {
        &self.chain[0]
    }

    pub(crate) fn has_several_primes(&self) -> bool {
        self.key
            .as_ref()
            .is_some_and(|key| key.has_several_primes())
    }

    pub(crate) fn pairing(&self) -> Pairing {
        let public = self.leaf().public_key();
        let Some(key) = &self.key else {
            return Pairing::Unknown;
        };
        match &key.identity {
            _ if key.algorithm != public.algorithm => Pairing::Differs,
            Some(identity) if *identity == public.identity => Pairing::Matches,
            Some(_) => Pairing::Differs,
            None => Pairing::Unknown,
        }
    }
}

impl fmt::Debug for KeyEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyEntry")
            .field("alias", &self.alias)
            .field("chain", &self.chain)
            .finish_non_exhaustive()
    }
}

/// A trusted certificate.
#[derive(Clone, Debug)]
pub struct TrustedEntry {
    pub(super) alias: String,
    certificate: Certificate,
}

impl TrustedEntry {
    pub(crate) fn new(alias: impl Into<String>, certificate: Certificate) -> Self {
        let alias = alias.into();
        Self { alias, certificate }
    }

    /// The name of the entry, unique in its store. Entries without one are numbered from 1.
    pub fn alias(&self) -> &str {
        &self.alias
    }

    /// The certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }
}

pub(super) fn no_certificate() -> Error {
    Error::new(
        ErrorCode::NoCertificate,
        "the private key has no certificate. Add the certificate that was issued for it.",
    )
}
