//! Follows paths as the kernel resolves them. This is the only user of notify.

mod channel;
mod events;
mod table;

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fmt, fs};

use channel::Channel;
use events::Subject;

use crate::sys::disk::{Inode, MAX_LINKS};

/// What a file event says about a followed path.
///
/// A folder reports that a file was created and closed, and the file itself that it was written
/// and closed. The two arrive in no common order, so each close only ends its own kind.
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
    /// As it was given to [`Watches::follow`].
    pub path: Arc<Path>,
}

/// Takes each change, on notify's threads. It must not call back into [`Watches`].
pub(crate) type Sink = Arc<dyn Fn(&[Follower], Change) + Send + Sync>;

pub(crate) struct Watches {
    folders: Channel,
    files: Channel,
}

impl Watches {
    pub fn new(sink: Sink) -> Self {
        Self {
            folders: Channel::new(Subject::Folders, Arc::clone(&sink)),
            files: Channel::new(Subject::Files, sink),
        }
    }

    /// Watches every name that the absolute `path` now goes through, and the file at its end.
    /// After an error, some changes will not be heard.
    pub fn follow(&self, entry: u64, path: &Path) -> Result<(), Unwatched> {
        let follower = &Follower {
            entry,
            path: path.into(),
        };
        let mut names = Vec::new();
        let mut outcome = Ok(());
        let mut note = |attempt| {
            // The folder above has the event for what vanished, and that brings another look.
            if outcome.is_ok() && attempt != Err(Unwatched::Vanished) {
                outcome = attempt;
            }
        };

        let file = resolve(path, |folder, inode, name| {
            let attempt = self.folders.subscribe(follower, name, folder, inode);
            let goes_on = attempt != Err(Unwatched::Stuck);
            note(attempt);
            names.push(name.to_owned());
            goes_on
        });
        // While the path leads nowhere the last file stays watched, or its close could be lost.
        if let Some((file, inode)) = file {
            match self.files.subscribe(follower, &file, &file, inode) {
                // Reading it fails too, and that is reported and retried.
                Err(Unwatched::Forbidden(_)) => {}
                attempt => note(attempt),
            }
            self.files.retain(follower, &[file]);
        }
        self.folders.retain(follower, &names);
        outcome
    }

    /// Stops following the entry's paths, except for the `kept` ones.
    pub fn retain(&self, entry: u64, kept: &[PathBuf]) {
        for channel in [&self.folders, &self.files] {
            for follower in channel.followers() {
                if follower.entry == entry && !kept.iter().any(|path| **path == *follower.path) {
                    channel.retain(&follower, &[]);
                }
            }
            channel.stop_if_unused();
        }
    }

    pub fn forget(&self, entry: u64) {
        self.retain(entry, &[]);
    }
}

/// Walks the path, and gives the regular file that it ends in, free of links.
///
/// `before_lookup` gets each folder and the name in it before that name is looked up, so a watch
/// set there misses nothing. It may end the walk.
fn resolve(
    path: &Path,
    mut before_lookup: impl FnMut(&Path, Inode, &Path) -> bool,
) -> Option<(PathBuf, Inode)> {
    let steps = |path: &Path| -> Vec<OsString> {
        let steps = path.components().filter(|step| *step != Component::CurDir);
        steps
            .rev()
            .map(|step| step.as_os_str().to_owned())
            .collect()
    };
    let mut remaining = steps(path);
    let mut folder = PathBuf::from("/");
    let mut inode = None;
    let mut links = 0;

    while let Some(step) = remaining.pop() {
        if step == "/" || step == ".." {
            let target = if step == ".." { folder.parent() } else { None };
            folder = target.unwrap_or(Path::new("/")).to_owned();
            inode = Some(Inode::of(&fs::metadata(&folder).ok()?));
            continue;
        }
        let name = folder.join(step);
        if !before_lookup(&folder, inode?, &name) {
            return None;
        }
        let found = fs::symlink_metadata(&name).ok()?;
        if found.is_dir() {
            (folder, inode) = (name, Some(Inode::of(&found)));
        } else if found.is_symlink() && links < MAX_LINKS {
            links += 1;
            remaining.extend(steps(&fs::read_link(&name).ok()?));
        } else {
            return (found.is_file() && remaining.is_empty()).then(|| (name, Inode::of(&found)));
        }
    }
    None
}

/// Why a path cannot be watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Unwatched {
    NoInstance(String),
    NoWatches,
    Forbidden(PathBuf),
    Vanished,
    Stuck,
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
            Self::Vanished => f.write_str("the path changed while it was followed"),
            Self::Stuck => f.write_str("setting a watch does not return. Look for a hung mount"),
            Self::Other(cause) => f.write_str(cause),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_close_is_heard_though_the_path_led_nowhere_meanwhile() {
        let (sender, changes) = mpsc::channel();
        let watches = Watches::new(Arc::new(move |_, change| _ = sender.send(change)));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let writer = fs::File::create(&path).unwrap();
        watches.follow(1, &path).unwrap();

        fs::rename(&path, folder.path().join("aside")).unwrap();
        watches.follow(1, &path).unwrap();
        drop(writer);
        let mut heard = std::iter::from_fn(|| changes.recv_timeout(Duration::from_secs(30)).ok());
        assert!(heard.any(|change| change == Change::Closed));
    }
}
