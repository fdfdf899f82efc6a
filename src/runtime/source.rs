//! Where a store and its passwords come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use zeroize::Zeroizing;

use crate::material::formats::{Contents, Input, StoreKind};
use crate::{Error, ErrorCode, Result};

/// What a [`Store`](crate::Store) describes.
#[derive(Clone)]
pub(crate) struct StoreSource {
    pub origin: Origin,
    pub key_file: Option<PathBuf>,
    pub password: Option<Secret>,
    pub key_password: Option<Secret>,
    pub alias: Option<String>,
    pub host_reader: Option<HostReader>,
}

impl StoreSource {
    pub fn new(origin: Origin) -> Self {
        Self {
            origin,
            key_file: None,
            password: None,
            key_password: None,
            alias: None,
            host_reader: None,
        }
    }

    /// The store's own file.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) => Some(path),
            Origin::Bytes(_) => None,
        }
    }

    /// Every file that makes up the store, each with its part in it.
    pub fn files(&self) -> impl Iterator<Item = (Part, &Path)> {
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
    pub fn label(&self, kind: StoreKind) -> String {
        match self.path() {
            Some(path) => format!("{kind} {}", path.display()),
            None => format!("{kind} in memory"),
        }
    }

    /// Makes the paths absolute, so that a later change of working folder moves nothing.
    pub fn anchored(mut self, kind: StoreKind) -> Result<Self> {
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
    pub fn value(text: &str) -> Self {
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
