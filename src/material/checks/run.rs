//! Runs the checks that a change calls for.

use std::time::SystemTime;

use super::review::{Change, Refusal, Review};
use super::{chains, keys, lists, renewal, requirements, trust};
use crate::material::formats::{self, StoreKind};
use crate::material::path::Path;
use crate::material::revocation::Revocations;
use crate::material::rules::Occasion;
use crate::material::stores::{Loaded, refused};
use crate::text;

/// Checks each of the `changed` stores beside the rest of the candidate, and returns the warnings.
pub(in crate::material) fn run(
    change: Change<'_>,
    changed: &[&Loaded],
) -> Result<Vec<String>, Refusal> {
    // What concerns the bundle as a whole is said once, under the store that is nearest to the lists.
    let last = changed.iter().map(|store| store.kind).max();
    let mut warnings = Vec::new();
    for store in changed.iter().filter(|store| store.kind != StoreKind::File) {
        let mut review = Review {
            change,
            warnings: Vec::new(),
        };
        match check(&mut review, store) {
            Ok(()) => {}
            Err(refusal) if change.rules.occasion == Occasion::LenientStart => {
                review.warn(format_args!(
                    "{} It is served for now; a reload would refuse it.",
                    refusal.error
                ))
            }
            Err(refusal) => {
                return Err(Refusal {
                    error: refused(&store.label, refusal.error),
                    ..refusal
                });
            }
        }
        if Some(store.kind) == last {
            lists::warn_of_gaps(&mut review, store.kind);
            // A requirement of the key store holds up no change of trust.
            let keeps_its_keys = changed.iter().all(|it| it.kind != StoreKind::KeyStore);
            if keeps_its_keys && let Err(error) = requirements::verified_chains(change) {
                review.warn(format_args!(
                    "{error} The next start will refuse the key store."
                ));
            }
        }
        warnings.extend(review.warnings.iter().map(|it| store.warning(it)));
    }
    for store in changed {
        warnings.extend(store.contents.warnings.iter().map(|it| store.warning(it)));
    }
    Ok(warnings)
}

fn check(review: &mut Review<'_>, store: &Loaded) -> Result<(), Refusal> {
    // A store that the host read has not been through our readers.
    formats::require_entries(store.kind, &store.contents)?;
    match store.kind {
        StoreKind::KeyStore => {
            keys::check(review)?;
            requirements::check(review.change)?;
            renewal::check(review)
        }
        StoreKind::TrustStore => trust::check(review),
        _ => lists::check(review, StoreKind::RevocationList, false),
    }
}

/// The warnings that time brings to what is in service. Their text does not change with `now`.
pub(in crate::material) fn reminders(
    paths: &[Path],
    revocations: &Revocations,
    now: SystemTime,
) -> Vec<String> {
    let of_chains = paths.iter().flat_map(|path| chains::reminders(path, now));
    let reminders = of_chains.chain(lists::reminders(revocations, now));
    reminders.map(|it| text::one_line(&it)).collect()
}
