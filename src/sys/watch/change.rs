//! What the watches tell those who follow a path.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::sys::disk::Inode;

/// What a file event says about a followed path.
///
/// A folder reports that a file was created and closed, and the file itself that it was written
/// and closed. A new file may not be watched yet, so each close only ends its own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// A finished file, folder or link took the place of a name in the path, at this time.
    Swapped(SystemTime),
    Created(Inode),
    ClosedInFolder,
    Written(Inode),
    Closed,
    /// Anything else, such as a removal or new permissions.
    Touched,
    /// Events were lost, so anything may have happened.
    Unknown,
}

/// One followed path of one bundle or watched file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Follower {
    pub entry: u64,
    /// The path as it was given or, for a file in a followed folder, that path and the file's name.
    pub path: Arc<Path>,
}

/// Takes each change, in order. It runs under the lock of the watches, and so must not call them.
pub(crate) type Sink = Arc<dyn Fn(&[Follower], Change) + Send + Sync>;

/// Why a path cannot be watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Unwatched {
    NoInstance(String),
    NoWatches,
    Forbidden(PathBuf),
    Other(String),
}

impl fmt::Display for Unwatched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoInstance(cause) => write!(
                f,
                "inotify did not start: {cause}. \
                 Raise fs.inotify.max_user_instances or the limit on open files"
            ),
            Self::NoWatches => {
                f.write_str("the inotify watches are used up. Raise fs.inotify.max_user_watches")
            }
            Self::Forbidden(folder) => {
                write!(
                    f,
                    "this process may not list {}. Let its user read it",
                    folder.display()
                )
            }
            Self::Other(cause) => f.write_str(cause),
        }
    }
}
