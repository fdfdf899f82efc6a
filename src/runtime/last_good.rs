//! Writes the files of the generation in service to the last good copy, and reads them back.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::copy_format::{self, place};
use super::snapshot::Snapshot;
use super::source::StoreSource;
use crate::engine::handover::{Progress, WaitingKey};
use crate::engine::protocol::Plan;
use crate::error::{Error, ErrorCode, Result};
use crate::material::digest::Digest;
use crate::material::formats::StoreKind;
use crate::material::generation::Generation;
use crate::sys::{disk, private_file};

pub(crate) struct LastGood {
    folder: PathBuf,
    name: String,
    /// For each store, what is in service and what was last read.
    snapshots: Mutex<Vec<(StoreKind, Digest, Arc<Snapshot>)>>,
    /// What this process last wrote: the id of a generation, and the key that waited then.
    saved: Mutex<(u64, Option<WaitingKey>)>,
}

impl LastGood {
    /// A copy belongs to one name with one set of paths, so that it never overrules a new config.
    pub fn new(folder: PathBuf, plan: &Plan, sources: &[StoreSource]) -> Self {
        let name = without_number(&plan.name);
        let mut identity = vec![name.as_bytes().to_vec()];
        for (store, sources) in plan.stores.iter().zip(sources) {
            for (index, source) in sources.sources().enumerate() {
                identity.push(source.alias.clone().unwrap_or_default().into_bytes());
                for (part, path) in source.own_files() {
                    identity.push(place(store.kind, index, part));
                    identity.push(path.as_os_str().as_encoded_bytes().to_vec());
                }
            }
        }
        let hash = Digest::of([&identity.join(&0)[..]]);
        let hash = hash.as_bytes().first_chunk().copied().unwrap_or_default();
        let readable = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        Self {
            folder,
            // With this ending it is no part of a store, should the folder be one.
            name: format!("{readable:.40}-{:016x}.bak", u64::from_be_bytes(hash)),
            snapshots: Mutex::default(),
            saved: Mutex::default(),
        }
    }

    /// Keeps what was read for as long as it is, or may come to be, in service.
    pub fn on_read(&self, kind: StoreKind, snapshot: &Arc<Snapshot>, served: &Generation) {
        let digest = snapshot.digest();
        let served = served.loaded(kind).map(|loaded| loaded.digest);
        let mut snapshots = self.snapshots.lock();
        snapshots
            .retain(|(other, old, _)| *other != kind || (Some(*old) == served && *old != digest));
        snapshots.push((kind, digest, Arc::clone(snapshot)));
    }

    pub fn save(
        &self,
        generation: &Generation,
        key: Option<WaitingKey>,
        plan: &Plan,
    ) -> Result<()> {
        let path = self.folder.join(&self.name);
        if *self.saved.lock() == (generation.id(), key) && path.exists() {
            return Ok(());
        }
        // One is missing only when a later generation is in service, whose own write follows.
        let Some(snapshots) = self.snapshots_of(generation, plan) else {
            return Ok(());
        };
        let records = snapshots.iter().flat_map(|it| it.records());
        let progress = copy_format::progress_records(key.as_ref(), generation.leaving());
        let bytes = copy_format::encode(&records.chain(progress).collect::<Vec<_>>());

        let unsaved = |error: Error| {
            error.about(format_args!(
                "its last good copy {} is not written",
                path.display()
            ))
        };
        disk::admit_length(bytes.len() as u64).map_err(unsaved)?;
        private_file::replace(&self.folder, &self.name, &bytes).map_err(|cause| {
            let message = format!(
                "{cause}. Make room there, and let this process's user write to the folder."
            );
            unsaved(Error::new(ErrorCode::Unavailable, message))
        })?;
        *self.saved.lock() = (generation.id(), key);
        Ok(())
    }

    /// A snapshot for each store, and how far a handover had come; none if there is no copy.
    pub fn restore<'a>(
        &self,
        stores: impl Iterator<Item = (StoreKind, &'a StoreSource)>,
    ) -> Result<Option<(Vec<Snapshot>, Progress)>> {
        let path = self.folder.join(&self.name);
        let unusable = |cause: &str| {
            let message = format!("{}: {cause}. It is replaced by a new copy.", path.display());
            Error::new(ErrorCode::Malformed, message)
        };
        let bytes = match disk::read(&path) {
            Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
            read => read.map_err(|error| error.about(path.display()))?.bytes,
        };
        // Whoever could plant a copy could choose whom this process trusts.
        if private_file::is_foreign(&path) {
            return Err(unusable("it belongs to another user"));
        }
        let records = copy_format::decode(&bytes).map_err(unusable)?;
        let snapshots = stores.map(|(kind, store)| Snapshot::restore(kind, store, &records));
        let progress = copy_format::progress(&records).map_err(unusable)?;
        Ok(Some((snapshots.collect(), progress)))
    }

    fn snapshots_of(&self, generation: &Generation, plan: &Plan) -> Option<Vec<Arc<Snapshot>>> {
        let snapshots = self.snapshots.lock();
        let found = plan.stores.iter().map(|store| {
            let wanted = (store.kind, generation.loaded(store.kind)?.digest);
            let (.., snapshot) = snapshots.iter().find(|it| (it.0, it.1) == wanted)?;
            Some(Arc::clone(snapshot))
        });
        found.collect()
    }
}

/// An adapter numbers a name that is taken, and gives out other numbers after a restart.
fn without_number(name: &str) -> &str {
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let stem = stem.strip_suffix('-').or(stem.strip_suffix(" #"));
    stem.unwrap_or(name)
}
