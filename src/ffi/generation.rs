//! Counted references to generations, and their content as DER.

use std::sync::Arc;

use super::error::run_or;
use super::pointer::{borrow, invalid, storewatch_bytes};
use crate::material::admission::Trust;
use crate::runtime::activity::Activity;
use crate::tls::follow::{BundleLink, NewestLists};
use crate::{Generation, Result};

/// One checked snapshot of a bundle. It never changes, and outlives its bundle and reloader.
///
/// Given NULL or an index out of range, its accessors set the last error and return 0, or bytes
/// whose `data` is NULL.
pub struct storewatch_generation {
    inner: Generation,
    /// Set for the candidate of an installer.
    link: Option<BundleLink>,
}

impl storewatch_generation {
    pub(super) fn give(inner: Generation) -> *const Self {
        Arc::into_raw(Arc::new(Self { inner, link: None }))
    }

    pub(super) fn lend<T>(
        generation: &Generation,
        link: Option<&BundleLink>,
        call: impl FnOnce(*const Self) -> T,
    ) -> T {
        let (inner, link) = (generation.clone(), link.cloned());
        let counted = Arc::new(Self { inner, link });
        call(Arc::as_ptr(&counted))
    }

    /// None when no peer could be turned away.
    pub(super) fn lists(&self) -> Option<Arc<NewestLists>> {
        self.inner
            .revocations()
            .is_enforced()
            .then(|| match &self.link {
                Some(link) => Arc::clone(&link.lists),
                None => NewestLists::of(&self.inner),
            })
    }

    pub(super) fn trust(&self) -> Trust {
        self.inner.trust()
    }

    pub(super) fn activity(&self) -> Arc<Activity> {
        if let Some(link) = &self.link {
            return Arc::clone(&link.activity);
        }
        let alone = Activity::default();
        alone.serve(&self.inner);
        Arc::new(alone)
    }
}

/// Adds a reference, and returns `generation`.
///
/// Ownership: match it with one storewatch_generation_release. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_retain(
    generation: *const storewatch_generation,
) -> *const storewatch_generation {
    if !generation.is_null() {
        unsafe { Arc::increment_strong_count(generation) };
    }
    generation
}

/// Drops a reference. Keys are wiped once nothing refers to them.
///
/// Ownership: takes one reference. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_release(generation: *const storewatch_generation) {
    if !generation.is_null() {
        unsafe { Arc::decrement_strong_count(generation) };
    }
}

/// 1 for what was loaded at registration, and one more for each reload. A refused candidate's
/// number is used again.
///
/// Ownership: nothing changes hands. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_number(
    generation: *const storewatch_generation,
) -> u64 {
    unsafe { number(generation, |it| Ok(it.number())) }
}

/// True for a candidate that is not to be compared with what is served, because the reload is
/// forced or the served certificate has expired. A `validate` callback that compares should pass it.
///
/// Ownership: nothing changes hands. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_is_forced(
    generation: *const storewatch_generation,
) -> bool {
    unsafe { number(generation, |it| Ok(it.is_forced())) }
}

/// How many private keys there are; 0 only without a key store.
///
/// Ownership: nothing changes hands. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_key_count(
    generation: *const storewatch_generation,
) -> usize {
    unsafe { number(generation, |it| Ok(it.keys().len())) }
}

/// A private key, as unencrypted PKCS#8 DER.
///
/// Ownership: borrowed from `generation`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_key(
    generation: *const storewatch_generation,
    key: usize,
) -> storewatch_bytes {
    unsafe { bytes(generation, |it| Ok(at(it.keys(), key)?.private_key())) }
}

/// The name of a key in its store, as UTF-8.
///
/// Ownership: borrowed from `generation`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_key_alias(
    generation: *const storewatch_generation,
    key: usize,
) -> storewatch_bytes {
    unsafe { bytes(generation, |it| Ok(at(it.keys(), key)?.alias().as_bytes())) }
}

/// How many certificates a key has; at least 1.
///
/// Ownership: nothing changes hands. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_chain_length(
    generation: *const storewatch_generation,
    key: usize,
) -> usize {
    unsafe { number(generation, |it| Ok(at(it.keys(), key)?.chain().len())) }
}

/// A certificate of a key, as DER. Index 0 is the key's own; its issuers follow.
///
/// Ownership: borrowed from `generation`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_chain(
    generation: *const storewatch_generation,
    key: usize,
    index: usize,
) -> storewatch_bytes {
    unsafe {
        bytes(generation, |it| {
            Ok(at(at(it.keys(), key)?.chain(), index)?.der())
        })
    }
}

/// How many trusted certificates there are; 0 only without a trust store. Those below a trusted
/// authority that a revocation list names are left out.
///
/// Ownership: nothing changes hands. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_trusted_count(
    generation: *const storewatch_generation,
) -> usize {
    unsafe { number(generation, |it| Ok(it.trusted().len())) }
}

/// A trusted certificate, as DER.
///
/// Ownership: borrowed from `generation`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_trusted(
    generation: *const storewatch_generation,
    index: usize,
) -> storewatch_bytes {
    unsafe {
        bytes(generation, |it| {
            Ok(at(it.trusted(), index)?.certificate().der())
        })
    }
}

/// The name of a trusted certificate in its store, as UTF-8.
///
/// Ownership: borrowed from `generation`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_trusted_alias(
    generation: *const storewatch_generation,
    index: usize,
) -> storewatch_bytes {
    unsafe {
        bytes(generation, |it| {
            Ok(at(it.trusted(), index)?.alias().as_bytes())
        })
    }
}

/// How many revocation lists there are. storewatch_revocations_check applies them to a peer.
///
/// Ownership: nothing changes hands. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_revocation_list_count(
    generation: *const storewatch_generation,
) -> usize {
    unsafe { number(generation, |it| Ok(it.revocation_lists().len())) }
}

/// A revocation list, as DER. Its signature may be unchecked, as when only a peer's chain has its
/// signer, so use it only to turn peers away.
///
/// Ownership: borrowed from `generation`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storewatch_generation_revocation_list(
    generation: *const storewatch_generation,
    index: usize,
) -> storewatch_bytes {
    unsafe { bytes(generation, |it| Ok(at(it.revocation_lists(), index)?.der())) }
}

unsafe fn number<T: Default>(
    generation: *const storewatch_generation,
    read: impl FnOnce(&Generation) -> Result<T>,
) -> T {
    run_or(T::default(), || {
        read(&unsafe { borrow(generation, "generation") }?.inner)
    })
}

unsafe fn bytes(
    generation: *const storewatch_generation,
    read: impl FnOnce(&Generation) -> Result<&[u8]>,
) -> storewatch_bytes {
    run_or(storewatch_bytes::NONE, || {
        read(&unsafe { borrow(generation, "generation") }?.inner).map(storewatch_bytes::of)
    })
}

fn at<T>(items: &[T], index: usize) -> Result<&T> {
    let count = items.len();
    items.get(index).ok_or_else(|| {
        invalid(format_args!(
            "index {index} is out of range. Pass one below {count}."
        ))
    })
}
