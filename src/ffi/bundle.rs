//! Bundles.

use std::ffi::{c_char, c_int};
use std::time::Duration;

use super::activity::{storewatch_usage, usages};
use super::callback::{storewatch_generation_callback, storewatch_subscription};
use super::error::run;
use super::fork;
use super::generation::storewatch_generation;
use super::pointer::{
    self, borrow, check_flags, free_handle, hold, missing, offer, path, put, text, texts,
};
use super::reloader::storewatch_reloader;
use super::report::{give_status, offer_results, storewatch_result, storewatch_status};
use super::store::{store, storewatch_store};
use crate::{Bundle, BundleBuilder, Result};

/// Flag for a reload callback: it never runs on a standby, and runs at every promotion.
pub const STOREWATCH_PRIMARY_ONLY: u64 = 4;
/// Bundle flag: a peer whose issuer has no current revocation list is turned away too.
pub const STOREWATCH_STRICT_REVOCATION: u64 = 16;
/// Bundle flag: a renewal that loses a name or an intermediate, or whose chain does not hold, is
/// refused instead of warned of.
pub const STOREWATCH_STRICT: u64 = 64;
/// Bundle flag: every key's chain must verify against the trust store.
pub const STOREWATCH_REQUIRE_VERIFIED_CHAIN: u64 = 128;
/// Bundle flag: storewatch_peer_must_close tells you to close each connection whose peer would no
/// longer be admitted. Without it, the status only counts them.
pub const STOREWATCH_DISCONNECT: u64 = 256;

/// A key store, a trust store and revocation lists that are followed and swapped together.
#[derive(Clone)]
pub struct storewatch_bundle(pub(super) Bundle);

/// Describes a bundle. Only `size` and `name` are required.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_bundle_options {
    /// The sizeof of this struct.
    pub size: usize,
    /// For the log and the results. No two open bundles of a reloader share one.
    pub name: *const c_char,
    /// The private keys and their certificates.
    pub key_store: *const storewatch_store,
    /// The authorities to trust.
    pub trust_store: *const storewatch_store,
    /// Revocation lists, signed by the bundle's authorities.
    pub revocation_list: *const storewatch_store,
    /// The bundle flags, and STOREWATCH_PRIMARY_ONLY, which applies to `on_reload`.
    pub flags: u64,
    /// Runs last before each swap, and refuses the candidate by failing. It may be asked several
    /// times about the same content, so it must have no side effects.
    pub validate: storewatch_generation_callback,
    /// Gets each generation after its swap, the first during registration. If it fails on a later
    /// one, the swap stands, a failure is counted, and it is called again at the next refresh.
    pub on_reload: storewatch_generation_callback,
    /// A folder for a copy of the last good files. At registration the files are then judged as a
    /// reload against the copy. If they are refused, the bundle starts on the copy, out of sync.
    pub last_good_dir: *const c_char,
    /// Host names or addresses that the key store must be valid for, ending with NULL.
    pub required_names: *const *const c_char,
    /// The usages that the key store must allow.
    pub required_usage: storewatch_usage,
    /// The usages that the keys are put to, which a renewal must not lose. The OpenSSL helper
    /// reports them itself, but too late for the comparison with a last good copy.
    pub plays: storewatch_usage,
    /// Spreads a change of authority over this time: a new authority is trusted at once, a key from
    /// it is served after half the time, and the old one is removed at the end. 0 means off.
    pub handover_ms: u64,
}

/// Loads the stores and starts following them. If a store is refused or a callback fails, nothing
/// is left behind. A certificate outside its dates only warns here.
///
/// Ownership: takes the callbacks. Free `*out` with storewatch_bundle_free; with `out` NULL the
/// bundle stays until the reloader closes. Threads: any, but not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_register(
    reloader: *const storewatch_reloader,
    options: *const storewatch_bundle_options,
    out: *mut *mut storewatch_bundle,
) -> c_int {
    run(|| unsafe {
        let (options, understood) = pointer::options(options, "options")?;
        let (validate, on_reload) = (options.validate.adopt(), options.on_reload.adopt());
        understood?;
        let name = text(options.name, "name")?.ok_or_else(|| missing("name"))?;
        let mut builder = hold(reloader, "reloader")?.inner.bundle(name);
        if let Some(store) = store(options.key_store, "key_store")? {
            builder = builder.key_store(store);
        }
        if let Some(store) = store(options.trust_store, "trust_store")? {
            builder = builder.trust_store(store);
        }
        if let Some(store) = store(options.revocation_list, "revocation_list")? {
            builder = builder.revocation_list(store);
        }
        builder = with_rules(builder, &options)?;
        if let Some(check) = validate {
            builder = builder.validate(check);
        }
        if let Some(callback) = on_reload {
            builder = builder.on_reload(callback);
        }
        offer(out, storewatch_bundle(builder.register()?));
        Ok(())
    })
}

/// The generation in service; after a close, the last one. This takes no lock.
///
/// Ownership: give `*out` to storewatch_generation_release. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_current(
    bundle: *const storewatch_bundle,
    out: *mut *const storewatch_generation,
) -> c_int {
    run(|| unsafe {
        fork::check()?;
        let bundle = borrow(bundle, "bundle")?;
        put(out, || Ok(storewatch_generation::give(bundle.0.current())))
    })
}

