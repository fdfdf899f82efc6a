//! The way into service for a TLS library in C.

use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;

use log::Level;

use super::bundle::storewatch_bundle;
use super::callback::{UserData, storewatch_subscription};
use super::error::{coded_outcome, run};
use super::generation::storewatch_generation;
use super::pointer::{self, hold, missing, offer, text};
use crate::tls::follow::follow;

/// Keeps a TLS library on a bundle's generations. storewatch_openssl.h is built on one.
///
/// For each change, every installer prepares, then the `validate` callbacks run, then every
/// installer commits, and only then do the reload callbacks run.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_installer {
    /// The sizeof of this struct.
    pub size: usize,
    /// Required. Builds a TLS context in `*prepared`, and changes nothing that is in service.
    /// Returns 0, or storewatch_fail(reason) to refuse the candidate. If the fault is not the
    /// candidate's, return STOREWATCH_ERROR_UNAVAILABLE after that call, and it is tried again.
    pub prepare: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            candidate: *const storewatch_generation,
            prepared: *mut *mut c_void,
        ) -> c_int,
    >,
    /// Required. Puts the context into service, quickly. Returns 0, or storewatch_fail(reason):
    /// the failure is then counted, the bundle is out of sync, and it is tried again.
    pub commit:
        Option<unsafe extern "C" fn(user_data: *mut c_void, prepared: *mut c_void) -> c_int>,
    /// Runs once for each `prepare` that succeeded, committed or not, on any thread; or NULL.
    /// So `commit` must take a reference of its own.
    pub release: Option<unsafe extern "C" fn(user_data: *mut c_void, prepared: *mut c_void)>,
    /// Passed to all four functions.
    pub user_data: *mut c_void,
    /// Frees `user_data`, after the last `release`; or NULL.
    pub destroy: Option<unsafe extern "C" fn(user_data: *mut c_void)>,
    /// A line for the log, written once when the installer is added; or NULL.
    pub notice: *const c_char,
}

/// Prepares and commits the current generation on this thread, and then each later one where the
/// callbacks run. If the first fails, this returns its error and the installer is not added.
///
/// Ownership: takes the installer's user data. Free `*out` with storewatch_subscription_free; with
/// `out` NULL the installer stays until the close. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_bundle_install(
    bundle: *const storewatch_bundle,
    installer: *const storewatch_installer,
    out: *mut *mut storewatch_subscription,
) -> c_int {
    run(|| unsafe {
        let (installer, understood) = pointer::options(installer, "installer")?;
        let data = Arc::new(UserData::new(installer.user_data, installer.destroy));
        understood?;
        let prepare = installer.prepare.ok_or_else(|| missing("prepare"))?;
        let commit = installer.commit.ok_or_else(|| missing("commit"))?;
        let release = installer.release;
        let notice = text(installer.notice, "notice")?;
        let bundle = hold(bundle, "bundle")?.0;

        let subscription = follow(&bundle, move |candidate, lists| {
            let mut context = std::ptr::null_mut();
            storewatch_generation::lend(candidate, Some(lists), |candidate| {
                coded_outcome(|| prepare(data.pointer(), candidate, &raw mut context))
            })?;
            let prepared = Prepared {
                context,
                release,
                data: Arc::clone(&data),
            };
            Ok(Box::new(move || coded_outcome(|| prepared.pass_to(commit))))
        })?;
        if let Some(notice) = notice {
            bundle.log(Level::Info, notice);
        }
        offer(out, storewatch_subscription(subscription));
        Ok(())
    })
}

struct Prepared {
    context: *mut c_void,
    release: Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>,
    data: Arc<UserData>,
}

// SAFETY: the header tells the host that an installer's functions run on other threads.
unsafe impl Send for Prepared {}
unsafe impl Sync for Prepared {}

impl Prepared {
    unsafe fn pass_to<T>(&self, call: unsafe extern "C" fn(*mut c_void, *mut c_void) -> T) -> T {
        unsafe { call(self.data.pointer(), self.context) }
    }
}

impl Drop for Prepared {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            unsafe { self.pass_to(release) }
        }
    }
}
