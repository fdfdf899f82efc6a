//! Watched plain files.

use std::ffi::{c_char, c_int};

use zeroize::Zeroizing;

use super::bundle::is_primary_only;
use super::callback::storewatch_content_callback;
use super::error::run;
use super::pointer::{
    self, Owned, free_handle, hold, missing, offer, path, put, storewatch_bytes, text,
};
use super::reloader::storewatch_reloader;
use super::report::{give_status, offer_results, storewatch_result, storewatch_status};
use crate::WatchedFile;

type Content = Owned<storewatch_bytes, Zeroizing<Vec<u8>>>;

/// A followed file, such as a list of users, whose bytes are not interpreted.
#[derive(Clone)]
pub struct storewatch_file(WatchedFile);

/// Describes a watched file. The flags and callbacks work as in storewatch_bundle_options.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_file_options {
    /// The sizeof of this struct.
    pub size: usize,
    /// Required. No two open files of a reloader share one.
    pub name: *const c_char,
    /// Required: the file to follow.
    pub path: *const c_char,
    /// STOREWATCH_PRIMARY_ONLY, which applies to `on_reload`.
    pub flags: u64,
    /// Refuses new content by failing.
    pub validate: storewatch_content_callback,
    /// Gets each accepted content, the first during registration.
    pub on_reload: storewatch_content_callback,
}

/// Reads the file and starts following it.
///
/// Ownership: takes the callbacks. Free `*out` with storewatch_file_free; with `out` NULL the file
/// is followed until the reloader closes. Threads: any, but not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_file_register(
    reloader: *const storewatch_reloader,
    options: *const storewatch_file_options,
    out: *mut *mut storewatch_file,
) -> c_int {
    run(|| unsafe {
        let (options, understood) = pointer::options(options, "options")?;
        let (validate, on_reload) = (options.validate.adopt(), options.on_reload.adopt());
        understood?;
        let name = text(options.name, "name")?.ok_or_else(|| missing("name"))?;
        let path = path(options.path).ok_or_else(|| missing("path"))?;
        let mut builder = hold(reloader, "reloader")?.inner.file(name, path);
        if let Some(check) = validate {
            builder = builder.validate(check);
        }
        if let Some(callback) = on_reload {
            builder = builder.on_reload(callback);
        }
        if is_primary_only(options.flags)? {
            builder = builder.primary_only();
        }
        offer(out, storewatch_file(builder.register()?));
        Ok(())
    })
}

/// A copy of the last good content.
///
/// Ownership: free `*out` with storewatch_content_free. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_file_current(
    file: *const storewatch_file,
    out: *mut *mut storewatch_bytes,
) -> c_int {
    run(|| unsafe {
        let content = Zeroizing::new(hold(file, "file")?.0.current());
        let bytes = storewatch_bytes::of(&content);
        put(out, || Ok(Content::give(bytes, content)))
    })
}

/// Wipes and frees what storewatch_file_current gave.
///
/// Ownership: takes `content`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_content_free(content: *mut storewatch_bytes) {
    unsafe { Content::take_back(content) };
}

/// How the file is doing; after a close, how it was doing then.
///
/// Ownership: free `*out` with storewatch_status_free. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_file_status(
    file: *const storewatch_file,
    out: *mut *mut storewatch_status,
) -> c_int {
    run(|| unsafe { put(out, || Ok(give_status(hold(file, "file")?.0.status()))) })
}

/// Checks the file now, and waits for the outcome. Refused content is a result, not an error.
///
/// Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
/// Threads: any, but not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_file_reload(
    file: *const storewatch_file,
    out: *mut *mut storewatch_result,
) -> c_int {
    run(|| unsafe { offer_results(out, hold(file, "file")?.0.reload()) })
}

/// Stops following the file, as storewatch_bundle_close does.
///
/// Ownership: the handle stays valid until it is freed. Threads: any, callbacks too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_file_close(file: *const storewatch_file) -> c_int {
    run(|| unsafe { hold(file, "file") }?.0.close())
}

/// Closes the file and frees the handle.
///
/// Ownership: takes `file`. Threads: any, callbacks too, once no other thread uses the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_file_free(file: *mut storewatch_file) {
    unsafe { free_handle(file, |file| file.0.close()) }
}
