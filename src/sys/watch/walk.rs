//! Resolves a path as the kernel does, and watches each name before it is looked up, so that no
//! change falls between the two.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use super::change::{Follower, Unwatched};
use super::inotify::{Target, WatchId};
use super::listener::Listener;
use super::table::{Subscriber, Subscription, Topic};
use crate::sys::disk::{Inode, MAX_LINKS};
use crate::sys::folder;

/// Subscribes the follower to all that its path now depends on, and to nothing else.
pub(super) fn follow(listener: &Listener, follower: &Follower) -> Result<(), Unwatched> {
    let mut walk = Walk {
        listener,
        subscriber: Subscriber {
            follower: follower.clone(),
            member: None,
        },
        subscriptions: HashSet::new(),
        outcome: Ok(()),
    };
    let end = walk.resolve(Path::new("/"), &follower.path);
    if let End::Folder(folder) = &end {
        walk.follow_members(folder);
    }
    // While the path leads nowhere the last file stays watched, or its close could be lost.
    let is_kept = |subscription: &Subscription| {
        walk.subscriptions.contains(subscription)
            || (end == End::Nowhere && subscription.topic == Topic::Content)
    };
    listener.unsubscribe(|table| table.prune(follower, is_kept));
    walk.outcome
}

#[derive(PartialEq, Eq)]
enum End {
    File,
    /// Its path is free of links.
    Folder(PathBuf),
    Nowhere,
}

struct Walk<'a> {
    listener: &'a Listener,
    subscriber: Subscriber,
    subscriptions: HashSet<Subscription>,
    /// The first reason why some change will not be heard.
    outcome: Result<(), Unwatched>,
}

impl Walk<'_> {
    fn follow_members(&mut self, folder: &Path) {
        self.watch_folder(folder, Target::Parent, &Topic::Members);
        let data = match self.resolve(folder, Path::new(folder::DATA_LINK)) {
            End::Folder(data) => Some(data),
            _ => None,
        };
        if let Some(data) = &data {
            self.watch_folder(data, Target::Parent, &Topic::Members);
        }
        // Reading the folder fails too, and that is reported and retried.
        for (name, parent) in folder::list(folder, data.as_deref()).unwrap_or_default() {
            self.subscriber.member = Some(name.as_os_str().into());
            self.resolve(parent, Path::new(&name));
        }
    }

    /// Walks `path` from the folder `start`, which is free of links.
    fn resolve(&mut self, start: &Path, path: &Path) -> End {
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
            let Some(found) = self.look_up(&folder, &step, is_last) else {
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
                self.watch_file(&name, Inode::of(&found));
                return End::File;
            } else {
                return End::Nowhere;
            }
        }
        End::Folder(folder)
    }

    fn look_up(&mut self, folder: &Path, name: &OsStr, is_last: bool) -> Option<Metadata> {
        // A folder is not written to, so the opens beside it, as in /etc, need not be heard.
        let target = match is_last && !folder.join(name).is_dir() {
            true => Target::Parent,
            false => Target::Ancestor,
        };
        let table = &self.listener.table;
        let watch = self.watch_folder(folder, target, &Topic::Name(name.to_owned()));
        let creation = watch.and_then(|watch| Some((watch, table.lock().created_at(watch, name)?)));

        let found = fs::symlink_metadata(folder.join(name)).ok()?;
        if let Some((watch, at)) = creation {
            let own_file = (found.is_file() && found.nlink() == 1).then(|| Inode::of(&found));
            table.lock().explain_creation(watch, name, at, own_file);
        }
        Some(found)
    }

    fn watch_folder(&mut self, folder: &Path, target: Target, topic: &Topic) -> Option<WatchId> {
        let attempt =
            (self.listener).subscribe(&self.subscriber, folder, (target, Inode(0)), topic);
        self.note(attempt)
    }

    fn watch_file(&mut self, file: &Path, inode: Inode) {
        let target = (Target::File, inode);
        match (self.listener).subscribe(&self.subscriber, file, target, &Topic::Content) {
            // Reading it fails too, and that is reported and retried.
            Err(Unwatched::Forbidden(_)) => {}
            attempt => _ = self.note(attempt),
        }
    }

    fn note(&mut self, attempt: Result<Option<Subscription>, Unwatched>) -> Option<WatchId> {
        match attempt {
            Ok(subscription) => {
                let watch = subscription.as_ref().map(|it| it.watch);
                self.subscriptions.extend(subscription);
                watch
            }
            Err(reason) => {
                if self.outcome.is_ok() {
                    self.outcome = Err(reason);
                }
                None
            }
        }
    }
}

/// The steps of a path, the first one last.
fn steps(path: &Path) -> Vec<OsString> {
    let steps = path.components().filter(|step| *step != Component::CurDir);
    steps.rev().map(|step| step.as_os_str().into()).collect()
}
