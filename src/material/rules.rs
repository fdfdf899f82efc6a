//! How strictly a candidate is checked.

use super::usage::Usages;

/// The options and the occasion of one check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rules {
    pub occasion: Occasion,
    /// A peer whose issuer has no current list is turned away.
    pub strict_revocation: bool,
    /// The candidate is not compared with what is served, and no vanished list stays in force.
    pub forced: bool,
    /// A renewal that is doubtful is refused, where it would otherwise warn.
    pub strict: bool,
    /// The parts that the bundle is known to play.
    pub plays: Usages,
    pub required: Requirements,
}

/// What a caller demands of the key store outright, whatever is served.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Requirements {
    pub names: Vec<String>,
    pub usages: Usages,
    pub verified_chain: bool,
}

#[expect(
    non_upper_case_globals,
    reason = "they stand for the variants of `Occasion`"
)]
impl Rules {
    pub const Start: Self = Self::on(Occasion::Start);
    pub const LenientStart: Self = Self::on(Occasion::LenientStart);
    pub const Reload: Self = Self::on(Occasion::Reload);

    const fn on(occasion: Occasion) -> Self {
        Self {
            occasion,
            strict_revocation: false,
            forced: false,
            strict: false,
            plays: Usages::NONE,
            required: Requirements {
                names: Vec::new(),
                usages: Usages::NONE,
                verified_chain: false,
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
