//! The JVM's own key store format.

use zeroize::Zeroizing;

use super::algorithm::unsupported_algorithm;
use super::alias::choose;
use super::kdf::Hash;
use super::password::Attempt;
use super::work::Budget;
use super::{
    Certificate, Contents, Input, KeyEntry, Secret, StoreKind, TrustedEntry, ber, chain, cut_short,
    damaged, unsupported,
};
use crate::error::Result;

const KEY_ENTRY: u32 = 1;
const TRUSTED_ENTRY: u32 = 2;
const KEY_PROTECTOR: &str = "1.3.6.1.4.1.42.2.17.1.1";
const CHECKSUM_SALT: &[u8] = b"Mighty Aphrodite";
const SHA1_BYTES: usize = 20;

struct Entry<'a> {
    alias: String,
    key: Option<&'a [u8]>,
    certificates: Vec<Certificate>,
}

pub(super) fn read(
    kind: StoreKind,
    bytes: &[u8],
    input: &Input<'_>,
    budget: &mut Budget,
) -> Result<Contents> {
    let mut entries = entries(bytes, &Attempt::for_store(input)?, budget)?;
    let mut contents = Contents::default();
    if kind == StoreKind::TrustStore {
        // As in the JVM, the leaf of a key entry is trusted too.
        let trusted = entries.into_iter().filter_map(|entry| {
            let certificate = entry.certificates.into_iter().next()?;
            Some(TrustedEntry::new(entry.alias, certificate))
        });
        contents.trusted = choose(trusted.collect(), input.alias, TrustedEntry::alias)?;
        return Ok(contents);
    }

    let password = Attempt::for_keys(input)?;
    let mut alone = Vec::new();
    entries.retain(|entry| entry.key.is_some());
    for entry in choose(entries, input.alias, |entry| &entry.alias)? {
        let Some(key) = entry.key.filter(|_| !entry.certificates.is_empty()) else {
            alone.push(entry.alias);
            continue;
        };
        let key = recover(key, &password)?
            .ok_or_else(|| password.refused_by(&format!("the key \"{}\"", entry.alias)))?;
        let entry = KeyEntry::new(entry.alias, key, entry.certificates)?;
        contents.keys.push(entry);
    }
    chain::leave_out(&alone, &mut contents)?;
    Ok(contents)
}

fn entries<'a>(
    bytes: &'a [u8],
    password: &Attempt<'_>,
    budget: &mut Budget,
) -> Result<Vec<Entry<'a>>> {
    let mut reader = Reader(bytes);
    let (_magic, version) = (reader.number()?, reader.number()?);
    if !matches!(version, 1 | 2) {
        return Err(unsupported(format_args!("JKS version {version}")));
    }
    // Counts come from the file, so nothing is reserved by them.
    let mut entries = Vec::new();
    for _ in 0..reader.number()? {
        entries.push(reader.entry(version, budget)?);
    }
    let covered = &bytes[..bytes.len() - reader.0.len()];
    let checksum = reader.take(SHA1_BYTES)?;
    // As in the JVM, a store that is opened without a password is not checked.
    if password.is_given() && !sha1_matches(&[&password.utf16(), CHECKSUM_SALT, covered], checksum)
    {
        return Err(password.refused_by("the store"));
    }
    Ok(entries)
}

/// Undoes the JDK's key protection, which no maintained crate reads safely. Nothing means a wrong
/// password.
fn recover(protected: &[u8], password: &Attempt<'_>) -> Result<Option<Secret>> {
    let mut fields = ber::parse(protected)?.sequence()?;
    let (oid, _) = fields.algorithm()?;
    if oid != KEY_PROTECTOR {
        return Err(unsupported_algorithm("key protection", &oid));
    }
    let data = fields.octets()?;
    if data.len() <= 2 * SHA1_BYTES {
        return Err(damaged("a protected key is too short"));
    }
    let (salt, rest) = data.split_at(SHA1_BYTES);
    let (key, checksum) = rest.split_at(rest.len() - SHA1_BYTES);
    let password = password.utf16();
    let mut key = Zeroizing::new(key.to_vec());
    let mut mask = Zeroizing::new(salt.to_vec());
    for block in key.chunks_mut(SHA1_BYTES) {
        mask = Hash::Sha1.digest(&[&password, &mask]);
        for (byte, mask) in block.iter_mut().zip(mask.iter()) {
            *byte ^= mask;
        }
    }
    Ok(sha1_matches(&[&password, &key], checksum).then_some(key))
}

fn sha1_matches(parts: &[&[u8]], checksum: &[u8]) -> bool {
    // A fuzzer cannot forge a checksum, and must reach the code behind it.
    *Hash::Sha1.digest(parts) == checksum || cfg!(fuzzing)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn entry(&mut self, version: u32, budget: &mut Budget) -> Result<Entry<'a>> {
        let tag = self.number()?;
        if !matches!(tag, KEY_ENTRY | TRUSTED_ENTRY) {
            return Err(damaged("a JKS entry is neither a key nor a certificate"));
        }
        let alias = simd_cesu8::mutf8::decode_lossy(self.text()?).into_owned();
        let _created = self.take(8)?;
        let (key, count) = match tag {
            KEY_ENTRY => {
                budget.item()?;
                (Some(self.block()?), self.number()?)
            }
            _ => (None, 1),
        };
        let mut certificates = Vec::new();
        for _ in 0..count {
            budget.item()?;
            if version == 2 {
                let _certificate_type = self.text()?;
            }
            certificates.push(Certificate::from_der(self.block()?)?);
        }
        Ok(Entry {
            alias,
            key,
            certificates,
        })
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    fn digits(&mut self, count: usize) -> Result<u32> {
        let digits = self.take(count)?.iter();
        Ok(digits.fold(0, |number, &digit| number << 8 | u32::from(digit)))
    }

    fn number(&mut self) -> Result<u32> {
        self.digits(4)
    }

    fn text(&mut self) -> Result<&'a [u8]> {
        let length = self.digits(2)?;
        self.take(length as usize)
    }

    fn block(&mut self) -> Result<&'a [u8]> {
        let length = self.number()?;
        self.take(length as usize)
    }
}
