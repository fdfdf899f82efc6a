//! Finds the blocks of a PEM file, however it was saved, indented or joined.
//!
//! The PEM libraries skip what they cannot read. A store must never lose a block that way.

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use zeroize::Zeroizing;

use super::{Secret, cut_short, damaged};
use crate::error::{Error, ErrorCode, Result};

const DASHES: &str = "-----";
const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
const LINE_ENDS: [char; 2] = ['\n', '\r'];
const INDENTS: [char; 4] = [' ', '\t', '\u{a0}', '\u{feff}'];
const MAX_LABEL_BYTES: usize = 64;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

pub(super) struct Block<'a> {
    pub label: &'a str,
    body: &'a str,
}

impl<'a> Block<'a> {
    /// The `DEK-Info` header, which OpenSSL's traditional encryption writes.
    pub fn encryption(&self) -> Option<&'a str> {
        let mut lines = self.body.split(LINE_ENDS);
        lines.find_map(|line| line.trim().strip_prefix("DEK-Info:"))
    }

    pub fn decode(&self) -> Result<Secret> {
        if self.body.contains(r"\n") {
            return Err(Error::new(
                ErrorCode::Malformed,
                "its line ends are written as \\n, as in JSON. \
                 Save the text itself, as `jq -r` prints it.",
            ));
        }
        let mut base64 = Zeroizing::new(String::with_capacity(self.body.len()));
        let lines = self
            .body
            .split(LINE_ENDS)
            .filter(|line| !line.contains(':'));
        base64.extend(lines.flat_map(str::split_whitespace));
        let mut bytes = Zeroizing::new(vec![0; base64::decoded_len_estimate(base64.len())]);
        // The library's own message would quote a character of what may be a key.
        let length = BASE64.decode_slice(base64.as_bytes(), &mut bytes);
        bytes.truncate(length.map_err(|_| damaged("it is not valid base64"))?);
        Ok(bytes)
    }
}

/// Hands each block to `visit`, and returns how many there were. Errors say where they arose.
pub(super) fn each_block(
    bytes: &[u8],
    mut visit: impl FnMut(Block<'_>) -> Result<()>,
) -> Result<usize> {
    let text = Zeroizing::new(encoding_rs::UTF_8.decode(bytes).0.into_owned());
    // A C string's terminator is harmless. More zeros are a hole, or text in another encoding.
    let text = text.strip_suffix('\0').unwrap_or(&text);
    if text.contains('\0') && text.contains(DASHES) {
        return Err(damaged("it has zero bytes among its text"));
    }
    let mut rest = text;
    let mut count = 0;
    while let Some(start) = next_marker(rest) {
        require_no_block(text, text.len() - rest.len()..text.len() - start.len())?;
        let line = || line_number(&text[..text.len() - start.len()]);
        let (block, after) =
            block(start).map_err(|error| error.about(format_args!("line {}", line())))?;
        let label = block.label;
        visit(block).map_err(|error| error.about(format_args!("{label} at line {}", line())))?;
        rest = after;
        count += 1;
    }
    let last_line = rest.rsplit(LINE_ENDS).next().unwrap_or_default();
    let last_line = last_line.trim_start_matches(INDENTS);
    if !last_line.is_empty() && BEGIN.starts_with(last_line) {
        return Err(cut_short());
    }
    require_no_block(text, text.len() - rest.len()..text.len())?;
    Ok(count)
}

/// Whether the text has the start of a block, whole or not.
pub(super) fn has_marker(bytes: &[u8]) -> bool {
    let text = Zeroizing::new(encoding_rs::UTF_8.decode(bytes).0.into_owned());
    next_marker(&text).is_some()
}

/// Hands the complete blocks to `visit`, and passes over all the rest.
pub(super) fn each_complete_block(
    bytes: &[u8],
    mut visit: impl FnMut(Block<'_>) -> Result<()>,
) -> Result<()> {
    let text = Zeroizing::new(encoding_rs::UTF_8.decode(bytes).0.into_owned());
    let blocks = text
        .match_indices(BEGIN)
        .filter_map(|(place, _)| block(&text[place..]).ok());
    let is_base64 =
        |it: char| it.is_ascii_alphanumeric() || it.is_whitespace() || "+/=".contains(it);
    let mut blocks = blocks.filter(|(block, _)| block.body.chars().all(is_base64));
    blocks.try_for_each(|(block, _)| visit(block))
}

/// Mail and word processors change dashes and spaces. Such a block must not pass for a note.
fn require_no_block(text: &str, gap: Range<usize>) -> Result<()> {
    let notes = &text[gap.clone()];
    for (place, _) in notes.match_indices("BEGIN") {
        let before = notes[..place].trim_end_matches(['-', '\u{2013}', '\u{2014}']);
        let earlier = before.trim_end_matches(INDENTS);
        if before.len() < place && (earlier.is_empty() || earlier.ends_with(LINE_ENDS)) {
            let line = line_number(&text[..gap.start + place]);
            return Err(invalid_begin().about(format_args!("line {line}")));
        }
    }
    Ok(())
}

fn invalid_begin() -> Error {
    damaged("a BEGIN line is not valid")
}

/// The text from the next BEGIN or END on. Those on a line that is commented out do not count.
fn next_marker(mut text: &str) -> Option<&str> {
    let mut from = 0;
    loop {
        // Of a longer run of dashes, only the last five can start a marker.
        let run = from + text[from..].find(DASHES)?;
        from = text.len() - text[run..].trim_start_matches('-').len();
        let (before, marker) = text.split_at(from - DASHES.len());
        if !marker.starts_with(BEGIN) && !marker.starts_with(END) {
            continue;
        }
        let line = before.rsplit(LINE_ENDS).next().unwrap_or_default();
        if !line.trim_start_matches(INDENTS).starts_with('#') {
            return Some(marker);
        }
        (text, from) = (marker.split_once(LINE_ENDS)?.1, 0);
    }
}

fn block(text: &str) -> Result<(Block<'_>, &str)> {
    let text = text.strip_prefix(BEGIN);
    let text = text.ok_or_else(|| damaged("a block ends that has no BEGIN line"))?;
    let (label, text) = text.split_once(DASHES).ok_or_else(cut_short)?;
    let is_label = |byte: u8| byte == b' ' || byte.is_ascii_graphic();
    if label.len() > MAX_LABEL_BYTES || !label.bytes().all(is_label) {
        return Err(invalid_begin());
    }
    let (body, text) = text.split_at(text.find(DASHES).ok_or_else(cut_short)?);
    let end = format!("{END}{label}{DASHES}");
    match text.strip_prefix(&end) {
        Some(rest) => Ok((Block { label, body }, rest)),
        None if end.starts_with(text.trim_end()) || text.starts_with(BEGIN) => Err(cut_short()),
        None => Err(damaged(
            "a block has no END line that matches its BEGIN line",
        )),
    }
}

fn line_number(before: &str) -> usize {
    1 + before.matches('\n').count()
}
