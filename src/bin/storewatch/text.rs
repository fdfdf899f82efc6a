//! Times, and text from files, as the output shows them.

use std::time::SystemTime;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// Such as `2027-01-10T00:00:00Z`. The library keeps its dates within what this can show.
pub fn timestamp(time: SystemTime) -> String {
    let time = OffsetDateTime::from(time).truncate_to_second();
    time.format(&Rfc3339).unwrap_or_default()
}

/// Escapes what a terminal would obey instead of printing.
pub fn printable(text: &str) -> String {
    let shown = |character: char| {
        if is_printable(character) {
            character.to_string()
        } else {
            character.escape_debug().to_string()
        }
    };
    text.chars().map(shown).collect()
}

/// False for controls, line and direction marks, and whatever else does not show as itself.
pub fn is_printable(character: char) -> bool {
    character.is_ascii_punctuation()
        || character.is_alphanumeric()
        || character.escape_debug().len() == 1
}
