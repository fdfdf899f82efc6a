//! The peers of connections: recording them, and asking whether they are still admitted.

use std::ffi::c_int;
use std::time::SystemTime;

use super::activity::storewatch_activity;
use super::bundle::storewatch_bundle;
use super::error::{run, run_or};
use super::fork;
use super::generation::storewatch_generation;
use super::pointer::{borrow, certificates_der, free_handle, put, since_1970, storewatch_bytes};
use crate::material::admission::Stack;
use crate::runtime::activity::Activity;
use crate::{Error, ErrorCode, Peer, PeerRefusal, RefusalReason, Result};

/// The other end of one connection, which counts as open until this is freed. It holds no key, and
/// outlives its bundle.
pub struct storewatch_peer(Peer);

/// Records the peer of a connection whose handshake has ended, resumed or not. `chain` is `length`
/// certificates as DER, the peer's own first and then its issuers. For a resumed session its own is
/// enough, and for a peer that showed none `length` is 0. The OpenSSL helper does this itself.
///
/// Ownership: free `*out` with storewatch_peer_free when the connection ends.
/// Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_record_peer(
    bundle: *const storewatch_bundle,
    chain: *const storewatch_bytes,
    length: usize,
    out: *mut *mut storewatch_peer,
) -> c_int {
    run(|| unsafe { record(borrow(bundle, "bundle")?.0.activity(), chain, length, out) })
}

/// As storewatch_bundle_record_peer, for a context that may outlive its bundle.
///
/// Ownership: free `*out` with storewatch_peer_free when the connection ends.
/// Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_activity_record_peer(
    activity: *const storewatch_activity,
    chain: *const storewatch_bytes,
    length: usize,
    out: *mut *mut storewatch_peer,
) -> c_int {
    run(|| unsafe { record(&borrow(activity, "activity")?.0, chain, length, out) })
}

/// Whether the generation in service would still admit the peer. If so it gives STOREWATCH_OK, and
/// in `*until_ms`, unless that is NULL, when the answer lapses, in milliseconds since 1970.
/// Otherwise it gives STOREWATCH_ERROR_EXPIRED, or STOREWATCH_ERROR_REJECTED for a peer that is
/// revoked or no longer trusted. Connections with the same chain share one answer, so it is cheap.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_peer_check(
    peer: *const storewatch_peer,
    until_ms: *mut u64,
) -> c_int {
    run(|| unsafe {
        fork::check()?;
        answer(borrow(peer, "peer")?.0.check(), until_ms)
    })
}

/// Whether to close the connection now. Ask before handling what was read, and before writing. It
/// is always false without STOREWATCH_DISCONNECT, and for NULL. It turns true at once for a revoked
/// peer, and within 10 seconds for any other that is no longer admitted. The first true answer is
/// logged and counted, and is final.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_peer_must_close(peer: *const storewatch_peer) -> bool {
    run_or(false, || {
        fork::check()?;
        Ok(unsafe { peer.as_ref() }.is_some_and(|peer| peer.0.must_close()))
    })
}

/// Counts the connection as closed.
///
/// Ownership: takes `peer`. Threads: any, callbacks too, once no other thread uses the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_peer_free(peer: *mut storewatch_peer) {
    unsafe { free_handle(peer, |_| Ok(())) }
}

/// As storewatch_peer_check, for any generation and a chain that need not be recorded. It does not
/// replace the verification in a handshake, since it checks no name, usage or constraint. Without a
/// trust store, it goes only by the revocation lists and the leaf's expiry.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_check_peer(
    generation: *const storewatch_generation,
    chain: *const storewatch_bytes,
    length: usize,
    until_ms: *mut u64,
) -> c_int {
    run(|| unsafe {
        let trust = borrow(generation, "generation")?.trust();
        let chain = certificates_der(chain, length)?;
        answer(
            trust.check_der(&chain, Stack::OpenSsl, SystemTime::now()),
            until_ms,
        )
    })
}

unsafe fn record(
    activity: &Activity,
    chain: *const storewatch_bytes,
    length: usize,
    out: *mut *mut storewatch_peer,
) -> Result<()> {
    fork::check()?;
    let chain = match length {
        0 => Vec::new(),
        _ => unsafe { certificates_der(chain, length) }?,
    };
    let peer = || storewatch_peer(activity.record_peer(&chain, Stack::OpenSsl));
    unsafe { put(out, || Ok(Box::into_raw(Box::new(peer())))) }
}

unsafe fn answer(verdict: Result<SystemTime, PeerRefusal>, until_ms: *mut u64) -> Result<()> {
    let until = verdict.map_err(|refusal| match refusal.reason() {
        RefusalReason::Expired => Error::new(ErrorCode::Expired, refusal),
        _ => Error::new(ErrorCode::Rejected, refusal),
    })?;
    if !until_ms.is_null() {
        unsafe { until_ms.write(since_1970(Some(until))) };
    }
    Ok(())
}
