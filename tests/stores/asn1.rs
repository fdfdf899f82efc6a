//! Writes what no tool at hand will: BER, PBMAC1, and costs that would take minutes to produce.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use x509_parser::asn1_rs::Oid;

pub const DATA: &str = "1.2.840.113549.1.7.1";
pub const HMAC_SHA256: &str = "1.2.840.113549.2.9";
pub const SALT: &[u8] = b"saltsalt";

pub fn value(tag: u8, content: &[u8]) -> Vec<u8> {
    let length = content.len().to_be_bytes();
    let digits = &length[content.len().leading_zeros() as usize / 8..];
    match content.len() {
        short @ 0..0x80 => [&[tag, short as u8], content].concat(),
        _ => [&[tag, 0x80 | digits.len() as u8], digits, content].concat(),
    }
}

pub fn sequence(fields: &[&[u8]]) -> Vec<u8> {
    value(0x30, &fields.concat())
}

pub fn octets(bytes: &[u8]) -> Vec<u8> {
    value(4, bytes)
}

pub fn integer(number: u128) -> Vec<u8> {
    let unused = (number.leading_zeros() as usize - 1) / 8;
    value(2, &number.to_be_bytes()[unused..])
}

pub fn oid(dotted: &str) -> Vec<u8> {
    value(6, dotted.parse::<Oid<'_>>().unwrap().as_bytes())
}

/// An identifier followed by an explicit `[0]`, as PKCS#7 contents and PKCS12 bags are.
pub fn typed(dotted: &str, content: &[u8]) -> Vec<u8> {
    sequence(&[&oid(dotted), &value(0xa0, content)])
}

pub fn pbkdf2(iterations: u128) -> Vec<u8> {
    let hmac = sequence(&[&oid(HMAC_SHA256)]);
    let parameters = sequence(&[&octets(SALT), &integer(iterations), &integer(32), &hmac]);
    sequence(&[&oid("1.2.840.113549.1.5.12"), &parameters])
}

/// An encrypted key of noise, which asks for this derivation.
pub fn encrypted_key(derivation: &[u8]) -> Vec<u8> {
    let aes = sequence(&[&oid("2.16.840.1.101.3.4.1.42"), &octets(&[0; 16])]);
    let pbes2 = sequence(&[
        &oid("1.2.840.113549.1.5.13"),
        &sequence(&[derivation, &aes]),
    ]);
    sequence(&[&pbes2, &octets(&[0; 32])])
}

/// The part of a PKCS12 store that its MAC covers.
pub fn safes(bags: &[u8]) -> Vec<u8> {
    sequence(&[&typed(DATA, &octets(&sequence(&[bags])))])
}

pub fn pkcs12(safes: &[u8], mac: &[u8]) -> Vec<u8> {
    sequence(&[&integer(3), &typed(DATA, &octets(safes)), mac])
}

pub fn pem(label: &str, der: &[u8]) -> String {
    let base64 = STANDARD.encode(der);
    format!("-----BEGIN {label}-----\n{base64}\n-----END {label}-----\n")
}

/// The tag and content of each DER value in a row.
pub fn values(mut der: &[u8]) -> Vec<(u8, &[u8])> {
    let mut values = Vec::new();
    while let &[tag, first, ref rest @ ..] = der {
        let (digits, rest) = rest.split_at(first.saturating_sub(0x80).into());
        let long = digits
            .iter()
            .fold(0, |sum, &digit| sum << 8 | usize::from(digit));
        let (content, rest) = rest.split_at(if first < 0x80 { first.into() } else { long });
        values.push((tag, content));
        der = rest;
    }
    values
}

/// Leaves every length open and cuts long strings into pieces, as a streaming writer does.
///
/// `levels` is how many layers of PKCS12 content, wrapped in strings, are rewritten too.
pub fn to_ber(der: &[u8], levels: u8) -> Vec<u8> {
    let open = |tag: u8, content: &[u8]| [&[tag | 0x20, 0x80], content, &[0, 0]].concat();
    let pieces = |bytes: &[u8]| bytes.chunks(50).flat_map(octets).collect::<Vec<_>>();
    let rewrite = |(tag, content): (u8, &[u8])| match tag {
        4 if levels > 0 && content.starts_with(&[0x30, 0x82]) => {
            open(tag, &pieces(&to_ber(content, levels - 1)))
        }
        4 | 0x80 if content.len() > 50 => open(tag, &pieces(content)),
        _ if tag & 0x20 != 0 => open(tag, &to_ber(content, levels)),
        _ => value(tag, content),
    };
    values(der).into_iter().flat_map(rewrite).collect()
}
