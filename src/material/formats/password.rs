//! Passwords, as given and as each format encodes them.

use zeroize::Zeroizing;

use super::{Input, Secret, Source};
use crate::{Error, ErrorCode, Result};

#[derive(Clone, Copy)]
pub(crate) enum Password<'a> {
    Value(&'a str),
    File(Source<'a>),
}

impl Password<'_> {
    /// A file loses its byte-order mark and one line end. Spaces may be part of a password.
    pub(crate) fn text(self) -> Result<Zeroizing<String>> {
        let file = match self {
            Self::Value(text) => return Ok(Zeroizing::new(text.to_owned())),
            Self::File(file) => file,
        };
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(file.bytes);
        let mut text = Zeroizing::new(text.into_owned());
        if is_damaged {
            return Err(Error::new(
                ErrorCode::WrongPassword,
                format_args!("password file {} is not text. Save it as UTF-8.", file.name),
            ));
        }
        for line_end in ['\n', '\r'] {
            if text.ends_with(line_end) {
                text.pop();
            }
        }
        Ok(text)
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
            Some(Password::File(file)) => format!(
                "the password in {} is wrong for {what}, or the file is damaged. \
                 Set the right {setting}; spaces and extra lines count as part of it.",
                file.name
            ),
        };
        Error::new(ErrorCode::WrongPassword, message)
    }
}
