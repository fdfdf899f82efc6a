//! The reloader: its options, its two ways to run, and its role.

use std::ffi::c_int;
use std::mem;
use std::os::fd::{AsFd, AsRawFd};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::callback::{
    log_warnings_to_stderr, storewatch_log_callback, storewatch_role_callback,
    storewatch_subscription,
};
use super::error::run;
use super::fork::Claim;
use super::pointer::{
    self, check_flags, free_handle, hold, invalid, milliseconds, missing, offer, put,
};
use super::report::{offer_results, storewatch_result};
use super::role::{role_number, storewatch_role};
use super::thread::CallbackThread;
use crate::{Driver, Error, ErrorCode, Reloader, Result};

/// Reloader flag: callbacks run in your own event loop; see storewatch_reloader_fd.
pub const STOREWATCH_POLLED: u64 = 1;
/// Reloader flag: only the refresh window and explicit reloads find changes.
pub const STOREWATCH_NO_FILE_EVENTS: u64 = 2;

/// Follows any number of bundles and plain files.
#[derive(Clone)]
pub struct storewatch_reloader {
    pub(super) inner: Reloader,
    driver: Option<Arc<Driver>>,
    thread: Arc<CallbackThread>,
    claim: Arc<Mutex<Option<Claim>>>,
}

impl storewatch_reloader {
    fn close(&self) -> Result<()> {
        self.inner.close()?;
        if !self.inner.is_driven() {
            self.thread.await_exit();
        }
        *self.claim.lock() = None;
        Ok(())
    }
}

/// The settings of a reloader.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_reloader_options {
    /// The sizeof of this struct.
    pub size: usize,
    /// STOREWATCH_POLLED and STOREWATCH_NO_FILE_EVENTS.
    pub flags: u64,
    /// Every file is read at least this often. At least 100; 0 means five minutes.
    pub refresh_window_ms: u64,
    /// The bound on each wait for a read or a callback; 0 means thirty seconds.
    pub timeout_ms: u64,
    /// Takes the log. Without it, warnings and errors go to standard error.
    pub log: storewatch_log_callback,
}

/// Creates a reloader; `options` may be NULL. The threads that it starts block every signal
/// except those of a fault.
///
/// Ownership: free `*out` with storewatch_reloader_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_new(
    options: *const storewatch_reloader_options,
    out: *mut *mut storewatch_reloader,
) -> c_int {
    run(|| unsafe {
        let (options, understood) = if options.is_null() {
            (mem::zeroed(), Ok(()))
        } else {
            pointer::options(options, "options")?
        };
        let mut builder = match options.log.adopt() {
            Some(logger) => Reloader::builder().logger(logger),
            None => Reloader::builder().logger(log_warnings_to_stderr),
        };
        understood?;
        check_flags(options.flags, STOREWATCH_POLLED | STOREWATCH_NO_FILE_EVENTS)?;
        builder = builder.file_events(options.flags & STOREWATCH_NO_FILE_EVENTS == 0);
        if options.refresh_window_ms != 0 {
            builder = builder.refresh_window(Duration::from_millis(options.refresh_window_ms));
        }
        if options.timeout_ms != 0 {
            builder = builder.timeout(Duration::from_millis(options.timeout_ms));
        }
        put(out, || {
            let claim = Arc::new(Mutex::new(Some(Claim::new()?)));
            let (inner, driver, thread) = if options.flags & STOREWATCH_POLLED == 0 {
                let (inner, thread) = builder.build_with_thread()?;
                (inner, None, Some(thread))
            } else {
                let (inner, driver) = builder.build_polled()?;
                (inner, Some(Arc::new(driver)), None)
            };
            Ok(Box::into_raw(Box::new(storewatch_reloader {
                inner,
                driver,
                thread: Arc::new(CallbackThread::new(thread)),
                claim,
            })))
        })
    })
}

/// Closes every bundle and file, and ends the threads. It may be repeated. Outside a callback it
/// waits for running callbacks; after STOREWATCH_ERROR_TIMED_OUT it is closed all the same.
///
/// Ownership: every handle stays valid until it is freed. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_close(reloader: *const storewatch_reloader) -> c_int {
    run(|| unsafe { hold(reloader, "reloader") }?.close())
}

/// Closes the reloader and frees the handle. Handles of its bundles may be freed later.
///
/// Ownership: takes `reloader`. Threads: any, callbacks too, once no other thread uses the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_free(reloader: *mut storewatch_reloader) {
    unsafe { free_handle(reloader, storewatch_reloader::close) }
}

/// The descriptor of a STOREWATCH_POLLED reloader. When it is readable, call
/// storewatch_reloader_run_pending; until then, nothing new goes into service.
///
/// Ownership: borrowed until the reloader is freed; do not read or close it.
/// Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_fd(
    reloader: *const storewatch_reloader,
    out: *mut c_int,
) -> c_int {
    run(|| unsafe { put(out, || Ok(driver(reloader)?.as_fd().as_raw_fd())) })
}

