//! Where a store and its passwords come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{iter, mem};

use zeroize::Zeroizing;

use crate::material::formats::{Contents, Input, StoreKind};
use crate::{Error, ErrorCode, Result, key_text};

/// What a [`Store`](crate::Store) describes: its first source, and any others.
#[derive(Clone)]
pub(crate) struct StoreSource {
    pub origin: Origin,
    pub key_file: Option<PathBuf>,
    pub password: Option<Secret>,
    pub key_password: Option<Secret>,
    pub alias: Option<String>,
    pub host_reader: Option<HostReader>,
    /// A key store that may hold certificates alone. It is only ever checked, never served.
    pub may_lack_keys: bool,
    /// These have no others of their own.
    others: Vec<Self>,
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
            may_lack_keys: false,
            others: Vec::new(),
        }
    }

    pub fn add(&mut self, mut other: Self) {
        let rest = mem::take(&mut other.others);
        self.others.push(other);
        self.others.extend(rest);
    }

    /// This source and the others, in the order given.
    pub fn sources(&self) -> impl Iterator<Item = &Self> {
        iter::once(self).chain(&self.others)
    }

    /// The file or folder of this source.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Path(path) => Some(path),
            Origin::Bytes(_) => None,
        }
    }

    /// Every path of every source, each with its part in it.
    pub fn files(&self) -> impl Iterator<Item = (Part, &Path)> {
        self.sources().flat_map(Self::own_files)
    }

    /// The paths of this source alone.
    pub fn own_files(&self) -> impl Iterator<Item = (Part, &Path)> {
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

    /// This source as messages name it: its path, or `in memory`.
    pub fn name(&self) -> String {
        match self.path() {
            Some(path) => path.display().to_string(),
            None => "in memory".to_owned(),
        }
    }

    /// The store as messages name it: `trust store /etc/tls/ca.pem and /etc/tls/partners`.
    pub fn label(&self, kind: StoreKind) -> String {
        let names: Vec<_> = self.sources().map(Self::name).collect();
        format!("{kind} {}", names.join(" and "))
    }

    /// Every message names its path, so this comes before any other use of one.
    pub fn refuse_key_text(&self, kind: StoreKind) -> Result<()> {
        let mut files = self.files();
        let Some((part, _)) = files.find(|(_, path)| key_text::is_in(path.as_os_str())) else {
            return Ok(());
        };
        let setting = match part {
            Part::Store => "",
            Part::Key => "key file of the ",
            Part::Password | Part::KeyPassword => "password file of the ",
        };
        let message = format!("{setting}{kind}: {}", key_text::REMEDY);
        Err(Error::new(ErrorCode::InvalidArgument, message))
    }

    /// Makes the paths absolute, so that a later change of working folder moves nothing.
    pub fn anchored(mut self, kind: StoreKind) -> Result<Self> {
        self.refuse_key_text(kind)?;
        let origin = match &mut self.origin {
            Origin::Path(path) => Some(path),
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
        let others = self.others.into_iter().map(|other| other.anchored(kind));
        self.others = others.collect::<Result<_>>()?;
        Ok(self)
    }
}

#[derive(Clone)]
pub(crate) enum Origin {
    /// A file or a folder.
    Path(PathBuf),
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
    /// Runs the errand on another thread of the host, or drops it. It must not wait for it.
    pub lend_thread: Arc<dyn Fn(Errand) + Send + Sync>,
}

pub(crate) type Errand = Box<dyn FnOnce() + Send>;