/// How the bundle is doing; after a close, how it was doing then.
///
/// Ownership: free `*out` with storewatch_status_free. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_status(
    bundle: *const storewatch_bundle,
    out: *mut *mut storewatch_status,
) -> c_int {
    run(|| unsafe { put(out, || Ok(give_status(hold(bundle, "bundle")?.0.status()))) })
}

/// Checks the files now, and waits for the outcomes. A refused store is a result, not an error.
///
/// Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
/// Threads: any, but not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_reload(
    bundle: *const storewatch_bundle,
    out: *mut *mut storewatch_result,
) -> c_int {
    run(|| unsafe { offer_results(out, hold(bundle, "bundle")?.0.reload()) })
}

/// As storewatch_bundle_reload, past the rules that only compare the files with what is in service.
/// It is logged as a warning. A file that is bad in itself is still refused.
///
/// Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
/// Threads: any, but not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_force_reload(
    bundle: *const storewatch_bundle,
    out: *mut *mut storewatch_result,
) -> c_int {
    run(|| unsafe { offer_results(out, hold(bundle, "bundle")?.0.force_reload()) })
}

/// Has the files checked as storewatch_bundle_reload does, without waiting.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too; not in a signal handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_request_reload(
    bundle: *const storewatch_bundle,
) -> c_int {
    run(|| unsafe { hold(bundle, "bundle") }.map(|bundle| bundle.0.request_reload()))
}

/// Adds a check for later candidates, like `validate` in storewatch_bundle_options.
///
/// Ownership: takes `callback`. Free `*out` with storewatch_subscription_free; with `out` NULL the
/// callback stays until the close. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_validate(
    bundle: *const storewatch_bundle,
    callback: storewatch_generation_callback,
    out: *mut *mut storewatch_subscription,
) -> c_int {
    run(|| unsafe {
        let check = callback.adopt().ok_or_else(|| missing("callback.call"))?;
        let subscription = hold(bundle, "bundle")?.0.validate(check);
        offer(out, storewatch_subscription(subscription));
        Ok(())
    })
}

/// Adds a callback that gets the current generation now, and then each later one. If that first
/// call fails, the callback is not added. `flags` is 0 or STOREWATCH_PRIMARY_ONLY.
///
/// Ownership: takes `callback`. Free `*out` with storewatch_subscription_free; with `out` NULL the
/// callback stays until the close. Threads: any; from a callback, the first call comes later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_on_reload(
    bundle: *const storewatch_bundle,
    callback: storewatch_generation_callback,
    flags: u64,
    out: *mut *mut storewatch_subscription,
) -> c_int {
    run(|| unsafe {
        let callback = callback.adopt().ok_or_else(|| missing("callback.call"))?;
        let bundle = hold(bundle, "bundle")?.0;
        let subscription = match is_primary_only(flags)? {
            true => bundle.on_primary_reload(callback)?,
            false => bundle.on_reload(callback)?,
        };
        offer(out, storewatch_subscription(subscription));
        Ok(())
    })
}

/// Stops following the files; the last generation stays. It may be repeated. Outside a callback it
/// waits for the bundle's running callback; after STOREWATCH_ERROR_TIMED_OUT it is closed all the
/// same.
///
/// Ownership: the handle stays valid until it is freed. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_close(bundle: *const storewatch_bundle) -> c_int {
    run(|| unsafe { hold(bundle, "bundle") }?.0.close())
}

/// Closes the bundle and frees the handle. Its generations stay valid.
///
/// Ownership: takes `bundle`. Threads: any, callbacks too, once no other thread uses the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_free(bundle: *mut storewatch_bundle) {
    unsafe { free_handle(bundle, |bundle| bundle.0.close()) }
}

unsafe fn with_rules(
    mut builder: BundleBuilder,
    options: &storewatch_bundle_options,
) -> Result<BundleBuilder> {
    let rules = STOREWATCH_STRICT
        | STOREWATCH_STRICT_REVOCATION
        | STOREWATCH_REQUIRE_VERIFIED_CHAIN
        | STOREWATCH_DISCONNECT;
    let has = |flag| options.flags & flag != 0;
    if is_primary_only(options.flags & !rules)? {
        builder = builder.primary_only();
    }
    if has(STOREWATCH_REQUIRE_VERIFIED_CHAIN) {
        builder = builder.require_verified_chain();
    }
    if let Some(folder) = unsafe { path(options.last_good_dir) } {
        builder = builder.last_good_dir(folder);
    }
    for name in unsafe { texts(options.required_names, "required_names") }? {
        builder = builder.require_name(name);
    }
    for usage in usages(options.plays)? {
        builder = builder.plays(usage);
    }
    for usage in usages(options.required_usage)? {
        builder = builder.require_usage(usage);
    }
    Ok(builder
        .handover(Duration::from_millis(options.handover_ms))
        .disconnect(has(STOREWATCH_DISCONNECT))
        .strict(has(STOREWATCH_STRICT))
        .strict_revocation(has(STOREWATCH_STRICT_REVOCATION)))
}

pub(super) fn is_primary_only(flags: u64) -> Result<bool> {
    check_flags(flags, STOREWATCH_PRIMARY_ONLY).map(|()| flags != 0)
}
