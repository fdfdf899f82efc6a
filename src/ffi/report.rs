//! Results, status and counters as plain structs.

use std::ffi::{CStr, CString, c_char, c_int};
use std::os::unix::ffi::OsStringExt;
use std::ptr;

use super::codes::STOREWATCH_OK;
use super::error::run;
use super::fork;
use super::inventory::{Backing, storewatch_inventory, storewatch_peers};
use super::pointer::{Owned, c_string, invalid, put, since_1970};
use crate::{Error, HandoverStep, Meter, ReloadResult, Result, Status, StoreKind};

/// One of the STOREWATCH_KIND_* values.
pub type storewatch_store_kind = c_int;
/// Private keys and their certificates.
pub const STOREWATCH_KIND_KEY_STORE: storewatch_store_kind = 1;
/// The certificates of trusted authorities.
pub const STOREWATCH_KIND_TRUST_STORE: storewatch_store_kind = 2;
/// Certificate revocation lists.
pub const STOREWATCH_KIND_REVOCATION_LIST: storewatch_store_kind = 3;
/// A watched plain file.
pub const STOREWATCH_KIND_FILE: storewatch_store_kind = 4;

/// One of the STOREWATCH_HANDOVER_* values.
pub type storewatch_handover_step = c_int;
/// No handover is under way.
pub const STOREWATCH_HANDOVER_NONE: storewatch_handover_step = 0;
/// The key from the new authority goes into service.
pub const STOREWATCH_HANDOVER_SERVE_KEY: storewatch_handover_step = 1;
/// An authority that the trust store has lost is no longer trusted.
pub const STOREWATCH_HANDOVER_REMOVE_AUTHORITY: storewatch_handover_step = 2;

/// What a reload or a promotion found for one store. Only the library makes these.
#[repr(C)]
pub struct storewatch_result {
    /// The result for the next store, or NULL.
    pub next: *const storewatch_result,
    /// The name of the bundle or watched file.
    pub bundle: *const c_char,
    /// The store's file; NULL for bytes in memory.
    pub path: *const c_char,
    /// Why it was refused, or NULL.
    pub message: *const c_char,
    /// STOREWATCH_OK when what is on disk is in service, whether or not it was new.
    pub error: c_int,
    /// Which of the bundle's stores this is.
    pub store: storewatch_store_kind,
}

/// The state of a bundle or a watched file. Only the library makes these.
#[repr(C)]
pub struct storewatch_status {
    /// The number of the generation in service.
    pub generation: u64,
    /// Its own reloads, counted for each store.
    pub successes: u64,
    /// Its own failures, counted for each store.
    pub failures: u64,
    /// When new content last went into service, in milliseconds since 1970; 0 before any reload.
    pub last_reload_ms: u64,
    /// The message of `last_error`, or NULL.
    pub last_error_message: *const c_char,
    /// The reported failure that still stands; STOREWATCH_OK once it is put right.
    pub last_error: c_int,
    /// False while the disk differs from what is served, or a reload callback has failed on it.
    pub in_sync: bool,
    /// When the first of the served certificates, or of the issuers that they need, expires. Like
    /// the next two, it is in milliseconds since 1970, and 0 when there is none.
    pub chain_expiry_ms: u64,
    /// When the first of the trusted authorities that are in use expires.
    pub authority_expiry_ms: u64,
    /// When the first of the revocation lists lapses.
    pub next_list_update_ms: u64,
    /// The message of `last_good_error`, or NULL.
    pub last_good_error_message: *const c_char,
    /// Why the last good copy is not up to date; STOREWATCH_OK if it is, or if none is kept.
    pub last_good_error: c_int,
    /// When the next step of a handover is due, in milliseconds since 1970; 0 without a handover.
    pub handover_due_ms: u64,
    /// The step that a handover waits for. Meanwhile the bundle is not in sync, with no error.
    pub handover_next_step: storewatch_handover_step,
    /// The certificates that it serves and trusts. It is never NULL.
    pub served: *const storewatch_inventory,
    /// What its files hold; NULL unless that differs.
    pub on_disk: *const storewatch_inventory,
    /// Who is connected, or has been, under which authority. It is never NULL.
    pub peers: *const storewatch_peers,
}

/// A count, with its rates in events a second.
#[repr(C)]
pub struct storewatch_meter {
    /// Events since the first reloader was created.
    pub count: u64,
    /// The count over that time.
    pub mean_rate: f64,
    /// The exponentially weighted average over one minute.
    pub one_minute_rate: f64,
    /// The same over five minutes.
    pub five_minute_rate: f64,
    /// The same over fifteen minutes.
    pub fifteen_minute_rate: f64,
}

/// How often reloads went in, and how often they failed.
#[repr(C)]
pub struct storewatch_counters {
    /// New content that went into service. The first load is not counted.
    pub success: storewatch_meter,
    /// Bad states that lasted a second, and reload callbacks that failed.
    pub failure: storewatch_meter,
}

type OwnedResult = Owned<storewatch_result, [Option<CString>; 3]>;
type OwnedStatus = Owned<storewatch_status, ([Option<CString>; 2], Backing)>;

