//! Checks stores without following them.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::store::Store;
use crate::material::formats::StoreKind;
use crate::material::generation::{Generation, Loaded};
use crate::material::rules::{Occasion, Rules};
use crate::material::usage::Usage;
use crate::runtime::snapshot::Snapshot;
use crate::sys::disk;
use crate::sys::pipes::Pipes;
use crate::{Result, guard};

/// Reads and checks stores once, as a reload would, without watching them. [`Check`] can ask more.
///
/// # Errors
///
/// The first refusal, which names its file.
pub fn check(
    key_store: Option<Store>,
    trust_store: Option<Store>,
    revocation_list: Option<Store>,
) -> Result<Generation> {
    let check = key_store.into_iter().fold(Check::new(), Check::key_store);
    let check = trust_store.into_iter().fold(check, Check::trust_store);
    let mut check = revocation_list
        .into_iter()
        .fold(check, Check::revocation_list);
    // It answers as the core does in a reload, where the host's TLS stack has its own say.
    check.rules.stands_in_for_host = false;
    check.run()
}

/// One check of stores before they are deployed, with what they must be good for.
///
/// ```no_run
/// use storewatch::{Check, Store, Usage};
///
/// let verdict = Check::new()
///     .key_store(Store::at("renewed.pem"))
///     .replaces(Store::at("/etc/tls/server.pem"))
///     .require_name("broker-1.internal")
///     .require_usage(Usage::Server)
///     .run();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Check {
    stores: BTreeMap<StoreKind, Store>,
    replaced: Option<Store>,
    rules: Rules,
    allows_pipes: bool,
}

impl Check {
    /// Starts describing a check.
    pub fn new() -> Self {
        Self {
            stores: BTreeMap::new(),
            replaced: None,
            rules: Rules {
                stands_in_for_host: true,
                ..Rules::RELOAD
            },
            allows_pipes: false,
        }
    }

    /// Private keys and their certificates.
    pub fn key_store(mut self, store: Store) -> Self {
        self.stores.insert(StoreKind::KeyStore, store);
        self
    }

    /// In place of a key store, a certificate and its chain whose key is elsewhere.
    pub fn certificate(self, store: Store) -> Self {
        self.key_store(with_optional_keys(store))
    }

    /// Trusted certificates.
    pub fn trust_store(mut self, store: Store) -> Self {
        self.stores.insert(StoreKind::TrustStore, store);
        self
    }

    /// Revocation lists, signed by authorities in the other stores.
    pub fn revocation_list(mut self, store: Store) -> Self {
        self.stores.insert(StoreKind::RevocationList, store);
        self
    }

    /// Judges the key store as a renewal of this one, or of this certificate.
    pub fn replaces(mut self, store: Store) -> Self {
        self.replaced = Some(with_optional_keys(store));
        self
    }

    /// As [`BundleBuilder::strict`](crate::BundleBuilder::strict).
    pub fn strict(mut self, enabled: bool) -> Self {
        self.rules.strict = enabled;
        self
    }

    /// As [`BundleBuilder::strict_revocation`](crate::BundleBuilder::strict_revocation).
    /// The warnings then say whose certificates would be turned away.
    pub fn strict_revocation(mut self, enabled: bool) -> Self {
        self.rules.strict_revocation = enabled;
        self
    }

    /// As [`BundleBuilder::require_name`](crate::BundleBuilder::require_name).
    pub fn require_name(mut self, name: &str) -> Self {
        self.rules.required.names.push(name.to_owned());
        self
    }

    /// As [`BundleBuilder::require_usage`](crate::BundleBuilder::require_usage).
    pub fn require_usage(mut self, usage: Usage) -> Self {
        self.rules.required.usages.insert(usage);
        self
    }

    /// As [`BundleBuilder::require_verified_chain`](crate::BundleBuilder::require_verified_chain).
    pub fn require_verified_chain(mut self) -> Self {
        self.rules.required.verified_chain = true;
        self
    }

    /// Refuses a key store unless each leaf, and the issuers that it needs, last this long.
    pub fn require_valid_for(mut self, time: Duration) -> Self {
        self.rules.required.valid_for = Some(time);
        self
    }

    /// Lets a path be a pipe or `/dev/stdin`, which a reload refuses. The check waits for its end.
    pub fn allow_pipes(mut self) -> Self {
        self.allows_pipes = true;
        self
    }

    /// Reads and checks the stores, and gives what would go into service.
    ///
    /// # Errors
    ///
    /// The first refusal, which names its file.
    pub fn run(&self) -> Result<Generation> {
        let mut pipes = self.allows_pipes.then(Pipes::default);
        let stores = self.stores.iter();
        let loaded = stores.map(|(&kind, store)| load(kind, store, pipes.as_mut()));
        let loaded = loaded.collect::<Result<Vec<_>>>()?;
        let replaced = self.replaced.as_ref().map(|store| {
            load(StoreKind::KeyStore, store, pipes.as_mut())
                .map_err(|error| error.about("the store to replace"))
        });
        let replaced = replaced.transpose()?;

        let now = SystemTime::now();
        guard::internal(|| {
            let propose = |served: &Generation, stores: Vec<&Loaded>, rules| {
                served.propose(&stores, rules, now).map_err(|it| it.error)
            };
            // What is in service is taken as it is, as a broker took it.
            let lenient = Rules::on(Occasion::LenientStart);
            let served = match &replaced {
                Some(store) => propose(&Generation::empty(), vec![store], lenient)?,
                None => Generation::empty(),
            };
            let candidate = propose(&served, loaded.iter().collect(), self.rules.clone())?;
            Ok(candidate.with_reminders(now))
        })
    }

    /// For the `storewatch` command, and no part of the API: dates only warn, as at a start.
    #[cfg(feature = "cli")]
    #[doc(hidden)]
    pub fn allow_any_dates(mut self) -> Self {
        self.rules.occasion = Occasion::Start;
        self
    }

    /// For the `storewatch` command, and no part of the API: gives a bundle these stores and rules.
    #[cfg(feature = "cli")]
    #[doc(hidden)]
    pub fn configure(
        &self,
        mut bundle: super::bundle::BundleBuilder,
    ) -> super::bundle::BundleBuilder {
        bundle.0.stores = self.stores.clone();
        bundle.0.plan.rules = Rules {
            occasion: Occasion::Start,
            stands_in_for_host: false,
            ..self.rules.clone()
        };
        bundle
    }
}

impl Default for Check {
    fn default() -> Self {
        Self::new()
    }
}

fn with_optional_keys(mut store: Store) -> Store {
    store.0.may_lack_keys = true;
    store
}

fn load(kind: StoreKind, Store(store): &Store, mut pipes: Option<&mut Pipes>) -> Result<Loaded> {
    store.refuse_key_text(kind)?;
    let snapshot = Snapshot::take_with(kind, store, &mut |path: &Path| match &mut pipes {
        Some(pipes) => pipes.read(path),
        None => disk::read(path),
    });
    let parsed = snapshot.parse(store);
    Loaded::new(kind, store.label(kind), snapshot.digest(), parsed)
}
