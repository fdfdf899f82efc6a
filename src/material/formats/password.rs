//! Passwords, as given and as each format encodes them.

use zeroize::Zeroizing;

use super::input::without_line_end;
use super::{Input, Password, Secret, Source};
use crate::error::{Error, ErrorCode, Result};

/// Calls `read` with each password that the password files may mean, until one is not wrong.
pub(crate) fn try_passwords<T>(
    input: &Input<'_>,
    mut read: impl FnMut(&Input<'_>) -> Result<T>,
) -> Result<T> {
    let (for_store, for_keys) = (
        Readings::of(input.password),
        Readings::of(input.key_password),
    );
    let mut first_refusal = None;
    for password in for_store.passwords() {
        for key_password in for_keys.passwords() {
            let attempt = Input {
                password,
                key_password,
                ..*input
            };
            match read(&attempt) {
                Err(error) if error.code() == ErrorCode::WrongPassword => {
                    first_refusal.get_or_insert(error);
                }
                outcome => return outcome,
            }
        }
    }
    first_refusal.map_or_else(|| read(input), Err)
}

/// A password as it was given, with the text of its file if it has one.
struct Readings<'a> {
    given: Option<Password<'a>>,
    file: Option<(&'a str, Zeroizing<String>)>,
}

impl<'a> Readings<'a> {
    fn of(given: Option<Password<'a>>) -> Self {
        // A file that is not text is refused by the reader that needs it.
        let file = match given {
            Some(Password::File(file)) => file.text().ok().map(|text| (file.name, text)),
            _ => None,
        };
        Self { given, file }
    }

    /// The likeliest comes first. The others keep line ends, or drop spaces at the end.
    fn passwords(&self) -> Vec<Option<Password<'_>>> {
        let Some((file, whole)) = &self.file else {
            return vec![self.given];
        };
        let last_word_end = whole.trim_end().len();
        let line_end = whole[last_word_end..].find(['\r', '\n']);
        let lines = &whole[..line_end.map_or(whole.len(), |place| last_word_end + place)];
        let with_line_end = match &whole.as_bytes()[lines.len()..] {
            [] => lines,
            [b'\r', b'\n', ..] => &whole[..lines.len() + 2],
            _ => &whole[..=lines.len()],
        };
        let mut texts = Vec::new();
        for text in [
            lines,
            without_line_end(whole),
            with_line_end,
            whole,
            whole.trim_end(),
        ] {
            if !texts.contains(&text) {
                texts.push(text);
            }
        }
        let reading = |text| Some(Password::Reading { file, text });
        texts.into_iter().map(reading).collect()
    }
}

/// A password to try, which is empty when none was given.
pub(super) struct Attempt<'a> {
    given: Option<Password<'a>>,
    text: Zeroizing<String>,
    setting: &'static str,
}

impl<'a> Attempt<'a> {
    pub fn for_store(input: &Input<'a>) -> Result<Self> {
        Self::new(input.password, "password")
    }

    pub fn for_keys(input: &Input<'a>) -> Result<Self> {
        Self::new(input.key_password.or(input.password), "key password")
    }

    fn new(given: Option<Password<'a>>, setting: &'static str) -> Result<Self> {
        let text = given.map(Password::text).transpose()?.unwrap_or_default();
        Ok(Self {
            given,
            text,
            setting,
        })
    }

    pub fn is_given(&self) -> bool {
        self.given.is_some()
    }

    pub fn utf8(&self) -> &[u8] {
        self.text.as_bytes()
    }

    pub fn utf16(&self) -> Secret {
        self.widen(self.text.encode_utf16())
    }

    /// The forms that writers feed to the PKCS12 derivation, the standard one first.
    pub fn pkcs12_forms(&self) -> Vec<Secret> {
        let mut forms = vec![self.widen(self.text.encode_utf16().chain([0]))];
        if self.text.is_empty() {
            forms.push(Secret::default());
        } else if !self.text.is_ascii() {
            // Before 1.1, OpenSSL took each byte of UTF-8 for a character.
            forms.push(self.widen(self.text.bytes().map(u16::from).chain([0])));
        }
        forms
    }

    fn widen(&self, units: impl Iterator<Item = u16>) -> Secret {
        let mut bytes = Zeroizing::new(Vec::with_capacity(2 * self.text.len() + 2));
        bytes.extend(units.flat_map(u16::to_be_bytes));
        bytes
    }

    /// The error for `what`, such as "the store", when this password does not open it.
    pub fn refused_by(&self, what: &str) -> Error {
        let setting = self.setting;
        let message = match self.given {
            None => format!("{what} is encrypted, and no password is set. Set the {setting}."),
            Some(Password::Value(_)) => format!(
                "the password is wrong for {what}, or the file is damaged. \
                 Set the right {setting}."
            ),
            Some(Password::File(Source { name: file, .. }) | Password::Reading { file, .. }) => {
                format!(
                    "the password in {file} is wrong for {what}, or the file is damaged. \
                 Set the right {setting}; spaces and further lines of text count as part of it."
                )
            }
        };
        Error::new(ErrorCode::WrongPassword, message)
    }
}
