//! Checked ways between C's pointers and Rust's values.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{mem, ptr, slice};

use super::fork;
use crate::{Error, ErrorCode, Result, guard};

/// Far above any struct of options, and so a sign of one that was not initialised.
const LARGEST_OPTIONS: usize = 4096;

/// Above the 100 issuers that OpenSSL allows by default.
const MAX_CHAIN_LENGTH: usize = 128;

/// Bytes that belong to something else. They do not end with a NUL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_bytes {
    /// The first byte.
    pub data: *const u8,
    /// How many there are.
    pub length: usize,
}

impl storewatch_bytes {
    pub(super) const NONE: Self = Self {
        data: ptr::null(),
        length: 0,
    };

    pub(super) fn of(bytes: &[u8]) -> Self {
        // An empty slice dangles, and C may hand the pointer to memcpy or printf.
        let data = if bytes.is_empty() {
            c"".as_ptr().cast()
        } else {
            bytes.as_ptr()
        };
        let length = bytes.len();
        Self { data, length }
    }

    pub(super) unsafe fn read<'a>(self, name: &str) -> Result<&'a [u8]> {
        if self.data.is_null() {
            return Err(missing(name));
        }
        if isize::try_from(self.length).is_err() {
            return Err(invalid(format_args!(
                "`{name}.length` is negative. Pass the true length."
            )));
        }
        Ok(unsafe { slice::from_raw_parts(self.data, self.length) })
    }
}

pub(super) unsafe fn certificates_der<'a>(
    chain: *const storewatch_bytes,
    length: usize,
) -> Result<Vec<&'a [u8]>> {
    if chain.is_null() || !(1..=MAX_CHAIN_LENGTH).contains(&length) {
        return Err(invalid(format_args!(
            "`chain` is NULL, or its length is {length}. Pass 1 to {MAX_CHAIN_LENGTH} certificates."
        )));
    }
    let chain = unsafe { slice::from_raw_parts(chain, length) }.iter();
    chain.map(|der| unsafe { der.read("chain") }).collect()
}

pub(super) unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| missing(name))
}

/// A copy of a handle, which stays alive even if a callback frees the original during the call.
pub(super) unsafe fn hold<T: Clone>(handle: *const T, name: &str) -> Result<T> {
    fork::check()?;
    unsafe { borrow(handle, name) }.cloned()
}

/// Takes a handle back from C, and gives it to `last_use`.
pub(super) unsafe fn free_handle<T>(handle: *mut T, last_use: impl FnOnce(&T) -> Result<()>) {
    if handle.is_null() || fork::check().is_err() {
        return;
    }
    // Cleaning up after a failure must not replace that failure's message.
    let _ = guard::internal(|| last_use(&*unsafe { Box::from_raw(handle) }));
}

/// Writes a value, which is made only when there is somewhere to put it.
pub(super) unsafe fn put<T>(out: *mut T, make: impl FnOnce() -> Result<T>) -> Result<()> {
    if out.is_null() {
        return Err(missing("out"));
    }
    unsafe { out.write(make()?) };
    Ok(())
}

/// Hands C a new handle, if it wants one.
pub(super) unsafe fn offer<T>(out: *mut *mut T, handle: T) {
    if !out.is_null() {
        unsafe { out.write(Box::into_raw(Box::new(handle))) };
    }
}

/// Reads a struct that starts with its size and is valid as all zeros. Fields that the caller
/// does not know are zero.
///
/// The second result fails when a field that this release does not know is set. It stands apart
/// so that the callbacks can be taken over first.
pub(super) unsafe fn options<T: Copy>(pointer: *const T, name: &str) -> Result<(T, Result<()>)> {
    let size = *unsafe { borrow(pointer.cast::<usize>(), name) }?;
    let word = size_of::<usize>();
    if size <= word || size > LARGEST_OPTIONS || !size.is_multiple_of(word) {
        return Err(invalid(format_args!(
            "the size of `{name}` is {size}. Set its `size` to the sizeof of the struct."
        )));
    }
    let known = size.min(size_of::<T>());
    let mut value: T = unsafe { mem::zeroed() };
    let bytes = pointer.cast::<u8>();
    unsafe { ptr::copy_nonoverlapping(bytes, (&raw mut value).cast(), known) };

    let unknown = unsafe { slice::from_raw_parts(bytes.add(known), size - known) };
    let is_understood = unknown.iter().all(|byte| *byte == 0);
    let verdict = is_understood.then_some(()).ok_or_else(|| too_new(name));
    Ok((value, verdict))
}

pub(super) fn check_flags(flags: u64, known: u64) -> Result<()> {
    match flags & !known {
        0 => Ok(()),
        _ => Err(too_new("flags")),
    }
}

pub(super) unsafe fn path<'a>(pointer: *const c_char) -> Option<&'a Path> {
    let bytes = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_bytes())?;
    Some(Path::new(OsStr::from_bytes(bytes)))
}

/// The text may be a password, so an error never shows it.
pub(super) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>> {
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose()
        .map_err(|_| invalid(format_args!("`{name}` is not UTF-8. Convert it.")))
}

/// Reads an array that ends with NULL, or is NULL itself.
pub(super) unsafe fn texts<'a>(
    mut array: *const *const c_char,
    name: &str,
) -> Result<Vec<&'a str>> {
    let mut all = Vec::new();
    while !array.is_null()
        && let Some(next) = unsafe { text(*array, name) }?
    {
        all.push(next);
        array = unsafe { array.add(1) };
    }
    Ok(all)
}

/// Messages are escaped, and names and paths came from C, so none of them holds a NUL.
pub(super) fn c_string(bytes: impl Into<Vec<u8>>) -> CString {
    CString::new(bytes).unwrap_or_default()
}

/// 0 stands for none, so an earlier time becomes 1.
pub(super) fn since_1970(time: Option<SystemTime>) -> u64 {
    let elapsed = time.map(|it| {
        it.duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default()
    });
    elapsed.map_or(0, |it| milliseconds(it).max(1))
}

pub(super) fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

pub(super) fn invalid(message: impl Display) -> Error {
    Error::new(ErrorCode::InvalidArgument, message)
}

pub(super) fn missing(name: &str) -> Error {
    invalid(format_args!("`{name}` is NULL. Pass a value."))
}

fn too_new(name: &str) -> Error {
    invalid(format_args!(
        "`{name}` sets something that storewatch {} does not offer there. \
         Leave it zero, or install a newer library.",
        env!("CARGO_PKG_VERSION")
    ))
}

/// A struct that C reads, followed by whatever its pointers lead into.
#[repr(C)]
pub(super) struct Owned<View, Backing> {
    view: View,
    backing: Backing,
}

impl<View, Backing> Owned<View, Backing> {
    pub(super) fn give(view: View, backing: Backing) -> *mut View {
        Box::into_raw(Box::new(Self { view, backing })).cast()
    }

    pub(super) unsafe fn take_back(view: *mut View) -> Option<View> {
        (!view.is_null()).then(|| unsafe { Box::from_raw(view.cast::<Self>()) }.view)
    }
}
