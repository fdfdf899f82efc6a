//! C's callbacks as Rust closures that own their user data.

use std::ffi::{c_char, c_int, c_void};
use std::io::{self, Write};

use log::Level;

use super::error::outcome;
use super::generation::storewatch_generation;
use super::pointer::{c_string, free_handle, storewatch_bytes};
use super::role::{role_number, storewatch_role};
use crate::{CallbackResult, Generation, Role, Subscription};

/// One of the STOREWATCH_LOG_* values.
pub type storewatch_log_level = c_int;
/// A store was refused, or a callback failed.
pub const STOREWATCH_LOG_ERROR: storewatch_log_level = 1;
/// Something needs attention, such as a certificate near its end.
pub const STOREWATCH_LOG_WARN: storewatch_log_level = 2;
/// A store was loaded, or the role changed.
pub const STOREWATCH_LOG_INFO: storewatch_log_level = 3;

/// A callback that is given a generation.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_generation_callback {
    /// Returns 0, or storewatch_fail(reason). To keep `generation` after the call, retain it.
    pub call: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            generation: *const storewatch_generation,
        ) -> c_int,
    >,
    /// Passed to both functions.
    pub user_data: *mut c_void,
    /// Frees `user_data`, or NULL.
    pub destroy: Option<unsafe extern "C" fn(user_data: *mut c_void)>,
}

/// A callback that is given the content of a watched file.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_content_callback {
    /// Returns 0, or storewatch_fail(reason). `content` is borrowed for the call.
    pub call:
        Option<unsafe extern "C" fn(user_data: *mut c_void, content: storewatch_bytes) -> c_int>,
    /// Passed to both functions.
    pub user_data: *mut c_void,
    /// Frees `user_data`, or NULL.
    pub destroy: Option<unsafe extern "C" fn(user_data: *mut c_void)>,
}

/// A callback that is given the new role.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_role_callback {
    /// Returns 0, or storewatch_fail(reason).
    pub call: Option<unsafe extern "C" fn(user_data: *mut c_void, role: storewatch_role) -> c_int>,
    /// Passed to both functions.
    pub user_data: *mut c_void,
    /// Frees `user_data`, or NULL.
    pub destroy: Option<unsafe extern "C" fn(user_data: *mut c_void)>,
}

/// A callback that is given each log line. It may run on several threads at once.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_log_callback {
    /// `message` has no line end, holds no secret, and is borrowed for the call.
    pub call: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            level: storewatch_log_level,
            message: *const c_char,
        ),
    >,
    /// Passed to both functions.
    pub user_data: *mut c_void,
    /// Frees `user_data`, or NULL.
    pub destroy: Option<unsafe extern "C" fn(user_data: *mut c_void)>,
}

/// A callback that was added to a live bundle or reloader.
pub struct storewatch_subscription(pub(super) Subscription);

/// Removes the callback and frees the handle. It does not wait: a call that has begun runs to its
/// end, and `destroy` follows it.
///
/// Ownership: takes `subscription`, which may outlive its bundle. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_subscription_free(subscription: *mut storewatch_subscription) {
    let remove = |subscription: &storewatch_subscription| {
        subscription.0.remove();
        Ok(())
    };
    unsafe { free_handle(subscription, remove) }
}

// Each `adopt` takes over the user data. With no function to call, that is destroyed at once.

impl storewatch_generation_callback {
    pub(super) unsafe fn adopt(self) -> Option<impl Fn(&Generation) -> CallbackResult> {
        let data = UserData(self.user_data, self.destroy);
        let call = self.call?;
        Some(move |generation: &Generation| {
            storewatch_generation::lend(generation, None, |generation| {
                outcome(|| unsafe { call(data.pointer(), generation) })
            })
        })
    }
}

impl storewatch_content_callback {
    pub(super) unsafe fn adopt(self) -> Option<impl Fn(&[u8]) -> CallbackResult> {
        let data = UserData(self.user_data, self.destroy);
        let call = self.call?;
        Some(move |content: &[u8]| {
            outcome(|| unsafe { call(data.pointer(), storewatch_bytes::of(content)) })
        })
    }
}

impl storewatch_role_callback {
    pub(super) unsafe fn adopt(self) -> Option<impl Fn(Role) -> CallbackResult> {
        let data = UserData(self.user_data, self.destroy);
        let call = self.call?;
        Some(move |role| outcome(|| unsafe { call(data.pointer(), role_number(role)) }))
    }
}

impl storewatch_log_callback {
    pub(super) unsafe fn adopt(self) -> Option<impl Fn(Level, &str)> {
        let data = UserData(self.user_data, self.destroy);
        let call = self.call?;
        Some(move |level, message: &str| {
            let level = match level {
                Level::Error => STOREWATCH_LOG_ERROR,
                Level::Warn => STOREWATCH_LOG_WARN,
                _ => STOREWATCH_LOG_INFO,
            };
            unsafe { call(data.pointer(), level, c_string(message).as_ptr()) }
        })
    }
}

/// For a host with no log callback, so that a refusal is never silent.
pub(super) fn log_warnings_to_stderr(level: Level, message: &str) {
    if level <= Level::Warn {
        let _ = io::stderr().write_all(format!("storewatch: {level} {message}\n").as_bytes());
    }
}

pub(super) struct UserData(*mut c_void, Option<unsafe extern "C" fn(*mut c_void)>);

// SAFETY: the header tells the host that its callbacks and destructors run on other threads.
unsafe impl Send for UserData {}
unsafe impl Sync for UserData {}

impl UserData {
    pub fn new(data: *mut c_void, destroy: Option<unsafe extern "C" fn(*mut c_void)>) -> Self {
        Self(data, destroy)
    }

    /// A method, so that a closure captures the owner and not just the pointer.
    pub fn pointer(&self) -> *mut c_void {
        self.0
    }
}

impl Drop for UserData {
    fn drop(&mut self) {
        if let Some(destroy) = self.1 {
            unsafe { destroy(self.0) }
        }
    }
}
