//! Prometheus text.

use std::ffi::{CString, c_char, c_int};

use super::error::run;
use super::pointer::{c_string, hold, missing, put, text};
use super::reloader::storewatch_reloader;

/// The metrics of the reloader, its bundles and its files, in Prometheus's text format 0.0.4. They
/// have the names that the shipped alerts use. `name` becomes the label `reloader`.
///
/// Ownership: free `*out` with storewatch_text_free. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_reloader_prometheus_text(
    reloader: *const storewatch_reloader,
    name: *const c_char,
    out: *mut *mut c_char,
) -> c_int {
    run(|| unsafe {
        let reloader = hold(reloader, "reloader")?.inner;
        let name = text(name, "name")?.ok_or_else(|| missing("name"))?;
        put(out, || {
            Ok(c_string(reloader.prometheus_text(name)).into_raw())
        })
    })
}

/// Frees text that the library has made. It must not have been changed.
///
/// Ownership: takes `text`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_text_free(text: *mut c_char) {
    if !text.is_null() {
        drop(unsafe { CString::from_raw(text) });
    }
}
