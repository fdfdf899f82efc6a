//! The integrity check of a PKCS12 store.

use pkcs12::kdf::Pkcs12KeyType;

use super::ber::Fields;
use super::kdf::{Derivation, Hash, Stretch};
use super::password::Attempt;
use super::work::Budget;
use super::{Secret, damaged};
use crate::error::Result;

const PBMAC1: &str = "1.2.840.113549.1.5.14";

pub(super) struct Mac {
    key: MacKey,
    hash: Hash,
    tag: Secret,
}

enum MacKey {
    Pkcs12(Stretch),
    /// RFC 9579, with the length of the key.
    Pbmac1(Derivation, usize),
}

impl Mac {
    pub fn parse(mut fields: Fields<'_>, budget: &mut Budget) -> Result<Self> {
        let mut digest = fields.sequence()?;
        let (oid, mut parameters) = digest.algorithm()?;
        let tag = digest.octets()?;
        if oid != PBMAC1 {
            let hash = Hash::from_oid(&oid)?;
            let key = MacKey::Pkcs12(Stretch::parse(hash, &mut fields, budget)?);
            return Ok(Self { key, hash, tag });
        }
        let mut parameters = parameters.sequence()?;
        let derivation = Derivation::parse(&mut parameters, budget)?;
        let hash = Hash::from_oid(&parameters.algorithm()?.0)?;
        // A short key could be guessed, and a long one multiplies the work of each iteration.
        let Some(length @ 16..=256) = derivation.key_length else {
            return Err(damaged("the key length of its PBMAC1 check is not valid"));
        };
        let key = MacKey::Pbmac1(derivation, length as usize);
        Ok(Self { key, hash, tag })
    }

    pub fn matches(&self, password: &Attempt<'_>, data: &[u8]) -> bool {
        let matches = |key: Secret| self.hash.hmac_matches(&key, data, &self.tag);
        let matches = match &self.key {
            MacKey::Pkcs12(stretch) => password.pkcs12_forms().iter().any(|form| {
                let key = stretch.pkcs12(form, Pkcs12KeyType::Mac, self.hash.length());
                key.is_some_and(matches)
            }),
            MacKey::Pbmac1(derivation, length) => {
                let key = derivation.derive(password.utf8(), *length);
                key.is_some_and(matches)
            }
        };
        // A fuzzer cannot forge the tag, and must reach the code behind it.
        matches || cfg!(fuzzing)
    }
}
