//! Recognises a key that was given where its path belongs, so that no message repeats it.

use std::ffi::OsStr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// What to tell the user in its place.
pub(crate) const REMEDY: &str = "the content of a key or store was given in place of a path, so it is \
                                 not shown. Save it in a file, and name that file.";

/// The length of the smallest key in base64, an Ed25519 one.
const SHORTEST_KEY: usize = 64;

/// Whether the text holds PEM, or a key or store in base64, as a Kubernetes Secret has it.
///
/// A caller may have put a folder or a flag in front, so it need not be at the start.
pub(crate) fn is_in(text: &OsStr) -> bool {
    let text = text.to_string_lossy();
    let separators = text.match_indices(['/', '=', ':', '"', '\'', ' ', '\n']);
    // The base64 of a JKS store itself starts with a slash.
    let mut starts = separators.flat_map(|(at, _)| [at, at + 1]).chain([0]);
    text.contains("-----BEGIN")
        || text.contains("PRIVATE KEY-----")
        || starts.any(|start| starts_with_encoded_store(&text.as_bytes()[start..]))
}

fn starts_with_encoded_store(text: &[u8]) -> bool {
    let start = text.get(..SHORTEST_KEY).map(|start| STANDARD.decode(start));
    let Some(Ok(bytes)) = start else {
        return false;
    };
    match bytes[..] {
        // A sequence that starts with a version or an algorithm: a key in DER, or PKCS12.
        [0x30, 0x82, _, _, 2 | 0x30, ..] | [0x30, 0x81, _, 2 | 0x30, ..] => true,
        [0x30, _, 2, 1, ..] => true,
        // JKS and JCEKS.
        [0xfe, 0xed, 0xfe, 0xed, ..] | [0xce, 0xce, 0xce, 0xce, ..] => true,
        _ => [&b"-----BEGIN"[..], b"Bag Attributes"]
            .iter()
            .any(|mark| bytes.trim_ascii_start().starts_with(mark)),
    }
}
