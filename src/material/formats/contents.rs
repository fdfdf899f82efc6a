//! What reading a store gives.

use std::fmt;

use super::{Certificate, KeyEntry, RevocationList, Secret, StoreKind, TrustedEntry};
use crate::error::{Error, ErrorCode, Result};
use crate::text;

/// What a store holds. Only the fields for its kind are filled; a trust store may have lists too.
#[derive(Default)]
pub(crate) struct Contents {
    pub keys: Vec<KeyEntry>,
    /// The roots that a folder holds beside its keys' chains. They are not sent to peers.
    pub unsent_roots: Vec<Certificate>,
    /// The key entries were made of certificates alone, to check these before they are deployed.
    pub lacks_keys: bool,
    pub trusted: Vec<TrustedEntry>,
    pub lists: Vec<RevocationList>,
    pub warnings: Vec<String>,
    /// The bytes of a plain file.
    pub plain: Secret,
    /// The host read the store itself, and keeps its reading under this number.
    pub host_token: Option<u64>,
    /// A JVM lists the keys of this format in an order of its own, not in the file's.
    pub is_jks: bool,
}

impl Contents {
    pub(super) fn warn(&mut self, warning: impl fmt::Display) {
        self.warnings.push(text::one_line(&warning.to_string()));
    }
}

/// Refuses a store that holds nothing of its kind.
pub(crate) fn require_entries(kind: StoreKind, contents: &Contents) -> Result<()> {
    match kind {
        StoreKind::KeyStore if contents.keys.is_empty() => Err(Error::new(
            ErrorCode::NoKey,
            "it holds no private key. Add the key or name its file, \
             and check that the key store and the trust store are not swapped.",
        )),
        StoreKind::TrustStore if contents.trusted.is_empty() => Err(Error::new(
            ErrorCode::NoCertificate,
            "it holds no trusted certificate. Add the certificates of the authorities to trust.",
        )),
        StoreKind::RevocationList if contents.lists.is_empty() => Err(Error::new(
            ErrorCode::Malformed,
            "it holds no revocation list. Install the authority's list, as PEM or DER.",
        )),
        _ => Ok(()),
    }
}
