//! From bytes to keys, certificates and revocation lists. Nothing here reads a file or a clock.

mod ber;
mod certificate;
mod chain;
mod cipher;
mod encrypted;
mod entry;
mod jks;
mod kdf;
mod key;
mod loose;
mod mac;
mod name;
mod password;
mod pem;
mod pkcs12;
mod revocation;
mod signature;
mod work;

use std::fmt;

use zeroize::Zeroizing;

pub use self::certificate::Certificate;
pub(crate) use self::entry::Pairing;
pub use self::entry::{KeyEntry, TrustedEntry};
pub(crate) use self::name::listing;
pub(crate) use self::password::Password;
pub use self::revocation::RevocationList;
use crate::{Error, ErrorCode, Result, text};

/// What a watched file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum StoreKind {
    /// Private keys and their certificate chains.
    KeyStore,
    /// The certificates of trusted authorities.
    TrustStore,
    /// Certificate revocation lists.
    RevocationList,
    /// A plain file, whose bytes are not interpreted.
    File,
}

impl StoreKind {
    /// The name used in JSON and over JMX, such as `key_store`.
    pub fn name(self) -> &'static str {
        match self {
            Self::KeyStore => "key_store",
            Self::TrustStore => "trust_store",
            Self::RevocationList => "revocation_list",
            Self::File => "file",
        }
    }
}

impl fmt::Display for StoreKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name().replace('_', " "))
    }
}

/// The bytes of one file, and what to call it in a message.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// Everything that goes into reading one store.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub store: Source<'a>,
    pub key_file: Option<Source<'a>>,
    pub password: Option<Password<'a>>,
    pub key_password: Option<Password<'a>>,
    pub alias: Option<&'a str>,
}

/// What a store holds. Only the field for its kind is filled.
#[derive(Default)]
pub(crate) struct Contents {
    pub keys: Vec<KeyEntry>,
    pub trusted: Vec<TrustedEntry>,
    pub lists: Vec<RevocationList>,
    pub warnings: Vec<String>,
    /// The bytes of a plain file.
    pub plain: Secret,
    /// The host read the store itself, and keeps its reading under this number.
    #[cfg_attr(
        not(feature = "jni"),
        expect(dead_code, reason = "only a JVM reads stores")
    )]
    pub host_token: Option<u64>,
    /// A JVM lists the keys of this format in an order of its own, not in the file's.
    #[cfg_attr(
        not(feature = "jni"),
        expect(dead_code, reason = "only a JVM reorders keys")
    )]
    pub is_jks: bool,
}

impl Contents {
    fn warn(&mut self, warning: impl fmt::Display) {
        self.warnings.push(text::one_line(&warning.to_string()));
    }
}

/// Bytes that are wiped when dropped. Growing one would leave a copy behind, so size it first.
type Secret = Zeroizing<Vec<u8>>;

/// Reads a store. The format is told by the content.
pub(crate) fn read(kind: StoreKind, input: &Input<'_>) -> Result<Contents> {
    let bytes = input.store.bytes;
    if kind == StoreKind::File {
        return Ok(Contents {
            plain: Zeroizing::new(bytes.to_vec()),
            ..Contents::default()
        });
    }
    let mut contents = match Format::of(bytes)? {
        Format::Pem | Format::Der => loose::read(kind, input)?,
        _ if kind == StoreKind::RevocationList => Contents::default(),
        _ if input.key_file.is_some() => {
            return Err(Error::new(
                ErrorCode::InvalidArgument,
                "a PKCS12 or JKS store holds its own keys, but a key file is set too. \
                 Remove that setting, or give the certificates as PEM.",
            ));
        }
        Format::Jks => Contents {
            is_jks: true,
            ..jks::read(kind, input)?
        },
        Format::Pkcs12 => pkcs12::read(kind, input)?,
    };
    require_entries(kind, &contents)?;
    entry::make_aliases_unique(&mut contents);
    Ok(contents)
}

/// Whether a file that starts with these bytes is refused until its last byte is written.
pub(crate) fn shows_when_incomplete(bytes: &[u8]) -> bool {
    matches!(Format::of(bytes), Ok(Format::Jks | Format::Pkcs12))
}

/// Refuses a store that holds nothing of its kind.
pub(crate) fn require_entries(kind: StoreKind, contents: &Contents) -> Result<()> {
    match kind {
        StoreKind::KeyStore if contents.keys.is_empty() => Err(Error::new(
            ErrorCode::NoKey,
            "it holds no private key. Add the key or name its file, \
             and check that the key store and the trust store are not swapped.",
        )),
        StoreKind::TrustStore if contents.trusted.is_empty() => Err(Error::new(
            ErrorCode::NoCertificate,
            "it holds no trusted certificate. Add the certificates of the authorities to trust.",
        )),
        StoreKind::RevocationList if contents.lists.is_empty() => Err(Error::new(
            ErrorCode::Malformed,
            "it holds no revocation list. Install the authority's list, as PEM or DER.",
        )),
        _ => Ok(()),
    }
}

#[derive(Clone, Copy)]
enum Format {
    Jks,
    Pkcs12,
    Der,
    Pem,
}

impl Format {
    fn of(bytes: &[u8]) -> Result<Self> {
        match bytes {
            [] => Err(Error::new(
                ErrorCode::Truncated,
                "the file is empty. Write it again, and check that the disk is not full.",
            )),
            [_] | [_, _] | [_, _, _] => Err(cut_short()),
            [0xfe, 0xed, 0xfe, 0xed, ..] => Ok(Self::Jks),
            [0xce, 0xce, 0xce, 0xce, ..] => Err(for_the_jvm("JCEKS")),
            [0, 0, 0, 1 | 2, ..] => Err(for_the_jvm("BKS")),
            _ if pkcs12::starts(bytes) => Ok(Self::Pkcs12),
            // Text can start with 0x30 too, the digit zero, but does not go on like this.
            [0x30, 0x80..=0x84, ..] | [0x30, _, 2 | 6, ..] | [0x30, _, 0x30, _, 2 | 6, ..] => {
                Ok(Self::Der)
            }
            _ => Ok(Self::Pem),
        }
    }
}

fn cut_short() -> Error {
    Error::new(
        ErrorCode::Truncated,
        "the file is cut short. Copy it again, and check that the disk is not full.",
    )
}

fn damaged(cause: impl fmt::Display) -> Error {
    Error::new(
        ErrorCode::Malformed,
        format_args!("{cause}. The file is damaged: copy or export it again."),
    )
}

fn unsupported(what: impl fmt::Display) -> Error {
    Error::new(
        ErrorCode::Unsupported,
        format_args!(
            "{what} is not supported. Export it again with the defaults of keytool or OpenSSL."
        ),
    )
}

fn for_the_jvm(format: &str) -> Error {
    Error::new(
        ErrorCode::Unsupported,
        format_args!(
            "it is a {format} store, which only a JVM reads. \
             Convert it with `keytool -importkeystore -deststoretype PKCS12`."
        ),
    )
}
