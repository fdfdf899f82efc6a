//! Where the stores of a bundle come from.

use std::ffi::c_char;

use super::pointer::{self, check_flags, invalid, missing, path, storewatch_bytes, text};
use crate::{Error, Result, Store};

/// Store flag, in place of `path`: the authorities that the operating system trusts. They are in
/// what SSL_CERT_FILE and SSL_CERT_DIR name or, without either, in the distribution's bundle.
pub const STOREWATCH_SYSTEM_ROOTS: u64 = 8;

/// Where a store comes from. Its format is told from its content.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct storewatch_store {
    /// The sizeof of this struct.
    pub size: usize,
    /// The file or folder to follow. Set one of this, `bytes` and STOREWATCH_SYSTEM_ROOTS.
    pub path: *const c_char,
    /// A store in memory, which never changes.
    pub bytes: storewatch_bytes,
    /// The file with the private key, when it is kept apart from the certificates.
    pub key_file: *const c_char,
    /// The store's password. It opens the keys too, unless they are given their own.
    pub password: *const c_char,
    /// In place of `password`: a file with it, followed like the store.
    pub password_file: *const c_char,
    /// The password of the keys, when it is not the store's.
    pub key_password: *const c_char,
    /// In place of `key_password`: a file with it, followed like the store.
    pub key_password_file: *const c_char,
    /// Uses only the entry with this alias.
    pub alias: *const c_char,
    /// STOREWATCH_SYSTEM_ROOTS.
    pub flags: u64,
    /// A further source, with settings of its own, or NULL. The store holds the entries of all.
    pub next: *const storewatch_store,
}

/// The store that `first` and the sources after it make up; none for NULL.
pub(super) unsafe fn store(first: *const storewatch_store, name: &str) -> Result<Option<Store>> {
    let (mut seen, mut sources) = (Vec::new(), Vec::new());
    let mut next = first;
    while !next.is_null() {
        if seen.contains(&next) {
            return Err(invalid(format_args!(
                "the sources of `{name}` form a circle. Leave the last one's `next` NULL."
            )));
        }
        seen.push(next);
        let (source, understood) = unsafe { pointer::options(next, name) }?;
        understood?;
        sources.push(unsafe { source.to_store() }.map_err(|error| error.about(name))?);
        next = source.next;
    }
    Ok(sources.into_iter().reduce(Store::and))
}

impl storewatch_store {
    unsafe fn to_store(self) -> Result<Store> {
        let mut store = unsafe { self.origin() }?;
        if let Some(file) = unsafe { path(self.key_file) } {
            store = store.key_file(file);
        }
        if let Some(alias) = unsafe { text(self.alias, "alias") }? {
            store = store.alias(alias);
        }
        store = match unsafe { (text(self.password, "password")?, path(self.password_file)) } {
            (None, None) => store,
            (Some(password), None) => store.password(password),
            (None, Some(file)) => store.password_file(file),
            (Some(_), Some(_)) => return Err(both("password", "password_file")),
        };
        let key_password = unsafe { text(self.key_password, "key_password") }?;
        match (key_password, unsafe { path(self.key_password_file) }) {
            (None, None) => Ok(store),
            (Some(password), None) => Ok(store.key_password(password)),
            (None, Some(file)) => Ok(store.key_password_file(file)),
            (Some(_), Some(_)) => Err(both("key_password", "key_password_file")),
        }
    }

    unsafe fn origin(self) -> Result<Store> {
        check_flags(self.flags, STOREWATCH_SYSTEM_ROOTS)?;
        let has_bytes = !self.bytes.data.is_null();
        let is_system = self.flags == STOREWATCH_SYSTEM_ROOTS;
        match (unsafe { path(self.path) }, has_bytes, is_system) {
            (Some(path), false, false) => Ok(Store::at(path)),
            (None, true, false) => unsafe { self.bytes.read("bytes") }.map(Store::from_bytes),
            (None, false, true) => Ok(Store::system()),
            (None, false, false) => Err(missing("path")),
            (Some(_), true, _) => Err(both("path", "bytes")),
            (Some(_), false, true) => Err(both("path", "STOREWATCH_SYSTEM_ROOTS")),
            (None, true, true) => Err(both("bytes", "STOREWATCH_SYSTEM_ROOTS")),
        }
    }
}

fn both(a: &str, b: &str) -> Error {
    invalid(format_args!("`{a}` and `{b}` are both set. Choose one."))
}
