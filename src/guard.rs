//! Turns a panic into an error, so that none ends a thread of ours or reaches the host.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use crate::{CallbackResult, Error, ErrorCode, Result};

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

/// Runs a callback of the host, and gives the reason why it failed.
pub(crate) fn callback(call: impl FnOnce() -> CallbackResult) -> Result<(), String> {
    // Displaying and dropping the error runs the host's code too.
    let call = || call().map_err(|error| error.to_string());
    panic::catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|panic| Err(format!("it panicked: {}", reason(&*panic))))
}

fn reason(panic: &dyn Any) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("no reason given")
}
