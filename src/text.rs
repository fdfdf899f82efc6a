//! Text as it appears in logs and errors.

use std::time::SystemTime;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// Escapes whatever could end a log line, drive a terminal or reorder the text around it.
///
/// Escaping twice changes nothing, so messages can be nested.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        let steers_layout = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || steers_layout {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// Ends a host's reason with one full stop, so that more can follow it.
pub(crate) fn sentence(reason: &str) -> String {
    format!("{}.", reason.trim_end().trim_end_matches('.'))
}

/// Formats a time as `2027-01-10T00:00:00Z`.
pub(crate) fn timestamp(time: SystemTime) -> String {
    OffsetDateTime::from(time)
        .format(&Rfc3339)
        .unwrap_or_else(|_| format!("{time:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_breaks_and_terminal_codes_are_escaped_once() {
        let escaped = one_line("Zürich\nERROR \u{1b}[2J\u{202e}");
        assert_eq!(escaped, r"Zürich\nERROR \u{1b}[2J\u{202e}");
        assert_eq!(one_line(&escaped), escaped);
    }
}
