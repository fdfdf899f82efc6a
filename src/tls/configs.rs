//! Keeps a config in step with the generation that a bundle serves.

use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use rustls::crypto::CryptoProvider;

use super::follow::{BundleLink, Prepared, follow};
use super::keys;
use crate::{Bundle, ErrorCode, Generation, Result, Subscription};

/// The rustls config of whichever generation is in service.
///
/// Clones are the same. When the last is dropped, the bundle's candidates no longer have to suit it.
pub struct Configs<Config> {
    bundle: Bundle,
    current: Arc<ArcSwapOption<Config>>,
    _installer: Arc<RemoveOnDrop>,
}

impl<Config> Configs<Config> {
    /// The config for a new connection. This takes no lock.
    pub fn current(&self) -> Arc<Config> {
        let current = self.current.load_full();
        current.expect("the first config is committed before there is a handle")
    }
}

impl<Config: Send + Sync + 'static> Configs<Config> {
    pub(super) fn follow(
        bundle: Bundle,
        server_provider: Option<Arc<CryptoProvider>>,
        make: impl Fn(&Generation, &BundleLink) -> Result<Config> + Send + Sync + 'static,
    ) -> Result<Self> {
        let current = Arc::new(ArcSwapOption::empty());
        let shared = Arc::clone(&current);
        let installer = follow(&bundle, move |candidate, link| {
            Ok(PreparedConfig {
                config: Arc::new(make(candidate, link)?),
                current: Arc::clone(&shared),
                server_provider: server_provider.clone(),
            })
        });
        let installer = installer.map_err(|error| match error.code() {
            ErrorCode::Closed => error,
            _ => error.about(format_args!("bundle {:?}", bundle.name())),
        })?;
        Ok(Self {
            bundle,
            current,
            _installer: Arc::new(RemoveOnDrop(installer)),
        })
    }
}

impl<Config> Clone for Configs<Config> {
    fn clone(&self) -> Self {
        Self {
            bundle: self.bundle.clone(),
            current: Arc::clone(&self.current),
            _installer: Arc::clone(&self._installer),
        }
    }
}

impl<Config> fmt::Debug for Configs<Config> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Configs").field(&self.bundle).finish()
    }
}

struct PreparedConfig<Config> {
    config: Arc<Config>,
    current: Arc<ArcSwapOption<Config>>,
    /// None for a client, whose keys work with any cipher suite.
    server_provider: Option<Arc<CryptoProvider>>,
}

impl<Config: Send + Sync + 'static> Prepared for PreparedConfig<Config> {
    fn try_key(&self, generation: &Generation, index: usize) -> Result<()> {
        match &self.server_provider {
            Some(provider) => keys::try_as_server(&generation.keys()[index], provider),
            None => Ok(()),
        }
    }

    fn commit(&self) -> Result<()> {
        self.current.store(Some(Arc::clone(&self.config)));
        Ok(())
    }
}

struct RemoveOnDrop(Subscription);

impl Drop for RemoveOnDrop {
    fn drop(&mut self) {
        self.0.remove();
    }
}
