//! How strictly a candidate is checked.

use std::time::{Duration, SystemTime};

use super::formats::TrustedEntry;
use super::usage::Usages;

/// The options and the occasion of one check.
#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub occasion: Occasion,
    /// A peer whose issuer has no current list is turned away.
    pub strict_revocation: bool,
    /// The candidate is not compared with what is served, and no vanished list stays in force.
    pub forced: bool,
    /// A doubtful renewal is refused, where it would otherwise warn.
    pub strict: bool,
    /// The sides of TLS that the bundle is known to be used for.
    pub plays: Usages,
    pub required: Requirements,
    /// No TLS stack will try the keys, so the checks warn of what a JVM would make of them.
    pub stands_in_for_host: bool,
    /// None when a change of authority takes effect at once.
    pub handover: Option<Deadlines>,
    /// The host holds the removal of an authority, so only the rest of a trust store goes in.
    pub keeps_removed: bool,
}

impl Rules {
    pub const START: Self = Self::on(Occasion::Start);
    pub const RELOAD: Self = Self::on(Occasion::Reload);

    pub const fn on(occasion: Occasion) -> Self {
        Self {
            occasion,
            strict_revocation: false,
            forced: false,
            strict: false,
            plays: Usages::NONE,
            stands_in_for_host: false,
            handover: None,
            keeps_removed: false,
            required: Requirements {
                names: Vec::new(),
                usages: Usages::NONE,
                verified_chain: false,
                valid_for: None,
            },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// There is nothing to fall back on, so dates only warn.
    Start,
    /// Every check only warns, so that a broker which started without storewatch still does.
    LenientStart,
    Reload,
}

/// When the steps of a handover are due, if the candidate calls for them.
#[derive(Clone, Debug)]
pub(crate) struct Deadlines {
    /// For a key from another authority than the served one.
    pub key: SystemTime,
    /// For an authority that the candidate is the first to lack.
    pub removal: SystemTime,
    /// What was leaving when the last good copy that is being loaded was written.
    pub restored: Vec<Leaving>,
}

/// An authority that the trust store has lost, and that a handover or a hold keeps trusted.
#[derive(Clone, Debug)]
pub(crate) struct Leaving {
    pub entry: TrustedEntry,
    pub until: SystemTime,
}

/// What every key store must meet, at the start and in a forced reload too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Requirements {
    /// Host names, IP addresses or URIs.
    pub names: Vec<String>,
    pub usages: Usages,
    pub verified_chain: bool,
    /// How long each leaf, and the issuers that it needs, must still last.
    pub valid_for: Option<Duration>,
}
