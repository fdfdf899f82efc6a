//! The kinds of store.

use std::fmt;

/// What a watched file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum StoreKind {
    /// Private keys and their certificate chains.
    KeyStore,
    /// The certificates of trusted authorities.
    TrustStore,
    /// Certificate revocation lists.
    RevocationList,
    /// A plain file, whose bytes are not interpreted.
    File,
}

impl StoreKind {
    /// The name used in JSON and over JMX, such as `key_store`.
    pub fn name(self) -> &'static str {
        match self {
            Self::KeyStore => "key_store",
            Self::TrustStore => "trust_store",
            Self::RevocationList => "revocation_list",
            Self::File => "file",
        }
    }
}

impl fmt::Display for StoreKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name().replace('_', " "))
    }
}
