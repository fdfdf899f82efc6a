//! Keeps a config in step with the generation that a bundle serves.

use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use rustls::crypto::CryptoProvider;

use super::follow::{BundleLink, Prepared, follow};
use super::keys;
use super::sessions::SessionDeadline;
use crate::{Bundle, ErrorCode, Generation, Result, Subscription};

/// The rustls config of whichever generation is in service.
///
/// Clones are the same. When the last is dropped, the bundle's candidates no longer have to suit it.
pub struct Configs<Config> {
    bundle: Bundle,
    current: Arc<ArcSwapOption<Made<Config>>>,
    _installer: Arc<RemoveOnDrop>,
}

impl<Config> Configs<Config> {
    /// The config for a new connection. This does not wait for a reload.
    ///
    /// Once a peer of a config has expired, none of its sessions resumes, and the next call makes a
    /// new config from the same generation.
    pub fn current(&self) -> Arc<Config> {
        let slot = self.current.load();
        let current =
            (slot.as_ref()).expect("the first config is committed before there is a handle");
        if current.deadline.has_passed()
            && let Ok(fresh) = Made::new(Arc::clone(&current.make))
        {
            let config = Arc::clone(&fresh.config);
            // A reload that came meanwhile must stay.
            self.current.compare_and_swap(&slot, Some(fresh));
            return config;
        }
        Arc::clone(&current.config)
    }
}

impl<Config: Send + Sync + 'static> Configs<Config> {
    pub(super) fn follow(
        bundle: Bundle,
        server_provider: Option<Arc<CryptoProvider>>,
        make: impl Fn(&Generation, &BundleLink, &SessionDeadline) -> Result<Config>
        + Send
        + Sync
        + 'static,
    ) -> Result<Self> {
        let current = Arc::new(ArcSwapOption::empty());
        let (shared, make) = (Arc::clone(&current), Arc::new(make));
        let installer = follow(&bundle, move |candidate, link| {
            let (make, candidate, link) = (Arc::clone(&make), candidate.clone(), link.clone());
            Ok(PreparedConfig {
                made: Made::new(Arc::new(move |deadline| make(&candidate, &link, deadline)))?,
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

/// A config, and the way to make another from the same generation.
struct Made<Config> {
    config: Arc<Config>,
    deadline: SessionDeadline,
    make: Maker<Config>,
}

type Maker<Config> = Arc<dyn Fn(&SessionDeadline) -> Result<Config> + Send + Sync>;

impl<Config> Made<Config> {
    fn new(make: Maker<Config>) -> Result<Arc<Self>> {
        let deadline = SessionDeadline::none();
        Ok(Arc::new(Self {
            config: Arc::new(make(&deadline)?),
            deadline,
            make,
        }))
    }
}

struct PreparedConfig<Config> {
    made: Arc<Made<Config>>,
    current: Arc<ArcSwapOption<Made<Config>>>,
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
        self.current.store(Some(Arc::clone(&self.made)));
        Ok(())
    }
}

struct RemoveOnDrop(Subscription);

impl Drop for RemoveOnDrop {
    fn drop(&mut self) {
        self.0.remove();
    }
}
