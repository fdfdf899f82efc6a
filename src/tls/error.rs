//! The error for a store that rustls does not take.

use std::fmt::Display;

use crate::{Error, ErrorCode};

pub(super) fn unusable(what: impl Display, cause: impl Display, remedy: &str) -> Error {
    let message = format_args!("rustls cannot use {what} ({cause}). {remedy}");
    Error::new(ErrorCode::Unsupported, message)
}
