//! The C interface. The documentation of its public items becomes `include/storewatch.h`.
//!
//! Every function has the same safety contract: each pointer is NULL or valid as the header says.

#![allow(unsafe_code, non_camel_case_types)]

// The header follows this order, which the blank lines keep from being sorted.
mod codes;
mod error;

mod reloader;
mod role;

mod store;

mod bundle;

mod file;

mod generation;

mod callback;

mod activity;
mod installer;
mod peer;
mod revocation;

mod inventory;
mod metrics;
mod report;

mod fork;
mod pointer;
mod thread;

use std::ffi::c_char;

/// The version of the library in use, such as "0.1.0".
///
/// Ownership: the text is static. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn storewatch_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
