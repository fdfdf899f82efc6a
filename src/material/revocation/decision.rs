//! Whether the lists turn a peer away.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use super::in_force::{InForce, Standing};
use super::rejection::{Reason, Rejection};
use super::succession;
use crate::material::authorities::Authorities;
use crate::material::formats::{Certificate, Name, RevocationList};
use crate::material::group::{Groups, group};
use crate::material::rules::Rules;
use crate::material::stores::Stores;

/// Far more than a chain needs. It bounds the search among certificates that a peer made up.
const MAX_VISITED: usize = 32;

/// The revocation lists of one generation. Cloning it is cheap, and it holds no private key.
#[derive(Clone)]
pub(crate) struct Revocations(Arc<Inner>);

struct Inner {
    authorities: Authorities,
    entries: Vec<InForce>,
    lists: Vec<RevocationList>,
    /// Places in `entries`.
    by_issuer: Groups<Name, usize>,
    is_strict: bool,
}

/// Which certificates of a chain must have a current list from their issuers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Required {
    Nothing,
    /// The first, even if it is trusted itself, unless it is a root.
    Leaf,
    /// All of them below the trusted one.
    Chain,
}

impl Revocations {
    /// Whether `check` can turn anybody away.
    pub fn is_enforced(&self) -> bool {
        self.0.is_strict || !self.0.entries.is_empty()
    }

    pub fn is_strict(&self) -> bool {
        self.0.is_strict
    }

    /// Judges a chain that the TLS stack has verified. It starts with the leaf, and may be as the
    /// peer sent it: in any order after that, and with or without the trusted certificate.
    pub fn check(&self, chain: &[Certificate], now: SystemTime) -> Result<(), Rejection> {
        self.check_requiring(chain, now, Required::Nothing)
    }

    /// The same for certificates as DER.
    pub fn check_der(
        &self,
        chain: impl IntoIterator<Item = impl AsRef<[u8]>>,
        now: SystemTime,
    ) -> Result<(), Rejection> {
        if !self.is_enforced() {
            return Ok(());
        }
        let parsed = chain.into_iter().enumerate().map(|(depth, der)| {
            Certificate::from_der(der.as_ref()).map_err(|_| Rejection::unreadable(depth))
        });
        self.check(&parsed.collect::<Result<Vec<_>, _>>()?, now)
    }

    /// The same for a host that requires lists by a setting of its own.
    pub fn check_requiring(
        &self,
        chain: &[Certificate],
        now: SystemTime,
        required: Required,
    ) -> Result<(), Rejection> {
        if let Some(depth) = chain.iter().position(|it| self.revokes(it, chain, now)) {
            return Err(Rejection::new(depth, Reason::Revoked, &chain[depth]));
        }
        let Some(leaf) = chain.first() else {
            return Ok(());
        };
        if required == Required::Leaf {
            self.require_lists(leaf, chain, now, required, &mut Vec::new())?;
        }
        if required == Required::Chain || self.0.is_strict {
            self.require_lists(leaf, chain, now, Required::Chain, &mut Vec::new())?;
        }
        Ok(())
    }

    /// Whether the lists can answer for the certificate, so that a host need not ask elsewhere.
    #[cfg(feature = "jni")]
    pub fn has_current_list(
        &self,
        certificate: Certificate,
        issuer: Certificate,
        now: SystemTime,
    ) -> bool {
        let chain = [certificate, issuer];
        self.require_lists(&chain[0], &chain, now, Required::Leaf, &mut Vec::new())
            .is_ok()
    }

    /// Whether both give the same answer for every chain.
    pub fn same_as(&self, other: &Self) -> bool {
        let (ours, theirs) = (&*self.0, &*other.0);
        let mut pairs = ours.entries.iter().zip(&theirs.entries);
        (ours.is_strict, ours.entries.len()) == (theirs.is_strict, theirs.entries.len())
            && pairs.all(|(ours, theirs)| ours.is_same_as(theirs))
            && (!self.is_enforced() || ours.authorities.is_same_as(&theirs.authorities))
    }

    /// Those of the generation that has these stores, and follows the one that has `self`.
    pub(in crate::material) fn next(&self, stores: &Stores, rules: &Rules) -> Self {
        let authorities = Authorities::of(stores);
        let entries =
            succession::lists_in_force(stores, &authorities, &self.0.entries, rules.forced);
        Self::new(authorities, entries, rules.strict_revocation)
    }

    pub(in crate::material) fn authorities(&self) -> &Authorities {
        &self.0.authorities
    }

    pub(in crate::material) fn entries(&self) -> &[InForce] {
        &self.0.entries
    }

    pub(in crate::material) fn lists(&self) -> &[RevocationList] {
        &self.0.lists
    }

