//! What never changes about a bundle or a watched file, shared by its handles and threads.

use std::sync::atomic::AtomicUsize;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::Status;
use crate::material::digest::Digest;
use crate::material::formats::StoreKind;
use crate::material::generation::{Generation, Loaded, Rules};
use crate::runtime::current::Current;
use crate::runtime::source::StoreSource;
use crate::{Result, Store};

pub(super) type Id = u64;
pub(super) type SwapHook = Box<dyn Fn(&Generation) + Send + Sync>;

pub(super) struct Entry {
    pub id: Id,
    pub name: String,
    /// As messages name it: `bundle "internal"`.
    pub label: String,
    pub stores: Vec<Followed>,
    pub first_rules: Rules,
    pub on_swap: Option<SwapHook>,
    pub current: Current,
    /// The store that a worker is busy with, to name it if that never ends.
    pub reading: AtomicUsize,
    pub status_at_close: OnceCell<Status>,
}

impl Entry {
    pub fn is_loaded(&self) -> bool {
        self.current.get().number() > 0
    }

    /// The stores that are new in the generation, each with its place in this entry.
    pub fn changed_in<'a>(
        &self,
        generation: &'a Generation,
    ) -> impl Iterator<Item = (usize, &'a Loaded)> {
        self.stores
            .iter()
            .enumerate()
            .filter_map(|(store, followed)| {
                let mut changed = generation.changed();
                Some((store, changed.find(|loaded| loaded.kind == followed.kind)?))
            })
    }
}

pub(super) struct Followed {
    pub kind: StoreKind,
    pub store: StoreSource,
    /// The last parse of content that is not in service, so that a retry derives no key again.
    pub parsed: Mutex<Option<(Digest, Result<Loaded>)>>,
}

impl Followed {
    pub fn new(kind: StoreKind, store: Store) -> Result<Self> {
        Ok(Self {
            kind,
            store: store.0.anchored(kind)?,
            parsed: Mutex::new(None),
        })
    }

    pub fn label(&self) -> String {
        self.store.label(self.kind)
    }
}
