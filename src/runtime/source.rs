//! Where a store and its passwords come from.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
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
    pub successor: Option<Successor>,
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
            successor: None,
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

    /// Every path at which a change may change the store.
    pub fn watched_paths(&self) -> impl Iterator<Item = &Path> {
        let successors = self.sources().filter_map(|it| it.successor.as_ref());
        (self.files().map(|(_, path)| path)).chain(successors.map(|it| &*it.path))
    }

    /// The paths of this source alone, as they are to be read now.
    pub fn files_to_read(&self) -> impl Iterator<Item = (Part, &Path)> {
        self.own_files().map(|(part, path)| match &self.successor {
            Some(successor) if part == Part::Store && successor.has_appeared() => {
                (part, &*successor.path)
            }
            _ => (part, path),
        })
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
        match (self.path(), &self.successor) {
            (Some(path), None) => path.display().to_string(),
            (Some(path), Some(Successor { path: next, .. })) => {
                format!(
                    "{} (or {}, once that exists)",
                    path.display(),
                    next.display()
                )
            }
            (None, _) => "in memory".to_owned(),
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

/// A file that takes the place of a source's own once it can be read, as in the JVM's default trust.
#[derive(Clone)]
pub(crate) struct Successor {
    /// It is absolute.
    path: PathBuf,
    has_appeared: Arc<AtomicBool>,
}

impl Successor {
    #[cfg(feature = "jni")]
    pub fn at(path: &Path) -> Self {
        let (path, has_appeared) = (path.to_owned(), Arc::default());
        Self { path, has_appeared }
    }

    /// It stays true. Otherwise deleting the file would bring back authorities that it had replaced.
    fn has_appeared(&self) -> bool {
        let is_there = self.path.is_file() && File::open(&self.path).is_ok();
        self.has_appeared.fetch_or(is_there, Ordering::Relaxed) || is_there
    }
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
