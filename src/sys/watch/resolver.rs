//! Resolves a path as the kernel does. A back end watches each name before it is looked up, so that
//! no change falls between the two.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};

use crate::sys::disk::MAX_LINKS;
use crate::sys::folder;

/// The paths that it is given are free of links.
pub(super) trait Visitor {
    /// Watches the name, and then gives what it stands for, without following a link.
    fn look_up(&mut self, folder: &Path, name: &OsStr, is_last: bool) -> Option<Metadata>;

    fn watch_file(&mut self, file: &Path, found: &Metadata);

    /// Watches for files that come and go in a folder that is a store.
    fn watch_members(&mut self, folder: &Path);

    /// What follows is about this file of the folder.
    fn enter_member(&mut self, _name: &OsStr) {}
}

#[derive(PartialEq, Eq)]
pub(super) enum End {
    File,
    /// Its path is free of links.
    Folder(PathBuf),
    Nowhere,
}

/// Visits all that the absolute `path` now depends on.
pub(super) fn visit(visitor: &mut impl Visitor, path: &Path) -> End {
    let end = resolve(visitor, Path::new("/"), path);
    if let End::Folder(folder) = &end {
        visit_members(visitor, folder);
    }
    end
}

fn visit_members(visitor: &mut impl Visitor, folder: &Path) {
    visitor.watch_members(folder);
    let data = match resolve(visitor, folder, Path::new(folder::DATA_LINK)) {
        End::Folder(data) => Some(data),
        _ => None,
    };
    if let Some(data) = &data {
        visitor.watch_members(data);
    }
    // Reading the folder fails too, and that is reported and retried.
    for (name, parent) in folder::list(folder, data.as_deref()).unwrap_or_default() {
        visitor.enter_member(&name);
        resolve(visitor, parent, Path::new(&name));
    }
}

/// Walks `path` from the folder `start`, which is free of links.
fn resolve(visitor: &mut impl Visitor, start: &Path, path: &Path) -> End {
    let mut remaining = steps(path);
    let mut folder = start.to_owned();
    let mut links = 0;

    while let Some(step) = remaining.pop() {
        if step == ".." {
            folder.pop();
            continue;
        }
        if step == "/" {
            folder = step.into();
            continue;
        }
        let is_last = remaining.is_empty();
        let Some(found) = visitor.look_up(&folder, &step, is_last) else {
            return End::Nowhere;
        };
        let name = folder.join(step);
        if found.is_dir() {
            folder = name;
        } else if found.is_symlink() && links < MAX_LINKS {
            links += 1;
            let Ok(target) = fs::read_link(&name) else {
                return End::Nowhere;
            };
            remaining.extend(steps(&target));
        } else if found.is_file() && is_last {
            visitor.watch_file(&name, &found);
            return End::File;
        } else {
            return End::Nowhere;
        }
    }
    End::Folder(folder)
}

/// The steps of a path, the first one last.
fn steps(path: &Path) -> Vec<OsString> {
    let steps = path.components().filter(|step| *step != Component::CurDir);
    steps.rev().map(|step| step.as_os_str().into()).collect()
}
