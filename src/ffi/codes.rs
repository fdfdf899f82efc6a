//! The error numbers as C constants. A test keeps them equal to [`crate::ErrorCode`].

#![allow(dead_code, reason = "they exist for the header")]

use std::ffi::c_int;

/// Success. The errors are grouped by number, and later releases may add to each group: below 100
/// the call failed, from 100 a file could not be read, from 200 it could not be parsed, and from
/// 300 its content was refused.
pub const STOREWATCH_OK: c_int = 0;
/// An argument is missing or out of range.
pub const STOREWATCH_ERROR_INVALID_ARGUMENT: c_int = 1;
/// The reloader, bundle or file is closed.
pub const STOREWATCH_ERROR_CLOSED: c_int = 2;
/// A call that waits for callbacks was made from a callback.
pub const STOREWATCH_ERROR_INSIDE_CALLBACK: c_int = 3;
/// A wait ran out: a mount hangs, a writer does not finish, or a callback does not return.
pub const STOREWATCH_ERROR_TIMED_OUT: c_int = 4;
/// A reload or role callback of the host failed.
pub const STOREWATCH_ERROR_CALLBACK_FAILED: c_int = 5;
/// The operating system refused a thread or a descriptor, or the library did not load.
pub const STOREWATCH_ERROR_UNAVAILABLE: c_int = 6;
/// A fault in storewatch itself.
pub const STOREWATCH_ERROR_INTERNAL: c_int = 7;
/// The path leads to no file.
pub const STOREWATCH_ERROR_NOT_FOUND: c_int = 100;
/// The process may not read the file.
pub const STOREWATCH_ERROR_PERMISSION_DENIED: c_int = 101;
/// The path leads to a pipe, socket or device, or to a folder where a file is needed.
pub const STOREWATCH_ERROR_NOT_A_REGULAR_FILE: c_int = 102;
/// Reading failed for another reason.
pub const STOREWATCH_ERROR_READ_FAILED: c_int = 103;
/// The content is not a store, or is damaged.
pub const STOREWATCH_ERROR_MALFORMED: c_int = 200;
/// The file is empty or cut short.
pub const STOREWATCH_ERROR_TRUNCATED: c_int = 201;
/// A password is wrong or missing.
pub const STOREWATCH_ERROR_WRONG_PASSWORD: c_int = 202;
/// The format or an algorithm is known, but not supported.
pub const STOREWATCH_ERROR_UNSUPPORTED: c_int = 203;
/// The file is past one of the stated limits.
pub const STOREWATCH_ERROR_LIMIT_EXCEEDED: c_int = 204;
/// The file holds a signing request where a certificate should be.
pub const STOREWATCH_ERROR_SIGNING_REQUEST: c_int = 205;
/// A key store holds no private key.
pub const STOREWATCH_ERROR_NO_KEY: c_int = 300;
/// A key has no certificate, or a trust store has none.
pub const STOREWATCH_ERROR_NO_CERTIFICATE: c_int = 301;
/// The key and the certificate are from different pairs.
pub const STOREWATCH_ERROR_KEY_MISMATCH: c_int = 302;
/// A new certificate or revocation list has expired.
pub const STOREWATCH_ERROR_EXPIRED: c_int = 303;
/// A new certificate or revocation list is not valid yet.
pub const STOREWATCH_ERROR_NOT_YET_VALID: c_int = 304;
/// The store has no entry of the chosen alias.
pub const STOREWATCH_ERROR_ALIAS_NOT_FOUND: c_int = 305;
/// No authority of the bundle signed the revocation list.
pub const STOREWATCH_ERROR_UNTRUSTED_LIST: c_int = 306;
/// The revocation list is older than the one in service.
pub const STOREWATCH_ERROR_OLDER_LIST: c_int = 307;
/// A `validate` callback of the host refused the candidate.
pub const STOREWATCH_ERROR_REJECTED: c_int = 308;
/// The renewal would break peers that work with the certificate in service.
pub const STOREWATCH_ERROR_UNSAFE_RENEWAL: c_int = 309;
/// The key store lacks a name, a usage, a lifetime or a verified chain that is required.
pub const STOREWATCH_ERROR_UNMET_REQUIREMENT: c_int = 310;
/// The change is good, but waits until another node is ready for it.
pub const STOREWATCH_ERROR_HELD: c_int = 311;
