//! Sets the watches that one path needs.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::inotify::{Target, WatchId};
use super::listener::Listener;
use super::table::{Subscriber, Subscription, Topic};
use crate::sys::disk::Inode;
use crate::sys::watch::change::{Follower, Unwatched};
use crate::sys::watch::resolver::{self, End, Visitor};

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
    let end = resolver::visit(&mut walk, &follower.path);
    // While the path leads nowhere the last file stays watched, or its close could be lost.
    let is_kept = |subscription: &Subscription| {
        walk.subscriptions.contains(subscription)
            || (end == End::Nowhere && subscription.topic == Topic::Content)
    };
    listener.unsubscribe(|table| table.prune(follower, is_kept));
    walk.outcome
}

struct Walk<'a> {
    listener: &'a Listener,
    subscriber: Subscriber,
    subscriptions: HashSet<Subscription>,
    /// The first reason why some change will not be heard.
    outcome: Result<(), Unwatched>,
}

impl Visitor for Walk<'_> {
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

    fn watch_file(&mut self, file: &Path, found: &Metadata) {
        let target = (Target::File, Inode::of(found));
        match (self.listener).subscribe(&self.subscriber, file, target, &Topic::Content) {
            // Reading it fails too, and that is reported and retried.
            Err(Unwatched::Forbidden(_)) => {}
            attempt => _ = self.note(attempt),
        }
    }

    fn watch_members(&mut self, folder: &Path) {
        self.watch_folder(folder, Target::Parent, &Topic::Members);
    }

    fn enter_member(&mut self, name: &OsStr) {
        self.subscriber.member = Some(name.into());
    }
}

impl Walk<'_> {
    fn watch_folder(&mut self, folder: &Path, target: Target, topic: &Topic) -> Option<WatchId> {
        let attempt =
            (self.listener).subscribe(&self.subscriber, folder, (target, Inode(0)), topic);
        self.note(attempt)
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
