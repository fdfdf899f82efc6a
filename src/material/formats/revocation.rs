//! Certificate revocation lists.

use std::collections::HashMap;
use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;
use std::time::SystemTime;

use x509_parser::prelude::{ASN1Time, FromDer};

use super::ber::{self, BOOLEAN, CONTEXT_0, Element, Fields, GENERALIZED_TIME, SEQUENCE, UTC_TIME};
use super::certificate::{self, system_time};
use super::name::Name;
use super::{Certificate, damaged, listing, signature};
use crate::error::{Error, ErrorCode, Result};

const NUMBER: &str = "2.5.29.20";
const DELTA_INDICATOR: &str = "2.5.29.27";
const DISTRIBUTION_POINT: &str = "2.5.29.28";
const ISSUER_KEY_ID: &str = "2.5.29.35";

/// One authority's list of revoked certificates. Cloning one is cheap.
#[derive(Clone)]
pub struct RevocationList(Arc<Parsed>);

struct Parsed {
    der: Vec<u8>,
    issuer: Name,
    this_update: SystemTime,
    next_update: Option<SystemTime>,
    /// The hash of each entry's serial number, and where the entry lies in `der`. They are sorted.
    entries: Vec<(u32, u32)>,
    extensions: Extensions,
}

impl RevocationList {
    /// Keeps only the serial of each entry: x509-parser's form of a large list takes gigabytes.
    pub(super) fn parse(list: Element<'_>) -> Result<Self> {
        let mut fields = list.sequence()?.sequence()?;
        let _version = fields.optional(ber::INTEGER);
        fields.algorithm()?;
        let issuer = fields.field()?;
        if issuer.raw.len() > certificate::MAX_BYTES {
            return Err(damaged(
                "the issuer of a list is longer than any certificate",
            ));
        }
        let this_update = time(&mut fields)?.ok_or_else(|| damaged("a list has no date"))?;
        let next_update = time(&mut fields)?;
        let entries = fields
            .optional(SEQUENCE)
            .into_iter()
            .flat_map(Element::fields);
        let entries = entries.map(|entry| {
            let place = entry.raw.as_ptr().addr() - list.raw.as_ptr().addr();
            let place = u32::try_from(place).map_err(|_| damaged("a list is longer than 4 GiB"))?;
            Ok((hash_of(entry.sequence()?.integer()?), place))
        });
        let mut entries = entries.collect::<Result<Vec<_>>>()?;
        entries.sort_unstable();
        entries.shrink_to_fit();
        Ok(Self(Arc::new(Parsed {
            der: list.raw.to_vec(),
            issuer: Name::parse(issuer)?,
            this_update,
            next_update,
            entries,
            extensions: Extensions::parse(fields.optional(CONTEXT_0))?,
        })))
    }

    /// The list as DER.
    pub fn der(&self) -> &[u8] {
        &self.0.der
    }

    /// The authority that issued it, in the form of [`Certificate::subject`].
    pub fn issuer(&self) -> &str {
        self.0.issuer.text()
    }

    /// When it was issued.
    pub fn this_update(&self) -> SystemTime {
        self.0.this_update
    }

    /// When it lapses, if it says.
    pub fn next_update(&self) -> Option<SystemTime> {
        self.0.next_update
    }

    /// Whether the list has the certificate's issuer and serial number.
    pub(crate) fn names(&self, certificate: &Certificate) -> bool {
        let (serial, entries) = (certificate.serial_digits(), &self.0.entries);
        let hash = hash_of(serial);
        let alike = &entries[entries.partition_point(|entry| entry.0 < hash)..];
        let mut alike = alike.iter().take_while(|entry| entry.0 == hash);
        let is_same = |&(_, place): &(u32, u32)| {
            let entry = ber::peek(&self.der()[place as usize..]);
            entry.is_some_and(|entry| entry.fields().integer() == Ok(serial))
        };
        self.issuer_name() == certificate.issuer_name() && alike.any(is_same)
    }

    /// Whether the list would name the certificate if it were revoked, for whatever reason.
    pub(crate) fn covers(&self, certificate: &Certificate) -> bool {
        let scope = &self.0.extensions.scope;
        let is_its_point = |name: &Vec<u8>| certificate.has_distribution_point(name);
        !scope.is_partial
            && scope
                .for_authorities
                .is_none_or(|it| it == certificate.is_authority())
            && (scope.point_names.is_empty() || scope.point_names.iter().any(is_its_point))
    }

    pub(crate) fn has_lapsed(&self, now: SystemTime) -> bool {
        self.next_update().is_some_and(|end| now > end)
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.der() == other.der()
    }

    /// The end of its signature. Two lists that differ in it are different, however long they are.
    pub(crate) fn tail(&self) -> &[u8] {
        &self.der()[self.der().len().saturating_sub(32)..]
    }

    pub(crate) fn issuer_key_id(&self) -> Option<&[u8]> {
        self.0.extensions.issuer_key_id.as_deref()
    }

    pub(crate) fn distribution_point(&self) -> Option<&[u8]> {
        self.0.extensions.distribution_point.as_deref()
    }

    pub(crate) fn issuer_name(&self) -> &Name {
        &self.0.issuer
    }

    pub(crate) fn is_signed_by(&self, authority: &Certificate) -> Result<bool> {
        signature::verify(self.der(), authority.public_key())
    }

