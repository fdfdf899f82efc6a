//! Which files a folder stands for, and reading them as they were at one time.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use super::disk::{self, FileContent, Inode, MAX_BYTES, MAX_MEBIBYTES, explain};
use crate::{Error, ErrorCode, Result};

/// The kubelet replaces all files of a volume at once, by pointing this link at a new folder.
pub(crate) const DATA_LINK: &str = "..data";
const MAX_FILES: usize = 4_000;
/// What editors and careful writers leave beside the real file.
const LEFTOVERS: [&str; 5] = ["~", ".tmp", ".swp", ".new", ".bak"];
/// How often a folder that is replaced while it is read is read again at once.
const ATTEMPTS: usize = 5;

/// Whether a file of this name is part of its folder's store.
pub(crate) fn counts(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    !name.starts_with(b".") && !LEFTOVERS.iter().any(|end| name.ends_with(end.as_bytes()))
}

/// The names that may lead to the folder's files, each with the folder to look it up in.
///
/// `data` is where its [`DATA_LINK`] leads. The kubelet adds and removes the links into that only
/// after it has swapped it, so the names are taken from there.
pub(crate) fn list<'a>(
    folder: &'a Path,
    data: Option<&'a Path>,
) -> Result<BTreeMap<OsString, &'a Path>> {
    let mut names = BTreeMap::new();
    for parent in data.into_iter().chain([folder]) {
        for entry in fs::read_dir(parent).map_err(explain)? {
            let entry = entry.map_err(explain)?;
            let leads_into_data =
                || fs::read_link(entry.path()).is_ok_and(|target| target.starts_with(DATA_LINK));
            if !counts(&entry.file_name())
                || entry.file_type().is_ok_and(|kind| kind.is_dir())
                || (data.is_some() && leads_into_data())
            {
                continue;
            }
            names.insert(entry.file_name(), parent);
            if names.len() > MAX_FILES {
                return Err(past_the_limit(format_args!("{MAX_FILES} files")));
            }
        }
    }
    Ok(names)
}

/// A regular file of a folder, or a link that leads nowhere.
pub(crate) struct Member {
    pub name: OsString,
    pub inode: Option<Inode>,
    pub content: Result<FileContent>,
}

/// Reads every file that the folder stands for, in the order of their names.
pub(crate) fn read(path: &Path) -> Result<Vec<Member>> {
    for _ in 0..ATTEMPTS {
        let version = Version::at(path)?;
        let members = version.read();
        // Whoever replaces a folder empties the old one next, so that may have been read in part.
        if Version::at(path)? == version {
            return members;
        }
    }
    Err(Error::new(
        ErrorCode::ReadFailed,
        "the folder is replaced faster than it can be read. Replace it less often.",
    ))
}

/// Where the links to a folder, and its [`DATA_LINK`], lead at one time.
#[derive(PartialEq, Eq)]
struct Version {
    folder: PathBuf,
    data: Option<PathBuf>,
    inode: Option<Inode>,
}

impl Version {
    fn at(path: &Path) -> Result<Self> {
        let folder = fs::canonicalize(path).map_err(explain)?;
        let data = fs::read_link(folder.join(DATA_LINK)).ok();
        Ok(Self {
            data: data.map(|target| folder.join(target)),
            inode: Inode::at(&folder),
            folder,
        })
    }

    fn read(&self) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        let mut total = 0;
        for (name, parent) in list(&self.folder, self.data.as_deref())? {
            let path = parent.join(&name);
            let content = disk::read(&path);
            let inode = match &content {
                Ok(content) => {
                    total += content.bytes.len() as u64;
                    Some(content.inode)
                }
                Err(error) if error.code() == ErrorCode::NotARegularFile => continue,
                Err(error) if error.code() == ErrorCode::NotFound && !path.is_symlink() => continue,
                Err(_) => Inode::at(&path),
            };
            if total > MAX_BYTES {
                return Err(past_the_limit(format_args!("{MAX_MEBIBYTES} MiB")));
            }
            members.push(Member {
                name,
                inode,
                content,
            });
        }
        Ok(members)
    }
}

fn past_the_limit(limit: std::fmt::Arguments<'_>) -> Error {
    let message = format!(
        "the folder holds more than the limit of {limit}. \
         Check that the path names the right folder, and keep other files out of it."
    );
    Error::new(ErrorCode::LimitExceeded, message)
}
