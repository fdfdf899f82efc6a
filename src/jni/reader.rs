//! Has `JvmReader.java` read a store, and turns its answer into what the checks need.

use parking_lot::Mutex;
use zeroize::Zeroizing;

use super::handles::{self, Object};
use super::upcall::Handler;
use super::wire::{Reader, Writer};
use crate::material::formats::{self, Contents, Input, Password};
use crate::runtime::source::Errand;
use crate::{Certificate, KeyEntry, Result, StoreKind, TrustedEntry};

/// With `always` the store has a declared type. Otherwise the JVM gets only the formats it knows.
pub(super) fn read(
    handler: Handler,
    kind: StoreKind,
    input: &Input<'_>,
    always: bool,
    is_lenient: bool,
) -> Result<Contents> {
    let file = input.store.file();
    let jvm_type = file.and_then(|file| formats::jvm_type(file.bytes));
    let Some(file) = file.filter(|_| always || jvm_type.is_some()) else {
        return match is_lenient {
            true => formats::read_lenient(kind, input),
            false => formats::read(kind, input),
        };
    };
    formats::try_passwords(input, |input| {
        let mut out = Writer::default();
        out.bytes(kind.name()).optional(jvm_type).bytes(file.bytes);
        for password in [input.password, input.key_password] {
            let text = password.map(Password::text).transpose()?;
            out.optional(text.as_deref());
        }
        out.optional(input.alias);
        handler.ask(&out, contents)
    })
}

/// Has Java start a thread that comes back for the errand.
pub(super) fn lend_thread(lender: Handler, errand: Errand) {
    let handle = handles::add(Object::Errand(Mutex::new(Some(errand))));
    // Java answers with a flag, since a handler that is gone succeeds too.
    let started = lender.ask(Writer::default().number(handle), |reply| reply.flag());
    if started.is_err() {
        handles::free(handle);
    }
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
