//! The installer that the rustls configs and the C interface share.

use std::collections::HashSet;
use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};

use crate::material::revocation::Revocations;
use crate::runtime::hook::Commit;
use crate::{Bundle, Certificate, Generation, Result, Subscription};

/// Prepares and commits the current generation now, even in a callback, and then each later one.
pub(crate) fn follow(
    bundle: &Bundle,
    prepare: impl Fn(&Generation, &Arc<NewestLists>) -> Result<Commit> + Send + Sync + 'static,
) -> Result<Subscription> {
    let in_service = Arc::new(ArcSwapOption::<Installed>::empty());
    bundle.install(move |candidate: &Generation| -> Result<Commit> {
        let lists = match &*in_service.load() {
            Some(it) if keeps_every_authority(candidate, &it.generation) => Arc::clone(&it.lists),
            _ => NewestLists::of(candidate),
        };
        let commit = prepare(candidate, &lists)?;
        let generation = candidate.clone();
        let next = Arc::new(Installed { generation, lists });
        let in_service = Arc::clone(&in_service);
        Ok(Box::new(move || {
            // First, since the new context may share them with the old.
            next.lists.set(&next.generation);
            commit()?;
            in_service.store(Some(Arc::clone(&next)));
            Ok(())
        }))
    })
}

struct Installed {
    generation: Generation,
    lists: Arc<NewestLists>,
}

/// The revocation lists that a TLS context goes by.
///
/// Successive contexts share one, so that open connections do not keep old lists in memory. A
/// context that trusts a removed authority stops sharing, since the newer lists may not cover it.
#[derive(Debug)]
pub(crate) struct NewestLists(ArcSwap<Revocations>);

impl NewestLists {
    pub fn of(generation: &Generation) -> Arc<Self> {
        let lists = generation.revocations().clone();
        Arc::new(Self(ArcSwap::from_pointee(lists)))
    }

    pub fn get(&self) -> Arc<Revocations> {
        self.0.load_full()
    }

    fn set(&self, generation: &Generation) {
        self.0.store(Arc::new(generation.revocations().clone()));
    }
}

fn keeps_every_authority(newer: &Generation, older: &Generation) -> bool {
    let kept: HashSet<_> = authorities(newer).map(Certificate::der).collect();
    authorities(older).all(|it| kept.contains(it.der()))
}

fn authorities(generation: &Generation) -> impl Iterator<Item = &Certificate> {
    let anchors = generation.anchors().map(|it| it.certificate());
    anchors.chain(generation.distrusted())
}
