//! What one path of a store held: a file, or a folder of files.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::source::{Part, StoreSource};
use crate::engine::settling::Sighting;
use crate::material::digest::Digest;
use crate::material::formats::{self, Source, StoreKind};
use crate::sys::disk::{FileContent, Inode};
use crate::sys::folder;
use crate::{Error, ErrorCode, Result};

/// Stands in a last good copy for a folder, which may have no files.
const FOLDER_ITSELF: &[u8] = b".";

pub(super) struct PathReading {
    pub part: Part,
    pub name: String,
    /// Of all that counts in it.
    pub digest: Digest,
    path: Arc<Path>,
    inode: Option<Inode>,
    /// An error for a folder.
    content: Result<FileContent>,
    members: Option<Vec<Member>>,
}

struct Member {
    name: String,
    found: folder::Member,
    /// None for a file that is passed over, so that a README or a log is never a change.
    digest: Option<Digest>,
}

impl PathReading {
    /// `content` is what came of reading the path as a file.
    pub fn take(
        kind: StoreKind,
        source: &StoreSource,
        part: Part,
        path: &Path,
        mut content: Result<FileContent>,
    ) -> Self {
        let mut members = None;
        let may_be_folder = part == Part::Store && kind != StoreKind::File;
        if may_be_folder && content.is_err() && path.is_dir() {
            match folder::read(path) {
                Ok(found) => members = Some(found.into_iter().map(Member::new).collect()),
                Err(error) => content = Err(error),
            }
        }
        let mut reading = Self::new(part, path, content, members);
        // A file that cannot be read for now may still have its writer.
        reading.inode = reading.inode.or_else(|| Inode::at(path));
        // A provider may keep its keys elsewhere, so touching its file has to reload it.
        let is_providers = may_be_folder && source.host_reader.as_ref().is_some_and(|it| it.always);
        if let (true, Ok(content)) = (is_providers, &reading.content) {
            let modified = format!("{:?}", content.modified);
            reading.digest = Digest::of([reading.digest.as_bytes(), modified.as_bytes()]);
        }
        reading
    }

