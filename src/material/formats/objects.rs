//! Finds the keys, certificates and lists of a PEM, DER or PKCS#7 file, in whatever order.

use std::collections::{BTreeSet, HashSet};

use zeroize::Zeroizing;

use super::ber::{
    self, BIT_STRING, CONTEXT_0, CONTEXT_1, Element, Fields, GENERALIZED_TIME, INTEGER,
    OCTET_STRING, OID, SEQUENCE, UTC_TIME,
};
use super::encrypted::{Encrypted, StoredKey};
use super::work::Budget;
use super::{Certificate, Format, RevocationList, cut_short, damaged, pem, unsupported};
use crate::error::{Error, ErrorCode, Result};

const SIGNED_DATA: &str = "1.2.840.113549.1.7.2";
/// Server authentication, client authentication, and any purpose.
const TLS_PURPOSES: [&str; 3] = ["1.3.6.1.5.5.7.3.1", "1.3.6.1.5.5.7.3.2", "2.5.29.37.0"];

/// What is not wanted is not parsed, so it cannot get a store refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Certificates,
    CertificatesAndKeys,
    /// A list of an unsupported kind is only noted, so that it holds up no change of trust.
    CertificatesAndLists,
    Lists,
}

/// What one file holds, or several together.
#[derive(Default)]
pub(super) struct Objects {
    pub keys: Vec<StoredKey>,
    pub certificates: Vec<Certificate>,
    /// The certificates that OpenSSL's trust settings rule out for TLS.
    pub rejected: HashSet<Vec<u8>>,
    pub lists: Vec<RevocationList>,
    pub unsupported_list: Option<Error>,
    /// Whether there is a private key, wanted or not.
    pub has_key: bool,
    pub has_request: bool,
    pub unknown_labels: BTreeSet<String>,
}

impl Objects {
    pub fn in_file(bytes: &[u8], wanted: Wanted, budget: &mut Budget) -> Result<Self> {
        let found = Self::default();
        let mut scanner = Scanner {
            wanted,
            budget,
            found,
        };
        match Format::of(bytes)? {
            Format::Der => scanner.add_all(bytes)?,
            Format::Pem if pem::each_block(bytes, |block| scanner.add_block(&block))? > 0 => {}
            Format::Pem if bytes.trim_ascii().is_empty() => return Err(cut_short()),
            Format::Pem => {
                return Err(Error::new(
                    ErrorCode::Malformed,
                    "it is not PEM, DER, PKCS12 or JKS. \
                     Check that it is the right file, and not still encoded as base64.",
                ));
            }
            Format::Jks | Format::Pkcs12 => {
                return Err(Error::new(
                    ErrorCode::InvalidArgument,
                    "it is a whole PKCS12 or JKS store. Set it as the key store instead.",
                ));
            }
        }
        Ok(scanner.found)
    }

    pub fn append(&mut self, mut other: Self) {
        self.keys.append(&mut other.keys);
        self.certificates.append(&mut other.certificates);
        self.rejected.extend(other.rejected);
        self.lists.append(&mut other.lists);
        self.unsupported_list = self.unsupported_list.take().or(other.unsupported_list);
        self.has_key |= other.has_key;
        self.has_request |= other.has_request;
        self.unknown_labels.extend(other.unknown_labels);
    }
}

struct Scanner<'a> {
    wanted: Wanted,
    budget: &'a mut Budget,
    found: Objects,
}

