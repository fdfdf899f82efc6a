//! Just enough ASN.1 to walk a store.
//!
//! PKCS12 and PKCS#7 may be BER, with open-ended lengths and strings in pieces, which the DER
//! libraries refuse. Nothing here allocates by a length that the input claims.

use std::borrow::Cow;

use x509_parser::asn1_rs::Oid;
use zeroize::Zeroizing;

use super::{Secret, cut_short, damaged};
use crate::error::{Error, ErrorCode, Result};

pub(super) const BOOLEAN: u8 = 0x01;
pub(super) const INTEGER: u8 = 0x02;
pub(super) const BIT_STRING: u8 = 0x03;
pub(super) const OCTET_STRING: u8 = 0x04;
pub(super) const OID: u8 = 0x06;
pub(super) const UTF8_STRING: u8 = 0x0c;
pub(super) const UTC_TIME: u8 = 0x17;
pub(super) const GENERALIZED_TIME: u8 = 0x18;
pub(super) const BMP_STRING: u8 = 0x1e;
pub(super) const SEQUENCE: u8 = 0x30;
pub(super) const SET: u8 = 0x31;
pub(super) const CONTEXT_0: u8 = 0xa0;
pub(super) const CONTEXT_1: u8 = 0xa1;

const CONSTRUCTED: u8 = 0x20;
const END_OF_CONTENT: &[u8] = &[0, 0];
const MAX_DEPTH: usize = 64;
const MAX_OID_BYTES: usize = 128;

/// One value, whose nesting has been checked.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub tag: u8,
    pub content: &'a [u8],
    /// The content with its tag and length.
    pub raw: &'a [u8],
}

/// Reads the value at the start of a file, and returns what follows it too.
pub(super) fn split(bytes: &[u8]) -> Result<(Element<'_>, &[u8])> {
    Ok(element(bytes, 1, true)?)
}

/// Reads the value at the start of a field, where running out of bytes is damage and not a cut.
pub(super) fn parse(bytes: &[u8]) -> Result<Element<'_>> {
    Ok(element(bytes, 1, true).map_err(Fault::inside)?.0)
}

/// Reads the outermost value alone, for bytes that are checked elsewhere.
pub(super) fn peek(bytes: &[u8]) -> Option<Element<'_>> {
    Fields(bytes).next()
}

/// Skips what writers leave after a value: the rest of a buffer, of a flash page, or a line end.
pub(super) fn skip_padding(bytes: &[u8]) -> &[u8] {
    let is_padding = |byte: &&u8| matches!(byte, 0 | 0x1a | 0xff) || byte.is_ascii_whitespace();
    &bytes[bytes.iter().take_while(is_padding).count()..]
}

/// Tells a decrypted structure from the noise that a wrong password gives.
pub(super) fn is_one_sequence(bytes: &[u8]) -> bool {
    bytes.first() == Some(&SEQUENCE)
        && match element(bytes, 1, true) {
            Ok((_, rest)) => skip_padding(rest).is_empty(),
            Err(fault) => matches!(fault, Fault::TooDeep),
        }
}

/// Writes one DER value.
pub(super) fn encode(tag: u8, parts: &[&[u8]]) -> Secret {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let digits = length.to_be_bytes();
    let mut der = Zeroizing::new(Vec::with_capacity(2 + digits.len() + length));
    der.push(tag);
    if length < 0x80 {
        der.push(length as u8);
    } else {
        let digits = without_leading_zeros(&digits);
        der.push(0x80 | digits.len() as u8);
        der.extend_from_slice(digits);
    }
    for part in parts {
        der.extend_from_slice(part);
    }
    der
}

/// The digits of a big-endian number. Zero keeps one.
pub(super) fn without_leading_zeros(mut digits: &[u8]) -> &[u8] {
    while let [0, _, ..] = digits {
        digits = &digits[1..];
    }
    digits
}

impl<'a> Element<'a> {
    /// The values inside this one.
    pub fn fields(self) -> Fields<'a> {
        Fields(self.content)
    }

    pub fn sequence(self) -> Result<Fields<'a>> {
        match self.tag {
            SEQUENCE => Ok(self.fields()),
            _ => Err(Fault::Invalid.into()),
        }
    }

    /// The bytes of a string, joined if it was written in pieces.
    pub fn octets(self) -> Result<Secret> {
        let mut joined = Zeroizing::new(Vec::with_capacity(self.content.len()));
        let mut rest = self.raw;
        // The pieces of nested pieces lie in order, so one flat pass finds them all.
        while !rest.is_empty() {
            let (tag, length, after) = header(rest)?;
            let length = length.filter(|_| tag & CONSTRUCTED == 0).unwrap_or(0);
            let (piece, after) = after.split_at_checked(length).ok_or(Fault::Invalid)?;
            joined.extend_from_slice(piece);
            rest = after;
        }
        Ok(joined)
    }

    /// An object identifier in dotted form.
    pub fn oid(self) -> Result<String> {
        if self.tag != OID || !(1..=MAX_OID_BYTES).contains(&self.content.len()) {
            return Err(Fault::Invalid.into());
        }
        Ok(Oid::new(Cow::Borrowed(self.content)).to_id_string())
    }

    /// A count. One too large for the type becomes its maximum, which every limit refuses.
    pub fn unsigned(self) -> u64 {
        self.content.iter().fold(0, |count: u64, &digit| {
            count.saturating_mul(256).saturating_add(digit.into())
        })
    }
}

