//! Has `Installer.java` build each candidate, and swap it in.

use std::ptr;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::handles::{self, Object};
use super::lists::{Edition, Editions};
use super::upcall::Handler;
use super::wire::Writer;
use crate::material::formats::Contents;
use crate::runtime::hook::{Commit, Installer};
use crate::{CallbackResult, Generation, KeyEntry, Result, StoreKind, Usage};

/// Clones are the same installer.
#[derive(Clone)]
pub(super) struct JavaInstaller(Arc<Inner>);

struct Inner {
    prepare: Handler,
    commit: Handler,
    /// What Java serves. Its commit either fails and changes nothing, or succeeds.
    committed: Mutex<Option<Generation>>,
    editions: Arc<Editions>,
    /// Made when lists are first enforced. Java frees it, since its contexts outlive the bundle.
    editions_handle: OnceLock<i64>,
}

impl JavaInstaller {
    pub fn new(prepare: Handler, commit: Handler) -> Self {
        Self(Arc::new(Inner {
            prepare,
            commit,
            committed: Mutex::new(None),
            editions: Arc::default(),
            editions_handle: OnceLock::new(),
        }))
    }

    pub fn has_committed(&self) -> bool {
        self.0.committed.lock().is_some()
    }

    fn describe<'a>(
        &self,
        out: &'a mut Writer,
        candidate: &Generation,
        edition: &Edition,
    ) -> &'a mut Writer {
        let committed = self.0.committed.lock().clone();
        let is_known = |kind| {
            let known = committed.as_ref().and_then(|it| it.contents(kind));
            known.map(ptr::from_ref) == candidate.contents(kind).map(ptr::from_ref)
        };
        out.number(candidate.id()).number(candidate.number());
        out.flag(candidate.is_forced());
        for kind in [StoreKind::KeyStore, StoreKind::TrustStore] {
            store(out, candidate.contents(kind), is_known(kind));
        }
        server_names(out, candidate, is_known(StoreKind::KeyStore));

        out.flag(edition.revocations.is_enforced());
        if edition.revocations.is_enforced() {
            let open = || handles::add(Object::Editions(Arc::clone(&self.0.editions)));
            out.number(*self.0.editions_handle.get_or_init(open));
            out.number(edition.id).flag(edition.revocations.is_strict());
        }
        out.list(candidate.distrusted(), |out, it| out.bytes(it.der()));

        let warnings = match is_known(StoreKind::KeyStore) && is_known(StoreKind::TrustStore) {
            true => Vec::new(),
            false => candidate.incomplete_chains(),
        };
        out.list(&warnings, |out, warning| out.bytes(warning))
    }
}

impl Installer for JavaInstaller {
    fn prepare(&self, candidate: &Generation) -> Result<Commit> {
        let edition = self.0.editions.propose(candidate);
        let prepare = self.0.prepare;
        prepare.tell(|out| self.describe(out, candidate, &edition))?;

        let (inner, generation) = (Arc::clone(&self.0), candidate.clone());
        Ok(Box::new(move || {
            inner.commit.tell(|out| out.number(generation.id()))?;
            inner.editions.commit(&edition);
            *inner.committed.lock() = Some(generation.clone());
            Ok(())
        }))
    }
}

/// Java has built the generation by the time of any callback, so its id is enough.
pub(super) fn callback(handler: Handler) -> impl Fn(&Generation) -> CallbackResult {
    move |generation| Ok(handler.tell(|out| out.number(generation.id()))?)
}

fn store<'a>(out: &'a mut Writer, contents: Option<&Contents>, is_known: bool) -> &'a mut Writer {
    let contents = match contents {
        None => return out.bytes("ABSENT"),
        Some(_) if is_known => return out.bytes("UNCHANGED"),
        Some(contents) => contents,
    };
    if let Some(token) = contents.host_token {
        return out.bytes("READ_BY_JVM").number(token);
    }
    out.bytes("ENTRIES").flag(contents.is_jks);
    out.list(&contents.keys, |out, key| {
        out.bytes(key.alias()).bytes(key.private_key());
        out.list(key.chain(), |out, link| out.bytes(link.der()))
    });
    out.list(&contents.trusted, |out, entry| {
        out.bytes(entry.alias()).bytes(entry.certificate().der())
    })
}

/// The aliases for each name that can be served, so that choosing a key needs no call from Java.
fn server_names<'a>(out: &'a mut Writer, candidate: &Generation, is_known: bool) -> &'a mut Writer {
    let keys = candidate.keys();
    let serves = |key: &KeyEntry| key.leaf().allows(Usage::Server);
    let mut names = Vec::new();
    if keys.len() > 1 && !is_known {
        let servers = keys.iter().filter(|key| serves(key));
        names.extend(servers.flat_map(|key| key.leaf().host_names()));
        names.sort_unstable();
        names.dedup();
    }
    out.list(&names, |out, name| {
        let mut matching = candidate.keys_for(name);
        matching.retain(|&index| serves(&keys[index]));
        out.bytes(name)
            .list(&matching, |out, &index| out.bytes(keys[index].alias()))
    })
}
