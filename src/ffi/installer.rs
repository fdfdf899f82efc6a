//! The way into service for a TLS library in C.

use std::ffi::{c_char, c_int, c_void};
use std::sync::{Arc, mpsc};

use log::Level;

use super::bundle::storewatch_bundle;
use super::callback::{UserData, storewatch_subscription};
use super::error::{coded_outcome, run};
use super::generation::storewatch_generation;
use super::pointer::{self, hold, missing, offer, text};
use crate::sys::thread;
use crate::tls::follow::{Prepared, follow};
use crate::{Error, ErrorCode, Generation, Result};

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
    /// Shakes hands with a key of `generation`, under the settings of `prepared`; or NULL. Returns
    /// 0, or storewatch_fail(reason). It is called when a key's type, size or curve is new, and a
    /// failure refuses the candidate if a key in service passes. It runs on a thread of its own
    /// while the caller waits, so that it disturbs nothing that a TLS library keeps for the thread.
    pub try_key: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            prepared: *mut c_void,
            generation: *const storewatch_generation,
            key: usize,
        ) -> c_int,
    >,
    /// Passed to every function.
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
        let (release, try_key) = (installer.release, installer.try_key);
        let notice = text(installer.notice, "notice")?;
        let bundle = hold(bundle, "bundle")?.0;

        let subscription = follow(&bundle, move |candidate, link| {
            let mut context = std::ptr::null_mut();
            storewatch_generation::lend(candidate, Some(link), |candidate| {
                coded_outcome(|| prepare(data.pointer(), candidate, &raw mut context))
            })?;
            let data = Arc::clone(&data);
            Ok(Arc::new(Context {
                pointer: context,
                data,
                commit,
                release,
                try_key,
            }))
        })?;
        if let Some(notice) = notice {
            bundle.log(Level::Info, notice);
        }
        offer(out, storewatch_subscription(subscription));
        Ok(())
    })
}

/// What a `prepare` made, with the functions that take it.
struct Context {
    pointer: *mut c_void,
    data: Arc<UserData>,
    commit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
    release: Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>,
    try_key: Option<TryKey>,
}

type TryKey =
    unsafe extern "C" fn(*mut c_void, *mut c_void, *const storewatch_generation, usize) -> c_int;

// SAFETY: the header tells the host that an installer's functions run on other threads.
unsafe impl Send for Context {}
unsafe impl Sync for Context {}

impl Prepared for Arc<Context> {
    fn try_key(&self, generation: &Generation, index: usize) -> Result<()> {
        let Some(try_key) = self.try_key else {
            return Ok(());
        };
        let (context, generation) = (Arc::clone(self), generation.clone());
        let (sender, outcome) = mpsc::channel();
        let thread = thread::spawn("storewatch-try", move || {
            let (data, prepared) = (context.data.pointer(), context.pointer);
            let _ = sender.send(storewatch_generation::lend(&generation, None, |it| {
                coded_outcome(|| unsafe { try_key(data, prepared, it, index) })
            }));
        })?;
        let _ = thread.join();
        outcome
            .recv()
            .map_err(|cause| Error::new(ErrorCode::Internal, cause))?
    }

    fn commit(&self) -> Result<()> {
        coded_outcome(|| unsafe { (self.commit)(self.data.pointer(), self.pointer) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            unsafe { release(self.data.pointer(), self.pointer) }
        }
    }
}