/// A cursor over the values inside a constructed one.
#[derive(Clone)]
pub(super) struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    pub fn field(&mut self) -> Result<Element<'a>> {
        Ok(self.next().ok_or(Fault::Invalid)?)
    }

    /// The next value, if it has this tag.
    pub fn optional(&mut self, tag: u8) -> Option<Element<'a>> {
        let found = *self.0.first()?;
        let in_pieces = matches!(tag, OCTET_STRING | BMP_STRING) && found == tag | CONSTRUCTED;
        (found == tag || in_pieces).then(|| self.next())?
    }

    pub fn required(&mut self, tag: u8) -> Result<Element<'a>> {
        Ok(self.optional(tag).ok_or(Fault::Invalid)?)
    }

    pub fn sequence(&mut self) -> Result<Fields<'a>> {
        self.field()?.sequence()
    }

    /// The value inside an explicit `[0]`.
    pub fn explicit(&mut self) -> Result<Element<'a>> {
        self.required(CONTEXT_0)?.fields().field()
    }

    pub fn oid(&mut self) -> Result<String> {
        self.field()?.oid()
    }

    pub fn unsigned(&mut self) -> Result<u64> {
        Ok(self.required(INTEGER)?.unsigned())
    }

    pub fn integer(&mut self) -> Result<&'a [u8]> {
        Ok(without_leading_zeros(self.required(INTEGER)?.content))
    }

    pub fn octets(&mut self) -> Result<Secret> {
        self.required(OCTET_STRING)?.octets()
    }

    /// A bit string of whole bytes.
    pub fn bits(&mut self) -> Result<&'a [u8]> {
        let content = self.required(BIT_STRING)?.content;
        Ok(content.get(1..).ok_or(Fault::Invalid)?)
    }

    /// The identifier of an algorithm, and its parameters.
    pub fn algorithm(&mut self) -> Result<(String, Fields<'a>)> {
        let mut fields = self.sequence()?;
        Ok((fields.oid()?, fields))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Element<'a>;

    fn next(&mut self) -> Option<Element<'a>> {
        // The outermost value was checked throughout, so only the end of the content fails here.
        let (element, rest) = element(self.0, 1, false).ok()?;
        self.0 = rest;
        Some(element)
    }
}

#[derive(Clone, Copy)]
enum Fault {
    Short,
    Invalid,
    TooDeep,
}

impl Fault {
    fn inside(self) -> Self {
        match self {
            Self::Short => Self::Invalid,
            other => other,
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Short => cut_short(),
            Fault::Invalid => damaged("its ASN.1 structure is not valid"),
            Fault::TooDeep => Error::new(
                ErrorCode::LimitExceeded,
                format_args!(
                    "its ASN.1 is nested deeper than the limit of {MAX_DEPTH}. \
                     Export it again with keytool or OpenSSL."
                ),
            ),
        }
    }
}

/// The tag, the length unless it is open-ended, and what follows them.
fn header(bytes: &[u8]) -> Result<(u8, Option<usize>, &[u8]), Fault> {
    let &[tag, first, ref rest @ ..] = bytes else {
        return Err(Fault::Short);
    };
    match first {
        // No format read here has a tag number above 30.
        _ if tag & 0x1f == 0x1f => Err(Fault::Invalid),
        0..=0x7f => Ok((tag, Some(first.into()), rest)),
        0x80 if tag & CONSTRUCTED != 0 => Ok((tag, None, rest)),
        0x81..=0x88 => {
            let split = rest.split_at_checked((first & 0x7f).into());
            let (digits, rest) = split.ok_or(Fault::Short)?;
            let length = digits.iter().fold(0, |length: usize, &digit| {
                length.saturating_mul(256).saturating_add(digit.into())
            });
            Ok((tag, Some(length), rest))
        }
        _ => Err(Fault::Invalid),
    }
}

fn element(bytes: &[u8], depth: usize, check_inside: bool) -> Result<(Element<'_>, &[u8]), Fault> {
    if depth > MAX_DEPTH {
        return Err(Fault::TooDeep);
    }
    let (tag, length, body) = header(bytes)?;
    let (content, rest) = if let Some(length) = length {
        let (content, rest) = body.split_at_checked(length).ok_or(Fault::Short)?;
        let mut inside = content;
        while check_inside && tag & CONSTRUCTED != 0 && !inside.is_empty() {
            inside = element(inside, depth + 1, true).map_err(Fault::inside)?.1;
        }
        (content, rest)
    } else {
        let mut inside = body;
        while !inside.starts_with(END_OF_CONTENT) {
            inside = element(inside, depth + 1, check_inside)?.1;
        }
        let content = &body[..body.len() - inside.len()];
        (content, &inside[END_OF_CONTENT.len()..])
    };
    let raw = &bytes[..bytes.len() - rest.len()];
    Ok((Element { tag, content, raw }, rest))
}
