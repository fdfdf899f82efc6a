//! The entries of key stores and trust stores.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use super::key::PrivateKey;
use super::{Certificate, Contents, listing};
use crate::{Error, ErrorCode, Result};

/// A private key with its certificates. The key is wiped when the last clone is dropped.
#[derive(Clone)]
pub struct KeyEntry {
    alias: String,
    key: Option<Arc<PrivateKey>>,
    chain: Vec<Certificate>,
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
    alias: String,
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

/// Aliases ignore case, as in the JVM.
pub(super) fn same_alias(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

/// Keeps the entry of the chosen alias, or all of them when none is chosen.
pub(super) fn choose<T>(
    mut entries: Vec<T>,
    chosen: Option<&str>,
    alias_of: impl Fn(&T) -> &str,
) -> Result<Vec<T>> {
    let Some(chosen) = chosen.filter(|_| !entries.is_empty()) else {
        return Ok(entries);
    };
    let mut aliases: Vec<_> = entries.iter().map(alias_of).map(String::from).collect();
    number_copies(&mut aliases);
    if let Some(index) = aliases.iter().position(|alias| same_alias(alias, chosen)) {
        return Ok(vec![entries.swap_remove(index)]);
    }
    let aliases = listing(aliases.iter().map(|alias| format!("\"{alias}\"")));
    Err(Error::new(
        ErrorCode::AliasNotFound,
        format_args!("it has no entry \"{chosen}\" of this kind. Choose one of: {aliases}."),
    ))
}

/// A host that files entries by alias would silently lose one of two that share it.
pub(super) fn make_aliases_unique(contents: &mut Contents) {
    let keys = contents.keys.iter_mut().map(|entry| &mut entry.alias);
    let trusted = contents.trusted.iter_mut().map(|entry| &mut entry.alias);
    number_copies(keys.chain(trusted));
}

fn number_copies<'a>(aliases: impl IntoIterator<Item = &'a mut String>) {
    let mut taken = HashSet::new();
    let mut copies = HashMap::new();
    for alias in aliases {
        let original = alias.clone();
        while !taken.insert(alias.to_lowercase()) {
            let copy: &mut usize = copies.entry(original.to_lowercase()).or_insert(1);
            *copy += 1;
            *alias = format!("{original}-{copy}");
        }
    }
}
