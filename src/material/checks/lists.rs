//! The checks on revocation lists.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::time::SystemTime;

use super::{Refusal, Review, title};
use crate::material::formats::{Certificate, KeyEntry, RevocationList, listing};
use crate::text::timestamp;
use crate::{Error, ErrorCode};

pub(super) fn check(review: &mut Review<'_>) -> Result<(), Refusal> {
    let issuers = review
        .candidate
        .keys()
        .iter()
        .flat_map(|entry| &entry.chain()[1..]);
    let authorities = group(
        review.candidate.trusted().chain(issuers),
        Certificate::subject_name,
    );
    let served = group(review.in_service.lists(), RevocationList::issuer_name);
    for list in review.candidate.lists() {
        let served = served
            .get(list.issuer_name())
            .map_or(&[][..], Vec::as_slice);
        let is_in_service = served.iter().any(|old| old.der() == list.der());
        if !is_in_service {
            let namesakes = authorities.get(list.issuer_name());
            let signer = signer(list, namesakes.map_or(&[], Vec::as_slice))?;
            edition(list, signer, served)?;
        }
        dates(review, list, is_in_service)?;
    }
    warn_of_missing(review);
    warn_of_own_revocation(review);
    Ok(())
}

pub(super) fn lapse(list: &RevocationList, now: SystemTime) -> Option<String> {
    let end = timestamp(list.next_update().filter(|&end| now > end)?);
    let issuer = list.issuer();
    Some(format!(
        "the revocation list of {issuer} lapsed on {end}. Install a current one."
    ))
}

pub(super) fn warn_of_missing(review: &mut Review<'_>) {
    let lists = review.candidate.lists().iter();
    let covered: HashSet<_> = lists.map(RevocationList::issuer_name).collect();
    let trusted = review.candidate.trusted();
    let missing = listing(
        trusted
            .filter(|each| !covered.contains(each.subject_name()))
            .map(title),
    );
    if !missing.is_empty() {
        review.warn(format_args!(
            "there is no revocation list from: {missing}. \
             What they issued is accepted until one is added."
        ));
    }
}

pub(super) fn warn_of_own_revocation(review: &mut Review<'_>) {
    for certificate in review.candidate.keys().iter().flat_map(KeyEntry::chain) {
        if review
            .candidate
            .lists()
            .iter()
            .any(|list| list.names(certificate))
        {
            review.warn(format_args!(
                "certificate {} (serial {}) in the key store is revoked. Install a new one.",
                title(certificate),
                certificate.serial()
            ));
        }
    }
}

fn signer<'a>(
    list: &RevocationList,
    namesakes: &[&'a Certificate],
) -> Result<&'a Certificate, Error> {
    let issuer = list.issuer();
    let untrusted = |message: String| Error::new(ErrorCode::UntrustedList, message);
    let mut error = untrusted(format!(
        "no authority of the bundle signed the list of {issuer}. \
         Fetch the list again, or add its issuer to the trust store."
    ));
    for authority in namesakes {
        match list.is_signed_by(authority) {
            Ok(true) if authority.may_sign_lists() => return Ok(authority),
            Ok(true) => {
                error = untrusted(format!(
                    "the certificate of {issuer} does not allow it to sign lists. \
                     Have it issued with the key usage cRLSign."
                ));
            }
            Ok(false) => {}
            Err(unverifiable) => error = unverifiable.about(format_args!("the list of {issuer}")),
        }
    }
    Err(error)
}

/// An authority that keeps its name under a new key starts its lists afresh.
fn edition(
    list: &RevocationList,
    signer: &Certificate,
    served: &[&RevocationList],
) -> Result<(), Error> {
    let mut newer = served.iter().filter(|served| list.is_older_than(served));
    let Some(newer) = newer.find(|served| served.is_signed_by(signer) != Ok(false)) else {
        return Ok(());
    };
    Err(Error::new(
        ErrorCode::OlderList,
        format_args!(
            "the list of {} from {} is older, by date or by number, than the one in service \
             from {}. Install the latest one.",
            list.issuer(),
            timestamp(list.this_update()),
            timestamp(newer.this_update())
        ),
    ))
}

fn dates(
    review: &mut Review<'_>,
    list: &RevocationList,
    is_in_service: bool,
) -> Result<(), Refusal> {
    if let Some(message) = lapse(list, review.now) {
        review.out_of_date(message, None, is_in_service)?;
    } else if review.now < list.this_update() {
        let (issuer, start) = (list.issuer(), timestamp(list.this_update()));
        let message = format!(
            "the revocation list of {issuer} is not valid until {start}. \
             Wait until then, or check this machine's clock."
        );
        review.out_of_date(message, Some(list.this_update()), is_in_service)?;
    }
    Ok(())
}

pub(super) fn group<'a, T, K: Eq + Hash>(
    items: impl IntoIterator<Item = &'a T>,
    key: impl Fn(&'a T) -> K,
) -> HashMap<K, Vec<&'a T>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for item in items {
        groups.entry(key(item)).or_default().push(item);
    }
    groups
}