    /// The reading that [`Self::saved`] these names and contents.
    pub fn restore<'a>(
        part: Part,
        path: &Path,
        saved: impl Iterator<Item = (&'a [u8], &'a [u8])>,
    ) -> Self {
        let mut content = Err(Error::new(ErrorCode::NotFound, "the copy lacks it."));
        let mut members = None;
        for (name, bytes) in saved {
            let file = Ok(FileContent {
                bytes: bytes.to_vec().into(),
                inode: Inode(0),
                modified: SystemTime::UNIX_EPOCH,
                is_mount: false,
            });
            match name {
                b"" => content = file,
                FOLDER_ITSELF => _ = members.get_or_insert_with(Vec::new),
                _ => members
                    .get_or_insert_with(Vec::new)
                    .push(Member::new(folder::Member {
                        name: OsStr::from_bytes(name).to_owned(),
                        inode: None,
                        content: file,
                    })),
            }
        }
        Self::new(part, path, content, members)
    }

    fn new(
        part: Part,
        path: &Path,
        content: Result<FileContent>,
        members: Option<Vec<Member>>,
    ) -> Self {
        Self {
            part,
            name: path.display().to_string(),
            digest: (members.as_deref()).map_or_else(|| digest_of_file(&content), digest_of_folder),
            path: path.into(),
            inode: content.as_ref().ok().map(|content| content.inode),
            content,
            members,
        }
    }

    /// The name and content of all that counts, for a last good copy.
    pub fn saved(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let own = match self.members {
            Some(_) => Some((FOLDER_ITSELF, &[][..])),
            None => self
                .content
                .as_ref()
                .ok()
                .map(|it| (&[][..], &it.bytes[..])),
        };
        let counted = self
            .members
            .iter()
            .flatten()
            .filter(|it| it.digest.is_some());
        let members = counted.filter_map(|Member { found, .. }| {
            Some((
                found.name.as_bytes(),
                &found.content.as_ref().ok()?.bytes[..],
            ))
        });
        own.into_iter().chain(members)
    }

    pub fn is_folder(&self) -> bool {
        self.members.is_some()
    }

    pub fn is_readable(&self) -> bool {
        match self.members() {
            Ok(None) => self.content.is_ok(),
            members => members.is_ok(),
        }
    }

    pub fn file(&self) -> Result<Source<'_>> {
        let name = &self.name;
        match (&self.content, self.part) {
            (Ok(content), _) => Ok(Source {
                name,
                bytes: &content.bytes,
            }),
            (Err(error), Part::Store) => Err(error.clone()),
            (Err(error), Part::Key) => Err(error.clone().about(format_args!("key file {name}"))),
            (Err(error), _) => Err(error.clone().about(format_args!("password file {name}"))),
        }
    }

    /// The files that count, if it is a folder. One that cannot be read might, and so is an error.
    pub fn members(&self) -> Result<Option<Vec<Source<'_>>>> {
        let Some(members) = &self.members else {
            return Ok(None);
        };
        let counted = members.iter().filter(|member| member.digest.is_some());
        let files = counted.map(|Member { name, found, .. }| match &found.content {
            Ok(content) => Ok(Source {
                name,
                bytes: &content.bytes,
            }),
            Err(error) => Err(error.clone().about(format_args!("file {name}"))),
        });
        files.collect::<Result<_>>().map(Some)
    }

    pub fn sightings(&self, kind: StoreKind) -> impl Iterator<Item = Sighting> {
        let content = self.content.as_ref().ok();
        let is_store = self.part == Part::Store && kind != StoreKind::File;
        let own = Sighting {
            path: Arc::clone(&self.path),
            is_member: false,
            digest: self.digest,
            inode: self.inode,
            modified: content.map(|content| content.modified),
            needs_settling: content
                .is_some_and(|it| !(is_store && formats::shows_when_incomplete(&it.bytes))),
            is_blank: kind == StoreKind::File && content.is_some_and(|it| it.bytes.is_empty()),
        };
        let members = self.members.iter().flatten().map(|member| {
            let found = &member.found;
            let absent = Sighting::absent_member(self.path.join(&found.name).into());
            Sighting {
                digest: member.digest.unwrap_or(absent.digest),
                inode: found.inode,
                modified: found.content.as_ref().ok().map(|content| content.modified),
                ..absent
            }
        });
        members.chain([own])
    }

    /// Says which links of a folder lead nowhere, in a sentence that lacks its first "the".
    pub fn broken_links(&self) -> Option<String> {
        let members = self.members.iter().flatten();
        let mut broken = members.filter(|member| member.is_broken_link());
        let first = self.path.join(&broken.next()?.name);
        let others = match broken.count() {
            0 => String::new(),
            count => format!(", like {count} more in that folder"),
        };
        Some(format!(
            "link {} leads nowhere and is left out{others}. Restore or mount its target, or remove it.",
            first.display()
        ))
    }

    pub fn mount_warnings(&self) -> impl Iterator<Item = String> {
        let is_mount = |content: &Result<FileContent>| content.as_ref().is_ok_and(|it| it.is_mount);
        let members = self.members.iter().flatten();
        let members = members.filter(move |it| it.digest.is_some() && is_mount(&it.found.content));
        let own = is_mount(&self.content).then(|| self.path.to_path_buf());
        let paths = members.map(|it| self.path.join(&it.name)).chain(own);
        paths.map(|path| {
            format!(
                "{} is mounted as a single file, so a rename over it on the host never shows here. \
                 Mount its folder instead (in Kubernetes, drop subPath).",
                path.display()
            )
        })
    }
}

impl Member {
    fn new(found: folder::Member) -> Self {
        let mut member = Self {
            name: found.name.to_string_lossy().into_owned(),
            found,
            digest: None,
        };
        let counts = match &member.found.content {
            Ok(content) => formats::is_read_in_folder(&Source {
                name: &member.name,
                bytes: &content.bytes,
            }),
            Err(_) => !member.is_broken_link(),
        };
        member.digest = counts.then(|| digest_of_file(&member.found.content));
        member
    }

    fn is_broken_link(&self) -> bool {
        (self.found.content.as_ref()).is_err_and(|error| error.code() == ErrorCode::NotFound)
    }
}

fn digest_of_file(content: &Result<FileContent>) -> Digest {
    match content {
        Ok(content) => Digest::of([b"+", &content.bytes[..]]),
        Err(error) => Digest::of([b"-", error.code().name().as_bytes()]),
    }
}

fn digest_of_folder(members: &[Member]) -> Digest {
    let pieces = members.iter().filter_map(|member| {
        let name = member.found.name.as_encoded_bytes();
        Some([name, b"/", member.digest.as_ref()?.as_bytes()])
    });
    Digest::of([&b"/"[..]].into_iter().chain(pieces.flatten()))
}
