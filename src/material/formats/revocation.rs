//! Certificate revocation lists.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use x509_parser::prelude::{ASN1Time, FromDer};

use super::ber::{self, BOOLEAN, CONTEXT_0, Element, Fields, GENERALIZED_TIME, SEQUENCE, UTC_TIME};
use super::certificate::{self, system_time};
use super::name::Name;
use super::{Certificate, Contents, damaged, listing, signature};
use crate::{Error, ErrorCode, Result};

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
    /// Where each serial number lies in `der`, in the order of their digits.
    serials: Vec<Range<usize>>,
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
        let serials = entries.map(|entry| {
            let digits = entry.sequence()?.integer()?;
            let start = digits.as_ptr().addr() - list.raw.as_ptr().addr();
            Ok(start..start + digits.len())
        });
        let mut serials = serials.collect::<Result<Vec<_>>>()?;
        serials.sort_unstable_by_key(|place| &list.raw[place.clone()]);
        Ok(Self(Arc::new(Parsed {
            der: list.raw.to_vec(),
            issuer: Name::parse(issuer)?,
            this_update,
            next_update,
            serials,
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

    /// Whether this list revokes the certificate.
    pub(crate) fn names(&self, certificate: &Certificate) -> bool {
        let serial = certificate.serial_digits();
        let serials = &self.0.serials;
        self.issuer_name() == certificate.issuer_name()
            && serials
                .binary_search_by_key(&serial, |place| &self.der()[place.clone()])
                .is_ok()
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
            .field("revoked", &self.0.serials.len())
            .finish_non_exhaustive()
    }
}

/// Keeps the latest edition of each list, since a TLS stack may go by whichever it finds first.
///
/// Lists that do not name their key are all kept: they may come from two authorities of one name.
pub(super) fn newest(lists: &[RevocationList]) -> Contents {
    let mut contents = Contents::default();
    let mut places = HashMap::new();
    let mut superseded = Vec::new();
    for list in lists {
        let extensions = &list.0.extensions;
        let series = (
            list.issuer_name(),
            extensions.issuer_key_id.as_deref().unwrap_or(list.der()),
            &extensions.distribution_point,
        );
        let place = *places.entry(series).or_insert(contents.lists.len());
        let Some(kept) = contents.lists.get_mut(place) else {
            contents.lists.push(list.clone());
            continue;
        };
        if !list.is_older_than(kept) {
            *kept = list.clone();
        }
        superseded.push(list.issuer());
    }
    if !superseded.is_empty() {
        contents.warn(format_args!(
            "only the latest of several lists is used from: {}.",
            listing(superseded)
        ));
    }
    contents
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
}

impl Extensions {
    fn parse(wrapper: Option<Element<'_>>) -> Result<Self> {
        const KEY_ID_FIELD: u8 = 0x80;
        const INDIRECT_FIELD: u8 = 0x84;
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
                    found.issuer_key_id = key_id.map(|id| id.content.to_vec());
                }
                DISTRIBUTION_POINT => {
                    let mut fields = ber::parse(&value)?.sequence()?;
                    if fields.any(|field| field.tag == INDIRECT_FIELD && field.content != [0]) {
                        return Err(incomplete("an indirect"));
                    }
                    found.distribution_point = Some(value.to_vec());
                }
                DELTA_INDICATOR => return Err(incomplete("a delta")),
                _ => {}
            }
        }
        Ok(found)
    }
}

fn incomplete(kind: &str) -> Error {
    Error::new(
        ErrorCode::Unsupported,
        format_args!("{kind} list is not supported. Install each authority's own, full list."),
    )
}
