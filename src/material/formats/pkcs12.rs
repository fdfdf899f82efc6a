//! PKCS12 (RFC 7292). Bags become entries the way that the JVM has it.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use encoding_rs::UTF_16BE;
use zeroize::Zeroizing;

use super::algorithm::unsupported_algorithm;
use super::alias::{choose, same_alias};
use super::ber::{self, CONTEXT_0, Element, Fields, SET};
use super::chain::{Pool, UnpairedKey};
use super::encrypted::{Encrypted, StoredKey};
use super::mac::Mac;
use super::password::Attempt;
use super::work::Budget;
use super::{
    Certificate, Contents, Input, Secret, StoreKind, TrustedEntry, damaged, listing, unsupported,
};
use crate::error::Result;

const DATA: &str = "1.2.840.113549.1.7.1";
const ENCRYPTED_DATA: &str = "1.2.840.113549.1.7.6";
const KEY_BAG: &str = "1.2.840.113549.1.12.10.1.1";
const ENCRYPTED_KEY_BAG: &str = "1.2.840.113549.1.12.10.1.2";
const CERTIFICATE_BAG: &str = "1.2.840.113549.1.12.10.1.3";
const SECRET_BAG: &str = "1.2.840.113549.1.12.10.1.5";
const NESTED_BAG: &str = "1.2.840.113549.1.12.10.1.6";
const X509_CERTIFICATE: &str = "1.2.840.113549.1.9.22.1";
const FRIENDLY_NAME: &str = "1.2.840.113549.1.9.20";
const LOCAL_KEY_ID: &str = "1.2.840.113549.1.9.21";
const TRUSTED_BY_THE_JVM: &str = "2.16.840.1.113894.746875.1.1";

pub(super) fn read(
    kind: StoreKind,
    bytes: &[u8],
    input: &Input<'_>,
    budget: &mut Budget,
) -> Result<Contents> {
    let mut reader = Reader {
        password: Attempt::for_store(input)?,
        key_password: Attempt::for_keys(input)?,
        alias: input.alias,
        wants_keys: kind == StoreKind::KeyStore,
        budget,
    };
    let mut bags = reader.open(bytes)?;
    number_unnamed(&mut bags);
    if reader.wants_keys {
        reader.key_store(&bags)
    } else {
        trust_store(&bags, input.alias)
    }
}

enum Safe {
    Plain(Vec<Bag>),
    Encrypted(Box<Encrypted>),
}

struct Bag {
    value: Value,
    alias: Option<String>,
    key_id: Option<Secret>,
    is_marked_trusted: bool,
}

enum Value {
    /// A trust store has no use for the key itself.
    Key(Option<Box<StoredKey>>),
    Certificate(Certificate),
    Secret,
}

impl Bag {
    fn alias(&self) -> &str {
        self.alias.as_deref().unwrap_or_default()
    }

    fn key_id(&self) -> Option<&[u8]> {
        self.key_id.as_ref().map(|id| id.as_slice())
    }

    fn is_key(&self) -> bool {
        matches!(self.value, Value::Key(_))
    }

    fn key(&self) -> Option<&StoredKey> {
        match &self.value {
            Value::Key(key) => key.as_deref(),
            _ => None,
        }
    }

    fn certificate(&self) -> Option<&Certificate> {
        match &self.value {
            Value::Certificate(certificate) => Some(certificate),
            _ => None,
        }
    }
}

struct Reader<'a> {
    password: Attempt<'a>,
    key_password: Attempt<'a>,
    alias: Option<&'a str>,
    wants_keys: bool,
    budget: &'a mut Budget,
}