/// Runs the swaps, callbacks and logging that are due on a STOREWATCH_POLLED reloader. It never
/// waits for a file. After a close it gives STOREWATCH_ERROR_CLOSED, and the descriptor stays
/// readable.
///
/// Ownership: nothing changes hands. Threads: any; in a callback it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_run_pending(
    reloader: *const storewatch_reloader,
) -> c_int {
    run(|| match unsafe { driver(reloader) }?.run_pending() {
        true => Ok(()),
        false => Err(Error::new(ErrorCode::Closed, "the reloader is closed.")),
    })
}

/// Checks every file now, and waits for the outcomes. A refused store is a result, not an error.
///
/// Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
/// Threads: any, but not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_reload(
    reloader: *const storewatch_reloader,
    out: *mut *mut storewatch_result,
) -> c_int {
    run(|| unsafe { offer_results(out, hold(reloader, "reloader")?.inner.reload()) })
}

/// As storewatch_reloader_reload, with storewatch_bundle_force_reload for every bundle.
///
/// Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
/// Threads: any, but not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_force_reload(
    reloader: *const storewatch_reloader,
    out: *mut *mut storewatch_result,
) -> c_int {
    run(|| unsafe { offer_results(out, hold(reloader, "reloader")?.inner.force_reload()) })
}

/// Reads every file, gives each primary-only callback the newest good content, and becomes a
/// primary. Call it before opening any port. A refused store is a result, and its last good content
/// is used. If a callback fails, so does this call, and the role is standby.
///
/// Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
/// Threads: any, but not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_promote(
    reloader: *const storewatch_reloader,
    out: *mut *mut storewatch_result,
) -> c_int {
    run(|| unsafe { offer_results(out, hold(reloader, "reloader")?.inner.promote()) })
}

/// Becomes a standby. On success, no primary-only callback is running or will start.
///
/// Ownership: nothing changes hands. Threads: any, but not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_demote(reloader: *const storewatch_reloader) -> c_int {
    run(|| unsafe { hold(reloader, "reloader") }?.inner.demote())
}

/// The role now.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_role(
    reloader: *const storewatch_reloader,
    out: *mut storewatch_role,
) -> c_int {
    unsafe { get(reloader, out, |reloader| role_number(reloader.role())) }
}

/// Adds a callback for each change of role. At a promotion it runs after the primary-only ones.
///
/// Ownership: takes `callback`. Free `*out` with storewatch_subscription_free; with `out` NULL the
/// callback stays until the close. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_on_role_change(
    reloader: *const storewatch_reloader,
    callback: storewatch_role_callback,
    out: *mut *mut storewatch_subscription,
) -> c_int {
    run(|| unsafe {
        let callback = callback.adopt().ok_or_else(|| missing("callback.call"))?;
        let subscription = hold(reloader, "reloader")?.inner.on_role_change(callback);
        offer(out, storewatch_subscription(subscription));
        Ok(())
    })
}

/// The longest time between two readings of a file.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_refresh_window_ms(
    reloader: *const storewatch_reloader,
    out: *mut u64,
) -> c_int {
    unsafe { get(reloader, out, |it| milliseconds(it.refresh_window())) }
}

/// Changes the refresh window at once. It must be at least 100.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_set_refresh_window_ms(
    reloader: *const storewatch_reloader,
    window_ms: u64,
) -> c_int {
    let window = Duration::from_millis(window_ms);
    run(|| unsafe { hold(reloader, "reloader")?.inner.set_refresh_window(window) })
}

/// False when file events are switched off, or when some file cannot be watched.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_events_working(
    reloader: *const storewatch_reloader,
    out: *mut bool,
) -> c_int {
    unsafe { get(reloader, out, Reloader::events_working) }
}

/// How long ago the least recently checked file was checked; 0 with nothing to check.
///
/// Ownership: nothing changes hands. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_last_check_age_ms(
    reloader: *const storewatch_reloader,
    out: *mut u64,
) -> c_int {
    unsafe { get(reloader, out, |it| milliseconds(it.last_check_age())) }
}

unsafe fn get<T>(
    reloader: *const storewatch_reloader,
    out: *mut T,
    read: impl FnOnce(&Reloader) -> T,
) -> c_int {
    run(|| unsafe { put(out, || Ok(read(&hold(reloader, "reloader")?.inner))) })
}

unsafe fn driver(reloader: *const storewatch_reloader) -> Result<Arc<Driver>> {
    let driver = unsafe { hold(reloader, "reloader") }?.driver;
    driver.ok_or_else(|| {
        invalid("the reloader runs on its own thread. Create it with STOREWATCH_POLLED.")
    })
}
