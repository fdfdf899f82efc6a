//! Says where a store and its passwords come from.

use std::fmt;
use std::path::PathBuf;

use zeroize::Zeroizing;

use crate::key_text;
use crate::runtime::source::{Origin, Secret, StoreSource};
use crate::sys::roots;

/// Key or trust material: a file or folder to follow, or fixed bytes. The format is told from the content.
///
/// ```
/// use storewatch::Store;
///
/// let pkcs12 = Store::at("server.p12").password_file("server.password");
/// let pem = Store::at("tls.crt").key_file("tls.key");
/// let folder = Store::at("/etc/tls");
/// let usual_roots_and_ours = Store::system().and(Store::at("company-ca.pem"));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Store(pub(crate) StoreSource);

impl Store {
    /// The store at `path`. A relative path starts from the working folder at registration.
    ///
    /// A folder stands for the PEM and DER files directly in it, as they come and go.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(StoreSource::new(Origin::Path(path.into())))
    }

    /// A store that is already in memory, and so never changes.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(StoreSource::new(Origin::Bytes(Zeroizing::new(
            bytes.into(),
        ))))
    }

    /// The authorities that the operating system trusts, followed like any other store.
    ///
    /// They are in what `SSL_CERT_FILE` and `SSL_CERT_DIR` name now or, if neither is set, in the
    /// distribution's bundle, such as `/etc/ssl/certs/ca-certificates.crt`.
    pub fn system() -> Self {
        let sources = roots::paths().into_iter().map(Self::at);
        sources
            .reduce(Self::and)
            .expect("there is always a path to name")
    }

    /// Adds a source, so that the store holds the entries of both. Duplicates count once.
    ///
    /// Each source keeps its own key file, passwords and alias. A setting that is made after this
    /// call belongs to the first source.
    pub fn and(mut self, other: Self) -> Self {
        self.0.add(other.0);
        self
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
        lend_thread: std::sync::Arc<dyn Fn(crate::runtime::source::Errand) + Send + Sync>,
    ) -> Self {
        self.0.host_reader = Some(crate::runtime::source::HostReader {
            read,
            always,
            lend_thread,
        });
        self
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = self.0.files();
        let files: Vec<_> = files
            .filter(|(_, path)| !key_text::is_in(path.as_os_str()))
            .collect();
        f.debug_struct("Store")
            .field("files", &files)
            .field("alias", &self.0.alias)
            .finish_non_exhaustive()
    }
}
