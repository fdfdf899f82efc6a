//! The one error type, and the codes that every language shares.

use std::fmt;

/// The result of a storewatch call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a store was refused or a call failed.
///
/// The message names the file, the cause and the remedy. It is one line, and holds no secret.
#[derive(Clone, Debug, Eq)]
pub struct Error {
    code: ErrorCode,
    message: String,
    host_cause: Option<u64>,
}

impl Error {
    /// Control characters are escaped here, so no caller can forget to.
    pub(crate) fn new(code: ErrorCode, message: impl fmt::Display) -> Self {
        let message = crate::text::one_line(&message.to_string());
        Self {
            code,
            message,
            host_cause: None,
        }
    }

    /// Puts what the error is about in front of its message.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        self.recast(self.code, format_args!("{subject}: {}", self.message))
    }

    /// Another code and message for the same cause.
    pub(crate) fn recast(&self, code: ErrorCode, message: impl fmt::Display) -> Self {
        Self::new(code, message).caused_by(self.host_cause)
    }

    /// Ties it to an exception that the host keeps under this number.
    pub(crate) fn caused_by(self, host_cause: Option<u64>) -> Self {
        Self { host_cause, ..self }
    }

    /// A validator holds the candidate with no reason, since it has yet to decide.
    pub(crate) fn is_undecided(&self) -> bool {
        self.code == ErrorCode::Held && self.message.is_empty()
    }

    pub(crate) fn host_cause(&self) -> Option<u64> {
        self.host_cause
    }

    /// The stable code to branch on.
    pub fn code(&self) -> ErrorCode {
        self.code
    }
}

/// The same failure is equal to itself, though the host throws a new exception each time.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.code, &self.message) == (other.code, &other.message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

macro_rules! error_codes {
    ($($(#[$doc:meta])+ $variant:ident = $number:literal $name:literal,)+) => {
        /// The kind of an [`Error`]. Numbers and names never change; new ones may be added.
        ///
        /// Below 100 the call failed, from 100 a file could not be read, from 200 it could not be
        /// parsed, and from 300 its content was refused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorCode {
            $($(#[$doc])+ $variant = $number,)+
        }

        impl ErrorCode {
            /// Every code of this release, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name used in JSON, over JMX and in Java, such as `WRONG_PASSWORD`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

error_codes! {
    /// An argument is missing or out of range.
    InvalidArgument = 1 "INVALID_ARGUMENT",
    /// The reloader, bundle or file is closed.
    Closed = 2 "CLOSED",
    /// A call that waits for callbacks was made from a callback.
    InsideCallback = 3 "INSIDE_CALLBACK",
    /// A wait ran out: a mount hangs, a writer does not finish, or a callback does not return.
    TimedOut = 4 "TIMED_OUT",
    /// A reload or role callback of the host failed.
    CallbackFailed = 5 "CALLBACK_FAILED",
    /// The operating system refused a thread or a descriptor, or the library did not load.
    Unavailable = 6 "UNAVAILABLE",
    /// A fault in storewatch itself.
    Internal = 7 "INTERNAL",

    /// The path leads to no file.
    NotFound = 100 "NOT_FOUND",
    /// The process may not read the file.
    PermissionDenied = 101 "PERMISSION_DENIED",
    /// The path leads to a pipe, socket or device, or to a folder where a file is needed.
    NotARegularFile = 102 "NOT_A_REGULAR_FILE",
    /// Reading failed for another reason.
    ReadFailed = 103 "READ_FAILED",

    /// The content is not a store, or is damaged.
    Malformed = 200 "MALFORMED",
    /// The file is empty or cut short.
    Truncated = 201 "TRUNCATED",
    /// A password is wrong or missing.
    WrongPassword = 202 "WRONG_PASSWORD",
    /// The format or an algorithm is known, but not supported.
    Unsupported = 203 "UNSUPPORTED",
    /// The file is past one of the stated limits.
    LimitExceeded = 204 "LIMIT_EXCEEDED",
    /// The file holds a signing request where a certificate should be.
    SigningRequest = 205 "SIGNING_REQUEST",

    /// A key store holds no private key.
    NoKey = 300 "NO_KEY",
    /// A key has no certificate, or a trust store has none.
    NoCertificate = 301 "NO_CERTIFICATE",
    /// The key and the certificate are from different pairs.
    KeyMismatch = 302 "KEY_MISMATCH",
    /// A new certificate or revocation list has expired.
    Expired = 303 "EXPIRED",
    /// A new certificate or revocation list is not valid yet.
    NotYetValid = 304 "NOT_YET_VALID",
    /// The store has no entry of the chosen alias.
    AliasNotFound = 305 "ALIAS_NOT_FOUND",
    /// No authority of the bundle signed the revocation list.
    UntrustedList = 306 "UNTRUSTED_LIST",
    /// The revocation list is older than the one in service.
    OlderList = 307 "OLDER_LIST",
    /// A `validate` callback of the host refused the candidate.
    Rejected = 308 "REJECTED",
    /// The renewal would break peers that work with the certificate in service.
    UnsafeRenewal = 309 "UNSAFE_RENEWAL",
    /// The key store lacks a name, a usage, a lifetime or a verified chain that is required.
    UnmetRequirement = 310 "UNMET_REQUIREMENT",
    /// The change is good, but waits until another node is ready for it.
    Held = 311 "HELD",
}

impl ErrorCode {
    /// The number used in C, and beside the name elsewhere. It is never 0.
    pub fn number(self) -> i32 {
        self as i32
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_code_under_its_number() {
        let manual = include_str!("../docs/operations.md");
        for code in ErrorCode::ALL {
            let row = format!("| {} | `{code}` |", code.number());
            assert!(manual.contains(&row), "{row}");
        }
    }
}