/// Frees a list of results. An empty list is NULL.
///
/// Ownership: takes `first`, all that follow it, and their strings. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_result_free(first: *mut storewatch_result) {
    let mut next = first;
    while let Some(result) = unsafe { OwnedResult::take_back(next) } {
        next = result.next.cast_mut();
    }
}

/// Frees a status.
///
/// Ownership: takes `status` and all that it points to. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_status_free(status: *mut storewatch_status) {
    unsafe { OwnedStatus::take_back(status) };
}

/// The totals of this process for one kind of store. Revocation lists count as trust stores.
///
/// Ownership: fills in your struct. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_counters_get(
    kind: storewatch_store_kind,
    out: *mut storewatch_counters,
) -> c_int {
    run(|| {
        fork::check()?;
        let counters = crate::counters(kind_of(kind)?);
        let (success, failure) = (meter(counters.success), meter(counters.failure));
        unsafe { put(out, || Ok(storewatch_counters { success, failure })) }
    })
}

pub(super) unsafe fn offer_results(
    out: *mut *mut storewatch_result,
    results: Result<Vec<ReloadResult>>,
) -> Result<()> {
    let results = results?.into_iter();
    if !out.is_null() {
        unsafe { out.write(results.rfold(ptr::null_mut(), prepend)) };
    }
    Ok(())
}

pub(super) fn give_status(status: Status) -> *mut storewatch_status {
    let (last_error, message) = number_and_message(status.last_error);
    let (last_good_error, last_good_message) = number_and_message(status.last_good_error);
    let mut backing = Backing::default();
    let view = storewatch_status {
        generation: status.generation,
        successes: status.successes,
        failures: status.failures,
        last_reload_ms: since_1970(status.last_reload),
        last_error_message: or_null(message.as_deref()),
        last_error,
        in_sync: status.in_sync,
        chain_expiry_ms: since_1970(status.chain_expiry),
        authority_expiry_ms: since_1970(status.authority_expiry),
        next_list_update_ms: since_1970(status.next_list_update),
        last_good_error_message: or_null(last_good_message.as_deref()),
        last_good_error,
        handover_due_ms: since_1970(status.handover.map(|it| it.due)),
        handover_next_step: match status.handover.map(|it| it.next_step) {
            None => STOREWATCH_HANDOVER_NONE,
            Some(HandoverStep::ServeKey) => STOREWATCH_HANDOVER_SERVE_KEY,
            Some(HandoverStep::RemoveAuthority) => STOREWATCH_HANDOVER_REMOVE_AUTHORITY,
        },
        served: backing.inventory(&status.served),
        on_disk: (status.on_disk).map_or(ptr::null(), |it| backing.inventory(&it)),
        peers: backing.peers(&status.peers),
    };
    OwnedStatus::give(view, ([message, last_good_message], backing))
}

fn prepend(next: *mut storewatch_result, result: ReloadResult) -> *mut storewatch_result {
    let bundle = c_string(result.bundle);
    let path = result
        .path
        .map(|path| c_string(path.into_os_string().into_vec()));
    let (error, message) = number_and_message(result.error);
    let view = storewatch_result {
        next,
        bundle: bundle.as_ptr(),
        path: or_null(path.as_deref()),
        message: or_null(message.as_deref()),
        error,
        store: kind_number(result.store),
    };
    OwnedResult::give(view, [Some(bundle), path, message])
}

fn number_and_message(error: Option<Error>) -> (c_int, Option<CString>) {
    match error {
        Some(error) => (error.code().number(), Some(c_string(error.to_string()))),
        None => (STOREWATCH_OK, None),
    }
}

fn or_null(text: Option<&CStr>) -> *const c_char {
    text.map_or(ptr::null(), CStr::as_ptr)
}

fn kind_number(kind: StoreKind) -> storewatch_store_kind {
    match kind {
        StoreKind::KeyStore => STOREWATCH_KIND_KEY_STORE,
        StoreKind::TrustStore => STOREWATCH_KIND_TRUST_STORE,
        StoreKind::RevocationList => STOREWATCH_KIND_REVOCATION_LIST,
        StoreKind::File => STOREWATCH_KIND_FILE,
    }
}

fn kind_of(number: storewatch_store_kind) -> Result<StoreKind> {
    match number {
        STOREWATCH_KIND_KEY_STORE => Ok(StoreKind::KeyStore),
        STOREWATCH_KIND_TRUST_STORE => Ok(StoreKind::TrustStore),
        STOREWATCH_KIND_REVOCATION_LIST => Ok(StoreKind::RevocationList),
        STOREWATCH_KIND_FILE => Ok(StoreKind::File),
        _ => Err(invalid(format_args!(
            "{number} is no kind of store. Pass a STOREWATCH_KIND_* value."
        ))),
    }
}

fn meter(meter: Meter) -> storewatch_meter {
    storewatch_meter {
        count: meter.count,
        mean_rate: meter.mean_rate,
        one_minute_rate: meter.one_minute_rate,
        five_minute_rate: meter.five_minute_rate,
        fifteen_minute_rate: meter.fifteen_minute_rate,
    }
}
