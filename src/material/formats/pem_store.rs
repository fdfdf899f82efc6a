//! Makes a store of the objects that PEM, DER and PKCS#7 files hold.

use std::collections::HashSet;

use super::alias::choose;
use super::chain::{Pool, UnpairedKey};
use super::encrypted::StoredKey;
use super::objects::{Objects, Wanted};
use super::password::Attempt;
use super::work::Budget;
use super::{Certificate, Contents, Input, KeyEntry, Source, StoreKind, TrustedEntry, listing};
use crate::error::{Error, ErrorCode, Result};

pub(super) fn read(
    kind: StoreKind,
    bytes: &[u8],
    input: &Input<'_>,
    budget: &mut Budget,
) -> Result<Contents> {
    let found = Objects::in_file(bytes, wanted(kind, input), budget)?;
    require_more_than_a_request(kind, &found)?;
    let mut contents = match kind {
        StoreKind::KeyStore => key_store(&found, input, budget)?,
        StoreKind::TrustStore => {
            let numbers = (1_u64..).map(|number| number.to_string());
            let trusted = found
                .certificates
                .iter()
                .filter(|it| !found.rejected.contains(it.der()));
            trust_store(numbers.zip(trusted), &found, input.alias)?
        }
        _ => Contents::default(),
    };
    add_the_rest(found, &mut contents);
    Ok(contents)
}

pub(super) fn wanted(kind: StoreKind, input: &Input<'_>) -> Wanted {
    match kind {
        StoreKind::KeyStore if input.key_file.is_none() => Wanted::CertificatesAndKeys,
        StoreKind::TrustStore => Wanted::CertificatesAndLists,
        StoreKind::RevocationList => Wanted::Lists,
        _ => Wanted::Certificates,
    }
}

pub(super) fn require_more_than_a_request(kind: StoreKind, found: &Objects) -> Result<()> {
    if found.has_request && found.certificates.is_empty() && kind != StoreKind::RevocationList {
        return Err(Error::new(
            ErrorCode::SigningRequest,
            "it holds a signing request instead of a certificate. \
             Have an authority sign the request, and install the certificate that comes back.",
        ));
    }
    Ok(())
}

/// Adds the lists, and the warnings of what was passed over.
pub(super) fn add_the_rest(found: Objects, contents: &mut Contents) {
    contents.lists = found.lists;
    if let Some(error) = found.unsupported_list {
        contents.warn(format_args!(
            "a revocation list in it is not enforced: {error}"
        ));
    }
    if !found.unknown_labels.is_empty() {
        contents.warn(format_args!(
            "blocks of an unknown kind are ignored: {}.",
            listing(&found.unknown_labels)
        ));
    }
}

fn key_store(found: &Objects, input: &Input<'_>, budget: &mut Budget) -> Result<Contents> {
    let password = Attempt::for_keys(input)?;
    let keys = match input.key_file {
        None => open_keys(&found.keys, &password)?,
        Some(file) => key_file(file, &password, budget)?,
    };
    let mut contents = Pool::new(&found.certificates)
        .keeping_cross_signed()
        .entries(keys)?;
    warn_of_unserved(found.certificates.iter(), &mut contents);
    contents.keys = choose(contents.keys, input.alias, KeyEntry::alias)?;
    Ok(contents)
}

pub(super) fn warn_of_unserved<'a>(
    certificates: impl Iterator<Item = &'a Certificate>,
    contents: &mut Contents,
) {
    let served = contents.keys.iter().flat_map(KeyEntry::chain);
    let served: HashSet<_> = served.map(Certificate::der).collect();
    let unserved = certificates.filter(|each| !served.contains(each.der()));
    let unserved =
        listing(unserved.map(|each| format!("{} (serial {})", each.subject(), each.serial())));
    if !unserved.is_empty() {
        contents.warn(format_args!(
            "certificates that belong to no key's chain are not served: {unserved}."
        ));
    }
}

/// The keys are numbered from 1.
pub(super) fn open_keys(keys: &[StoredKey], password: &Attempt<'_>) -> Result<Vec<UnpairedKey>> {
    let keys = keys.iter().zip(1_u64..).map(|(key, number)| {
        Ok(UnpairedKey {
            alias: number.to_string(),
            key: key.open(password, "the private key")?,
            leaf: None,
        })
    });
    keys.collect()
}

pub(super) fn key_file(
    file: Source<'_>,
    password: &Attempt<'_>,
    budget: &mut Budget,
) -> Result<Vec<UnpairedKey>> {
    let found = Objects::in_file(file.bytes, Wanted::CertificatesAndKeys, budget);
    let keys = match found.and_then(|found| open_keys(&found.keys, password)) {
        Ok(keys) if keys.is_empty() => Err(Error::new(
            ErrorCode::NoKey,
            "it holds no private key. Check that the key and the certificate are not swapped.",
        )),
        outcome => outcome,
    };
    keys.map_err(|error| error.about(format_args!("key file {}", file.name)))
}

/// `trusted` gives each certificate with its alias.
pub(super) fn trust_store<'a>(
    trusted: impl Iterator<Item = (String, &'a Certificate)>,
    found: &Objects,
    alias: Option<&str>,
) -> Result<Contents> {
    let mut contents = Contents::default();
    let rejected = found
        .certificates
        .iter()
        .filter(|each| found.rejected.contains(each.der()));
    let rejected = listing(rejected.map(Certificate::title));
    if !rejected.is_empty() {
        contents.warn(format_args!(
            "certificates that are marked as not for TLS are not trusted: {rejected}."
        ));
    }
    let trusted = trusted.map(|(alias, each)| TrustedEntry::new(alias, each.clone()));
    contents.trusted = choose(trusted.collect(), alias, TrustedEntry::alias)?;
    Ok(contents)
}
