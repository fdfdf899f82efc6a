//! The revocation decision, for a TLS library in C.

use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::error::run;
use super::generation::storewatch_generation;
use super::pointer::{borrow, certificates_der, check_flags, invalid, put, storewatch_bytes};
use crate::material::revocation::{Reason, Required};
use crate::tls::follow::NewestLists;
use crate::{Certificate, Error, ErrorCode, Result};

/// Flag for storewatch_revocations_check: require a current list, even if the bundle is not strict.
pub const STOREWATCH_REQUIRE_LIST: u64 = 32;

/// One of the STOREWATCH_REVOCATION_* values. Turn a peer away for any but the first.
pub type storewatch_revocation_status = c_int;
/// No list names the certificate, and no list that is required is missing.
pub const STOREWATCH_REVOCATION_GOOD: storewatch_revocation_status = 1;
/// A list names the certificate.
pub const STOREWATCH_REVOCATION_REVOKED: storewatch_revocation_status = 2;
/// A list is required, and its issuer has none.
pub const STOREWATCH_REVOCATION_NO_LIST: storewatch_revocation_status = 3;
/// A list is required, and its issuer's has lapsed.
pub const STOREWATCH_REVOCATION_LIST_LAPSED: storewatch_revocation_status = 4;
/// A list is required, and its issuer's is not valid yet.
pub const STOREWATCH_REVOCATION_LIST_NOT_YET_VALID: storewatch_revocation_status = 5;

/// The revocation lists for one TLS context to go by. It holds no key, and outlives its bundle.
pub struct storewatch_revocations;

/// The lists of `generation`. `*out` is NULL if there are none and the bundle is not strict.
///
/// Taken from an installer's candidate, they move on to the lists of each later commit, until an
/// authority is removed. Until then every candidate gives the same pointer, and so the contexts of
/// open connections keep no old list in memory.
///
/// Ownership: free each `*out` with storewatch_revocations_free. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_revocations_new(
    generation: *const storewatch_generation,
    out: *mut *mut storewatch_revocations,
) -> c_int {
    run(|| unsafe {
        let lists = borrow(generation, "generation")?.lists();
        put(out, || {
            let handle = lists.map_or(ptr::null(), Arc::into_raw);
            Ok(handle.cast_mut().cast())
        })
    })
}

/// Judges the first of `length` certificates, given as DER with its issuers after it. Call it once
/// for each certificate of a peer's verified chain, the anchor too, with the rest of that chain.
/// `flags` is 0 or STOREWATCH_REQUIRE_LIST. `time_ms` counts from 1970, and 0 means now.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_revocations_check(
    revocations: *const storewatch_revocations,
    chain: *const storewatch_bytes,
    length: usize,
    flags: u64,
    time_ms: u64,
    out: *mut storewatch_revocation_status,
) -> c_int {
    run(|| unsafe {
        let lists = borrow(revocations.cast::<NewestLists>(), "revocations")?.get();
        check_flags(flags, STOREWATCH_REQUIRE_LIST)?;
        let chain = certificates_der(chain, length)?
            .into_iter()
            .map(Certificate::from_der);
        let chain = chain.collect::<Result<Vec<_>>>()?;
        let required = match flags {
            0 => Required::Nothing,
            _ => Required::Leaf,
        };
        let rejection = lists
            .check_requiring(&chain, time(time_ms)?, required)
            .err();
        let reason = rejection.filter(|it| it.depth == 0).map(|it| it.reason);
        put(out, || status(reason))
    })
}

/// Drops a reference to the lists.
///
/// Ownership: takes `revocations`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_revocations_free(revocations: *mut storewatch_revocations) {
    if !revocations.is_null() {
        unsafe { Arc::decrement_strong_count(revocations.cast::<NewestLists>()) };
    }
}

fn time(milliseconds: u64) -> Result<SystemTime> {
    if milliseconds == 0 {
        return Ok(SystemTime::now());
    }
    let time = SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(milliseconds));
    time.ok_or_else(|| invalid("`time_ms` is out of range. Pass 0 for now."))
}

fn status(reason: Option<Reason>) -> Result<storewatch_revocation_status> {
    match reason {
        None => Ok(STOREWATCH_REVOCATION_GOOD),
        Some(Reason::Revoked) => Ok(STOREWATCH_REVOCATION_REVOKED),
        Some(Reason::NoList) => Ok(STOREWATCH_REVOCATION_NO_LIST),
        Some(Reason::LapsedList) => Ok(STOREWATCH_REVOCATION_LIST_LAPSED),
        Some(Reason::EarlyList) => Ok(STOREWATCH_REVOCATION_LIST_NOT_YET_VALID),
        Some(Reason::Unreadable) => Err(Error::new(
            ErrorCode::Malformed,
            "the certificate cannot be read. Turn the peer away.",
        )),
    }
}
