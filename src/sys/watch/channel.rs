//! One inotify instance, started when first needed and shared by all followers.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use notify::{Config, ErrorKind, RecommendedWatcher, RecursiveMode, WatchPathConfig, Watcher};
use parking_lot::Mutex;

use super::events::{self, Subject};
use super::table::Table;
use super::{Follower, Sink, Unwatched};
use crate::guard;
use crate::sys::disk::Inode;

/// How long to wait for notify's thread, which a hung mount can hold up.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Channel {
    subject: Subject,
    sink: Sink,
    /// Held across calls to notify. Its thread takes `table`, so that is never held across them.
    instance: Mutex<Option<Instance>>,
    table: Arc<Mutex<Table>>,
}

struct Instance {
    watcher: RecommendedWatcher,
    /// Disconnects when notify's thread ends, which dropping the watcher does not wait for.
    thread_alive: mpsc::Receiver<()>,
}

impl Channel {
    pub fn new(subject: Subject, sink: Sink) -> Self {
        Self {
            subject,
            sink,
            instance: Mutex::new(None),
            table: Arc::default(),
        }
    }

    /// Has events about `path` sent to the follower, through a watch on `watched`.
    pub fn subscribe(
        &self,
        follower: &Follower,
        path: &Path,
        watched: &Path,
        inode: Inode,
    ) -> Result<(), Unwatched> {
        let mut instance = self
            .instance
            .try_lock_for(PATIENCE)
            .ok_or(Unwatched::Stuck)?;
        {
            let mut table = self.table.lock();
            table.route(follower, path, watched);
            // Armed first, so that a removal heard meanwhile is not overwritten.
            if !table.arm(watched, inode) {
                return Ok(());
            }
        }
        let running = match &mut *instance {
            Some(running) => Ok(running),
            none => self.start().map(|started| none.insert(started)),
        };
        let outcome = running
            .map_err(|cause| Unwatched::NoInstance(cause.to_string()))
            .and_then(|running| {
                let config =
                    WatchPathConfig::new(RecursiveMode::NonRecursive).with_user_data(inode.0);
                running
                    .watcher
                    .watch_with(watched, config)
                    .map_err(|cause| explain(cause, watched))
            });
        outcome.inspect_err(|_| self.table.lock().disarm(watched))
    }

    /// Ends the follower's subscriptions, except for the `kept` paths.
    pub fn retain(&self, follower: &Follower, kept: &[PathBuf]) {
        let mut instance = self.instance.try_lock_for(PATIENCE);
        let unneeded = self.table.lock().retain(follower, kept);
        if let Some(Some(instance)) = instance.as_deref_mut() {
            for path in unneeded {
                // The watch has often gone already, together with its file.
                let _ = instance.watcher.unwatch(&path);
            }
        }
    }

    pub fn followers(&self) -> Vec<Follower> {
        self.table.lock().all_followers()
    }

    /// Ends the instance and its thread if nobody follows anything.
    pub fn stop_if_unused(&self) {
        let Some(mut instance) = self.instance.try_lock_for(PATIENCE) else {
            return;
        };
        if let Some(Instance {
            watcher,
            thread_alive,
        }) = instance.take_if(|_| self.table.lock().is_empty())
        {
            drop(watcher);
            let _ = thread_alive.recv_timeout(PATIENCE);
        }
    }

    fn start(&self) -> notify::Result<Instance> {
        let (alive, thread_alive) = mpsc::channel();
        let (subject, table, sink) = (
            self.subject,
            Arc::clone(&self.table),
            Arc::clone(&self.sink),
        );
        let handler = move |event| {
            let _held_by_the_thread = &alive;
            let _ = guard::panics(|| {
                if let Some((followers, change)) = events::translate(subject, event, &table) {
                    sink(&followers, change);
                }
            });
        };
        let watcher =
            RecommendedWatcher::new(handler, Config::default().with_event_kinds(subject.mask()))?;
        Ok(Instance {
            watcher,
            thread_alive,
        })
    }
}

fn explain(cause: notify::Error, watched: &Path) -> Unwatched {
    match cause.kind {
        ErrorKind::MaxFilesWatch => Unwatched::NoWatches,
        ErrorKind::PathNotFound => Unwatched::Vanished,
        ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
            Unwatched::Forbidden(watched.to_owned())
        }
        _ => Unwatched::Other(cause.to_string()),
    }
}
