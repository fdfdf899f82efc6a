//! The checks on a key store.

use std::collections::HashMap;
use std::time::SystemTime;

use super::{Refusal, Review, title};
use crate::material::formats::{Certificate, KeyEntry, Pairing};
use crate::text::timestamp;
use crate::{Error, ErrorCode};

pub(super) fn check(review: &mut Review<'_>) -> Result<(), Refusal> {
    let served = review.in_service.keys().iter();
    let served: HashMap<_, _> = served.map(|entry| (entry.leaf().der(), entry)).collect();
    for entry in review.candidate.keys() {
        let served = served.get(entry.leaf().der());
        let is_unchanged = served.is_some_and(|old| old.private_key() == entry.private_key());
        pairing(review, entry, is_unchanged)?;
        dates(review, entry.leaf(), served.is_some())?;
        issuers(review, entry);
    }
    if review.keeps_its_lists() {
        super::lists::warn_of_own_revocation(review);
    }
    Ok(())
}

pub(super) fn reminder(leaf: &Certificate, now: SystemTime) -> Option<String> {
    let Ok(left) = leaf.not_after().duration_since(now) else {
        return Some(expired(leaf));
    };
    let life = leaf.not_after().duration_since(leaf.not_before()).ok()?;
    (left <= life / 10).then(|| {
        let (name, end) = (title(leaf), timestamp(leaf.not_after()));
        format!(
            "certificate {name} expires on {end}, and is in the last tenth of its life. Renew it."
        )
    })
}

fn pairing(review: &mut Review<'_>, entry: &KeyEntry, is_unchanged: bool) -> Result<(), Error> {
    let (name, serial) = (title(entry.leaf()), entry.leaf().serial());
    match entry.pairing() {
        Pairing::Matches => {}
        Pairing::Unknown => review.warn(format_args!(
            "whether the private key belongs to certificate {name} cannot be checked for this \
             type of key. Try a handshake."
        )),
        Pairing::Differs => {
            let message = format!(
                "the private key and certificate {name} (serial {serial}) are from different \
                 pairs. Install the key that the certificate was issued for."
            );
            if !is_unchanged {
                return Err(Error::new(ErrorCode::KeyMismatch, message));
            }
            review.warn(message);
        }
    }
    Ok(())
}

fn dates(review: &mut Review<'_>, leaf: &Certificate, is_in_service: bool) -> Result<(), Refusal> {
    if review.now > leaf.not_after() {
        review.out_of_date(expired(leaf), None, is_in_service)?;
    } else if review.now < leaf.not_before() {
        let (name, start) = (title(leaf), timestamp(leaf.not_before()));
        let message = format!(
            "certificate {name} is not valid until {start}. \
             Wait until then, or check this machine's clock."
        );
        review.out_of_date(message, Some(leaf.not_before()), is_in_service)?;
    }
    Ok(())
}

fn expired(certificate: &Certificate) -> String {
    let (name, end) = (title(certificate), timestamp(certificate.not_after()));
    format!("certificate {name} expired on {end}. Install a renewed one.")
}

/// A chain may stop short of its root, so only the leaf's own issuer is asked for.
fn issuers(review: &mut Review<'_>, entry: &KeyEntry) {
    let leaf = entry.leaf();
    let mut known = entry.chain().iter().chain(review.candidate.trusted());
    if !known.any(|issuer| leaf.is_issued_by(issuer)) {
        review.warn(format_args!(
            "the chain of certificate {} lacks its issuer {}. \
             Add that certificate, unless every peer trusts it directly.",
            title(leaf),
            leaf.issuer()
        ));
    }
    for issuer in &entry.chain()[1..] {
        if review.now > issuer.not_after() {
            review.warn(format_args!(
                "in the chain of {}, {}",
                title(leaf),
                expired(issuer)
            ));
        }
    }
}
