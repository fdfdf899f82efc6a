//! The bytes of one store at one moment. What is checked and served comes from here alone.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use crate::engine::settling::Sighting;
use crate::guard;
use crate::material::digest::Digest;
use crate::material::formats::{self, Contents, Input, Password, Source, StoreKind, Stored};
use crate::runtime::source::{Origin, Part, ReadFn, Secret, StoreSource};
use crate::sys::disk::{self, FileContent, Inode};
use crate::{Error, ErrorCode, Result};

/// One read of each file of a store.
pub(crate) struct Snapshot(Vec<FileRead>);

struct FileRead {
    /// The place of its source in the store.
    source: usize,
    part: Part,
    path: Arc<Path>,
    name: String,
    digest: Digest,
    inode: Option<Inode>,
    content: Result<FileContent>,
}

/// One file of a store, as a last good copy holds it.
pub(super) struct SavedFile<'a> {
    pub source: usize,
    pub part: Part,
    /// Its name within a folder, and otherwise empty.
    pub name: &'a [u8],
    pub content: &'a [u8],
}

impl Snapshot {
    pub fn take(store: &StoreSource) -> Self {
        Self::take_with(store, |_, _, path| disk::read(path))
    }

    /// The snapshot whose [`saved_files`](Self::saved_files) these are, with the same digest.
    pub(super) fn restore(store: &StoreSource, files: &[SavedFile<'_>]) -> Self {
        Self::take_with(store, |source, part, _| {
            let file = files
                .iter()
                .find(|it| (it.source, it.part) == (source, part));
            let lacking = || Error::new(ErrorCode::NotFound, "the copy lacks it.");
            Ok(FileContent {
                bytes: file.ok_or_else(lacking)?.content.to_vec().into(),
                inode: Inode(0),
                modified: SystemTime::UNIX_EPOCH,
                is_mount: false,
            })
        })
    }

    pub(super) fn saved_files(&self) -> impl Iterator<Item = SavedFile<'_>> {
        self.0.iter().filter_map(|file| {
            Some(SavedFile {
                source: file.source,
                part: file.part,
                name: b"",
                content: &file.content.as_ref().ok()?.bytes,
            })
        })
    }

    fn take_with(
        store: &StoreSource,
        read: impl Fn(usize, Part, &Path) -> Result<FileContent>,
    ) -> Self {
        let sources = store.sources().enumerate();
        let files = sources.flat_map(|(at, source)| source.own_files().map(move |file| (at, file)));
        let files = files.map(|(source, (part, path))| {
            let content = read(source, part, path);
            let digest = match &content {
                Ok(content) => Digest::of([b"+", &content.bytes[..]]),
                Err(error) => Digest::of([b"-", error.code().name().as_bytes()]),
            };
            // A file that cannot be read for now may still have its writer.
            let inode = match &content {
                Ok(content) => Some(content.inode),
                Err(_) => Inode::at(path),
            };
            FileRead {
                source,
                part,
                path: path.into(),
                name: path.display().to_string(),
                digest,
                inode,
                content,
            }
        });
        Self(files.collect())
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.0.iter().map(|file| file.digest.as_bytes()))
    }

    /// What the schedule needs to know of each file.
    pub fn sightings(&self, kind: StoreKind) -> Vec<Sighting> {
        let sighting = |file: &FileRead| {
            let content = file.content.as_ref().ok();
            let is_store = file.part == Part::Store && kind != StoreKind::File;
            Sighting {
                path: Arc::clone(&file.path),
                digest: file.digest,
                inode: file.inode,
                modified: content.map(|content| content.modified),
                needs_settling: content.is_some_and(|content| {
                    !(is_store && formats::shows_when_incomplete(&content.bytes))
                }),
                is_blank: kind == StoreKind::File
                    && content.is_some_and(|content| content.bytes.is_empty()),
            }
        };
        self.0.iter().map(sighting).collect()
    }

    /// Parses these bytes with the core's readers.
    pub fn parse(&self, kind: StoreKind, store: &StoreSource) -> Result<Contents> {
        self.parse_sources(None, kind, store)
    }

    pub fn parse_with(
        &self,
        read: &ReadFn,
        kind: StoreKind,
        store: &StoreSource,
    ) -> Result<Contents> {
        self.parse_sources(Some(read), kind, store)
    }

    fn parse_sources(
        &self,
        host: Option<&ReadFn>,
        kind: StoreKind,
        store: &StoreSource,
    ) -> Result<Contents> {
        let inputs = store.sources().enumerate().map(|(at, source)| {
            self.input(at, source).map_err(|error| match at {
                0 => error,
                _ => error.about(source.name()),
            })
        });
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let host = |at, input: &Input<'_>| host.filter(|_| at == 0).map(|read| read(kind, input));
        let mut contents = guard::internal(|| formats::read_all_with(kind, &inputs, host))?;
        contents.warnings.extend(self.mount_warnings());
        Ok(contents)
    }

    /// Whether every file could be read, so that there is something to parse.
    pub fn is_readable(&self) -> bool {
        self.0.iter().all(|file| file.content.is_ok())
    }

    fn input<'a>(&'a self, at: usize, store: &'a StoreSource) -> Result<Input<'a>> {
        let password = |secret: &'a Option<Secret>, part| match secret {
            Some(Secret::Value(text)) => Ok(Some(Password::Value(text))),
            _ => Ok::<_, Error>(self.source(at, part)?.map(Password::File)),
        };
        let fixed = match &store.origin {
            Origin::Bytes(bytes) => &bytes[..],
            Origin::Path(_) => &[],
        };
        Ok(Input {
            store: Stored::File(self.source(at, Part::Store)?.unwrap_or(Source {
                name: "in memory",
                bytes: fixed,
            })),
            key_file: self.source(at, Part::Key)?,
            password: password(&store.password, Part::Password)?,
            key_password: password(&store.key_password, Part::KeyPassword)?,
            alias: store.alias.as_deref(),
        })
    }

    fn source(&self, at: usize, part: Part) -> Result<Option<Source<'_>>> {
        let Some(FileRead { name, content, .. }) = self
            .0
            .iter()
            .find(|file| (file.source, file.part) == (at, part))
        else {
            return Ok(None);
        };
        match (content, part) {
            (Ok(content), _) => Ok(Some(Source {
                name,
                bytes: &content.bytes,
            })),
            (Err(error), Part::Store) => Err(error.clone()),
            (Err(error), Part::Key) => Err(error.clone().about(format_args!("key file {name}"))),
            (Err(error), _) => Err(error.clone().about(format_args!("password file {name}"))),
        }
    }

    fn mount_warnings(&self) -> impl Iterator<Item = String> {
        let is_mount =
            |file: &&FileRead| file.content.as_ref().is_ok_and(|content| content.is_mount);
        self.0.iter().filter(is_mount).map(|file| {
            format!(
                "{} is mounted as a single file, so a rename over it on the host never shows here. \
                 Mount its folder instead (in Kubernetes, drop subPath).",
                file.name
            )
        })
    }
}
