//! Generations as `Installer.java` reads them.

use std::collections::HashSet;

use super::upcall::Handler;
use super::wire::Writer;
use crate::material::formats::Contents;
use crate::{CallbackResult, Generation, StoreKind, TrustedEntry};

/// Java has built the generation by the time of any callback, so its id is enough.
pub(super) fn callback(handler: Handler) -> impl Fn(&Generation) -> CallbackResult {
    move |generation| Ok(handler.tell(|out| out.number(generation.id()))?)
}

/// Leaves out the stores that Java can take from the predecessor, if it has that.
pub(super) fn candidate<'a>(
    out: &'a mut Writer,
    candidate: &Generation,
    has_predecessor: bool,
) -> &'a mut Writer {
    let is_known = |kind| has_predecessor && candidate.changed().all(|store| store.kind != kind);
    out.number(candidate.id()).number(candidate.number());
    for kind in [StoreKind::KeyStore, StoreKind::TrustStore] {
        match candidate.contents(kind) {
            None => out.bytes("ABSENT"),
            Some(_) if is_known(kind) => out.bytes("UNCHANGED"),
            Some(contents) => match contents.host_token {
                Some(token) => out.bytes("READ_BY_JVM").number(token),
                None => entries(out.bytes("ENTRIES"), contents),
            },
        };
    }
    out.list(&distrusted(candidate), |out, der| out.bytes(der));
    if is_known(StoreKind::RevocationList) {
        return out.flag(true);
    }
    let lists = candidate.revocation_lists();
    out.flag(false)
        .list(lists, |out, list| out.bytes(list.der()))
}

/// The certificates of the trust store that are not trusted, because of a revocation above them.
fn distrusted(candidate: &Generation) -> Vec<&[u8]> {
    fn der(entry: &TrustedEntry) -> &[u8] {
        entry.certificate().der()
    }
    let store = candidate.contents(StoreKind::TrustStore);
    let stored = store.map_or(&[][..], |store| &store.trusted);
    if stored.len() == candidate.trusted().len() {
        return Vec::new();
    }
    let trusted: HashSet<_> = candidate.trusted().iter().map(der).collect();
    let stored = stored.iter().map(der);
    stored.filter(|it| !trusted.contains(it)).collect()
}

fn entries<'a>(out: &'a mut Writer, contents: &Contents) -> &'a mut Writer {
    out.flag(contents.is_jks).list(&contents.keys, |out, key| {
        out.bytes(key.alias()).bytes(key.private_key());
        out.list(key.chain(), |out, link| out.bytes(link.der()))
    });
    out.list(&contents.trusted, |out, entry| {
        out.bytes(entry.alias()).bytes(entry.certificate().der())
    })
}
