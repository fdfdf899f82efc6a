//! Turns notify's events into changes for those who follow the paths that they name.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use notify::event::{ModifyKind, RenameMode};
use notify::{Event, EventKind, EventKindMask};
use parking_lot::Mutex;

use super::table::Table;
use super::{Change, Follower};
use crate::sys::disk::Inode;

/// What an inotify instance is for. Each has one mask, so there is one for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    /// The names in folders. Writes are left out, so a busy log beside a store raises nothing.
    Folders,
    /// The followed files themselves, under whichever name they are written.
    Files,
}

impl Subject {
    pub fn mask(self) -> EventKindMask {
        let both = EventKindMask::REMOVE
            | EventKindMask::MODIFY_NAME
            | EventKindMask::MODIFY_META
            | EventKindMask::ACCESS_CLOSE;
        both | match self {
            Self::Folders => EventKindMask::CREATE,
            Self::Files => EventKindMask::MODIFY_DATA,
        }
    }
}

pub(super) fn translate(
    subject: Subject,
    event: notify::Result<Event>,
    table: &Mutex<Table>,
) -> Option<(Vec<Follower>, Change)> {
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        let mut table = table.lock();
        table.disarm_tree(Path::new("/"));
        return Some((table.all_followers(), Change::Unknown));
    };
    // An event with two paths repeats the two halves of a rename.
    let [path] = &event.paths[..] else {
        return None;
    };

    let followers = {
        let mut table = table.lock();
        let followers = table.followers_of(path)?;
        if matches!(
            event.kind,
            EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        ) {
            table.disarm_tree(path);
        }
        followers
    };
    let change = match (subject, event.kind) {
        (Subject::Folders, EventKind::Modify(ModifyKind::Name(RenameMode::To))) => {
            Change::Swapped(SystemTime::now())
        }
        (Subject::Folders, EventKind::Create(_)) => creation(path),
        (Subject::Folders, EventKind::Access(_)) => Change::ClosedInFolder,
        (Subject::Files, EventKind::Access(_)) => Change::Closed,
        (Subject::Files, EventKind::Modify(ModifyKind::Data(_))) => {
            Change::Written(Inode(event.user_data()?))
        }
        _ => Change::Touched,
    };
    Some((followers, change))
}

/// A new link of either kind leads to finished content; a new file is yet to be written.
fn creation(path: &Path) -> Change {
    match fs::symlink_metadata(path) {
        Ok(file) if file.is_file() && file.nlink() == 1 => Change::Created(Inode::of(&file)),
        Ok(link) if link.is_file() || link.is_symlink() => Change::Swapped(SystemTime::now()),
        _ => Change::Touched,
    }
}
