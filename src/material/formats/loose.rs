//! PEM, DER and PKCS#7: files of loose keys, certificates and lists, in any order.

use std::collections::{BTreeSet, HashSet};

use zeroize::Zeroizing;

use super::ber::{
    self, BIT_STRING, CONTEXT_0, CONTEXT_1, Element, Fields, GENERALIZED_TIME, INTEGER,
    OCTET_STRING, OID, SEQUENCE, UTC_TIME,
};
use super::chain::{LooseKey, Pool};
use super::encrypted::{Encrypted, StoredKey};
use super::entry::choose;
use super::password::Attempt;
use super::work::Budget;
use super::{
    Certificate, Contents, Format, Input, KeyEntry, RevocationList, StoreKind, TrustedEntry,
    cut_short, damaged, for_the_jvm, listing, pem, revocation, unsupported,
};
use crate::{Error, ErrorCode, Result};

const SIGNED_DATA: &str = "1.2.840.113549.1.7.2";
/// Server authentication, client authentication, and any purpose.
const TLS_PURPOSES: [&str; 3] = ["1.3.6.1.5.5.7.3.1", "1.3.6.1.5.5.7.3.2", "2.5.29.37.0"];

pub(super) fn read(kind: StoreKind, input: &Input<'_>) -> Result<Contents> {
    let wants = Wants {
        keys: kind == StoreKind::KeyStore && input.key_file.is_none(),
        lists: kind == StoreKind::RevocationList,
    };
    let found = Found::in_file(input.store.bytes, wants)?;
    if found.has_request && found.certificates.is_empty() && !wants.lists {
        return Err(Error::new(
            ErrorCode::SigningRequest,
            "it holds a signing request instead of a certificate. \
             Have an authority sign the request, and install the certificate that comes back.",
        ));
    }
    let mut contents = match kind {
        StoreKind::KeyStore => key_store(&found, input)?,
        StoreKind::TrustStore => trust_store(&found, input.alias)?,
        _ => revocation::newest(&found.lists),
    };
    if !found.unknown_labels.is_empty() {
        contents.warn(format_args!(
            "blocks of an unknown kind are ignored: {}.",
            listing(&found.unknown_labels)
        ));
    }
    Ok(contents)
}

fn key_store(found: &Found, input: &Input<'_>) -> Result<Contents> {
    let password = Attempt::for_keys(input)?;
    let keys = match input.key_file {
        None => found.open_keys(&password)?,
        Some(file) => key_file(file.bytes, &password)
            .map_err(|error| error.about(format_args!("key file {}", file.name)))?,
    };
    let pool = Pool::new(&found.certificates).keeping_cross_signed();
    let mut contents = pool.entries(keys)?;

    let used = contents.keys.iter().flat_map(KeyEntry::chain);
    let used: HashSet<_> = used.map(Certificate::der).collect();
    let unused = found
        .certificates
        .iter()
        .filter(|each| !used.contains(each.der()));
    let unused =
        listing(unused.map(|each| format!("{} (serial {})", each.subject(), each.serial())));
    if !unused.is_empty() {
        contents.warn(format_args!(
            "certificates that belong to no key's chain are not served: {unused}."
        ));
    }
    contents.keys = choose(contents.keys, input.alias, KeyEntry::alias)?;
    Ok(contents)
}

fn key_file(bytes: &[u8], password: &Attempt<'_>) -> Result<Vec<LooseKey>> {
    let wants = Wants {
        keys: true,
        lists: false,
    };
    let keys = Found::in_file(bytes, wants)?.open_keys(password)?;
    if keys.is_empty() {
        return Err(Error::new(
            ErrorCode::NoKey,
            "it holds no private key. Check that the key and the certificate are not swapped.",
        ));
    }
    Ok(keys)
}

fn trust_store(found: &Found, alias: Option<&str>) -> Result<Contents> {
    let mut contents = Contents::default();
    let (rejected, trusted): (Vec<_>, Vec<_>) =
        (found.certificates.iter()).partition(|each| found.rejected.contains(each.der()));
    if !rejected.is_empty() {
        contents.warn(format_args!(
            "certificates that are marked as not for TLS are not trusted: {}.",
            listing(rejected.iter().map(|each| each.subject()))
        ));
    }
    if found.has_list {
        contents.warn(
            "the revocation lists in the trust store are not enforced. \
             Set the file as the revocation list too.",
        );
    }
    let numbered = trusted.into_iter().zip(1_u64..);
    let trusted =
        numbered.map(|(each, number)| TrustedEntry::new(number.to_string(), each.clone()));
    contents.trusted = choose(trusted.collect(), alias, TrustedEntry::alias)?;
    Ok(contents)
}

