//! A revocation list, with what a bundle knows of it.

use std::collections::HashMap;
use std::panic::RefUnwindSafe;

use parking_lot::Mutex;

use crate::error::Error;
use crate::material::formats::{Certificate, RevocationList, StoreKind};

/// Peers choose the keys that are tried on a list, so only so many verdicts are remembered.
const MAX_VERDICTS: usize = 256;

pub(in crate::material) struct InForce {
    pub list: RevocationList,
    /// The store that holds it, or that last held it.
    pub store: StoreKind,
    /// The certificate that verified it, in this generation or in an earlier one.
    pub signer: Option<Certificate>,
    pub standing: Standing,
    /// The generation before did not have it.
    pub is_new: bool,
    /// No store has it any more, and none has a later edition.
    pub has_vanished: bool,
    /// The later edition that the generation before had.
    pub newer_edition: Option<RevocationList>,
    verdicts: Mutex<HashMap<Vec<u8>, bool>>,
}

#[derive(Clone, PartialEq, Eq)]
pub(in crate::material) enum Standing {
    /// An authority of the bundle signed it.
    Verified,
    /// Its signer is not in the bundle. A peer's chain may bring it.
    SignerAbsent,
    /// It is refused for this reason, unless the checks only warn.
    Faulty(Error),
}

// The cache of verdicts is whole after any panic, and a generation must stay unwind-safe.
impl RefUnwindSafe for InForce {}

impl InForce {
    pub(super) fn new(
        list: &RevocationList,
        store: StoreKind,
        signer: Option<&Certificate>,
        standing: Standing,
    ) -> Self {
        Self {
            list: list.clone(),
            store,
            signer: signer.cloned(),
            standing,
            is_new: false,
            has_vanished: false,
            newer_edition: None,
            verdicts: Mutex::default(),
        }
    }

    /// Nobody may be left to renew a vanished list whose signer is gone too.
    pub fn can_be_renewed(&self) -> bool {
        !self.has_vanished || self.standing == Standing::Verified
    }

    /// None when the signature is of a type that cannot be verified.
    pub(super) fn is_signed_by(&self, issuer: &Certificate) -> Option<bool> {
        let key = issuer.key_identity();
        if let Some(signer) = &self.signer {
            return Some(signer.key_identity() == key);
        }
        if let Some(&verdict) = self.verdicts.lock().get(key) {
            return Some(verdict);
        }
        let verdict = self.list.is_signed_by(issuer).ok()?;
        let mut verdicts = self.verdicts.lock();
        if verdicts.len() == MAX_VERDICTS {
            verdicts.clear();
        }
        verdicts.insert(key.to_vec(), verdict);
        Some(verdict)
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.list.is_same_as(&other.list)
            && (&self.signer, &self.standing, self.has_vanished)
                == (&other.signer, &other.standing, other.has_vanished)
    }
}
