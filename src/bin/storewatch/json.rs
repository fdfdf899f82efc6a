//! The output for programs. Fields may be added, but never change.

use std::io::{self, Write};

use serde_json::{Value, json};
use storewatch::{
    Certificate, ErrorCode, Generation, KeyEntry, RevocationList, StoreKind, TrustedEntry,
};

use crate::text::{is_printable, timestamp};

/// Writes one line. JSON asks for few escapes, but a terminal or a line reader obeys many more.
pub fn write(out: &mut impl Write, value: &Value) -> io::Result<()> {
    let mut line = String::new();
    for character in value.to_string().chars() {
        if is_printable(character) {
            line.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            line += &format!("\\u{unit:04x}");
        }
    }
    writeln!(out, "{line}")
}

pub fn accepted(generation: &Generation) -> Value {
    let mut object = json!({
        "keys": Value::from_iter(generation.keys().iter().map(key)),
        "trusted": Value::from_iter(generation.trusted().iter().map(trusted)),
        "warnings": generation.warnings(),
    });
    if generation.has(StoreKind::RevocationList) || !generation.revocation_lists().is_empty() {
        object["revocation_lists"] = generation.revocation_lists().iter().map(list).collect();
    }
    object
}

pub fn refused(code: Option<ErrorCode>, message: &str) -> Value {
    json!({ "error": { "code": code.map(ErrorCode::name), "message": message } })
}

fn key(entry: &KeyEntry) -> Value {
    let mut object = chain(entry.leaf(), &entry.chain()[1..]);
    object["alias"] = entry.alias().into();
    object
}

pub fn chain(leaf: &Certificate, issuers: &[Certificate]) -> Value {
    let mut object = certificate(leaf);
    object["issuers"] = issuers.iter().map(certificate).collect();
    object
}

fn trusted(entry: &TrustedEntry) -> Value {
    let mut object = certificate(entry.certificate());
    object["alias"] = entry.alias().into();
    object
}

fn certificate(certificate: &Certificate) -> Value {
    json!({
        "subject": certificate.subject(),
        "names": certificate.names(),
        "issuer": certificate.issuer(),
        "serial": certificate.serial(),
        "not_before": timestamp(certificate.not_before()),
        "not_after": timestamp(certificate.not_after()),
        "fingerprint": certificate.fingerprint(),
    })
}

fn list(list: &RevocationList) -> Value {
    json!({
        "issuer": list.issuer(),
        "this_update": timestamp(list.this_update()),
        "next_update": list.next_update().map(timestamp),
    })
}
