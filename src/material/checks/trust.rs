//! The checks on a trust store. They only warn: nothing may hold up the removal of an authority.

use std::collections::HashSet;

use super::{Refusal, Review, title};
use crate::material::formats::{Certificate, listing};

pub(super) fn check(review: &mut Review<'_>) -> Result<(), Refusal> {
    let kept: HashSet<_> = review.candidate.trusted().map(Certificate::der).collect();
    let removed = review
        .in_service
        .trusted()
        .filter(|old| !kept.contains(old.der()));
    let removed = listing(removed.map(|old| format!("{} (serial {})", title(old), old.serial())));
    if !removed.is_empty() {
        review.warn(format_args!(
            "these authorities are no longer trusted: {removed}. \
             Peers that depend on them cannot connect."
        ));
    }

    let expired = review.candidate.trusted();
    let expired = listing(
        expired
            .filter(|each| review.now > each.not_after())
            .map(title),
    );
    if !expired.is_empty() {
        review.warn(format_args!(
            "these authorities have expired: {expired}. Renew or remove them."
        ));
    }

    if review.keeps_its_lists() {
        super::lists::warn_of_missing(review);
    }
    Ok(())
}