/// What is not wanted is not parsed, so it cannot get a store refused.
#[derive(Clone, Copy, Default)]
struct Wants {
    keys: bool,
    lists: bool,
}

#[derive(Default)]
struct Found {
    wants: Wants,
    budget: Budget,
    keys: Vec<StoredKey>,
    certificates: Vec<Certificate>,
    rejected: HashSet<Vec<u8>>,
    lists: Vec<RevocationList>,
    has_list: bool,
    has_request: bool,
    unknown_labels: BTreeSet<String>,
}

impl Found {
    fn in_file(bytes: &[u8], wants: Wants) -> Result<Self> {
        let mut found = Self {
            wants,
            ..Self::default()
        };
        match Format::of(bytes)? {
            Format::Der => found.add_all(bytes)?,
            Format::Pem if pem::each_block(bytes, |block| found.add_block(&block))? > 0 => {}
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
        Ok(found)
    }

    fn open_keys(&self, password: &Attempt<'_>) -> Result<Vec<LooseKey>> {
        let keys = self.keys.iter().zip(1_u64..).map(|(key, number)| {
            Ok(LooseKey {
                alias: number.to_string(),
                key: key.open(password, "the private key")?,
                leaf: None,
            })
        });
        keys.collect()
    }

    fn add_block(&mut self, block: &pem::Block<'_>) -> Result<()> {
        match block.label {
            label if label.ends_with("PRIVATE KEY") && !self.wants.keys => {}
            "PRIVATE KEY"
            | "ENCRYPTED PRIVATE KEY"
            | "RSA PRIVATE KEY"
            | "EC PRIVATE KEY"
            | "DSA PRIVATE KEY" => match block.encryption() {
                Some(header) => {
                    self.budget.item()?;
                    let key = Encrypted::from_pem_header(header, block.decode()?)?;
                    self.keys.push(StoredKey::Encrypted(key));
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
            "CERTIFICATE REQUEST" | "NEW CERTIFICATE REQUEST" => self.has_request = true,
            label if label.ends_with("PARAMETERS") || label.ends_with("PUBLIC KEY") => {}
            label => {
                self.unknown_labels.insert(label.to_owned());
            }
        }
        Ok(())
    }

    fn add_all(&mut self, mut der: &[u8]) -> Result<()> {
        while !der.trim_ascii_start().is_empty() {
            let (object, rest) = ber::split(der)?;
            self.add(object)?;
            der = rest;
        }
        Ok(())
    }

    /// Tells objects by their shape: DER has no labels, and Windows labels PKCS#7 a certificate.
    fn add(&mut self, object: Element<'_>) -> Result<()> {
        self.budget.item()?;
        let mut fields = object.sequence()?;
        let shape: Vec<_> = fields.clone().take(3).map(|field| field.tag).collect();
        match shape[..] {
            [SEQUENCE, SEQUENCE, BIT_STRING] => self.add_signed(object)?,
            [OID, CONTEXT_0] => self.add_pkcs7(fields)?,
            [INTEGER, ..] | [SEQUENCE, OCTET_STRING] if !self.wants.keys => {}
            [INTEGER, _, ..] => {
                let key = Zeroizing::new(object.raw.to_vec());
                self.keys.push(StoredKey::Plain(key));
            }
            [SEQUENCE, OCTET_STRING] => {
                let key = Encrypted::parse(fields, &mut self.budget)?;
                self.keys.push(StoredKey::Encrypted(key));
            }
            [SEQUENCE, BIT_STRING] => {} // A public key.
            [SEQUENCE, SEQUENCE | CONTEXT_0] if fields.sequence()?.oid().is_err() => {
                return Err(for_the_jvm("BCFKS"));
            }
            _ => self.add_trust_settings(fields)?,
        }
        Ok(())
    }

    fn add_signed(&mut self, object: Element<'_>) -> Result<()> {
        let signed = object.fields().sequence()?;
        let shape: Vec<_> = signed.take(5).map(|field| field.tag).collect();
        if shape.contains(&UTC_TIME) || shape.contains(&GENERALIZED_TIME) {
            self.has_list = true;
            if self.wants.lists {
                self.lists.push(RevocationList::parse(object)?);
            }
        } else if let [INTEGER, SEQUENCE, SEQUENCE] | [INTEGER, _, _, CONTEXT_0] = shape[..] {
            self.has_request = true;
        } else {
            self.certificates.push(Certificate::from_der(object.raw)?);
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
        let certificate = self.certificates.last().ok_or_else(unknown)?;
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
            self.rejected.insert(certificate.der().to_vec());
        }
        Ok(())
    }
}
