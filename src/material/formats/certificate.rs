//! X.509 certificates, parsed once.

use std::fmt;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use x509_parser::prelude::{ASN1Time, FromDer, GeneralName, ParsedExtension, X509Certificate};

use super::key::PublicKey;
use super::name::{Name, hex};
use super::{ber, damaged, signature};
use crate::error::{Error, ErrorCode, Result};
use crate::material::usage::{Usage, Usages};

/// Far more than a TLS stack takes. The parsed form of a larger one could exhaust the memory.
pub(super) const MAX_BYTES: usize = 1 << 20;

/// An X.509 certificate. Cloning one is cheap, and two are equal when their bytes are.
#[derive(Clone)]
pub struct Certificate(Arc<Parsed>);

struct Parsed {
    der: Vec<u8>,
    subject: Name,
    issuer: Name,
    serial: Vec<u8>,
    not_before: SystemTime,
    not_after: SystemTime,
    public_key: PublicKey,
    extensions: Extensions,
    names: OnceLock<Vec<String>>,
    is_self_signed: OnceLock<bool>,
}

impl Certificate {
    pub(crate) fn from_der(der: &[u8]) -> Result<Self> {
        let der = ber::parse(der)?.raw;
        if der.len() > MAX_BYTES {
            return Err(Error::new(
                ErrorCode::LimitExceeded,
                "a certificate is larger than the limit of 1 MiB. Have a smaller one issued.",
            ));
        }
        let (_, parsed) = X509Certificate::from_der(der)
            .map_err(|_| damaged("a certificate is not valid X.509"))?;
        Ok(Self(Arc::new(Parsed {
            der: der.to_vec(),
            subject: Name::parse(ber::parse(parsed.subject().as_raw())?)?,
            issuer: Name::parse(ber::parse(parsed.issuer().as_raw())?)?,
            serial: ber::without_leading_zeros(parsed.raw_serial()).to_vec(),
            not_before: system_time(parsed.validity().not_before),
            not_after: system_time(parsed.validity().not_after),
            public_key: PublicKey::parse(parsed.public_key().raw)?,
            extensions: Extensions::of(&parsed),
            names: OnceLock::new(),
            is_self_signed: OnceLock::new(),
        })))
    }

    /// The certificate as DER.
    pub fn der(&self) -> &[u8] {
        &self.0.der
    }

    /// The subject, such as `CN=broker-1,O=Example`.
    pub fn subject(&self) -> &str {
        self.0.subject.text()
    }

    /// The issuer, in the same form as the subject.
    pub fn issuer(&self) -> &str {
        self.0.issuer.text()
    }

    /// The serial number, such as `4f:a2`.
    pub fn serial(&self) -> String {
        hex(&self.0.serial, ":")
    }

    /// The SHA-256 hash of the DER, in the same form as the serial number.
    pub fn fingerprint(&self) -> String {
        hex(&Sha256::digest(self.der()), ":")
    }

    /// The subject alternative names: host names, IP addresses, URIs and mail addresses.
    pub fn names(&self) -> &[String] {
        // Few callers ask, and a bundle of authorities is quicker and smaller without them.
        self.0
            .names
            .get_or_init(|| alternative_names(self.der(), |_| true))
    }

    /// The start of the validity period.
    pub fn not_before(&self) -> SystemTime {
        self.0.not_before
    }

    /// The end of the validity period.
    pub fn not_after(&self) -> SystemTime {
        self.0.not_after
    }

    pub(crate) fn subject_name(&self) -> &Name {
        &self.0.subject
    }

    pub(crate) fn issuer_name(&self) -> &Name {
        &self.0.issuer
    }

    /// Its name in a message. One that has only alternative names goes by the first.
    pub(crate) fn title(&self) -> &str {
        match self.subject() {
            "" => self.names().first().map_or("", String::as_str),
            subject => subject,
        }
    }

    /// Goes by names and key identifiers, and by the signature where an identifier is missing.
    pub(crate) fn is_issued_by(&self, issuer: &Self) -> bool {
        self.issuer_name() == issuer.subject_name()
            && match self.issuer_key_id().zip(issuer.key_id()) {
                Some((wanted, found)) => wanted == found,
                None => self.may_be_signed_by(issuer),
            }
    }

    /// True also for a type of signature that cannot be verified here.
    pub(crate) fn may_be_signed_by(&self, issuer: &Self) -> bool {
        signature::verify_once(self.der(), issuer.public_key()) != Ok(false)
    }

    /// False for a type of signature that cannot be verified here.
    pub(crate) fn is_signed_by(&self, issuer: &Self) -> bool {
        signature::verify_once(self.der(), issuer.public_key()) == Ok(true)
    }

    pub(crate) fn is_self_signed(&self) -> bool {
        *self
            .0
            .is_self_signed
            .get_or_init(|| self.is_issued_by(self))
    }

    /// The same bytes for every certificate of one key.
    pub(crate) fn key_identity(&self) -> &[u8] {
        &self.0.public_key.identity
    }

    /// Whether it spells out the numbers of its curve in place of a name.
    pub(crate) fn has_explicit_curve(&self) -> bool {
        self.0.public_key.has_explicit_curve
    }

