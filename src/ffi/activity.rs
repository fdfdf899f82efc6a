//! What a TLS library in C reports of its handshakes.

use std::ffi::c_int;
use std::sync::Arc;

use super::error::run;
use super::generation::storewatch_generation;
use super::pointer::{borrow, check_flags, put};
use crate::runtime::activity::Activity;
use crate::{Result, Usage};

/// One of the STOREWATCH_USAGE_* values, or several of them joined with `|`.
pub type storewatch_usage = u64;
/// The certificate identifies a server: `serverAuth`.
pub const STOREWATCH_USAGE_SERVER: storewatch_usage = 1;
/// The certificate identifies a client: `clientAuth`.
pub const STOREWATCH_USAGE_CLIENT: storewatch_usage = 2;

/// Takes the reports of one TLS context about its handshakes. It outlives its bundle.
pub struct storewatch_activity(pub(super) Arc<Activity>);

/// For the context that is made from `generation`. Unless that is an installer's candidate, the
/// reports reach no bundle, and peers are judged by this generation alone.
///
/// Ownership: free `*out` with storewatch_activity_free. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_activity_new(
    generation: *const storewatch_generation,
    out: *mut *mut storewatch_activity,
) -> c_int {
    run(|| unsafe {
        let activity = storewatch_activity(borrow(generation, "generation")?.activity());
        put(out, || Ok(Box::into_raw(Box::new(activity))))
    })
}

/// Says that the bundle's keys are used in this way, so that a renewal without it is refused.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_activity_record_usage(
    activity: *const storewatch_activity,
    usage: storewatch_usage,
) -> c_int {
    run(|| {
        let (activity, usages) = (unsafe { borrow(activity, "activity") }?, usages(usage)?);
        usages.for_each(|usage| activity.0.plays(usage));
        Ok(())
    })
}

/// Frees the handle.
///
/// Ownership: takes `activity`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_activity_free(activity: *mut storewatch_activity) {
    if !activity.is_null() {
        drop(unsafe { Box::from_raw(activity) });
    }
}

pub(super) fn usages(bits: storewatch_usage) -> Result<impl Iterator<Item = Usage>> {
    check_flags(bits, STOREWATCH_USAGE_SERVER | STOREWATCH_USAGE_CLIENT)?;
    let all = [
        (STOREWATCH_USAGE_SERVER, Usage::Server),
        (STOREWATCH_USAGE_CLIENT, Usage::Client),
    ];
    let set = all.into_iter().filter(move |(bit, _)| bits & bit != 0);
    Ok(set.map(|(_, usage)| usage))
}
