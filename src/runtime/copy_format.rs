//! The bytes of a last good copy. Users keep these files, so a format never changes once released.
//!
//! Format 1 is the header line, any number of records, and the SHA-256 hash of all that. A record
//! is three fields, each after its length as four big-endian bytes: the place, the name, the content.
//!
//! A handover adds a record for each step that waits. Its place is `handover/key/` or
//! `handover/authority/`, followed by the step's time in decimal milliseconds since 1970. For a key
//! the content is a hash of its issuers. For an authority it is the DER, and the name is the alias.

use std::time::{Duration, SystemTime};

use zeroize::Zeroizing;

use super::source::Part;
use crate::engine::handover::{Progress, WaitingKey};
use crate::material::digest::Digest;
use crate::material::formats::{Certificate, StoreKind, TrustedEntry};
use crate::material::rules::Leaving;

const HEADER: &[u8] = b"storewatch last good copy, format 1\n";
const HEADER_OF_ANY_FORMAT: &[u8] = b"storewatch last good copy, format ";
const HASH_LENGTH: usize = 32;
const WAITING_KEY: &str = "handover/key/";
const LEAVING_AUTHORITY: &str = "handover/authority/";
const DAMAGED: &str = "it is damaged";

/// One file of a bundle.
pub(super) struct Record<'a> {
    pub place: Vec<u8>,
    /// The file's name within a folder, `.` for the folder itself, and otherwise empty.
    pub name: &'a [u8],
    pub content: &'a [u8],
}

/// The store, the number of its source and the part, as in `key_store/0/password`.
pub(super) fn place(kind: StoreKind, source: usize, part: Part) -> Vec<u8> {
    let part = match part {
        Part::Store => "store",
        Part::Key => "key",
        Part::Password => "password",
        Part::KeyPassword => "key_password",
    };
    format!("{}/{source}/{part}", kind.name()).into_bytes()
}

pub(super) fn progress_records<'a>(
    key: Option<&'a WaitingKey>,
    leaving: &'a [Leaving],
) -> impl Iterator<Item = Record<'a>> {
    let record = |step: &str, due: SystemTime, name, content| {
        let due = due.duration_since(SystemTime::UNIX_EPOCH);
        Record {
            place: format!("{step}{}", due.unwrap_or_default().as_millis()).into_bytes(),
            name,
            content,
        }
    };
    let key = key.map(|it| record(WAITING_KEY, it.until, &[][..], it.issuers.as_bytes()));
    let leaving = leaving.iter().map(move |Leaving { entry, until }| {
        let (alias, der) = (entry.alias().as_bytes(), entry.certificate().der());
        record(LEAVING_AUTHORITY, *until, alias, der)
    });
    key.into_iter().chain(leaving)
}

pub(super) fn progress(records: &[Record<'_>]) -> Result<Progress, &'static str> {
    let mut progress = Progress::default();
    for record in records {
        let due = |step| {
            let digits = str::from_utf8(&record.place).ok()?.strip_prefix(step)?;
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(digits.parse().ok()?))
        };
        if let Some(until) = due(WAITING_KEY) {
            let issuers = Digest(record.content.try_into().map_err(|_| DAMAGED)?);
            progress.key = Some(WaitingKey { issuers, until });
        } else if let Some(until) = due(LEAVING_AUTHORITY) {
            let certificate = Certificate::from_der(record.content).map_err(|_| DAMAGED)?;
            let entry = TrustedEntry::new(String::from_utf8_lossy(record.name), certificate);
            progress.leaving.push(Leaving { entry, until });
        }
    }
    Ok(progress)
}

pub(super) fn encode(records: &[Record<'_>]) -> Zeroizing<Vec<u8>> {
    let fields = records
        .iter()
        .flat_map(|it| [&it.place, it.name, it.content]);
    let length: usize = fields.clone().map(|field| 4 + field.len()).sum();
    // Room for all of it at once, because a buffer that grows leaves unwiped copies behind.
    let mut bytes = Zeroizing::new(Vec::with_capacity(HEADER.len() + length + HASH_LENGTH));
    bytes.extend(HEADER);
    for field in fields {
        let length = u32::try_from(field.len()).expect("files are limited to far less");
        bytes.extend(length.to_be_bytes());
        bytes.extend(field);
    }
    let hash = Digest::of([&bytes[..]]);
    bytes.extend(hash.as_bytes());
    bytes
}

/// The error says what is wrong with the file.
pub(super) fn decode(bytes: &[u8]) -> Result<Vec<Record<'_>>, &'static str> {
    let (hashed, hash) = bytes.split_last_chunk::<HASH_LENGTH>().ok_or(DAMAGED)?;
    let Some(mut rest) = hashed.strip_prefix(HEADER) else {
        return Err(match bytes.starts_with(HEADER_OF_ANY_FORMAT) {
            true => "it is in a format that only a later storewatch reads",
            false => DAMAGED,
        });
    };
    if Digest::of([hashed]).as_bytes() != hash {
        return Err(DAMAGED);
    }
    let mut records = Vec::new();
    while !rest.is_empty() {
        records.push(Record {
            place: field(&mut rest).ok_or(DAMAGED)?.to_vec(),
            name: field(&mut rest).ok_or(DAMAGED)?,
            content: field(&mut rest).ok_or(DAMAGED)?,
        });
    }
    Ok(records)
}

fn field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, after) = rest.split_first_chunk()?;
    *rest = after;
    rest.split_off(..u32::from_be_bytes(*length) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// storewatch wrote it during a handover of one hour. Its times have passed, so only this floor
    /// can still see them.
    const DURING_A_HANDOVER: &[u8] =
        include_bytes!("../../tests/reloader/copies/format-1-handover/test-b6dadbc2d314f8a8.bak");

    #[test]
    fn a_handover_in_format_1_opens_whole() {
        let records = decode(DURING_A_HANDOVER).unwrap();
        let Progress { key, leaving } = progress(&records).unwrap();
        let time = |millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        assert_eq!(key.unwrap().until, time(1_798_686_287_143));
        let leaving = leaving
            .iter()
            .map(|Leaving { entry, until }| (entry.alias(), entry.certificate().subject(), *until));
        let expected = ("ca.crt", "CN=Old CA", time(1_798_688_087_143));
        assert_eq!(leaving.collect::<Vec<_>>(), [expected]);
    }
}
