//! Tells the format of a file from its content.

use super::ber::{self, CONTEXT_0, Element, SEQUENCE};
use super::{cut_short, for_the_jvm};
use crate::error::{Error, ErrorCode, Result};

/// A format that the core reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Jks,
    Pkcs12,
    Der,
    /// Whatever is none of the others. It may turn out to have no block.
    Pem,
}

impl Format {
    pub(crate) fn of(bytes: &[u8]) -> Result<Self> {
        match (jvm_type(bytes), bytes) {
            (Some("JKS"), _) => Ok(Self::Jks),
            (Some("PKCS12"), _) => Ok(Self::Pkcs12),
            (Some(other), _) => Err(for_the_jvm(other)),
            (None, []) => Err(Error::new(
                ErrorCode::Truncated,
                "the file is empty. Write it again, and check that the disk is not full.",
            )),
            (None, [_] | [_, _] | [_, _, _]) => Err(cut_short()),
            // Text can start with 0x30 too, the digit zero, but does not go on like this.
            (
                None,
                [0x30, 0x80..=0x84, ..] | [0x30, _, 2 | 6, ..] | [0x30, _, 0x30, _, 2 | 6, ..],
            ) => Ok(Self::Der),
            _ => Ok(Self::Pem),
        }
    }
}

/// The type under which a JVM's `KeyStore` reads these bytes, if there is one.
pub(crate) fn jvm_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xfe, 0xed, 0xfe, 0xed, ..] => Some("JKS"),
        [0xce, 0xce, 0xce, 0xce, ..] => Some("JCEKS"),
        [0, 0, 0, 1 | 2, ..] => Some("BKS"),
        _ if is_pkcs12(bytes) => Some("PKCS12"),
        _ => ber::peek(bytes).is_some_and(is_bcfks).then_some("BCFKS"),
    }
}

/// Whether a file that starts with these bytes is refused until its last byte is written.
pub(crate) fn shows_when_incomplete(bytes: &[u8]) -> bool {
    matches!(Format::of(bytes), Ok(Format::Jks | Format::Pkcs12))
}

/// Whether the bytes start with a sequence, and that with version 3.
fn is_pkcs12(bytes: &[u8]) -> bool {
    let header = match *bytes {
        [SEQUENCE, 0..=0x80, ..] => 2,
        [SEQUENCE, length, ..] => 2 + usize::from(length & 0x7f),
        _ => return false,
    };
    matches!(bytes.get(header..), Some([ber::INTEGER, 1, 3, ..]))
}

/// Its data and its integrity check. OpenSSL's trust settings differ in starting with identifiers.
fn is_bcfks(store: Element<'_>) -> bool {
    let fields: Vec<_> = store.fields().take(3).collect();
    let [data, check] = fields[..] else {
        return false;
    };
    store.tag == SEQUENCE
        && matches!(check.tag, SEQUENCE | CONTEXT_0)
        && data.sequence().is_ok_and(|mut data| data.oid().is_err())
}
