//! The checks on a trust store. Nothing may hold up a change of its authorities, so they only warn.

use std::collections::HashSet;

use super::lists;
use super::review::{Change, Refusal, Review};
use crate::material::formats::{Certificate, StoreKind, listing};
use crate::text::timestamp;

pub(super) fn check(review: &mut Review<'_>) -> Result<(), Refusal> {
    let Change {
        candidate,
        in_service,
        now,
        ..
    } = review.change;
    let kept: HashSet<_> = candidate.trusted().map(Certificate::der).collect();
    let removed = in_service.trusted().filter(|old| !kept.contains(old.der()));
    let removed = listing(removed.map(|old| format!("{} (serial {})", old.title(), old.serial())));
    if !removed.is_empty() {
        review.warn(format_args!(
            "these authorities are no longer trusted: {removed}. \
             Peers that depend on them cannot connect."
        ));
    }

    let leaving = candidate.get(StoreKind::TrustStore).into_iter();
    let leaving = leaving.flat_map(|it| it.leaving.iter());
    let leaving = listing(leaving.filter(|it| now < it.until).map(|it| {
        let name = it.entry.certificate().title();
        format!("{name} until {}", timestamp(it.until))
    }));
    if !leaving.is_empty() {
        review.warn(format_args!(
            "the handover keeps these removed authorities trusted: {leaving}. \
             Force a reload to drop them now."
        ));
    }

    let expired = candidate.trusted().filter(|each| now > each.not_after());
    let expired = listing(expired.map(Certificate::title));
    if !expired.is_empty() {
        review.warn(format_args!(
            "these authorities have expired: {expired}. Renew or remove them."
        ));
    }

    if candidate.lists_in(StoreKind::TrustStore).is_empty() {
        return Ok(());
    }
    // A change of the lists alone is judged as it would be in a file of their own.
    let changes_authorities = kept != in_service.trusted().map(Certificate::der).collect();
    lists::check(review, StoreKind::TrustStore, changes_authorities)
}