impl Scanner<'_> {
    /// Notes that there is a key, and tells whether to leave it unparsed.
    fn skips_key(&mut self) -> bool {
        self.found.has_key = true;
        self.wanted != Wanted::CertificatesAndKeys
    }

    fn add_block(&mut self, block: &pem::Block<'_>) -> Result<()> {
        match block.label {
            label if label.ends_with("PRIVATE KEY") && self.skips_key() => {}
            "PRIVATE KEY"
            | "ENCRYPTED PRIVATE KEY"
            | "RSA PRIVATE KEY"
            | "EC PRIVATE KEY"
            | "DSA PRIVATE KEY" => match block.encryption() {
                Some(header) => {
                    self.budget.item()?;
                    let key = Encrypted::from_pem_header(header, block.decode()?)?;
                    self.found.keys.push(StoredKey::Encrypted(key));
                }
                None => self.add(ber::parse(&block.decode()?)?)?,
            },
            label if label.ends_with("PRIVATE KEY") => return Err(unsupported("this form of key")),
            "CERTIFICATE"
            | "X509 CERTIFICATE"
            | "X.509 CERTIFICATE"
            | "TRUSTED CERTIFICATE"
            | "X509 CRL"
            | "CRL"
            | "PKCS7"
            | "PKCS #7 SIGNED DATA"
            | "CMS" => {
                let der = block.decode()?;
                ber::parse(&der)?;
                self.add_all(&der)?;
            }
            "CERTIFICATE REQUEST" | "NEW CERTIFICATE REQUEST" => self.found.has_request = true,
            label if label.ends_with("PARAMETERS") || label.ends_with("PUBLIC KEY") => {}
            label => {
                self.found.unknown_labels.insert(label.to_owned());
            }
        }
        Ok(())
    }

    fn add_all(&mut self, mut der: &[u8]) -> Result<()> {
        while !der.is_empty() {
            let (object, rest) = ber::split(der)?;
            self.add(object)?;
            der = ber::skip_padding(rest);
        }
        Ok(())
    }

    /// Tells objects by their shape: DER has no labels, and Windows labels PKCS#7 a certificate.
    fn add(&mut self, object: Element<'_>) -> Result<()> {
        self.budget.item()?;
        let fields = object.sequence()?;
        let shape: Vec<_> = fields.clone().take(3).map(|field| field.tag).collect();
        match shape[..] {
            [SEQUENCE, SEQUENCE, BIT_STRING] => self.add_signed(object)?,
            [OID, CONTEXT_0] => self.add_pkcs7(fields)?,
            [INTEGER, ..] | [SEQUENCE, OCTET_STRING] if self.skips_key() => {}
            [INTEGER, _, ..] => {
                let key = Zeroizing::new(object.raw.to_vec());
                self.found.keys.push(StoredKey::Plain(key));
            }
            [SEQUENCE, OCTET_STRING] => {
                let key = Encrypted::parse(fields, self.budget)?;
                self.found.keys.push(StoredKey::Encrypted(key));
            }
            [SEQUENCE, BIT_STRING] => {} // A public key.
            _ => self.add_trust_settings(fields)?,
        }
        Ok(())
    }

    fn add_signed(&mut self, object: Element<'_>) -> Result<()> {
        let signed = object.fields().sequence()?;
        let shape: Vec<_> = signed.take(5).map(|field| field.tag).collect();
        if shape.contains(&UTC_TIME) || shape.contains(&GENERALIZED_TIME) {
            self.add_list(object)?;
        } else if let [INTEGER, SEQUENCE, SEQUENCE] | [INTEGER, _, _, CONTEXT_0] = shape[..] {
            self.found.has_request = true;
        } else {
            self.found
                .certificates
                .push(Certificate::from_der(object.raw)?);
        }
        Ok(())
    }

    fn add_list(&mut self, object: Element<'_>) -> Result<()> {
        if !matches!(self.wanted, Wanted::Lists | Wanted::CertificatesAndLists) {
            return Ok(());
        }
        match RevocationList::parse(object) {
            Ok(list) => self.found.lists.push(list),
            Err(error)
                if self.wanted != Wanted::Lists && error.code() == ErrorCode::Unsupported =>
            {
                self.found.unsupported_list = Some(error);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn add_pkcs7(&mut self, mut fields: Fields<'_>) -> Result<()> {
        if fields.oid()? != SIGNED_DATA {
            return Err(unsupported("PKCS#7 other than a bundle of certificates"));
        }
        let fields = fields.explicit()?.sequence()?;
        let sets = fields.filter(|field| matches!(field.tag, CONTEXT_0 | CONTEXT_1));
        sets.flat_map(Element::fields).try_for_each(|object| {
            self.budget.item()?;
            self.add_signed(object)
        })
    }

    /// OpenSSL follows a `TRUSTED CERTIFICATE` with the purposes it is trusted and rejected for.
    fn add_trust_settings(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let unknown = || damaged("it holds something that is no key, certificate or list");
        let certificate = self.found.certificates.last().ok_or_else(unknown)?;
        let names_tls = |purposes: Element<'_>| {
            let oids = purposes.fields().map(Element::oid);
            let oids = oids.collect::<Result<Vec<_>>>().map_err(|_| unknown())?;
            Ok::<_, Error>(oids.iter().any(|oid| TLS_PURPOSES.contains(&oid.as_str())))
        };
        let trusted = fields.optional(SEQUENCE).map(names_tls).transpose()?;
        let rejected = fields.optional(CONTEXT_0).map(names_tls).transpose()?;
        // What may follow is a name, a key identifier and algorithms.
        if !fields.all(|field| matches!(field.tag, ber::UTF8_STRING | OCTET_STRING | CONTEXT_1)) {
            return Err(unknown());
        }
        if trusted == Some(false) || rejected == Some(true) {
            self.found.rejected.insert(certificate.der().to_vec());
        }
        Ok(())
    }
}
