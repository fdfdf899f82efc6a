//! Errors as a number and a message for each thread, and the guard around every call.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int};

use once_cell::sync::Lazy;

use super::codes::{STOREWATCH_ERROR_REJECTED, STOREWATCH_OK};
use super::pointer::c_string;
use crate::{CallbackResult, Error, ErrorCode, Result, guard};

/// The message of the last call that failed on this thread: one line that names the file, the
/// cause and the remedy. It is empty if none has failed, and never NULL.
///
/// Ownership: borrowed until the next failure on this thread. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn storewatch_last_error() -> *const c_char {
    let message = replace_message(None);
    let text = message.as_deref().unwrap_or(c"").as_ptr();
    replace_message(message);
    text
}

/// The name of an error number, such as "WRONG_PASSWORD"; "OK" for 0, and otherwise "UNKNOWN".
///
/// Ownership: the text is static. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn storewatch_error_name(code: c_int) -> *const c_char {
    static NAMES: Lazy<Vec<(c_int, CString)>> = Lazy::new(|| {
        let codes = ErrorCode::ALL.iter();
        let errors = codes.map(|code| (code.number(), c_string(code.name())));
        errors.chain([(STOREWATCH_OK, c"OK".into())]).collect()
    });
    let known = NAMES.iter().find(|(number, _)| *number == code);
    known.map_or(c"UNKNOWN", |(_, name)| name).as_ptr()
}

/// Gives the reason why a callback refuses or fails: `return storewatch_fail("wrong subject");`.
/// It sets this thread's last error, and returns STOREWATCH_ERROR_REJECTED.
///
/// Ownership: `reason` is copied. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_fail(reason: *const c_char) -> c_int {
    run(|| {
        let reason = (!reason.is_null()).then(|| unsafe { CStr::from_ptr(reason) });
        let reason = reason.unwrap_or(c"no reason given").to_string_lossy();
        Err(Error::new(ErrorCode::Rejected, reason))
    });
    STOREWATCH_ERROR_REJECTED
}

/// Runs the body of a function that returns an error number.
pub(super) fn run(work: impl FnOnce() -> Result<()>) -> c_int {
    match guard::internal(work) {
        Ok(()) => STOREWATCH_OK,
        Err(error) => record(&error),
    }
}

/// Runs the body of a function that returns its value, or `fallback` when it fails.
pub(super) fn run_or<T>(fallback: T, work: impl FnOnce() -> Result<T>) -> T {
    guard::internal(work)
        .inspect_err(|error| _ = record(error))
        .unwrap_or(fallback)
}

/// Runs a callback of the host, whose reason is the last error that it leaves behind.
pub(super) fn outcome(call: impl FnOnce() -> c_int) -> CallbackResult {
    Ok(coded_outcome(call)?)
}

/// The same, for a callback whose error number counts. An unknown number is a refusal.
pub(super) fn coded_outcome(call: impl FnOnce() -> c_int) -> Result<()> {
    // An earlier error must neither pass for the reason, nor be lost to the host.
    let earlier = replace_message(None);
    let number = call();
    let reason = match (number, replace_message(earlier)) {
        (STOREWATCH_OK, _) => return Ok(()),
        (_, Some(reason)) => reason.to_string_lossy().into_owned(),
        (_, None) => format!("the callback returned {number}"),
    };
    let known = ErrorCode::ALL.iter().find(|code| code.number() == number);
    Err(Error::new(*known.unwrap_or(&ErrorCode::Rejected), reason))
}

fn record(error: &Error) -> c_int {
    replace_message(Some(c_string(error.to_string())));
    error.code().number()
}

/// While a thread ends, its message may be gone already. Only the number is left then.
fn replace_message(message: Option<CString>) -> Option<CString> {
    thread_local!(static MESSAGE: Cell<Option<CString>> = const { Cell::new(None) });
    MESSAGE.try_with(|last| last.replace(message)).ok()?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        assert_eq!(run(|| panic!("a\0bug")), ErrorCode::Internal.number());
        let message = unsafe { CStr::from_ptr(storewatch_last_error()) };
        assert!(message.to_string_lossy().contains(r"a\u{0}bug"));
        assert_eq!(run_or(7, || panic!("another")), 7);
    }
}
