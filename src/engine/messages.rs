//! The wording of the engine's errors, and of what a store holds.

use std::time::Duration;

use super::protocol::Duty;
use crate::error::{Error, ErrorCode};
use crate::material::formats::{Certificate, Contents, StoreKind};
use crate::material::generation::refused;
use crate::text::{sentence, timestamp};

pub(super) const FORCED: &str =
    "a forced reload lifts the rules that compare its files with what is in service.";

pub(crate) fn closed(what: &str) -> Error {
    Error::new(ErrorCode::Closed, format_args!("{what} is closed."))
}

pub(super) fn name_taken() -> Error {
    let message = "the name is taken on this reloader. Choose another, or close the first.";
    Error::new(ErrorCode::InvalidArgument, message)
}

pub(super) fn gave_up(what: &str, timeout: Duration) -> Error {
    let message = format!("gave up after {timeout:?} of waiting for {what}.");
    Error::new(ErrorCode::TimedOut, message)
}

pub(super) fn not_read_in_time(label: &str, timeout: Duration) -> Error {
    let message = format!(
        "{label} was not checked within {timeout:?}. \
         Look for a hung mount, a writer that never ends, or a callback that does not return."
    );
    Error::new(ErrorCode::TimedOut, message)
}

pub(super) fn keeps_changing(label: &str) -> Error {
    let message = format!(
        "{label} is rewritten so often that no version of it is known to be complete. \
         Write it less often, or write beside it and rename."
    );
    Error::new(ErrorCode::TimedOut, message)
}

/// Tells a hook's verdict on a candidate from a fault of the host, which may pass.
pub(super) fn not_installed(duty: Duty, error: &Error) -> Error {
    let cause = sentence(&error.to_string());
    if error.code() == ErrorCode::Held {
        return error.clone();
    }
    if duty == Duty::Commit || error.code() == ErrorCode::Unavailable {
        let message = format!("the host could not put it into service: {cause} It is tried again.");
        return error.recast(ErrorCode::CallbackFailed, message);
    }
    error.recast(ErrorCode::Rejected, cause)
}

/// Names the stores in a hook's verdict. One that is undecided stays without words.
pub(super) fn verdict_on(stores: &str, cause: Error) -> Error {
    match cause.code() {
        ErrorCode::Held if cause.is_undecided() => cause,
        ErrorCode::Held => cause.about(format_args!("{stores} is held")),
        _ => refused(stores, cause),
    }
}

pub(super) fn summary(kind: StoreKind, contents: &Contents) -> String {
    match kind {
        StoreKind::KeyStore => overview(contents.keys.iter().map(|key| key.leaf()), "keys"),
        StoreKind::TrustStore => {
            let certificates = contents.trusted.iter().map(|entry| entry.certificate());
            overview(certificates, "certificates")
        }
        StoreKind::RevocationList => match &contents.lists[..] {
            [only] => {
                let issued = timestamp(only.this_update());
                format!("list from {} of {issued}", only.issuer())
            }
            lists => format!("{} lists", lists.len()),
        },
        StoreKind::File => format!("{} bytes", contents.plain.len()),
    }
}

/// Names the only certificate, or the one that expires first.
fn overview<'a>(
    certificates: impl ExactSizeIterator<Item = &'a Certificate>,
    noun: &str,
) -> String {
    let count = certificates.len();
    let Some(first) = certificates.min_by_key(|certificate| certificate.not_after()) else {
        return format!("no {noun}");
    };
    let (subject, serial) = (first.subject(), first.serial());
    let expiry = timestamp(first.not_after());
    let details = format!("{subject}, serial {serial}, expires {expiry}");
    if count == 1 {
        return details;
    }
    format!("{count} {noun}; the first to expire is {details}")
}