    /// The host names that it is for. As in TLS clients, the common name counts when there are none.
    pub(crate) fn host_names(&self) -> Vec<String> {
        let hosts = self.dns_names();
        match hosts.is_empty() {
            true => common_name(self.der()).into_iter().collect(),
            false => hosts,
        }
    }

    pub(crate) fn dns_names(&self) -> Vec<String> {
        alternative_names(self.der(), |it| matches!(it, GeneralName::DNSName(_)))
    }

    /// No client takes a DNS name that is written like an address for that address.
    pub(crate) fn addresses(&self) -> Vec<String> {
        alternative_names(self.der(), |it| matches!(it, GeneralName::IPAddress(_)))
    }

    pub(crate) fn is_valid_at(&self, time: SystemTime) -> bool {
        (self.not_before()..=self.not_after()).contains(&time)
    }

    /// One without an extended key usage allows both.
    pub(crate) fn allows(&self, usage: Usage) -> bool {
        !self.0.extensions.ruled_out.contains(usage)
    }

    /// Describes its key if it is one that TLS clients refuse by default.
    pub(crate) fn unusual_key(&self) -> Option<String> {
        self.0.public_key.unusual()
    }

    /// Whether its CRL distribution points hold this name, which is given as DER.
    pub(super) fn has_distribution_point(&self, name: &[u8]) -> bool {
        let points = &self.0.extensions.distribution_points;
        points.windows(name.len()).any(|part| part == name)
    }

    pub(crate) fn may_sign_lists(&self) -> bool {
        !self.0.extensions.must_not_sign_lists
    }

    pub(crate) fn is_authority(&self) -> bool {
        self.0.extensions.is_authority
    }

    pub(crate) fn key_id(&self) -> Option<&[u8]> {
        self.0.extensions.key_id.as_deref()
    }

    pub(crate) fn issuer_key_id(&self) -> Option<&[u8]> {
        self.0.extensions.issuer_key_id.as_deref()
    }

    pub(super) fn serial_digits(&self) -> &[u8] {
        &self.0.serial
    }

    pub(super) fn public_key(&self) -> &PublicKey {
        &self.0.public_key
    }
}

impl PartialEq for Certificate {
    fn eq(&self, other: &Self) -> bool {
        self.der() == other.der()
    }
}

impl Eq for Certificate {}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Certificate")
            .field("subject", &self.subject())
            .field("serial", &self.serial())
            .finish_non_exhaustive()
    }
}

#[derive(Default)]
struct Extensions {
    key_id: Option<Vec<u8>>,
    issuer_key_id: Option<Vec<u8>>,
    is_authority: bool,
    must_not_sign_lists: bool,
    distribution_points: Vec<u8>,
    ruled_out: Usages,
}

impl Extensions {
    fn of(certificate: &X509Certificate<'_>) -> Self {
        let mut found = Self::default();
        for extension in certificate.extensions() {
            match extension.parsed_extension() {
                ParsedExtension::SubjectKeyIdentifier(id) => found.key_id = Some(id.0.to_vec()),
                ParsedExtension::AuthorityKeyIdentifier(issuer) => {
                    found.issuer_key_id = issuer.key_identifier.as_ref().map(|id| id.0.to_vec());
                }
                ParsedExtension::BasicConstraints(limits) => found.is_authority = limits.ca,
                ParsedExtension::KeyUsage(usage) => found.must_not_sign_lists = !usage.crl_sign(),
                ParsedExtension::ExtendedKeyUsage(usage) if !usage.any => {
                    found.ruled_out = Usages {
                        server: !usage.server_auth,
                        client: !usage.client_auth,
                    };
                }
                ParsedExtension::CRLDistributionPoints(_) => {
                    found.distribution_points = extension.value.to_vec();
                }
                _ => {}
            }
        }
        found
    }
}

fn alternative_names(der: &[u8], is_wanted: fn(&GeneralName<'_>) -> bool) -> Vec<String> {
    let Ok((_, certificate)) = X509Certificate::from_der(der) else {
        return Vec::new();
    };
    let extension = certificate.subject_alternative_name().ok().flatten();
    let names = extension.iter().flat_map(|it| &it.value.general_names);
    let wanted = names.filter(|it| is_wanted(it));
    wanted.filter_map(name_text).collect()
}

fn common_name(der: &[u8]) -> Option<String> {
    let (_, certificate) = X509Certificate::from_der(der).ok()?;
    let name = certificate.subject().iter_common_name().last()?;
    Some(name.as_str().ok()?.to_owned())
}

fn name_text(name: &GeneralName<'_>) -> Option<String> {
    match *name {
        GeneralName::DNSName(text) | GeneralName::URI(text) | GeneralName::RFC822Name(text) => {
            Some(text.to_owned())
        }
        GeneralName::IPAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            let address = v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from));
            Some(address.ok()?.to_string())
        }
        _ => None,
    }
}

/// A zone offset can push a date out of the years 0 to 9999, which are all that can be printed.
pub(super) fn system_time(time: ASN1Time) -> SystemTime {
    let seconds = time.timestamp().clamp(-62_167_219_200, 253_402_300_799);
    let distance = Duration::from_secs(seconds.unsigned_abs());
    if seconds < 0 {
        SystemTime::UNIX_EPOCH - distance
    } else {
        SystemTime::UNIX_EPOCH + distance
    }
}
