//! Reads the PEM and DER files of a folder as one store. Each entry is named after its file.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::alias::choose;
use super::chain::{Pool, UnpairedKey};
use super::objects::{Objects, Wanted};
use super::password::Attempt;
use super::work::Budget;
use super::{
    Certificate, Contents, Format, Input, KeyEntry, Source, StoreKind, jvm_type, pem, pem_store,
};
use crate::error::{Error, Result};

/// A file with one of these endings must be PEM or DER. Any other is read only if it is.
const ENDINGS: [&str; 7] = ["pem", "crt", "cer", "cert", "der", "crl", "p7b"];
const KEY_ENDING: &str = "key";
/// The names that a Kubernetes Secret gives its authority and its leaf.
const SECRET_AUTHORITY: &str = "ca.crt";
const SECRET_LEAF: &str = "tls.crt";

struct File<'a> {
    source: Source<'a>,
    found: Objects,
}

impl File<'_> {
    fn stem(&self) -> &str {
        let name = self.source.name;
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }

    /// `ca.key`, `ca-key.pem` and `rootCA.key`, as the usual tools and guides name them.
    fn is_named_as_authority(&self) -> bool {
        let stem = self.stem().to_ascii_lowercase();
        matches!(stem.trim_end_matches("-key"), "ca" | "rootca")
    }
}

