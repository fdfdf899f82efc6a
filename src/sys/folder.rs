//! Which files a folder stands for, and reading them as they were at one time.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use super::disk::explain;
use crate::{Error, ErrorCode, Result};

/// The kubelet replaces all files of a volume at once, by pointing this link at a new folder.
pub(crate) const DATA_LINK: &str = "..data";
const MAX_FILES: usize = 4_000;
/// What editors and careful writers leave beside the real file.
const LEFTOVERS: [&str; 5] = ["~", ".tmp", ".swp", ".new", ".bak"];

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

fn past_the_limit(limit: std::fmt::Arguments<'_>) -> Error {
    let message = format!(
        "the folder holds more than the limit of {limit}. \
         Check that the path names the right folder, and keep other files out of it."
    );
    Error::new(ErrorCode::LimitExceeded, message)
}
