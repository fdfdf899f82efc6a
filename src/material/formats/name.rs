//! Distinguished names, to show and to compare.

use std::fmt::{Display, Write};
use std::hash::{Hash, Hasher};

use encoding_rs::{UTF_16BE, WINDOWS_1252};

use super::ber::{self, Element};
use crate::error::Result;

/// A subject or an issuer. As in a TLS stack, case, spacing and string type do not tell two apart.
#[derive(Clone)]
pub(crate) struct Name {
    text: String,
    folded: String,
}

impl Name {
    pub(super) fn parse(name: Element<'_>) -> Result<Self> {
        let (mut texts, mut foldeds) = (Vec::new(), Vec::new());
        for part in name.sequence()? {
            let (mut text, mut folded) = (Vec::new(), Vec::new());
            for attribute in part.fields() {
                let mut attribute = attribute.sequence()?;
                let oid = attribute.oid()?;
                let (key, value) = (abbreviation(&oid), decode(attribute.field()?));
                let words: Vec<_> = value.split_whitespace().collect();
                text.push(format!("{key}={}", escape(&value)));
                folded.push(format!("{key}={}", escape(&words.join(" ").to_lowercase())));
            }
            folded.sort();
            texts.push(text.join("+"));
            foldeds.push(folded.join("+"));
        }
        texts.reverse();
        Ok(Self {
            text: texts.join(","),
            folded: foldeds.join(","),
        })
    }

    /// The name as RFC 4514 orders it, such as `CN=broker-1,O=Example`.
    pub(super) fn text(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.folded == other.folded
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.folded.hash(state);
    }
}

/// Joins names for a message, and only counts those that would make it unreadable.
pub(crate) fn listing(names: impl IntoIterator<Item = impl Display>) -> String {
    const MAX_NAMED: usize = 25;
    let mut names = names.into_iter();
    let named = names.by_ref().take(MAX_NAMED).map(|name| name.to_string());
    let named = named.collect::<Vec<_>>().join("; ");
    match names.count() {
        0 => named,
        more => format!("{named}; and {more} more"),
    }
}

pub(crate) fn hex(bytes: &[u8], separator: &str) -> String {
    let mut text = String::with_capacity(bytes.len() * (2 + separator.len()));
    for byte in bytes {
        let separator = if text.is_empty() { "" } else { separator };
        let _ = write!(text, "{separator}{byte:02x}");
    }
    text
}

fn decode(value: Element<'_>) -> String {
    const TELETEX_STRING: u8 = 0x14;
    let bytes = value.content;
    match value.tag {
        ber::BMP_STRING => UTF_16BE.decode_without_bom_handling(bytes).0.into_owned(),
        TELETEX_STRING => WINDOWS_1252
            .decode_without_bom_handling(bytes)
            .0
            .into_owned(),
        ber::UTF8_STRING | 0x12..=0x1b => String::from_utf8_lossy(bytes).into_owned(),
        _ => format!("#{}", hex(value.raw, "")),
    }
}

fn escape(value: &str) -> String {
    let mut escaped = String::with_capacity(value.len());
    for character in value.chars() {
        if matches!(character, ',' | '+' | '"' | '\\' | '<' | '>' | ';') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn abbreviation(oid: &str) -> &str {
    match oid {
        "2.5.4.3" => "CN",
        "2.5.4.5" => "serialNumber",
        "2.5.4.6" => "C",
        "2.5.4.7" => "L",
        "2.5.4.8" => "ST",
        "2.5.4.9" => "STREET",
        "2.5.4.10" => "O",
        "2.5.4.11" => "OU",
        "0.9.2342.19200300.100.1.1" => "UID",
        "0.9.2342.19200300.100.1.25" => "DC",
        "1.2.840.113549.1.9.1" => "emailAddress",
        _ => oid,
    }
}
