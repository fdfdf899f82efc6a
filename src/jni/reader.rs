//! Has `JvmReader.java` read a store, and turns its answer into what the checks need.

use zeroize::Zeroizing;

use super::upcall::Handler;
use super::wire::{Reader, Writer};
use crate::material::formats::{Contents, Input, Password};
use crate::{Certificate, KeyEntry, Result, StoreKind, TrustedEntry};

/// With `lenient`, Java also takes the complete blocks of a damaged PEM file.
pub(super) fn read(
    handler: Handler,
    kind: StoreKind,
    input: &Input<'_>,
    lenient: bool,
) -> Result<Contents> {
    let mut out = Writer::default();
    out.bytes(kind.name()).flag(lenient);
    out.bytes(input.store.file().map_or(&[][..], |file| file.bytes));
    out.optional(input.key_file.map(|file| file.bytes));
    for password in [input.password, input.key_password] {
        let text = password.map(Password::text).transpose()?;
        out.optional(text.as_deref());
    }
    out.optional(input.alias);
    handler.ask(&out, contents)
}

/// The JVM's verdict counts, so an entry that only the JVM can parse is served unchecked.
fn contents(reply: &mut Reader<'_>) -> Result<Contents> {
    let mut contents = Contents::default();
    let mut unchecked = 0;
    for entry in reply.list(key)? {
        match entry {
            Some(entry) => contents.keys.push(entry),
            None => unchecked += 1,
        }
    }
    for (alias, der) in reply.list(|reply| Ok((reply.text()?, reply.bytes()?)))? {
        match Certificate::from_der(der) {
            Ok(certificate) => contents.trusted.push(TrustedEntry::new(alias, certificate)),
            Err(_) => unchecked += 1,
        }
    }
    if unchecked > 0 {
        contents.warnings.push(format!(
            "only the JVM can parse {unchecked} of its entries, so these are served unchecked."
        ));
    }
    contents.host_token = reply.number()?.try_into().ok();
    Ok(contents)
}

fn key(reply: &mut Reader<'_>) -> Result<Option<KeyEntry>> {
    let alias = reply.text()?;
    let key = Zeroizing::new(reply.optional_bytes()?.unwrap_or_default().to_vec());
    let chain = reply.list(Reader::bytes)?.into_iter();
    let chain: Vec<_> = chain
        .map_while(|der| Certificate::from_der(der).ok())
        .collect();
    let entry = KeyEntry::new(alias, key, chain.clone());
    // A key of a kind that we do not know is treated like one that cannot be exported.
    Ok(entry
        .or_else(|_| KeyEntry::new(alias, Vec::new(), chain))
        .ok())
}
