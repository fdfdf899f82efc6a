//! The refusals that several readers share.

use std::fmt;

use crate::error::{Error, ErrorCode};

pub(super) fn cut_short() -> Error {
    Error::new(
        ErrorCode::Truncated,
        "the file is cut short. Copy it again, and check that the disk is not full.",
    )
}

pub(super) fn damaged(cause: impl fmt::Display) -> Error {
    Error::new(
        ErrorCode::Malformed,
        format_args!("{cause}. The file is damaged: copy or export it again."),
    )
}

pub(super) fn unsupported(what: impl fmt::Display) -> Error {
    Error::new(
        ErrorCode::Unsupported,
        format_args!(
            "{what} is not supported. Export it again with the defaults of keytool or OpenSSL."
        ),
    )
}

pub(super) fn for_the_jvm(format: &str) -> Error {
    Error::new(
        ErrorCode::Unsupported,
        format_args!(
            "it is a {format} store, which only a JVM reads. \
             Convert it with `keytool -importkeystore -deststoretype PKCS12`."
        ),
    )
}
