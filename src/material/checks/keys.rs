//! The checks on a key store.

use std::collections::HashMap;

use super::chains;
use super::review::{Change, Refusal, Review};
use crate::error::{Error, ErrorCode};
use crate::material::formats::{Certificate, KeyEntry, Name, Pairing, StoreKind};
use crate::material::group::{Groups, group};
use crate::material::rules::Occasion;
use crate::material::stores::Stores;
use crate::text::one_line;

pub(super) fn check(review: &mut Review<'_>) -> Result<(), Refusal> {
    let Change {
        candidate,
        in_service,
        ..
    } = review.change;
    let known = group(
        candidate.unsent_roots().iter().chain(candidate.trusted()),
        |it| it.subject_name(),
    );
    let lacks_keys = candidate
        .get(StoreKind::KeyStore)
        .is_some_and(|it| it.contents.lacks_keys);
    let served = in_service.keys().iter();
    let served: HashMap<_, _> = served.map(|entry| (entry.leaf().der(), entry)).collect();
    for (entry, path) in candidate.keys().iter().zip(review.change.paths) {
        let served = served.get(entry.leaf().der());
        let is_unchanged = served.is_some_and(|old| old.private_key() == entry.private_key());
        if !lacks_keys {
            pairing(review, entry, is_unchanged)?;
        }
        dates(review, entry.leaf(), served.is_some())?;
        issuers(review, entry, &known);
        curves(review, entry);
        kind_of_key(review, entry);
        let has_same_chain = served.is_some_and(|old| old.chain() == entry.chain());
        chains::check(review, entry, path, has_same_chain)?;
    }
    if review.change.rules.stands_in_for_host {
        review.warnings.extend(incomplete_chains(candidate));
    }
    Ok(())
}

/// A warning for each leaf that stands alone while the trust store has its intermediate.
///
/// OpenSSL completes such a chain. JSSE and rustls send the leaf alone, so these are for them.
pub(in crate::material) fn incomplete_chains(stores: &Stores) -> Vec<String> {
    let alone = stores
        .keys()
        .iter()
        .filter(|entry| entry.chain().len() == 1);
    let mut leaves = alone.map(KeyEntry::leaf).peekable();
    if leaves.peek().is_none() {
        return Vec::new();
    }
    let trusted = group(stores.trusted(), |it| it.subject_name());
    let lacks_intermediate = |leaf: &&Certificate| {
        let mut namesakes = trusted.get(leaf.issuer_name()).iter();
        namesakes.any(|issuer| leaf.is_issued_by(issuer) && !issuer.is_self_signed())
    };
    let warning = |leaf: &Certificate| {
        one_line(&format!(
            "certificate {} is sent without its intermediate {}, which is only in the trust store. \
             Add it to the key store, or peers that trust only the root cannot connect.",
            leaf.title(),
            leaf.issuer()
        ))
    };
    leaves.filter(lacks_intermediate).map(warning).collect()
}

fn pairing(review: &mut Review<'_>, entry: &KeyEntry, is_unchanged: bool) -> Result<(), Error> {
    let (name, serial) = (entry.leaf().title(), entry.leaf().serial());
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
    let now = review.change.now;
    let valid_from = Some(leaf.not_before()).filter(|_| now <= leaf.not_after());
    match chains::wrong_date(leaf, now) {
        Some(message) => review.out_of_date(message, valid_from, is_in_service),
        None => Ok(()),
    }
}

/// A chain may stop short of its root, so only the leaf's own issuer is asked for.
fn issuers(review: &mut Review<'_>, entry: &KeyEntry, known: &Groups<&Name, &Certificate>) {
    let leaf = entry.leaf();
    let known = known.get(leaf.issuer_name()).iter().copied();
    if !entry
        .chain()
        .iter()
        .chain(known)
        .any(|issuer| leaf.is_issued_by(issuer))
    {
        review.warn(format_args!(
            "the chain of certificate {} lacks its issuer {}. \
             Add that certificate, unless every peer trusts it directly.",
            leaf.title(),
            leaf.issuer()
        ));
    }
}

fn curves(review: &mut Review<'_>, entry: &KeyEntry) {
    for certificate in entry.chain().iter().filter(|it| it.has_explicit_curve()) {
        review.warn(format_args!(
            "certificate {} has explicit curve parameters, which a JVM and rustls refuse. \
             Have it issued for a key with a named curve.",
            certificate.title()
        ));
    }
}

/// In a reload, the rules on renewals and the TLS stack itself judge this.
fn kind_of_key(review: &mut Review<'_>, entry: &KeyEntry) {
    let (rules, leaf) = (review.change.rules, entry.leaf());
    let is_judged = rules.occasion == Occasion::Reload && !rules.stands_in_for_host;
    if let Some(key) = leaf
        .unusual_key()
        .filter(|_| !is_judged && !leaf.has_explicit_curve())
    {
        review.warn(unusable(leaf, &key));
    }
    if rules.stands_in_for_host && entry.has_several_primes() {
        review.warn(format_args!(
            "the RSA key of certificate {} has more than two primes, which a JVM and rustls \
             cannot use. Have it issued for an ordinary key.",
            leaf.title()
        ));
    }
}

/// `key` describes the leaf's key.
pub(super) fn unusable(leaf: &Certificate, key: &str) -> String {
    format!(
        "certificate {} has {key}, with which ordinary clients cannot shake hands. \
         Use RSA of 2048 bits or more, P-256 or P-384.",
        leaf.title()
    )
}
