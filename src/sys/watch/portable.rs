//! The back end for other systems, on the watcher that the `notify` crate recommends for each.
//!
//! Their events may be merged and tell of no close, so each only says that it is time to look. Each
//! entry has a watcher of its own, since one that sets a watch on a hung mount delivers nothing.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{Config, ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use super::change::{Change, Follower, Sink, Unwatched};
use super::resolver::{self, Visitor};
use crate::guard;
use crate::sys::folder;

/// Setting or ending a watch waits for the sink, so call them with no lock that it takes.
pub(crate) struct Watches {
    sink: Sink,
    entries: Mutex<HashMap<u64, Arc<Mutex<EntryWatches>>>>,
}

impl Watches {
    pub fn new(sink: Sink) -> Self {
        let entries = Mutex::default();
        Self { sink, entries }
    }

    /// Watches every name that the absolute `path` now goes through, and the file at its end or the
    /// files of the folder there. After an error, some changes will not be heard.
    pub fn follow(&self, entry: u64, path: &Path) -> Result<(), Unwatched> {
        let watches = match self.entries.lock().entry(entry) {
            Entry::Occupied(known) => Arc::clone(known.get()),
            Entry::Vacant(new) => {
                let watches = EntryWatches::new(Arc::clone(&self.sink))?;
                Arc::clone(new.insert(Arc::new(Mutex::new(watches))))
            }
        };
        let path = path.into();
        watches.lock().follow(Follower { entry, path })
    }

    /// Stops following the entry's paths.
    pub fn forget(&self, entry: u64) {
        // Dropped outside the lock, since that may wait for the watcher's thread.
        let watches = self.entries.lock().remove(&entry);
        drop(watches);
    }
}

struct EntryWatches {
    sink: Sink,
    watcher: RecommendedWatcher,
    /// The folders and files that are watched for each path.
    watched: HashMap<Follower, HashSet<PathBuf>>,
    /// The watcher's thread reads it, so it is never locked across a call to the watcher.
    topics: Arc<Mutex<Topics>>,
}

type Topics = HashMap<Follower, HashSet<Topic>>;

/// What an event may be about. Paths are in lower case, since some file systems ignore case.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Topic {
    Name(String),
    /// Every name that counts in a folder that is a store.
    Members(String),
}

impl EntryWatches {
    fn new(sink: Sink) -> Result<Self, Unwatched> {
        let topics = Arc::<Mutex<Topics>>::default();
        let (own_topics, own_sink) = (Arc::clone(&topics), Arc::clone(&sink));
        let on_event = move |event: notify::Result<Event>| {
            let _ = guard::panics(|| tell(&own_topics, &own_sink, event.ok()));
        };
        // Opens and closes are left out, or each read would prompt the next.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(on_event, config).map_err(|cause| {
            Unwatched::Other(format!(
                "the watcher did not start: {cause}. Raise the limit on open files"
            ))
        })?;
        Ok(Self {
            sink,
            watcher,
            watched: HashMap::new(),
            topics,
        })
    }

    fn follow(&mut self, follower: Follower) -> Result<(), Unwatched> {
        let mut walk = Walk {
            entry: self,
            follower: &follower,
            watched: HashSet::new(),
            topics: HashSet::new(),
            outcome: Ok(()),
        };
        resolver::visit(&mut walk, &follower.path);
        let (watched, topics, outcome) = (walk.watched, walk.topics, walk.outcome);
        self.topics.lock().insert(follower.clone(), topics);

        let earlier = self.watched.insert(follower.clone(), watched);
        let is_unneeded = |path: &PathBuf| !self.watched.values().any(|it| it.contains(path));
        let unneeded = Vec::from_iter(earlier.into_iter().flatten().filter(is_unneeded));
        for path in &unneeded {
            // The watch has often gone already, together with its folder.
            let _ = self.watcher.unwatch(path);
        }
        if !unneeded.is_empty() {
            // A path that has become a link ends the watch of its target. One more scan sets it again.
            (self.sink)(&[follower], Change::Unknown);
        }
        outcome
    }
}

/// Without an event, or after a loss of some, every path is looked at.
fn tell(topics: &Mutex<Topics>, sink: &Sink, event: Option<Event>) {
    let event = event.filter(|it| !it.need_rescan());
    let paths = event.iter().flat_map(|it| &it.paths);
    let heard = Vec::from_iter(paths.flat_map(|it| topics_of(it)));
    let followers: Vec<_> = (topics.lock().iter())
        .filter(|(_, own)| event.is_none() || heard.iter().any(|it| own.contains(it)))
        .map(|(follower, _)| follower.clone())
        .collect();
    if !followers.is_empty() {
        sink(&followers, Change::Touched);
    }
}

fn topics_of(path: &Path) -> impl Iterator<Item = Topic> + use<> {
    let counts = path.file_name().is_some_and(folder::counts);
    let folder = path.parent().filter(|_| counts);
    let members = folder.map(|it| Topic::Members(lower_case(it)));
    members.into_iter().chain([Topic::Name(lower_case(path))])
}

fn lower_case(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

struct Walk<'a> {
    entry: &'a mut EntryWatches,
    follower: &'a Follower,
    watched: HashSet<PathBuf>,
    topics: HashSet<Topic>,
    /// The first reason why some change will not be heard.
    outcome: Result<(), Unwatched>,
}

impl Visitor for Walk<'_> {
    fn look_up(&mut self, folder: &Path, name: &OsStr, _: bool) -> Option<Metadata> {
        let path = folder.join(name);
        self.listen(Topic::Name(lower_case(&path)));
        self.watch(folder);
        fs::symlink_metadata(path).ok()
    }

    /// Its folder tells of every write but one under another name, and watches are scarce.
    fn watch_file(&mut self, file: &Path, found: &Metadata) {
        if found.nlink() > 1 {
            self.watch(file);
        }
    }

    fn watch_members(&mut self, folder: &Path) {
        self.listen(Topic::Members(lower_case(folder)));
        self.watch(folder);
    }
}

impl Walk<'_> {
    fn listen(&mut self, topic: Topic) {
        if self.topics.insert(topic.clone()) {
            let mut topics = self.entry.topics.lock();
            topics
                .entry(self.follower.clone())
                .or_default()
                .insert(topic);
        }
    }

    /// Each walk sets the watch again, since another folder may have taken the path.
    fn watch(&mut self, path: &Path) {
        if self.watched.insert(path.to_owned())
            && let Err(error) = self.entry.watcher.watch(path, RecursiveMode::NonRecursive)
            && self.outcome.is_ok()
        {
            self.outcome = explain(&error, path);
        }
    }
}

/// A path that has gone meanwhile is no fault, since the folder above it reports that.
fn explain(error: &notify::Error, path: &Path) -> Result<(), Unwatched> {
    Err(match &error.kind {
        ErrorKind::PathNotFound => return Ok(()),
        ErrorKind::Io(cause) if matches!(cause.kind(), NotFound | NotADirectory) => return Ok(()),
        ErrorKind::Io(cause) if cause.kind() == PermissionDenied => {
            Unwatched::Forbidden(path.to_owned())
        }
        ErrorKind::MaxFilesWatch => {
            Unwatched::Other("the watches are used up. Raise the limit on open files".into())
        }
        _ => Unwatched::Other(error.to_string()),
    })
}
