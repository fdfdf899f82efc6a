//! Keeps a config in step with the generation that a bundle serves.

use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwap;

use crate::{Bundle, Error, Generation, Result, Subscription};

/// The rustls config of whichever generation is in service.
///
/// Clones are the same. When the last is dropped, the bundle's candidates no longer have to suit it.
pub struct Configs<Config> {
    bundle: Bundle,
    maker: Arc<Maker<Config>>,
    _callbacks: Arc<[RemoveOnDrop; 2]>,
}

impl<Config> Configs<Config> {
    /// The config for a new connection. This takes no lock.
    pub fn current(&self) -> Arc<Config> {
        // Asking the bundle keeps a slow callback of the host from holding back a revocation. It is
        // asked first, so that what is loaded next has a config at least as new.
        let in_service = self.bundle.current().id();
        let made = self.maker.made.load();
        match &made.candidate {
            Some((id, config)) if *id == in_service => Arc::clone(config),
            _ => Arc::clone(&made.serving),
        }
    }
}

impl<Config: Send + Sync + 'static> Configs<Config> {
    pub(super) fn follow(
        bundle: Bundle,
        make: impl Fn(&Generation) -> Result<Config> + Send + Sync + 'static,
    ) -> Result<Self> {
        let about_bundle = |error: Error| error.about(format_args!("bundle {:?}", bundle.name()));
        let first = bundle.current();
        let config = Arc::new(make(&first).map_err(about_bundle)?);
        let maker = Arc::new(Maker {
            make: Box::new(make),
            made: ArcSwap::from_pointee(Made::serving(&first, config)),
        });

        let (preparer, installer) = (Arc::clone(&maker), Arc::clone(&maker));
        let validator = RemoveOnDrop(bundle.validate(move |it| Ok(preparer.prepare(it)?)));
        let listener = RemoveOnDrop(bundle.on_reload(move |it| Ok(installer.install(it)?))?);
        Ok(Self {
            bundle,
            maker,
            _callbacks: Arc::new([validator, listener]),
        })
    }
}

impl<Config> Clone for Configs<Config> {
    fn clone(&self) -> Self {
        Self {
            bundle: self.bundle.clone(),
            maker: Arc::clone(&self.maker),
            _callbacks: Arc::clone(&self._callbacks),
        }
    }
}

impl<Config> fmt::Debug for Configs<Config> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Configs").field(&self.bundle).finish()
    }
}

/// Only the bundle's callbacks write to this, and they never overlap.
struct Maker<Config> {
    make: Box<MakeFn<Config>>,
    made: ArcSwap<Made<Config>>,
}

type MakeFn<Config> = dyn Fn(&Generation) -> Result<Config> + Send + Sync;

impl<Config> Maker<Config> {
    fn prepare(&self, candidate: &Generation) -> Result<()> {
        let config = Arc::new((self.make)(candidate)?);
        let made = self.made.load_full();
        self.made.store(Arc::new(Made {
            serving_id: made.serving_id,
            serving: Arc::clone(&made.serving),
            candidate: Some((candidate.id(), config)),
        }));
        Ok(())
    }

    fn install(&self, generation: &Generation) -> Result<()> {
        let made = self.made.load_full();
        let config = match &made.candidate {
            Some((id, config)) if *id == generation.id() => Arc::clone(config),
            _ if made.serving_id == generation.id() => return Ok(()),
            // It was swapped in before `prepare` became one of the bundle's checks.
            _ => Arc::new((self.make)(generation)?),
        };
        self.made.store(Arc::new(Made::serving(generation, config)));
        Ok(())
    }
}

struct Made<Config> {
    serving_id: u64,
    serving: Arc<Config>,
    /// The last one to pass, which a later check of the host may still refuse.
    candidate: Option<(u64, Arc<Config>)>,
}

impl<Config> Made<Config> {
    fn serving(generation: &Generation, config: Arc<Config>) -> Self {
        Self {
            serving_id: generation.id(),
            serving: config,
            candidate: None,
        }
    }
}

struct RemoveOnDrop(Subscription);

impl Drop for RemoveOnDrop {
    fn drop(&mut self) {
        self.0.remove();
    }
}
