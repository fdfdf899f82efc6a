//! The certificates of a bundle that may have signed a list or a peer's certificate.

use std::collections::HashSet;
use std::sync::OnceLock;

use crate::material::formats::{Certificate, Name, StoreKind};
use crate::material::group::{Groups, group};
use crate::material::stores::Stores;

/// The trust store's certificates, and then the issuers in the key store's chains.
#[derive(Default)]
pub(super) struct Authorities {
    all: Vec<Certificate>,
    trusted_count: usize,
    has_trust_store: bool,
    /// A bundle without keys and lists may never need it.
    index: OnceLock<Index>,
}

/// Places in `all`.
struct Index {
    by_name: Groups<Name, usize>,
    by_key: Groups<Vec<u8>, usize>,
    by_key_id: Groups<Vec<u8>, usize>,
}

impl Authorities {
    pub fn of(stores: &Stores) -> Self {
        let mut seen = HashSet::new();
        let issuers = stores.key_issuers().filter(|it| seen.insert(it.der()));
        Self {
            all: stores.trusted().chain(issuers).cloned().collect(),
            trusted_count: stores.trusted_entries().len(),
            has_trust_store: stores.get(StoreKind::TrustStore).is_some(),
            index: OnceLock::new(),
        }
    }

    pub fn trusting(all: Vec<Certificate>) -> Self {
        Self {
            trusted_count: all.len(),
            all,
            has_trust_store: true,
            index: OnceLock::new(),
        }
    }

    /// Without one the host trusts roots of its own, which are out of sight here.
    pub fn has_trust_store(&self) -> bool {
        self.has_trust_store
    }

    pub fn trusted(&self) -> &[Certificate] {
        &self.all[..self.trusted_count]
    }

    /// Whether the trust store has this name with this key.
    pub fn trusts(&self, certificate: &Certificate) -> bool {
        self.trusted_copies_of(certificate).next().is_some()
    }

    /// Whether the trust store has this very certificate.
    pub fn has_trusted(&self, certificate: &Certificate) -> bool {
        self.trusted_copies_of(certificate)
            .any(|it| it == certificate)
    }

    pub fn trusted_copies_of<'a>(
        &'a self,
        certificate: &Certificate,
    ) -> impl Iterator<Item = &'a Certificate> {
        let places = self.index().by_key.get(certificate.key_identity()).iter();
        let trusted = places.filter_map(|&place| self.trusted().get(place));
        trusted.filter(|it| it.subject_name() == certificate.subject_name())
    }

    /// The certificates that have the name and the key of this one.
    pub fn copies_of<'a>(
        &'a self,
        certificate: &Certificate,
    ) -> impl Iterator<Item = &'a Certificate> {
        let places = self.index().by_key.get(certificate.key_identity());
        self.at(places)
            .filter(|it| it.subject_name() == certificate.subject_name())
    }

    pub fn with_key_id<'a>(
        &'a self,
        name: &Name,
        key_id: Option<&[u8]>,
    ) -> impl Iterator<Item = &'a Certificate> {
        let places = key_id
            .filter(|id| !id.is_empty())
            .map(|id| self.index().by_key_id.get(id));
        self.at(places.unwrap_or_default())
            .filter(move |it| it.subject_name() == name)
    }

    /// Those of this name with their ranks among them, the neighbours of rank `start` first.
    pub fn named<'a>(
        &'a self,
        name: &Name,
        start: usize,
    ) -> impl Iterator<Item = (usize, &'a Certificate)> + use<'a> {
        let places = self.index().by_name.get(name);
        let around = move |step| [Some(start + step), start.checked_sub(step)];
        let ranks = around(1)
            .into_iter()
            .chain([Some(start)])
            .chain((2..=places.len()).flat_map(around));
        ranks
            .flatten()
            .filter_map(|rank| Some((rank, &self.all[*places.get(rank)?])))
    }

    /// The first one whose key signed the certificate.
    pub fn issuer_of<'a>(&'a self, certificate: &Certificate) -> Option<&'a Certificate> {
        let name = certificate.issuer_name();
        let likely = self.with_key_id(name, certificate.issuer_key_id());
        let mut candidates = likely.chain(self.named(name, 0).map(|(_, it)| it));
        candidates.find(|it| certificate.may_be_signed_by(it))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.trusted_count, &self.all) == (other.trusted_count, &other.all)
    }

    fn at<'a>(&'a self, places: &'a [usize]) -> impl Iterator<Item = &'a Certificate> {
        places.iter().map(|&place| &self.all[place])
    }

    fn index(&self) -> &Index {
        let (all, places) = (&self.all, || 0..self.all.len());
        self.index.get_or_init(|| Index {
            by_name: group(places(), |&it| all[it].subject_name().clone()),
            by_key: group(places(), |&it| all[it].key_identity().to_vec()),
            by_key_id: group(places(), |&it| {
                all[it].key_id().unwrap_or_default().to_vec()
            }),
        })
    }
}
