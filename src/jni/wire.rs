//! The messages that cross to and from Java; `Bridge.java` is the other end.
//!
//! A number is eight bytes, high byte first. Bytes are a number (-1 for none) and that many bytes.
//! Text is UTF-8 bytes. A list is a count and its items. A reply starts with an error code, which
//! is 0 or else followed by its message and the number under which Java keeps its cause.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use zeroize::Zeroizing;

use crate::{Error, ErrorCode, Result, Usage};

const NONE: i64 = -1;

/// Wipes every copy of the message that it makes.
#[derive(Default)]
pub(super) struct Writer(Zeroizing<Vec<u8>>);

impl Writer {
    pub fn message(&self) -> &[u8] {
        &self.0
    }

    /// A number that is too large for Java becomes its largest.
    pub fn number(&mut self, number: impl TryInto<i64>) -> &mut Self {
        self.append(&number.try_into().unwrap_or(i64::MAX).to_be_bytes())
    }

    pub fn fraction(&mut self, fraction: f64) -> &mut Self {
        self.append(&fraction.to_be_bytes())
    }

    pub fn flag(&mut self, flag: bool) -> &mut Self {
        self.number(i64::from(flag))
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.number(bytes.len()).append(bytes)
    }

    pub fn optional(&mut self, bytes: Option<impl AsRef<[u8]>>) -> &mut Self {
        match bytes {
            Some(bytes) => self.bytes(bytes),
            None => self.number(NONE),
        }
    }

    pub fn path(&mut self, path: Option<&Path>) -> &mut Self {
        self.optional(path.map(|path| path.as_os_str().as_bytes()))
    }

    /// In milliseconds since 1970; an earlier time is sent as that.
    pub fn time(&mut self, time: SystemTime) -> &mut Self {
        let elapsed = time.duration_since(SystemTime::UNIX_EPOCH);
        self.number(elapsed.unwrap_or_default().as_millis())
    }

    pub fn optional_time(&mut self, time: Option<SystemTime>) -> &mut Self {
        match time {
            Some(time) => self.flag(true).time(time),
            None => self.flag(false),
        }
    }

    pub fn error(&mut self, error: Option<&Error>) -> &mut Self {
        match error {
            Some(error) => self
                .number(error.code().number())
                .bytes(error.to_string())
                .number(error.host_cause().unwrap_or(0)),
            None => self.number(0),
        }
    }

    pub fn list<T>(
        &mut self,
        items: &[T],
        write: impl for<'a> Fn(&'a mut Self, &T) -> &'a mut Self,
    ) -> &mut Self {
        items.iter().fold(self.number(items.len()), write)
    }

    fn append(&mut self, bytes: &[u8]) -> &mut Self {
        let needed = self.0.len() + bytes.len();
        if needed > self.0.capacity() {
            let mut larger = Vec::with_capacity(needed + self.0.len() + 64);
            larger.extend_from_slice(&self.0);
            self.0 = Zeroizing::new(larger);
        }
        self.0.extend_from_slice(bytes);
        self
    }
}

pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(message: &'a [u8]) -> Self {
        Self(message)
    }

    pub fn number(&mut self) -> Result<i64> {
        let (number, rest) = self.0.split_first_chunk().ok_or_else(garbled)?;
        self.0 = rest;
        Ok(i64::from_be_bytes(*number))
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.number()? != 0)
    }

    /// A negative duration becomes zero, which the core refuses as too short.
    pub fn duration(&mut self) -> Result<Option<Duration>> {
        if !self.flag()? {
            return Ok(None);
        }
        let millis = self.number()?.try_into().unwrap_or_default();
        Ok(Some(Duration::from_millis(millis)))
    }

    pub fn optional_bytes(&mut self) -> Result<Option<&'a [u8]>> {
        let Ok(length) = usize::try_from(self.number()?) else {
            return Ok(None);
        };
        let (bytes, rest) = self.0.split_at_checked(length).ok_or_else(garbled)?;
        self.0 = rest;
        Ok(Some(bytes))
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        self.optional_bytes()?.ok_or_else(garbled)
    }

    pub fn optional_text(&mut self) -> Result<Option<&'a str>> {
        let text = self.optional_bytes()?.map(str::from_utf8);
        text.transpose().map_err(|_| garbled())
    }

    pub fn text(&mut self) -> Result<&'a str> {
        self.optional_text()?.ok_or_else(garbled)
    }

    pub fn optional_path(&mut self) -> Result<Option<&'a Path>> {
        let bytes = self.optional_bytes()?;
        Ok(bytes.map(|bytes| Path::new(OsStr::from_bytes(bytes))))
    }

    pub fn path(&mut self) -> Result<&'a Path> {
        self.optional_path()?.ok_or_else(garbled)
    }

    pub fn usage(&mut self) -> Result<Usage> {
        match self.text()? {
            "SERVER" => Ok(Usage::Server),
            "CLIENT" => Ok(Usage::Client),
            _ => Err(garbled()),
        }
    }

    pub fn error(&mut self) -> Result<Option<Error>> {
        let number = self.number()?;
        let mut codes = ErrorCode::ALL.iter();
        match codes.find(|code| i64::from(code.number()) == number) {
            Some(code) => {
                let error = Error::new(*code, self.text()?);
                Ok(Some(error.caused_by(self.number()?.try_into().ok())))
            }
            None if number == 0 => Ok(None),
            None => Err(garbled()),
        }
    }

    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.number()?).map(|_| read(self)).collect()
    }
}

pub(super) fn garbled() -> Error {
    Error::new(
        ErrorCode::Internal,
        "the jar and the native library do not understand each other. Use both from one build.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_cut_anywhere_is_an_error() {
        let mut writer = Writer::default();
        writer.list(&["Zürich", "\0\u{1f511}"], |out, text| out.bytes(text));
        let message = writer.message();

        let texts = Reader::new(message).list(Reader::text);
        assert_eq!(texts, Ok(vec!["Zürich", "\0\u{1f511}"]));
        for length in 0..message.len() {
            let texts = Reader::new(&message[..length]).list(Reader::text);
            assert_eq!(texts, Err(garbled()));
        }
    }
}
