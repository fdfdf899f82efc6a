//! Refuses a key that a TLS stack loads, but with which it cannot serve an ordinary client.

use std::collections::HashSet;

use x509_parser::prelude::{FromDer, X509Certificate};

use crate::{Error, ErrorCode, Generation, KeyEntry, Result};

/// Tries one key of each type, size and curve that `served` does not have. Gives the warnings for
/// those that fail where there is nothing better to keep.
pub(super) fn check(
    candidate: &Generation,
    served: Option<&Generation>,
    try_key: impl Fn(&Generation, usize) -> Result<()>,
) -> Result<Vec<String>> {
    let works = |it: &Generation| (0..it.keys().len()).any(|key| try_key(it, key).is_ok());
    let served_keys = served.map_or(&[][..], Generation::keys);
    let mut known: HashSet<_> = served_keys.iter().map(kind_of).collect();
    let mut warnings = Vec::new();
    for (index, key) in candidate.keys().iter().enumerate() {
        if !known.insert(kind_of(key)) {
            continue;
        }
        let Err(cause) = try_key(candidate, index) else {
            continue;
        };
        let subject = key.leaf().subject();
        let message = format!(
            "an ordinary client cannot shake hands with the key of {subject} ({cause}). \
             Use RSA of 2048 bits or more, P-256 or P-384, with cipher suites that suit it."
        );
        if !candidate.is_forced() && served.is_some_and(works) {
            let message = format_args!("{message} If your clients can, force a reload.");
            return Err(Error::new(ErrorCode::Unsupported, message));
        }
        warnings.push(message);
    }
    Ok(warnings)
}

/// The public key's encoding up to its bits, which holds its algorithm, curve and length.
fn kind_of(key: &KeyEntry) -> Option<&[u8]> {
    let (_, leaf) = X509Certificate::from_der(key.leaf().der()).ok()?;
    let public = leaf.tbs_certificate.subject_pki;
    let length = public.raw.len() - public.subject_public_key.data.len();
    public.raw.get(..length)
}
