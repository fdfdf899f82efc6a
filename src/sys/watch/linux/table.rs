//! Who is subscribed to which watch, and what each event means to them. It does no I/O.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use rustix::fs::inotify::ReadFlags;

use super::inotify::{Event, Target, WatchId};
use super::opens::Opens;
use crate::sys::disk::Inode;
use crate::sys::folder;
use crate::sys::watch::change::{Change, Follower, Sink};

const CLOSE: ReadFlags = ReadFlags::CLOSE_WRITE.union(ReadFlags::CLOSE_NOWRITE);

/// Which events of a watch a subscriber gets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    Name(OsString),
    /// Every name that counts in a folder that is a store.
    Members,
    /// The watched file itself.
    Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Subscription {
    pub watch: WatchId,
    pub topic: Topic,
    pub subscriber: Subscriber,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Subscriber {
    /// The path that was given.
    pub follower: Follower,
    /// The file in that folder, if it is about one.
    pub member: Option<Arc<OsStr>>,
}

pub(super) struct Table {
    sink: Sink,
    watches: HashMap<WatchId, Watch>,
    subscriptions: HashMap<u64, HashMap<Arc<Path>, HashSet<Subscription>>>,
}

struct Watch {
    target: Target,
    /// The kernel still had the watch after it was entered here, so its end will be heard.
    is_confirmed: bool,
    topics: HashMap<Topic, HashSet<Subscriber>>,
    /// Of a file.
    inode: Inode,
    opens: Opens,
    /// In a parent, the new names whose creators have not been seen to finish.
    creations: HashMap<OsString, Creation>,
}

struct Creation {
    at: SystemTime,
    opens: Opens,
    is_announced: bool,
}

impl Table {
    pub fn new(sink: Sink) -> Self {
        Self {
            sink,
            watches: HashMap::new(),
            subscriptions: HashMap::new(),
        }
    }

    /// Counts the follower as a user of the table, even before it has a subscription.
    pub fn enter(&mut self, follower: &Follower) -> &mut HashSet<Subscription> {
        let paths = self.subscriptions.entry(follower.entry).or_default();
        paths.entry(Arc::clone(&follower.path)).or_default()
    }

    pub fn is_unused(&self) -> bool {
        self.subscriptions.is_empty()
    }

    /// Says whether the watch is confirmed. `inode` is that of a file.
    pub fn subscribe(&mut self, new: &Subscription, target: Target, inode: Inode) -> bool {
        self.enter(&new.subscriber.follower).insert(new.clone());
        let watch = self.watches.entry(new.watch).or_insert_with(|| Watch {
            target,
            is_confirmed: false,
            topics: HashMap::new(),
            inode,
            opens: Opens::default(),
            creations: HashMap::new(),
        });
        watch.inode = inode;
        let subscribers = watch.topics.entry(new.topic.clone()).or_default();
        subscribers.insert(new.subscriber.clone());
        watch.is_confirmed
    }

    pub fn confirm(&mut self, id: WatchId) {
        if let Some(watch) = self.watches.get_mut(&id) {
            watch.is_confirmed = true;
        }
    }

    /// Ends the follower's subscriptions that are not kept. Gives the watches that nobody needs now.
    #[must_use]
    pub fn prune(
        &mut self,
        follower: &Follower,
        is_kept: impl Fn(&Subscription) -> bool,
    ) -> Vec<WatchId> {
        let ended: Vec<_> = self.enter(follower).extract_if(|it| !is_kept(it)).collect();
        self.unsubscribe(ended)
    }

    /// Ends all that the entry follows. Gives the same as [`Self::prune`].
    #[must_use]
    pub fn forget(&mut self, entry: u64) -> Vec<WatchId> {
        let paths = self.subscriptions.remove(&entry).unwrap_or_default();
        self.unsubscribe(paths.into_values().flatten().collect())
    }

    fn unsubscribe(&mut self, ended: Vec<Subscription>) -> Vec<WatchId> {
        let mut unneeded = Vec::new();
        for subscription in ended {
            let Some(watch) = self.watches.get_mut(&subscription.watch) else {
                continue;
            };
            if let Some(subscribers) = watch.topics.get_mut(&subscription.topic) {
                subscribers.remove(&subscription.subscriber);
                if subscribers.is_empty() {
                    watch.topics.remove(&subscription.topic);
                }
            }
            if watch.topics.is_empty() {
                self.watches.remove(&subscription.watch);
                unneeded.push(subscription.watch);
            }
        }
        unneeded
    }

    /// When the name was created, if that has yet to be explained by [`Self::explain_creation`].
    pub fn created_at(&self, id: WatchId, name: &OsStr) -> Option<SystemTime> {
        let creation = self.watches.get(&id)?.creations.get(name)?;
        (!creation.is_announced).then_some(creation.at)
    }

    /// Takes what a look-up found under the name that was created `at` that time: a file of its own,
    /// which is yet to be written, or else a link, which leads to finished content.
    pub fn explain_creation(
        &mut self,
        id: WatchId,
        name: &OsStr,
        at: SystemTime,
        own_file: Option<Inode>,
    ) {
        let Some(watch) = self.watches.get_mut(&id) else {
            return;
        };
        let Some(creation) = watch.creations.get_mut(name).filter(|it| it.at == at) else {
            return;
        };
        let change = match own_file {
            Some(inode) => {
                creation.is_announced = true;
                Change::Created(inode)
            }
            None => {
                watch.creations.remove(name);
                Change::Swapped(at)
            }
        };
        (self.sink)(&watch.followers(Some(name)), change);
    }

    /// Tells the subscribers what the event means. Says whether there was anything to tell.
    pub fn on_event(&mut self, event: &Event<'_>, now: Instant) -> bool {
        let told = if event.flags.contains(ReadFlags::QUEUE_OVERFLOW) {
            Some((self.on_overflow(), Change::Unknown))
        } else if event.flags.contains(ReadFlags::IGNORED) {
            // The file is deleted or unmounted, or another thread removed the watch as it was set.
            self.watches.remove(&event.watch).map(|watch| {
                let subscribers = watch.topics.values().flatten();
                (subscribers.map(Subscriber::told).collect(), Change::Touched)
            })
        } else {
            self.watches.get_mut(&event.watch).and_then(|watch| {
                let change = watch.translate(event, now)?;
                Some((watch.followers(event.name), change))
            })
        };
        told.inspect(|(followers, change)| (self.sink)(followers, *change))
            .is_some()
    }

    fn on_overflow(&mut self) -> Vec<Follower> {
        for watch in self.watches.values_mut() {
            watch.is_confirmed = false;
            watch.opens = Opens::default();
            watch.creations.clear();
        }
        let entries = self.subscriptions.iter();
        let followers = entries.flat_map(|(&entry, paths)| {
            let paths = paths.keys().cloned();
            paths.map(move |path| Follower { entry, path })
        });
        followers.collect()
    }
}

impl Watch {
    fn translate(&mut self, event: &Event<'_>, now: Instant) -> Option<Change> {
        match event.name {
            None if self.target == Target::File => self.on_content(event.flags, now),
            Some(name) if self.is_followed(name) => self.on_name(name, event.flags, now),
            _ => None,
        }
    }

    fn on_content(&mut self, flags: ReadFlags, now: Instant) -> Option<Change> {
        if flags.contains(ReadFlags::OPEN) {
            self.opens.on_open(now);
            None
        } else if flags.contains(ReadFlags::MODIFY) {
            self.opens.on_write(now);
            Some(Change::Written(self.inode))
        } else if flags.intersects(CLOSE) {
            let could_write = flags.contains(ReadFlags::CLOSE_WRITE);
            let has_ended = self.opens.on_close(could_write, now);
            has_ended.then_some(Change::Closed)
        } else {
            Some(Change::Touched)
        }
    }

    fn on_name(&mut self, name: &OsStr, flags: ReadFlags, now: Instant) -> Option<Change> {
        if flags.contains(ReadFlags::OPEN) {
            self.creations.get_mut(name)?.opens.on_open(now);
            return None;
        }
        if flags.intersects(CLOSE) {
            let has_ended = self.on_close(name, flags.contains(ReadFlags::CLOSE_WRITE), now);
            return has_ended.then_some(Change::ClosedInFolder);
        }
        if flags.contains(ReadFlags::ATTRIB) {
            return Some(Change::Touched);
        }

        self.creations.remove(name);
        let at = SystemTime::now();
        let is_created = flags.contains(ReadFlags::CREATE) && !flags.contains(ReadFlags::ISDIR);
        // What is not a folder can be on the way to a file only as a link.
        if flags.contains(ReadFlags::MOVED_TO) || (is_created && self.target == Target::Ancestor) {
            return Some(Change::Swapped(at));
        }
        if is_created {
            let creation = Creation {
                at,
                opens: Opens::of_new_file(),
                is_announced: false,
            };
            self.creations.insert(name.to_owned(), creation);
        }
        Some(Change::Touched)
    }

    /// Says whether the name has no creator any more.
    fn on_close(&mut self, name: &OsStr, could_write: bool, now: Instant) -> bool {
        let Some(creation) = self.creations.get_mut(name) else {
            return could_write;
        };
        let has_ended = creation.opens.on_close(could_write, now);
        if has_ended {
            self.creations.remove(name);
        }
        has_ended
    }

    fn is_followed(&self, name: &OsStr) -> bool {
        self.members(name).is_some() || self.topics.contains_key(&Topic::Name(name.to_owned()))
    }

    fn members(&self, name: &OsStr) -> Option<&HashSet<Subscriber>> {
        let subscribers = self.topics.get(&Topic::Members);
        subscribers.filter(|_| folder::counts(name))
    }

    /// Who hears of a name in this folder or, without one, of this file.
    fn followers(&self, name: Option<&OsStr>) -> Vec<Follower> {
        let topic = name.map_or(Topic::Content, |name| Topic::Name(name.to_owned()));
        let subscribers = self.topics.get(&topic).into_iter().flatten();
        let mut followers: HashSet<_> = subscribers.map(Subscriber::told).collect();
        if let Some(name) = name {
            let folders = self.members(name).into_iter().flatten();
            followers.extend(folders.map(|folder| folder.told_of(name)));
        }
        followers.into_iter().collect()
    }
}

impl Subscriber {
    fn told(&self) -> Follower {
        match &self.member {
            Some(name) => self.told_of(name),
            None => self.follower.clone(),
        }
    }

    fn told_of(&self, member: &OsStr) -> Follower {
        Follower {
            entry: self.follower.entry,
            path: self.follower.path.join(member).into(),
        }
    }
}