    /// Whether `other` is a later edition of this list, by its date or by its number.
    pub(crate) fn is_older_than(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.0.extensions, &other.0.extensions);
        let keys = ours
            .issuer_key_id
            .as_ref()
            .zip(theirs.issuer_key_id.as_ref());
        let numbers = ours.number.as_ref().zip(theirs.number.as_ref());
        self.issuer_name() == other.issuer_name()
            && ours.distribution_point == theirs.distribution_point
            && keys.is_none_or(|(ours, theirs)| ours == theirs)
            && (self.this_update() < other.this_update()
                || numbers.is_some_and(|(a, b)| (a.len(), a) < (b.len(), b)))
    }
}

impl fmt::Debug for RevocationList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RevocationList")
            .field("issuer", &self.issuer())
            .field("revoked", &self.0.entries.len())
            .finish_non_exhaustive()
    }
}

/// Keeps the latest edition of each list, and gives a warning if that leaves any out.
///
/// Lists that do not name their key are all kept: they may come from two authorities of one name.
pub(super) fn keep_newest(lists: &mut Vec<RevocationList>) -> Option<String> {
    let mut newest: Vec<RevocationList> = Vec::new();
    let mut places = HashMap::new();
    let mut superseded = Vec::new();
    for list in lists.iter() {
        let key = list.issuer_key_id().unwrap_or(list.der());
        let series = (list.issuer_name(), key, list.distribution_point());
        let place = *places.entry(series).or_insert(newest.len());
        match newest.get_mut(place) {
            None => newest.push(list.clone()),
            Some(kept) if kept.is_same_as(list) => {}
            Some(kept) => {
                if !list.is_older_than(kept) {
                    *kept = list.clone();
                }
                superseded.push(list.issuer());
            }
        }
    }
    let superseded = listing(superseded);
    *lists = newest;
    (!superseded.is_empty())
        .then(|| format!("only the latest of several lists is used from: {superseded}."))
}

/// Sorting by this, and not by the digits, keeps a large list's sort within the processor's cache.
fn hash_of(serial: &[u8]) -> u32 {
    let mut hasher = DefaultHasher::new();
    hasher.write(serial);
    hasher.finish() as u32
}

fn time(fields: &mut Fields<'_>) -> Result<Option<SystemTime>> {
    let Some(time) = fields
        .optional(UTC_TIME)
        .or_else(|| fields.optional(GENERALIZED_TIME))
    else {
        return Ok(None);
    };
    let (_, time) =
        ASN1Time::from_der(time.raw).map_err(|_| damaged("the date of a list is not valid"))?;
    Ok(Some(system_time(time)))
}

#[derive(Default)]
struct Extensions {
    number: Option<Vec<u8>>,
    issuer_key_id: Option<Vec<u8>>,
    /// An authority may split its certificates among several lists, which this tells apart.
    distribution_point: Option<Vec<u8>>,
    scope: Scope,
}

impl Extensions {
    fn parse(wrapper: Option<Element<'_>>) -> Result<Self> {
        const KEY_ID_FIELD: u8 = 0x80;
        let mut found = Self::default();
        let extensions = wrapper.map(|wrapper| wrapper.fields().sequence());
        for extension in extensions.transpose()?.into_iter().flatten() {
            let mut extension = extension.sequence()?;
            let oid = extension.oid()?;
            let _critical = extension.optional(BOOLEAN);
            let value = extension.octets()?;
            match oid.as_str() {
                NUMBER => {
                    let digits = ber::without_leading_zeros(ber::parse(&value)?.content);
                    found.number = Some(digits.to_vec());
                }
                ISSUER_KEY_ID => {
                    let key_id = ber::parse(&value)?.sequence()?.optional(KEY_ID_FIELD);
                    let key_id = key_id.filter(|id| !id.content.is_empty());
                    found.issuer_key_id = key_id.map(|id| id.content.to_vec());
                }
                DISTRIBUTION_POINT => {
                    found.scope = Scope::parse(ber::parse(&value)?.sequence()?)?;
                    found.distribution_point = Some(value.to_vec());
                }
                DELTA_INDICATOR => return Err(incomplete("a delta")),
                _ => {}
            }
        }
        Ok(found)
    }
}

/// Which of its issuer's certificates a list is for (RFC 5280, section 5.2.5).
#[derive(Default)]
struct Scope {
    point_names: Vec<Vec<u8>>,
    /// None when it is for authorities and leaves alike.
    for_authorities: Option<bool>,
    /// It has only some reasons for revocation, or only attribute certificates.
    is_partial: bool,
}

impl Scope {
    fn parse(fields: Fields<'_>) -> Result<Self> {
        const ONLY_LEAVES: u8 = 0x81;
        const ONLY_AUTHORITIES: u8 = 0x82;
        const INDIRECT: u8 = 0x84;
        let mut scope = Self::default();
        for field in fields.filter(|field| field.content != [0]) {
            match field.tag {
                CONTEXT_0 => {
                    let names = field.fields().flat_map(Element::fields);
                    scope.point_names = names.map(|name| name.raw.to_vec()).collect();
                }
                ONLY_LEAVES => scope.for_authorities = Some(false),
                ONLY_AUTHORITIES => scope.for_authorities = Some(true),
                INDIRECT => return Err(incomplete("an indirect")),
                _ => scope.is_partial = true,
            }
        }
        Ok(scope)
    }
}

fn incomplete(kind: &str) -> Error {
    Error::new(
        ErrorCode::Unsupported,
        format_args!("{kind} list is not supported. Install each authority's own, full list."),
    )
}
