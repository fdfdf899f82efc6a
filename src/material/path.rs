//! The way from a leaf up to a trusted certificate, found by signatures.

use std::cmp::Reverse;
use std::time::SystemTime;

use super::authorities::Authorities;
use super::formats::{Certificate, KeyEntry};

/// Far more than a chain needs. It bounds the search among certificates that share their names.
const MAX_STEPS: usize = 64;

/// A leaf and the issuers that it needs. A cross-signed copy that leads elsewhere is not among them.
#[derive(Clone)]
pub(super) struct Path {
    certificates: Vec<Certificate>,
    is_trusted: bool,
}

impl Path {
    /// `others` may hold issuers, in any order. Of several, one that is valid at `now` is preferred.
    pub fn find(
        leaf: &Certificate,
        others: &[Certificate],
        authorities: &Authorities,
        now: Option<SystemTime>,
    ) -> Self {
        let mut search = Search {
            others,
            authorities,
            now,
            below: Vec::new(),
            steps: 0,
        };
        search.up_from(leaf)
    }

    pub fn of_key(entry: &KeyEntry, authorities: &Authorities, now: SystemTime) -> Self {
        Self::find(entry.leaf(), &entry.chain()[1..], authorities, Some(now))
    }

    /// The leaf comes first. It is never empty.
    pub fn certificates(&self) -> &[Certificate] {
        &self.certificates
    }

    /// The highest certificate that is in sight.
    pub fn top(&self) -> &Certificate {
        &self.certificates[self.certificates.len() - 1]
    }

    /// Whether the trust store has its top.
    pub fn is_trusted(&self) -> bool {
        self.is_trusted
    }

    pub fn expiry(&self) -> SystemTime {
        let ends = self.certificates.iter().map(Certificate::not_after);
        ends.fold(self.top().not_after(), SystemTime::min)
    }
}

struct Search<'a> {
    others: &'a [Certificate],
    authorities: &'a Authorities,
    now: Option<SystemTime>,
    below: Vec<&'a Certificate>,
    steps: usize,
}

impl<'a> Search<'a> {
    fn up_from(&mut self, certificate: &'a Certificate) -> Path {
        let is_trusted = self.authorities.has_trusted(certificate);
        self.below.push(certificate);
        self.steps += 1;
        let mut above = Vec::new();
        if !is_trusted && !certificate.is_self_signed() {
            for issuer in self.issuers_of(certificate) {
                if self.steps < MAX_STEPS && !self.below.contains(&issuer) {
                    above.push(self.up_from(issuer));
                }
            }
        }
        self.below.pop();
        let is_valid = |path: &Path| {
            let mut certificates = path.certificates.iter();
            self.now
                .is_none_or(|now| certificates.all(|it| it.is_valid_at(now)))
        };
        let best = above
            .into_iter()
            .min_by_key(|it| Reverse((it.is_trusted, is_valid(it), it.expiry())));
        let mut path = best.unwrap_or(Path {
            certificates: Vec::new(),
            is_trusted,
        });
        path.certificates.insert(0, certificate.clone());
        path
    }

    fn issuers_of(&self, certificate: &Certificate) -> Vec<&'a Certificate> {
        let known = self.authorities.issuer_of(certificate);
        let trusted = known
            .into_iter()
            .flat_map(|it| self.authorities.trusted_copies_of(it));
        let has_signed = |it: &&Certificate| {
            known.is_some_and(|known| known.key_identity() == it.key_identity())
                || certificate.may_be_signed_by(it)
        };
        let namesakes = self
            .others
            .iter()
            .filter(|it| it.subject_name() == certificate.issuer_name());
        trusted
            .chain(namesakes.take(MAX_STEPS).filter(has_signed))
            .collect()
    }
}