    /// Whether a list that applies to the certificate names it. Its issuer may be in `chain`.
    pub(in crate::material) fn revokes(
        &self,
        certificate: &Certificate,
        chain: &[Certificate],
        now: SystemTime,
    ) -> bool {
        let naming = self
            .lists_for(certificate)
            .filter(|it| it.list.names(certificate));
        let naming: Vec<_> = naming.collect();
        // A root may share its serial number with a certificate that it issued.
        if naming.is_empty()
            || (certificate.is_self_signed() && certificate.may_be_signed_by(certificate))
        {
            return false;
        }
        // With the issuer out of sight, the name is all there is to go by.
        let issuers = self.issuers_of(certificate, chain);
        if issuers.is_empty() || !self.0.authorities.has_trust_store() {
            return true;
        }
        // An authority that has changed its key may go on revoking with the new one alone.
        let has_own_list = || {
            let mut own = self.own_lists(certificate, &issuers);
            own.any(|(it, _)| !it.has_vanished && !it.list.has_lapsed(now))
        };
        naming.iter().any(|entry| {
            issuers
                .iter()
                .any(|it| entry.is_signed_by(it) != Some(false))
                || match entry.standing {
                    Standing::Verified => !has_own_list(),
                    // It claims to be this issuer's, so it is damaged, which nothing showed before.
                    Standing::SignerAbsent => (entry.list.issuer_key_id())
                        .is_some_and(|key| certificate.issuer_key_id() == Some(key)),
                    Standing::Faulty(_) => true,
                }
        })
    }

    fn new(authorities: Authorities, entries: Vec<InForce>, is_strict: bool) -> Self {
        Self(Arc::new(Inner {
            authorities,
            lists: entries.iter().map(|it| it.list.clone()).collect(),
            by_issuer: group(0..entries.len(), |&it| {
                entries[it].list.issuer_name().clone()
            }),
            entries,
            is_strict,
        }))
    }

    /// Looks for a way up to a trusted certificate on which every step has a current list.
    fn require_lists<'a>(
        &'a self,
        certificate: &'a Certificate,
        chain: &'a [Certificate],
        now: SystemTime,
        required: Required,
        visited: &mut Vec<&'a Certificate>,
    ) -> Result<(), Rejection> {
        let authorities = &self.0.authorities;
        let is_trusted = authorities.trusts(certificate);
        let is_root =
            certificate.is_self_signed() && (is_trusted || !authorities.has_trust_store());
        if is_root || (is_trusted && required == Required::Chain) {
            return Ok(());
        }
        visited.push(certificate);
        let depth = chain
            .iter()
            .position(|it| it == certificate)
            .unwrap_or(chain.len() - 1);
        // An issuer from the key store is not in the chain, so nobody has looked it up yet.
        if !chain.contains(certificate) && self.revokes(certificate, chain, now) {
            return Err(Rejection::new(depth, Reason::Revoked, certificate));
        }
        let (mut reason, mut above) = (Reason::NoList, None);
        let issuers = self.issuers_of(certificate, chain);
        for (entry, issuer) in self.own_lists(certificate, &issuers) {
            if entry.list.has_lapsed(now) {
                reason = Reason::LapsedList;
            } else if now < entry.list.this_update() {
                reason = Reason::EarlyList;
            } else if required == Required::Leaf {
                return Ok(());
            } else if visited.len() < MAX_VISITED && !visited.contains(&issuer) {
                match self.require_lists(issuer, chain, now, required, visited) {
                    Ok(()) => return Ok(()),
                    Err(rejection) => above = above.or(Some(rejection)),
                }
            }
        }
        Err(above.unwrap_or_else(|| Rejection::new(depth, reason, certificate)))
    }

    /// The lists that would name the certificate, each with the issuer that signed it.
    fn own_lists<'a, 'b>(
        &'a self,
        certificate: &'b Certificate,
        issuers: &'b [&'a Certificate],
    ) -> impl Iterator<Item = (&'a InForce, &'a Certificate)> {
        let covering = self
            .lists_for(certificate)
            .filter(|it| it.list.covers(certificate));
        covering.flat_map(move |entry| {
            let signers = issuers
                .iter()
                .filter(move |it| it.may_sign_lists() && entry.is_signed_by(it) == Some(true));
            signers.map(move |&issuer| (entry, issuer))
        })
    }

    fn lists_for<'a>(
        &'a self,
        certificate: &Certificate,
    ) -> impl Iterator<Item = &'a InForce> + use<'a> {
        let places = self.0.by_issuer.get(certificate.issuer_name());
        places.iter().map(|&place| &self.0.entries[place])
    }

    /// All that may have signed it, so that a peer cannot hide the real one behind a namesake.
    fn issuers_of<'a>(
        &'a self,
        certificate: &Certificate,
        chain: &'a [Certificate],
    ) -> Vec<&'a Certificate> {
        let authorities = &self.0.authorities;
        let known = authorities.issuer_of(certificate).into_iter();
        let known = known.flat_map(|it| authorities.copies_of(it));
        let sent = chain
            .iter()
            .filter(|it| it.subject_name() == certificate.issuer_name());
        known
            .chain(sent.filter(|it| certificate.may_be_signed_by(it)))
            .collect()
    }
}

impl Default for Revocations {
    fn default() -> Self {
        Self::new(Authorities::default(), Vec::new(), false)
    }
}

impl fmt::Debug for Revocations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Revocations")
            .field("lists", &self.0.lists)
            .field("is_strict", &self.0.is_strict)
            .finish_non_exhaustive()
    }
}
