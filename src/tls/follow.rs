//! The installer that the rustls configs and the C interface share.

use std::collections::HashSet;
use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};

use super::new_keys;
use crate::material::revocation::Revocations;
use crate::runtime::activity::Activity;
use crate::runtime::hook::Commit;
use crate::{Bundle, Certificate, Generation, Level, Result, Subscription};

/// A TLS context that is built, but not yet in service.
pub(crate) trait Prepared: Send + Sync + 'static {
    /// Whether an ordinary client can shake hands with a key, under this context's settings.
    fn try_key(&self, generation: &Generation, index: usize) -> Result<()>;

    fn commit(&self) -> Result<()>;
}

/// What a TLS context needs from its bundle during handshakes. It holds no generation.
#[derive(Clone, Debug)]
pub(crate) struct BundleLink {
    pub lists: Arc<NewestLists>,
    pub activity: Arc<Activity>,
}

/// Prepares and commits the current generation now, even in a callback, and then each later one.
pub(crate) fn follow<Context: Prepared>(
    bundle: &Bundle,
    prepare: impl Fn(&Generation, &BundleLink) -> Result<Context> + Send + Sync + 'static,
) -> Result<Subscription> {
    let in_service = Arc::new(ArcSwapOption::<Installed>::empty());
    let followed = bundle.clone();
    bundle.install(move |candidate: &Generation| -> Result<Commit> {
        let served = in_service.load_full();
        let lists = match &served {
            Some(it) if keeps_every_authority(candidate, &it.generation) => Arc::clone(&it.lists),
            _ => NewestLists::of(candidate),
        };
        let activity = Arc::clone(followed.activity());
        let link = BundleLink { lists, activity };
        let context = prepare(candidate, &link)?;
        let served = served.as_ref().map(|it| &it.generation);
        let warnings = new_keys::check(candidate, served, |it, key| context.try_key(it, key))?;

        let (generation, lists) = (candidate.clone(), link.lists);
        let next = Arc::new(Installed { generation, lists });
        let (in_service, bundle) = (Arc::clone(&in_service), followed.clone());
        Ok(Box::new(move || {
            // First, since the new context may share them with the old.
            next.lists.set(&next.generation);
            context.commit()?;
            in_service.store(Some(Arc::clone(&next)));
            for warning in &warnings {
                bundle.log(Level::Warn, warning);
            }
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
