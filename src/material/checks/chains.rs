//! Whether the signatures and dates of a key's chain hold, and whether any of it is revoked.

use std::time::SystemTime;

use super::review::{Change, Refusal, Review, unsafe_renewal};
use crate::material::formats::{Certificate, KeyEntry};
use crate::material::path::Path;
use crate::material::rules::Occasion;
use crate::text::timestamp;

/// Under the strict rules a fault refuses a chain that is new in a reload. Otherwise it warns.
pub(super) fn check(
    review: &mut Review<'_>,
    entry: &KeyEntry,
    path: &Path,
    is_in_service: bool,
) -> Result<(), Refusal> {
    let Change {
        revocations,
        rules,
        now,
        ..
    } = review.change;
    let refuses = rules.strict && rules.occasion == Occasion::Reload && !is_in_service;
    let in_chain = |fault| format!("in the chain of {}, {fault}", entry.leaf().title());
    for issuer in &entry.chain()[1..] {
        match wrong_date(issuer, now).map(in_chain) {
            Some(message) if refuses && path.certificates().contains(issuer) => {
                let retry_at = Some(issuer.not_before()).filter(|&start| now < start);
                return Err(Refusal {
                    retry_at,
                    ..unsafe_renewal(message)
                });
            }
            Some(message) => review.warn(message),
            None => {}
        }
    }
    match wrong_signature(entry, path).map(in_chain) {
        Some(message) if refuses => return Err(unsafe_renewal(message)),
        Some(message) => review.warn(message),
        None => {}
    }
    // The checks on the lists give the warning, since a change to any store can bring it.
    let mut needed = path.certificates().iter().filter(|_| refuses);
    match needed.find(|it| revocations.revokes(it, entry.chain(), now)) {
        Some(certificate) => Err(unsafe_renewal(revoked(certificate))),
        None => Ok(()),
    }
}

pub(super) fn wrong_date(certificate: &Certificate, now: SystemTime) -> Option<String> {
    let name = certificate.title();
    if now > certificate.not_after() {
        let end = timestamp(certificate.not_after());
        return Some(format!(
            "certificate {name} expired on {end}. Install a renewed one."
        ));
    }
    (now < certificate.not_before()).then(|| {
        let start = timestamp(certificate.not_before());
        format!(
            "certificate {name} is not valid until {start}. \
             Wait until then, or check this machine's clock."
        )
    })
}

pub(super) fn revoked(certificate: &Certificate) -> String {
    format!(
        "certificate {} (serial {}) in the key store is revoked. Install a new one.",
        certificate.title(),
        certificate.serial()
    )
}

/// The chain goes on above the path, with a certificate that has the right name and the wrong key.
pub(super) fn wrong_signature(entry: &KeyEntry, path: &Path) -> Option<String> {
    let top = path.top();
    let mut unused = entry
        .chain()
        .iter()
        .filter(|it| !path.certificates().contains(it));
    let has_namesake = unused.any(|it| it.subject_name() == top.issuer_name());
    (has_namesake && !path.is_trusted() && !top.is_self_signed()).then(|| {
        format!(
            "certificate {} is not signed by the {} that follows it. \
             Install the chain that its authority gave out with it.",
            top.title(),
            top.issuer()
        )
    })
}

/// The leaf, and each issuer that ends before it, once that is in the last tenth of its life.
pub(super) fn reminders(path: &Path, now: SystemTime) -> impl Iterator<Item = String> {
    let (leaf, issuers) = (&path.certificates()[0], &path.certificates()[1..]);
    let sooner = issuers
        .iter()
        .filter(|it| it.not_after() < leaf.not_after());
    let of_issuers = sooner.filter_map(move |it| reminder(it, now));
    let of_issuers = of_issuers.map(|it| format!("in the chain of {}, {it}", leaf.title()));
    reminder(leaf, now).into_iter().chain(of_issuers)
}

fn reminder(certificate: &Certificate, now: SystemTime) -> Option<String> {
    let Ok(left) = certificate.not_after().duration_since(now) else {
        return wrong_date(certificate, now);
    };
    let life = certificate
        .not_after()
        .duration_since(certificate.not_before())
        .ok()?;
    (left <= life / 10).then(|| {
        let (name, end) = (certificate.title(), timestamp(certificate.not_after()));
        format!(
            "certificate {name} expires on {end}, and is in the last tenth of its life. Renew it."
        )
    })
}
