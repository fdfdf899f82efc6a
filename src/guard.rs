//! Turns a panic into an error, so that none ends a thread of ours or reaches the host.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use crate::text::sentence;
use crate::{Error, ErrorCode, Result};

/// Runs code of the library's own that may also fail.
pub(crate) fn internal<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panics(work).flatten()
}

/// Runs code of the library's own.
pub(crate) fn panics<T>(work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = format!(
            "storewatch failed: {}. Please report this.",
            reason(&*panic)
        );
        Error::new(ErrorCode::Internal, message)
    })
}

/// Runs a callback of the host. A failure becomes an error of this code, with the host's reason.
pub(crate) fn callback(
    code: ErrorCode,
    call: impl FnOnce() -> Result<(), Box<dyn std::error::Error + Send + Sync>>,
) -> Result<()> {
    let failure = |reason: &str| Error::new(code, sentence(reason));
    // Displaying and dropping the error runs the host's code too.
    let call = || {
        call().map_err(|error| {
            let own = error.downcast_ref::<Error>();
            match own {
                Some(hold) if hold.code() == ErrorCode::Held && code == ErrorCode::Rejected => {
                    hold.clone()
                }
                _ => failure(&error.to_string()).caused_by(own.and_then(Error::host_cause)),
            }
        })
    };
    panic::catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|panic| Err(failure(&format!("it panicked: {}", reason(&*panic)))))
}

fn reason(panic: &dyn Any) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("no reason given")
}
