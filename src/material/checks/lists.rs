//! The checks on revocation lists.

use std::collections::HashSet;
use std::time::SystemTime;

use super::chains;
use super::review::{Change, Refusal, Review};
use crate::error::{Error, ErrorCode};
use crate::material::formats::{Certificate, RevocationList, StoreKind, listing};
use crate::material::revocation::{InForce, Revocations, Standing};
use crate::text::timestamp;

/// Checks the lists that the store of this kind holds.
pub(super) fn check(
    review: &mut Review<'_>,
    store: StoreKind,
    only_warns: bool,
) -> Result<(), Refusal> {
    let entries = held_by(review.change.revocations, store);
    let settle = |review: &mut Review<'_>, outcome: Result<(), Refusal>| match outcome {
        Err(refusal) if only_warns => {
            review.warn(refusal.error);
            Ok(())
        }
        outcome => outcome,
    };
    // Such lists came in with a change of authorities, and their next editions must follow them.
    let served = held_by(review.change.served_revocations, store);
    let is_known_state = store == StoreKind::TrustStore && lack_a_signer(&served);
    if entries.iter().any(|it| it.is_new) && lack_a_signer(&entries) && !is_known_state {
        settle(review, Err(no_signer(&entries).into()))?;
    } else {
        warn_of_absent_signers(review, &entries);
    }
    for entry in entries {
        let outcome = one_list(review, entry);
        settle(review, outcome)?;
    }
    Ok(())
}

/// The warnings about the lists as a whole, after a change to the store of this kind.
pub(super) fn warn_of_gaps(review: &mut Review<'_>, changed: StoreKind) {
    let revocations = review.change.revocations;
    if !revocations.is_enforced() {
        return;
    }
    let entries = held_by(revocations, StoreKind::RevocationList);
    if !entries.iter().any(|it| it.is_new) && lack_a_signer(&entries) {
        review.warn(format_args!(
            "the bundle no longer has the signer of any revocation list: {}. The lists stay in force, \
             but the next start will refuse them. Add a signer to the trust store, or replace the lists.",
            issuers(entries)
        ));
    }
    if changed != StoreKind::KeyStore {
        warn_of_vanished(review);
        warn_of_missing(review);
    }
    warn_of_own_revocation(review);
}

pub(super) fn reminders(
    revocations: &Revocations,
    now: SystemTime,
) -> impl Iterator<Item = String> {
    let entries = revocations.entries().iter();
    let entries = entries.filter(|it| it.can_be_renewed());
    entries.filter_map(move |it| lapse(&it.list, revocations.is_strict(), now))
}

fn held_by(revocations: &Revocations, store: StoreKind) -> Vec<&InForce> {
    let entries = revocations.entries().iter();
    entries
        .filter(|it| it.store == store && !it.has_vanished)
        .collect()
}

fn lack_a_signer(entries: &[&InForce]) -> bool {
    !entries.is_empty()
        && entries
            .iter()
            .all(|it| it.standing == Standing::SignerAbsent)
}

fn no_signer(entries: &[&InForce]) -> Error {
    Error::new(
        ErrorCode::UntrustedList,
        format_args!(
            "no authority of the bundle signed the list of {}. \
             Fetch the list again, or add its issuer to the trust store.",
            issuers(entries.iter().copied())
        ),
    )
}

fn one_list(review: &mut Review<'_>, entry: &InForce) -> Result<(), Refusal> {
    let Change {
        revocations, now, ..
    } = review.change;
    let (list, issuer) = (&entry.list, entry.list.issuer());
    if let (true, Standing::Faulty(error)) = (entry.is_new, &entry.standing) {
        return Err(error.clone().into());
    }
    if let (true, Some(newer)) = (entry.is_new, &entry.newer_edition) {
        let message = format!(
            "the list of {issuer} from {} is older, by date or by number, than the one in service \
             from {}. Install the latest one.",
            timestamp(list.this_update()),
            timestamp(newer.this_update())
        );
        return Err(Error::new(ErrorCode::OlderList, message).into());
    }
    if let Some(message) = lapse(list, revocations.is_strict(), now) {
        review.out_of_date(message, None, !entry.is_new)?;
    } else if now < list.this_update() {
        let start = timestamp(list.this_update());
        let message = format!(
            "the revocation list of {issuer} is not valid until {start}. \
             Wait until then, or check this machine's clock."
        );
        review.out_of_date(message, Some(list.this_update()), !entry.is_new)?;
    }
    Ok(())
}

fn lapse(list: &RevocationList, is_strict: bool, now: SystemTime) -> Option<String> {
    let end = timestamp(list.next_update().filter(|&end| now > end)?);
    let issuer = list.issuer();
    let effect = match is_strict {
        true => " Until then, strict revocation turns away all that it issued.",
        false => "",
    };
    Some(format!(
        "the revocation list of {issuer} lapsed on {end}. Install a current one.{effect}"
    ))
}

fn warn_of_absent_signers(review: &mut Review<'_>, entries: &[&InForce]) {
    let absent = entries
        .iter()
        .filter(|it| it.is_new && it.standing == Standing::SignerAbsent);
    let absent = issuers(absent.copied());
    if !absent.is_empty() {
        review.warn(format_args!(
            "no authority of the bundle signed the lists of: {absent}. \
             Each applies to the peers whose chains hold its signer."
        ));
    }
}

fn warn_of_vanished(review: &mut Review<'_>) {
    let entries = review.change.revocations.entries().iter();
    let vanished = issuers(entries.filter(|it| it.has_vanished));
    if !vanished.is_empty() {
        review.warn(format_args!(
            "the last revocation lists of these issuers are no longer on disk, but stay in force: \
             {vanished}. Install their current lists; a restart would drop them."
        ));
    }
}

fn warn_of_missing(review: &mut Review<'_>) {
    let Change {
        candidate,
        revocations,
        ..
    } = review.change;
    let signers = revocations
        .entries()
        .iter()
        .filter_map(|it| it.signer.as_ref());
    let covered: HashSet<_> = signers
        .map(|it| (it.subject_name(), it.key_identity()))
        .collect();
    let missing = candidate
        .trusted()
        .filter(|it| !covered.contains(&(it.subject_name(), it.key_identity())));
    let missing = listing(missing.map(Certificate::title));
    let fate = match revocations.is_strict() {
        true => "turned away",
        false => "accepted",
    };
    if !missing.is_empty() {
        review.warn(format_args!(
            "there is no revocation list from: {missing}. \
             What they issued is {fate} until one is added."
        ));
    }
}

fn warn_of_own_revocation(review: &mut Review<'_>) {
    let Change {
        candidate,
        revocations,
        now,
        ..
    } = review.change;
    for chain in candidate.keys().iter().map(|entry| entry.chain()) {
        for certificate in chain
            .iter()
            .filter(|it| revocations.revokes(it, chain, now))
        {
            review.warn(chains::revoked(certificate));
        }
    }
}

fn issuers<'a>(entries: impl IntoIterator<Item = &'a InForce>) -> String {
    listing(entries.into_iter().map(|it| it.list.issuer()))
}
