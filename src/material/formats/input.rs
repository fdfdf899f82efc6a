//! What goes into reading a store.

use zeroize::Zeroizing;

use crate::error::{Error, ErrorCode, Result};

/// Everything that goes into reading one source of a store.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub store: Stored<'a>,
    pub key_file: Option<Source<'a>>,
    pub password: Option<Password<'a>>,
    pub key_password: Option<Password<'a>>,
    pub alias: Option<&'a str>,
}

/// What lies at the path of a store.
#[derive(Clone, Copy)]
pub(crate) enum Stored<'a> {
    File(Source<'a>),
    /// The files are sorted by name.
    Folder {
        name: &'a str,
        files: &'a [Source<'a>],
    },
}

impl<'a> Stored<'a> {
    pub fn file(self) -> Option<Source<'a>> {
        match self {
            Self::File(file) => Some(file),
            Self::Folder { .. } => None,
        }
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::File(Source { name, .. }) | Self::Folder { name, .. } => name,
        }
    }
}

/// The bytes of one file, and what to call it in a message.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

impl Source<'_> {
    /// The whole of a password file, without its byte-order mark.
    pub(super) fn text(self) -> Result<Zeroizing<String>> {
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(self.bytes);
        let text = Zeroizing::new(text.into_owned());
        if is_damaged {
            return Err(Error::new(
                ErrorCode::WrongPassword,
                format_args!("password file {} is not text. Save it as UTF-8.", self.name),
            ));
        }
        Ok(text)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Password<'a> {
    Value(&'a str),
    File(Source<'a>),
    /// One of the passwords that a file may mean, as `try_passwords` hands them out.
    Reading {
        file: &'a str,
        text: &'a str,
    },
}

impl Password<'_> {
    /// A file loses its byte-order mark and one line end. Spaces may be part of a password.
    pub(crate) fn text(self) -> Result<Zeroizing<String>> {
        Ok(Zeroizing::new(match self {
            Self::Value(text) | Self::Reading { text, .. } => text.to_owned(),
            Self::File(file) => without_line_end(&file.text()?).to_owned(),
        }))
    }
}

pub(super) fn without_line_end(text: &str) -> &str {
    let text = text.strip_suffix('\n').unwrap_or(text);
    text.strip_suffix('\r').unwrap_or(text)
}
