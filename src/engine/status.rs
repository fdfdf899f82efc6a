//! What a reloader says about itself.

use std::path::PathBuf;
use std::time::SystemTime;

use super::peers::Peers;
use crate::error::Error;
use crate::material::formats::{Certificate, KeyEntry, StoreKind, TrustedEntry};

/// The state of a bundle or a watched file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The number of the generation in service.
    pub generation: u64,
    /// False while the disk differs from what is served, or a reload callback has failed on it.
    pub in_sync: bool,
    /// The reported failure that still stands; none once it is put right.
    pub last_error: Option<Error>,
    /// When new content last went into service; none before the first reload.
    pub last_reload: Option<SystemTime>,
    /// Its own reloads, counted for each store.
    pub successes: u64,
    /// Its own failures, counted for each store.
    pub failures: u64,
    /// When the first expires of its certificates and the issuers that they need.
    pub chain_expiry: Option<SystemTime>,
    /// When the first expires of the trusted authorities that are in use: those of its own
    /// certificates, and those of the peers that it has seen since it was registered.
    pub authority_expiry: Option<SystemTime>,
    /// When the first of its revocation lists is due to be replaced.
    pub next_list_update: Option<SystemTime>,
    /// Why its last good copy is not up to date; none if it is, or if it keeps none.
    pub last_good_error: Option<Error>,
    /// The certificates that it serves and trusts.
    pub served: Inventory,
    /// What its files hold, if that differs. A store that cannot be read gives no certificates.
    pub on_disk: Option<Inventory>,
    /// The step that a handover waits for. Meanwhile the bundle is not in sync, with no error.
    pub handover: Option<Handover>,
    /// Who is connected, or has been, under which authority.
    pub peers: Peers,
}

/// The certificates of a key store and a trust store.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inventory {
    /// The certificate of each key.
    pub leaves: Vec<Certificate>,
    /// The trusted certificates.
    pub authorities: Vec<Certificate>,
    /// The chain of each leaf, which starts with it.
    pub(crate) chains: Vec<Vec<Certificate>>,
}

impl Inventory {
    pub(super) fn of(keys: &[KeyEntry], trusted: &[TrustedEntry]) -> Self {
        Self {
            leaves: keys.iter().map(|it| it.leaf().clone()).collect(),
            chains: keys.iter().map(|it| it.chain().to_vec()).collect(),
            authorities: trusted.iter().map(|it| it.certificate().clone()).collect(),
        }
    }
}

/// A change of authority that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Handover {
    /// What happens next.
    pub next_step: HandoverStep,
    /// When it happens. A time in the past means that the step is refused or held.
    pub due: SystemTime,
}

/// A step that a handover delays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HandoverStep {
    /// The key from the new authority goes into service.
    ServeKey,
    /// An authority that the trust store has lost is no longer trusted.
    RemoveAuthority,
}

impl HandoverStep {
    /// The name used in JSON and over JMX: `serve_key` or `remove_authority`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ServeKey => "serve_key",
            Self::RemoveAuthority => "remove_authority",
        }
    }
}

/// What a reload or a promotion found for one store.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReloadResult {
    /// The name of the bundle or watched file.
    pub bundle: String,
    /// Which of its stores this is.
    pub store: StoreKind,
    /// The store's file; none for bytes in memory.
    pub path: Option<PathBuf>,
    /// None when what is on disk is in service, whether or not it was new.
    pub error: Option<Error>,
}

/// Whether primary-only callbacks run. Stores are followed and checked in both roles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// Every callback runs. A new reloader is a primary.
    #[default]
    Primary,
    /// Primary-only callbacks wait for the next promotion.
    Standby,
}