impl Reader<'_> {
    fn open(&mut self, bytes: &[u8]) -> Result<Vec<Bag>> {
        let mut store = ber::split(bytes)?.0.sequence()?;
        store.unsigned()?;
        let (content_type, mut content) = store.algorithm()?;
        if content_type != DATA {
            return Err(unsupported("a PKCS12 store that is signed with a key"));
        }
        let content = content.explicit()?.octets()?;
        // As in the JVM, a store that is opened without a password is not checked.
        let mac = store.next().filter(|_| self.password.is_given());
        let mac = mac.map(|mac| Mac::parse(mac.sequence()?, self.budget));
        let mac = mac.transpose()?;
        let safes = ber::parse(&content)?
            .sequence()?
            .map(|safe| self.safe(safe));
        let safes = safes.collect::<Result<Vec<_>>>()?;
        self.unlock(&safes, mac.as_ref(), &content)?;

        let mut bags = Vec::new();
        for safe in safes {
            match safe {
                Safe::Plain(plain) => bags.extend(plain),
                Safe::Encrypted(safe) => {
                    let plain = safe.open(&self.password);
                    let plain = plain.ok_or_else(|| self.password.refused_by("the store"))?;
                    self.bags(ber::parse(plain)?, &mut bags)?;
                }
            }
        }
        Ok(bags)
    }

    /// Runs every derivation that is in sight at once, and gives the verdict of the MAC.
    fn unlock(&self, safes: &[Safe], mac: Option<&Mac>, content: &[u8]) -> Result<()> {
        let is_chosen = |bag: &&Bag| {
            self.alias
                .is_none_or(|alias| same_alias(alias, bag.alias()))
        };
        let verdict = OnceLock::new();
        let is_intact =
            || *verdict.get_or_init(|| mac.is_none_or(|mac| mac.matches(&self.password, content)));
        let mut jobs = Vec::new();
        for safe in safes {
            match safe {
                Safe::Encrypted(safe) => jobs.push(safe.job(&self.password)),
                Safe::Plain(bags) => {
                    let keys = bags.iter().filter(is_chosen).filter_map(Bag::key);
                    jobs.extend(keys.filter_map(|key| key.job(&self.key_password)));
                }
            }
        }
        if mac.is_some() {
            jobs.push(Box::new(|| {
                is_intact();
            }));
        }
        self.budget.run(&jobs);

        let opens = |safe: &Safe| match safe {
            Safe::Encrypted(safe) => safe.open(&self.password).is_some(),
            Safe::Plain(_) => false,
        };
        if is_intact() {
            Ok(())
        } else if safes.iter().any(opens) {
            Err(damaged(
                "the password opens it, but its integrity check fails",
            ))
        } else {
            Err(self.password.refused_by("the store"))
        }
    }

    fn safe(&mut self, safe: Element<'_>) -> Result<Safe> {
        self.budget.item()?;
        let mut safe = safe.sequence()?;
        match safe.oid()?.as_str() {
            DATA => {
                let mut bags = Vec::new();
                self.bags(ber::parse(&safe.explicit()?.octets()?)?, &mut bags)?;
                Ok(Safe::Plain(bags))
            }
            ENCRYPTED_DATA => {
                let mut envelope = safe.explicit()?.sequence()?;
                envelope.unsigned()?;
                let mut content = envelope.sequence()?;
                content.oid()?;
                let encrypted = Encrypted::parse(content, self.budget)?;
                Ok(Safe::Encrypted(Box::new(encrypted)))
            }
            other => Err(unsupported_algorithm("PKCS12 content", other)),
        }
    }

    fn bags(&mut self, list: Element<'_>, bags: &mut Vec<Bag>) -> Result<()> {
        for bag in list.sequence()? {
            self.budget.item()?;
            let mut bag = bag.sequence()?;
            let (bag_type, value) = (bag.oid()?, bag.explicit()?);
            let value = match bag_type.as_str() {
                KEY_BAG | ENCRYPTED_KEY_BAG if !self.wants_keys => Value::Key(None),
                KEY_BAG => {
                    let key = StoredKey::Plain(Zeroizing::new(value.raw.to_vec()));
                    Value::Key(Some(Box::new(key)))
                }
                ENCRYPTED_KEY_BAG => {
                    let key = Encrypted::parse(value.sequence()?, self.budget)?;
                    Value::Key(Some(Box::new(StoredKey::Encrypted(key))))
                }
                CERTIFICATE_BAG => Value::Certificate(certificate(value.sequence()?)?),
                SECRET_BAG => Value::Secret,
                NESTED_BAG => {
                    self.bags(value, bags)?;
                    continue;
                }
                _ => continue,
            };
            bags.push(with_attributes(value, bag.optional(SET))?);
        }
        Ok(())
    }

    fn key_store(&self, bags: &[Bag]) -> Result<Contents> {
        let keys = bags.iter().filter_map(|bag| Some((bag, bag.key()?)));
        let keys = choose(keys.collect(), self.alias, |(bag, _)| bag.alias())?;
        let leaves = Leaves::new(bags);
        let keys = keys.into_iter().map(|(bag, key)| {
            let alias = bag.alias().to_owned();
            Ok(UnpairedKey {
                key: key.open(&self.key_password, &format!("the key \"{alias}\""))?,
                leaf: leaves.of(bag).cloned(),
                alias,
            })
        });
        let certificates: Vec<_> = bags.iter().filter_map(Bag::certificate).cloned().collect();
        Pool::new(&certificates).entries(keys.collect::<Result<_>>()?)
    }
}

fn certificate(mut bag: Fields<'_>) -> Result<Certificate> {
    match bag.oid()?.as_str() {
        X509_CERTIFICATE => Certificate::from_der(&bag.required(CONTEXT_0)?.fields().octets()?),
        other => Err(unsupported_algorithm("type of certificate", other)),
    }
}

