//! What the checks work on, and what they give.

use std::fmt;
use std::time::SystemTime;

use crate::error::{Error, ErrorCode};
use crate::material::formats::Certificate;
use crate::material::path::Path;
use crate::material::revocation::Revocations;
use crate::material::rules::{Occasion, Rules};
use crate::material::stores::Stores;
use crate::text;

/// A candidate beside what is in service.
#[derive(Clone, Copy)]
pub(in crate::material) struct Change<'a> {
    pub candidate: &'a Stores,
    pub revocations: &'a Revocations,
    pub distrusted: &'a [Certificate],
    /// One for each key of the candidate.
    pub paths: &'a [Path],
    pub in_service: &'a Stores,
    pub served_paths: &'a [Path],
    pub served_revocations: &'a Revocations,
    pub rules: &'a Rules,
    /// The rules that compare the candidate with what is served only warn.
    pub is_forced: bool,
    pub now: SystemTime,
}

pub(crate) struct Refusal {
    pub error: Error,
    /// When a certificate or list that came early becomes valid, or a key has waited long enough.
    pub retry_at: Option<SystemTime>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let retry_at = None;
        Self { error, retry_at }
    }
}

pub(super) fn unsafe_renewal(message: impl fmt::Display) -> Refusal {
    Error::new(ErrorCode::UnsafeRenewal, message).into()
}

/// The check of one store in progress.
pub(super) struct Review<'a> {
    pub change: Change<'a>,
    pub warnings: Vec<String>,
}

impl Review<'_> {
    pub fn warn(&mut self, warning: impl fmt::Display) {
        self.warnings.push(text::one_line(&warning.to_string()));
    }

    /// A wrong date refuses only what is new in a reload. `valid_from` is set when it is early.
    pub fn out_of_date(
        &mut self,
        message: String,
        valid_from: Option<SystemTime>,
        is_in_service: bool,
    ) -> Result<(), Refusal> {
        if self.change.rules.occasion != Occasion::Reload || is_in_service {
            self.warn(message);
            return Ok(());
        }
        let code = match valid_from {
            Some(_) => ErrorCode::NotYetValid,
            None => ErrorCode::Expired,
        };
        Err(Refusal {
            error: Error::new(code, message),
            retry_at: valid_from,
        })
    }
}
