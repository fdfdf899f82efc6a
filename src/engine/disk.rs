//! What each store of an entry held when it was last read.

use std::time::SystemTime;

use super::protocol::{Reading, StorePlan};
use super::status::Inventory;
use crate::material::digest::Digest;
use crate::material::formats::StoreKind;
use crate::material::generation::{Generation, Loaded};

pub(super) struct Disk(Vec<Store>);

struct Store {
    kind: StoreKind,
    digest: Option<Digest>,
    modified: Option<SystemTime>,
    /// The last content that parsed, which may not be what it holds now.
    parsed: Option<Loaded>,
}

impl Disk {
    pub fn new(stores: &[StorePlan]) -> Self {
        let stores = stores.iter().map(|plan| Store {
            kind: plan.kind,
            digest: None,
            modified: None,
            parsed: None,
        });
        Self(stores.collect())
    }

    pub fn on_read(&mut self, store: usize, reading: &Reading) {
        let store = &mut self.0[store];
        store.digest = Some(reading.digest);
        store.modified = reading.files.iter().filter_map(|it| it.modified).max();
        store.parsed.take_if(|it| it.digest != reading.digest);
    }

    pub fn on_parsed(&mut self, store: usize, loaded: &Loaded) {
        self.0[store].parsed = Some(loaded.clone());
    }

    pub fn holds(&self, store: usize, digest: Digest) -> bool {
        self.0[store].digest == Some(digest)
    }

    pub fn parsed(&self, store: usize) -> Option<&Loaded> {
        self.0[store].parsed.as_ref()
    }

    pub fn modified(&self, kind: StoreKind) -> Option<SystemTime> {
        self.0.iter().find(|it| it.kind == kind)?.modified
    }

    /// None unless some certificate that the disk holds, or lacks, makes a difference.
    pub fn inventory(&self, served: &Generation) -> Option<Inventory> {
        let in_service = |kind| served.loaded(kind);
        let on_disk = |kind| {
            let store = self.0.iter().find(|it| it.kind == kind)?;
            let is_unchanged = |it: &&Loaded| Some(it.digest) == store.digest;
            (store.parsed.as_ref()).or(in_service(kind).filter(is_unchanged))
        };
        let [keys, trust] = [StoreKind::KeyStore, StoreKind::TrustStore].map(on_disk);
        let is_new = |it: &Loaded| in_service(it.kind).is_none_or(|old| old.digest != it.digest);
        let differs = keys.into_iter().chain(trust).any(is_new) || !served.leaving().is_empty();
        differs.then(|| {
            let keys = keys.map_or(&[][..], |it| &it.contents.keys);
            Inventory::of(keys, trust.map_or(&[], Loaded::own_entries))
        })
    }
}