pub(super) fn read(
    kind: StoreKind,
    sources: &[Source<'_>],
    input: &Input<'_>,
    budget: &mut Budget,
) -> Result<Contents> {
    let wanted = pem_store::wanted(kind, input);
    let mut files = Vec::new();
    for &source in sources.iter().filter(|source| is_read(source, wanted)) {
        let found = Objects::in_file(source.bytes, wanted, budget);
        let found = found.map_err(|error| about(source, error))?;
        files.push(File { source, found });
    }
    let (mut contents, found) = match kind {
        StoreKind::KeyStore => (key_store(&files, input, budget)?, join(files)),
        StoreKind::TrustStore => trust_store(files, input, budget)?,
        _ => (Contents::default(), join(files)),
    };
    pem_store::add_the_rest(found, &mut contents);
    Ok(contents)
}

/// Adds to the refusal of a folder that gave nothing.
pub(super) fn explain_emptiness(error: &Error) -> Error {
    error.recast(
        error.code(),
        format_args!(
            "{error} Only the PEM and DER files of a folder are read; name a PKCS12 or JKS file itself."
        ),
    )
}

/// Whether a store of some kind would read this file of its folder. No other can change a store.
pub(crate) fn is_read_in_folder(source: &Source<'_>) -> bool {
    source.name == SECRET_AUTHORITY || is_read(source, Wanted::CertificatesAndKeys)
}

fn is_read(source: &Source<'_>, wanted: Wanted) -> bool {
    let wants_keys = wanted == Wanted::CertificatesAndKeys;
    let ending = Path::new(source.name).extension().unwrap_or_default();
    let is = |known: &str| ending.eq_ignore_ascii_case(known);
    if jvm_type(source.bytes).is_some() {
        return false;
    }
    // cert-manager leaves this file empty when the issuer does not name its root.
    if wants_keys && source.name == SECRET_AUTHORITY && source.bytes.is_empty() {
        return false;
    }
    ENDINGS.into_iter().any(is)
        || (wants_keys && is(KEY_ENDING))
        || Format::of(source.bytes) == Ok(Format::Der)
        || pem::has_marker(source.bytes)
}

fn about(source: Source<'_>, error: Error) -> Error {
    error.about(format_args!("file {}", source.name))
}

fn join(files: Vec<File<'_>>) -> Objects {
    let mut all = Objects::default();
    files.into_iter().for_each(|file| all.append(file.found));
    all
}

fn key_store(files: &[File<'_>], input: &Input<'_>, budget: &mut Budget) -> Result<Contents> {
    let certificates = files.iter().flat_map(|file| &file.found.certificates);
    let certificates: Vec<_> = certificates.cloned().collect();
    if certificates.is_empty() {
        for file in files {
            pem_store::require_more_than_a_request(StoreKind::KeyStore, &file.found)
                .map_err(|error| about(file.source, error))?;
        }
    }
    let password = Attempt::for_keys(input)?;
    let mut keys = match input.key_file {
        Some(file) => pem_store::key_file(file, &password, budget)?,
        None => distinct_keys(files, &password)?,
    };
    remove_keys_of_issuers(&mut keys, &certificates);

    // A stray key must not be taken for the mismatched key of `ca.crt`.
    let key_stems: HashSet<_> = files
        .iter()
        .filter(|it| it.found.has_key && !it.is_named_as_authority())
        .map(File::stem)
        .collect();
    let keyless = files.iter().filter(|file| !key_stems.contains(file.stem()));
    let authorities = keyless
        .flat_map(|file| &file.found.certificates)
        .filter(|it| it.is_authority());
    let pool = Pool::new(&certificates).keeping_cross_signed();
    let mut contents = pool.never_guessing(authorities).entries(keys)?;

    let leaves = certificates.iter().filter(|it| !it.is_authority());
    pem_store::warn_of_unserved(leaves, &mut contents);
    set_aside_roots(files, &mut contents);
    contents.keys = choose(contents.keys, input.alias, KeyEntry::alias)?;
    Ok(contents)
}

fn distinct_keys(files: &[File<'_>], password: &Attempt<'_>) -> Result<Vec<UnpairedKey>> {
    let (mut keys, mut seen) = (Vec::<UnpairedKey>::new(), HashSet::new());
    for file in files.iter().filter(|file| !file.is_named_as_authority()) {
        let opened = pem_store::open_keys(&file.found.keys, password);
        for mut key in opened.map_err(|error| about(file.source, error))? {
            let is_new = match &key.key.identity {
                Some(identity) => seen.insert(identity.clone()),
                None => keys.iter().all(|known| known.key.pkcs8 != key.key.pkcs8),
            };
            if is_new {
                file.source.name.clone_into(&mut key.alias);
                keys.push(key);
            }
        }
    }
    Ok(keys)
}

/// A folder in which certificates were made often still has the key that signed them.
fn remove_keys_of_issuers(keys: &mut Vec<UnpairedKey>, certificates: &[Certificate]) {
    let issued = certificates
        .iter()
        .filter(|it| it.issuer_name() != it.subject_name());
    let issuer_names: HashSet<_> = issued.map(Certificate::issuer_name).collect();
    let issuers = certificates
        .iter()
        .filter(|it| issuer_names.contains(it.subject_name()));
    let issuer_keys: HashSet<_> = issuers.map(Certificate::key_identity).collect();
    keys.retain(|it| {
        it.key
            .identity
            .as_deref()
            .is_none_or(|key| !issuer_keys.contains(key))
    });
}

/// Other files may complete a chain, but its root is sent only if a file of the leaf has it.
fn set_aside_roots(files: &[File<'_>], contents: &mut Contents) {
    let mut places = HashMap::<_, HashSet<_>>::new();
    for (index, file) in files.iter().enumerate() {
        for certificate in &file.found.certificates {
            places.entry(certificate.der()).or_default().insert(index);
        }
    }
    for entry in &mut contents.keys {
        let of_leaf = &places[entry.leaf().der()];
        let is_sent =
            |it: &Certificate| !places[it.der()].is_disjoint(of_leaf) || !it.is_self_signed();
        let (sent, unsent): (Vec<_>, Vec<_>) = entry.chain.drain(..).partition(is_sent);
        entry.chain = sent;
        contents.unsent_roots.extend(unsent);
    }
}

fn trust_store(
    mut files: Vec<File<'_>>,
    input: &Input<'_>,
    budget: &mut Budget,
) -> Result<(Contents, Objects)> {
    let own = OwnKeys::in_folder(&files, input, budget);
    for file in &mut files {
        if own.has_leaf_in(file) {
            file.found.certificates.clear();
        }
    }
    let names = files
        .iter()
        .flat_map(|file| file.found.certificates.iter().map(|_| file.source.name));
    let names: Vec<_> = names.map(str::to_owned).collect();
    let found = join(files);
    let mut seen = HashSet::new();
    let trusted = names.into_iter().zip(&found.certificates);
    let trusted =
        trusted.filter(|(_, it)| !found.rejected.contains(it.der()) && seen.insert(it.der()));
    Ok((pem_store::trust_store(trusted, &found, input.alias)?, found))
}

/// The private keys in the folder of a trust store. None of them can get it refused.
#[derive(Default)]
struct OwnKeys {
    identities: HashSet<Vec<u8>>,
    /// The files whose key cannot be opened or matched. Their leaves are told by name.
    unknown_stems: HashSet<String>,
    /// One of those has no certificate of its name, so any leaf may be its own.
    may_own_any_leaf: bool,
}

impl OwnKeys {
    fn in_folder(files: &[File<'_>], input: &Input<'_>, budget: &mut Budget) -> Self {
        let mut own = Self::default();
        let with_certificates = files.iter().filter(|it| !it.found.certificates.is_empty());
        let certificate_stems: HashSet<_> = with_certificates.map(File::stem).collect();
        for file in files.iter().filter(|file| file.found.has_key) {
            match identities(file.source, input, budget) {
                Some(identities) => own.identities.extend(identities),
                None => {
                    own.may_own_any_leaf |= !certificate_stems.contains(file.stem());
                    own.unknown_stems.insert(file.stem().to_owned());
                }
            }
        }
        own
    }

    fn has_leaf_in(&self, file: &File<'_>) -> bool {
        let name = file.source.name;
        let has_unknown_key = self.may_own_any_leaf || self.unknown_stems.contains(file.stem());
        // `openssl req -x509` marks even a leaf as an authority.
        let is_leaf = |it: &&Certificate| !it.is_authority() || name == SECRET_LEAF;
        let mut leaves = file.found.certificates.iter().filter(is_leaf);
        name != SECRET_AUTHORITY
            && leaves.any(|it| has_unknown_key || self.identities.contains(it.key_identity()))
    }
}

fn identities(source: Source<'_>, input: &Input<'_>, budget: &mut Budget) -> Option<Vec<Vec<u8>>> {
    let found = Objects::in_file(source.bytes, Wanted::CertificatesAndKeys, budget).ok()?;
    let keys = pem_store::open_keys(&found.keys, &Attempt::for_keys(input).ok()?).ok()?;
    keys.into_iter().map(|it| it.key.identity).collect()
}