fn with_attributes(value: Value, attributes: Option<Element<'_>>) -> Result<Bag> {
    let mut bag = Bag {
        value,
        alias: None,
        key_id: None,
        is_marked_trusted: false,
    };
    for attribute in attributes.into_iter().flat_map(Element::fields) {
        let mut attribute = attribute.sequence()?;
        let (name, value) = (attribute.oid()?, attribute.required(SET)?.fields().next());
        match (name.as_str(), value) {
            (FRIENDLY_NAME, Some(value)) => {
                let utf16 = value.octets()?;
                bag.alias = Some(
                    UTF_16BE
                        .decode_without_bom_handling(&utf16)
                        .0
                        .to_lowercase(),
                );
            }
            (LOCAL_KEY_ID, Some(value)) => bag.key_id = Some(value.octets()?),
            (TRUSTED_BY_THE_JVM, _) => bag.is_marked_trusted = true,
            _ => {}
        }
    }
    Ok(bag)
}

/// Gives the aliases that keytool shows for entries without a name.
fn number_unnamed(bags: &mut [Bag]) {
    let is_entry = |bag: &Bag| bag.certificate().is_none() || bag.is_marked_trusted;
    let unnamed = bags
        .iter_mut()
        .filter(|bag| bag.alias.is_none() && is_entry(bag));
    for (bag, number) in unnamed.zip(1_u64..) {
        bag.alias = Some(number.to_string());
    }
}

/// The certificates by the two attributes that tie them to a key.
#[derive(Default)]
struct Leaves<'a> {
    by_both: HashMap<(&'a [u8], &'a str), &'a Certificate>,
    by_key_id: HashMap<&'a [u8], &'a Certificate>,
    by_alias: HashMap<&'a str, &'a Certificate>,
}

impl<'a> Leaves<'a> {
    fn new(bags: &'a [Bag]) -> Self {
        let mut leaves = Self::default();
        let certificates = bags
            .iter()
            .filter_map(|bag| Some((bag, bag.certificate()?)));
        let mut certificates: Vec<_> = certificates.collect();
        // Some writers give a whole chain the key's identifier. Its leaf issued none of the others.
        let issued = certificates
            .iter()
            .filter(|(_, it)| it.issuer_name() != it.subject_name());
        let issuers: HashSet<_> = issued
            .map(|(bag, it)| (bag.key_id(), it.issuer_name()))
            .collect();
        certificates.sort_by_key(|(bag, it)| {
            bag.key_id.is_some() && issuers.contains(&(bag.key_id(), it.subject_name()))
        });
        // Backwards, so that the first of several stays.
        for (bag, certificate) in certificates.into_iter().rev() {
            if let Some(key_id) = &bag.key_id {
                leaves.by_both.insert((key_id, bag.alias()), certificate);
                leaves.by_key_id.insert(key_id, certificate);
            }
            if let Some(alias) = bag.alias.as_ref().filter(|_| !bag.is_marked_trusted) {
                leaves.by_alias.insert(alias, certificate);
            }
        }
        leaves
    }

    fn of(&self, key: &'a Bag) -> Option<&'a Certificate> {
        let by_key_id = key.key_id.as_ref().and_then(|key_id| {
            let by_both = self.by_both.get(&(key_id.as_slice(), key.alias()));
            by_both.or_else(|| self.by_key_id.get(key_id.as_slice()))
        });
        by_key_id
            .or_else(|| self.by_alias.get(key.alias()))
            .copied()
    }
}

fn trust_store(bags: &[Bag], alias: Option<&str>) -> Result<Contents> {
    let leaves = Leaves::new(bags);
    let key_count = bags.iter().filter(|bag| bag.is_key()).count();
    // The JVM gives a lone key without attributes the first certificate.
    let first = bags
        .iter()
        .find_map(Bag::certificate)
        .filter(|_| key_count == 1);
    let mut trusted = Vec::new();
    let mut unmarked = Vec::new();
    for bag in bags {
        let certificate = match &bag.value {
            Value::Key(_) => leaves.of(bag).or(first),
            Value::Certificate(certificate) if bag.is_marked_trusted => Some(certificate),
            Value::Certificate(certificate) if key_count == 0 => {
                unmarked.push((bag, certificate));
                None
            }
            _ => None,
        };
        trusted.extend(certificate.map(|each| TrustedEntry::new(bag.alias(), each.clone())));
    }

    let mut contents = Contents::default();
    if trusted.is_empty() {
        // OpenSSL marks nothing, and the JVM would silently read its trust stores as empty.
        for ((bag, certificate), number) in unmarked.into_iter().zip(1_u64..) {
            let alias = bag.alias.clone().unwrap_or_else(|| number.to_string());
            trusted.push(TrustedEntry::new(alias, certificate.clone()));
        }
    } else if !unmarked.is_empty() {
        contents.warn(format_args!(
            "certificates that are not marked as trusted are left out: {}. \
             Add them with `keytool -importcert` to trust them.",
            listing(unmarked.iter().map(|(_, each)| each.subject()))
        ));
    }
    contents.trusted = choose(trusted, alias, TrustedEntry::alias)?;
    Ok(contents)
}
