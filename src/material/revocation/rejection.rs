//! Why a peer is turned away.

use std::fmt;

use crate::material::formats::Certificate;
use crate::text::one_line;

/// The certificate of a chain that failed, and why. It displays as one sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rejection {
    /// The place in the chain, where the leaf is 0.
    pub depth: usize,
    pub reason: Reason,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Revoked,
    /// A list is required, and the issuer has none for this certificate.
    NoList,
    LapsedList,
    EarlyList,
    Unreadable,
}

impl Rejection {
    pub(super) fn new(depth: usize, reason: Reason, certificate: &Certificate) -> Self {
        let issuer = certificate.issuer();
        let cause = match reason {
            Reason::Revoked => format!("is revoked by its issuer {issuer}"),
            Reason::LapsedList => {
                format!("is refused, since the revocation list of {issuer} has lapsed")
            }
            Reason::EarlyList => {
                format!("is refused, since the revocation list of {issuer} is not valid yet")
            }
            Reason::NoList | Reason::Unreadable => {
                format!("is refused, since there is no revocation list of {issuer} for it")
            }
        };
        let (title, serial) = (certificate.title(), certificate.serial());
        let message = one_line(&format!("certificate {title} (serial {serial}) {cause}."));
        Self {
            depth,
            reason,
            message,
        }
    }

    pub(super) fn unreadable(depth: usize) -> Self {
        Self {
            depth,
            reason: Reason::Unreadable,
            message: "a certificate of the chain is not valid X.509.".to_owned(),
        }
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Rejection {}
