//! Where a store and its passwords come from.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zeroize::Zeroizing;

use crate::material::formats::{Contents, Input, StoreKind};
use crate::{Error, ErrorCode, Result};

/// Key or trust material: a file to follow, or fixed bytes. The format is told from the content.
///
/// ```
/// use storewatch::Store;
///
/// let pkcs12 = Store::at("server.p12").password_file("server.password");
/// let pem = Store::at("tls.crt").key_file("tls.key");
/// ```
#[derive(Clone)]
#[must_use]
pub struct Store {
    pub(crate) origin: Origin,
    pub(crate) key_file: Option<PathBuf>,
    pub(crate) password: Option<Secret>,
    pub(crate) key_password: Option<Secret>,
    pub(crate) alias: Option<String>,
    pub(crate) host_reader: Option<HostReader>,
}

impl Store {
    /// The store at `path`. A relative path starts from the working folder at registration.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self::new(Origin::File(path.into()))
    }

    /// A store that is already in memory, and so never changes.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Origin::Bytes(Zeroizing::new(bytes.into())))
    }

    fn new(origin: Origin) -> Self {
        Self {
            origin,
            key_file: None,
            password: None,
            key_password: None,
            alias: None,
            host_reader: None,
        }
    }

    /// The file with the private key, when it is kept apart from the certificates.
    pub fn key_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.key_file = Some(path.into());
        self
    }

    /// The store's password. It opens the keys too, unless they are given their own.
    pub fn password(mut self, password: &str) -> Self {
        self.password = Some(Secret::value(password));
        self
    }

    /// A file with the store's password, followed like the store itself.
    pub fn password_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.password = Some(Secret::File(path.into()));
        self
    }

    /// The password of the keys, when it is not the store's.
    pub fn key_password(mut self, password: &str) -> Self {
        self.key_password = Some(Secret::value(password));
        self
    }

    /// A file with the password of the keys, followed like the store itself.
    pub fn key_password_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.key_password = Some(Secret::File(path.into()));
        self
    }

    /// Uses only the entry with this alias.
    pub fn alias(mut self, alias: &str) -> Self {
        self.alias = Some(alias.to_owned());
        self
    }

    /// Lets the host read what the core does not support or, with `always`, every version.
    #[cfg(feature = "jni")]
    pub(crate) fn host_reader(mut self, read: Arc<ReadFn>, always: bool) -> Self {
        self.host_reader = Some(HostReader { read, always });
        self
    }

    /// The store's own file.
    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) => Some(path),
            Origin::Bytes(_) => None,
        }
    }

    /// Every file that makes up the store, each with its part in it.
    pub(crate) fn files(&self) -> impl Iterator<Item = (Part, &Path)> {
        [
            (Part::Store, self.path()),
            (Part::Key, self.key_file.as_deref()),
            (
                Part::Password,
                self.password.as_ref().and_then(Secret::path),
            ),
            (
                Part::KeyPassword,
                self.key_password.as_ref().and_then(Secret::path),
            ),
        ]
        .into_iter()
        .filter_map(|(part, path)| Some((part, path?)))
    }

    /// The store as messages name it: `key store /etc/tls/server.p12`.
    pub(crate) fn label(&self, kind: StoreKind) -> String {
        match self.path() {
            Some(path) => format!("{kind} {}", path.display()),
            None => format!("{kind} in memory"),
        }
    }

    /// Makes the paths absolute, so that a later change of working folder moves nothing.
    pub(crate) fn anchored(mut self, kind: StoreKind) -> Result<Self> {
        let origin = match &mut self.origin {
            Origin::File(path) => Some(path),
            Origin::Bytes(_) => None,
        };
        let secrets = [&mut self.password, &mut self.key_password].map(|secret| match secret {
            Some(Secret::File(path)) => Some(path),
            _ => None,
        });
        for path in [origin, self.key_file.as_mut()]
            .into_iter()
            .chain(secrets)
            .flatten()
        {
            *path = std::path::absolute(&path).map_err(|cause| {
                let message = format!("{kind}: {path:?} is no usable path ({cause}). Name a file.");
                Error::new(ErrorCode::InvalidArgument, message)
            })?;
        }
        Ok(self)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("files", &self.files().collect::<Vec<_>>())
            .field("alias", &self.alias)
            .finish_non_exhaustive()
    }
}

#[derive(Clone)]
pub(crate) enum Origin {
    File(PathBuf),
    Bytes(Zeroizing<Vec<u8>>),
}

#[derive(Clone)]
pub(crate) enum Secret {
    Value(Zeroizing<String>),
    File(PathBuf),
}

impl Secret {
    fn value(text: &str) -> Self {
        Self::Value(Zeroizing::new(text.to_owned()))
    }

    fn path(&self) -> Option<&Path> {
        match self {
            Self::Value(_) => None,
            Self::File(path) => Some(path),
        }
    }
}

/// What one file contributes to a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Store,
    Key,
    Password,
    KeyPassword,
}

pub(crate) type ReadFn = dyn Fn(StoreKind, &Input<'_>) -> Result<Contents> + Send + Sync;

/// The host's own reader of stores. It runs on host threads only.
#[derive(Clone)]
pub(crate) struct HostReader {
    pub read: Arc<ReadFn>,
    pub always: bool,
}
