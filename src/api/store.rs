//! Says where a store and its passwords come from.

use std::fmt;
use std::path::PathBuf;

use zeroize::Zeroizing;

use crate::runtime::source::{Origin, Secret, StoreSource};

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
pub struct Store(pub(crate) StoreSource);

impl Store {
    /// The store at `path`. A relative path starts from the working folder at registration.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(StoreSource::new(Origin::File(path.into())))
    }

    /// A store that is already in memory, and so never changes.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(StoreSource::new(Origin::Bytes(Zeroizing::new(
            bytes.into(),
        ))))
    }

    /// The file with the private key, when it is kept apart from the certificates.
    pub fn key_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.key_file = Some(path.into());
        self
    }

    /// The store's password. It opens the keys too, unless they are given their own.
    pub fn password(mut self, password: &str) -> Self {
        self.0.password = Some(Secret::value(password));
        self
    }

    /// A file with the store's password, followed like the store itself.
    pub fn password_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.password = Some(Secret::File(path.into()));
        self
    }

    /// The password of the keys, when it is not the store's.
    pub fn key_password(mut self, password: &str) -> Self {
        self.0.key_password = Some(Secret::value(password));
        self
    }

    /// A file with the password of the keys, followed like the store itself.
    pub fn key_password_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.key_password = Some(Secret::File(path.into()));
        self
    }

    /// Uses only the entry with this alias.
    pub fn alias(mut self, alias: &str) -> Self {
        self.0.alias = Some(alias.to_owned());
        self
    }

    /// Lets the host read what the core does not support or, with `always`, every version.
    #[cfg(feature = "jni")]
    pub(crate) fn host_reader(
        mut self,
        read: std::sync::Arc<crate::runtime::source::ReadFn>,
        always: bool,
    ) -> Self {
        self.0.host_reader = Some(crate::runtime::source::HostReader { read, always });
        self
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("files", &self.0.files().collect::<Vec<_>>())
            .field("alias", &self.0.alias)
            .finish_non_exhaustive()
    }
}
