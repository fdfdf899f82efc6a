//! Reads PEM as Kafka does, so that a broker which starts without storewatch also starts with it.
//!
//! The complete blocks count, the certificates stay in their order, and the key is not examined.

use super::alias::choose;
use super::encrypted::{Encrypted, StoredKey};
use super::key::PrivateKey;
use super::password::Attempt;
use super::work::Budget;
use super::{
    Certificate, Contents, Format, Input, KeyEntry, Secret, StoreKind, TrustedEntry, ber, damaged,
    pem, read, require_entries, try_passwords,
};
use crate::error::Result;

/// Anything but a key store or a trust store in one PEM file is read as usual.
pub(crate) fn read_lenient(kind: StoreKind, input: &Input<'_>) -> Result<Contents> {
    let file = input
        .store
        .file()
        .filter(|file| Format::of(file.bytes) == Ok(Format::Pem));
    let (Some(file), StoreKind::KeyStore | StoreKind::TrustStore) = (file, kind) else {
        return read(kind, input);
    };
    let mut budget = Budget::default();
    let certificates = blocks(file.bytes, "CERTIFICATE", &mut budget)?;
    let certificates = certificates.iter().map(|der| Certificate::from_der(der));
    let certificates = certificates.collect::<Result<Vec<_>>>()?;
    let mut contents = Contents::default();
    if kind == StoreKind::KeyStore {
        let bytes = input.key_file.unwrap_or(file).bytes;
        let key = try_passwords(input, |input| only_key(bytes, input, budget.clone()))?;
        let entry = KeyEntry::from_parsed("1".to_owned(), Some(key), certificates)?;
        contents.keys = choose(vec![entry], input.alias, KeyEntry::alias)?;
    } else {
        let numbered = certificates.into_iter().zip(1_u64..);
        let trusted = numbered.map(|(each, number)| TrustedEntry::new(number.to_string(), each));
        contents.trusted = choose(trusted.collect(), input.alias, TrustedEntry::alias)?;
        // Damage elsewhere in the file must not lift a revocation.
        let lists = blocks(file.bytes, "X509 CRL", &mut budget)?;
        let lists = lists
            .iter()
            .map(|der| super::RevocationList::parse(ber::parse(der)?));
        contents.lists = lists.flatten().collect();
    }
    require_entries(kind, &contents)?;
    Ok(contents)
}

fn only_key(bytes: &[u8], input: &Input<'_>, mut budget: Budget) -> Result<PrivateKey> {
    let plain = blocks(bytes, "PRIVATE KEY", &mut budget)?;
    let mut keys: Vec<_> = plain.into_iter().map(StoredKey::Plain).collect();
    for der in blocks(bytes, "ENCRYPTED PRIVATE KEY", &mut budget)? {
        let key = Encrypted::parse(ber::parse(&der)?.sequence()?, &mut budget)?;
        keys.push(StoredKey::Encrypted(key));
    }
    let [key] = &keys[..] else {
        let count = keys.len();
        return Err(damaged(format_args!(
            "it holds {count} PKCS#8 keys instead of one"
        )));
    };
    let der = key.decrypt(&Attempt::for_keys(input)?, "the private key")?;
    PrivateKey::parse(der).or_else(|_| PrivateKey::unchecked(der))
}

fn blocks(bytes: &[u8], label: &str, budget: &mut Budget) -> Result<Vec<Secret>> {
    let mut blocks = Vec::new();
    pem::each_complete_block(bytes, |block| {
        if block.label == label {
            budget.item()?;
            blocks.push(block.decode()?);
        }
        Ok(())
    })?;
    Ok(blocks)
}
