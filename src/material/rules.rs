//! How strictly a candidate is checked.

/// The options and the occasion of one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rules {
    pub occasion: Occasion,
    /// A peer whose issuer has no current list is turned away.
    pub strict_revocation: bool,
    /// The candidate is not compared with what is served, and no vanished list stays in force.
    pub forced: bool,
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
