//! The inotify instances with their table, and the thread that reads their events.

use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::inotify::{Inotify, Target, WatchId};
use super::table::{Subscriber, Subscription, Table, Topic};
use crate::guard;
use crate::sys::disk::Inode;
use crate::sys::thread::spawn;
use crate::sys::watch::change::{Sink, Unwatched};

/// Events that mean nothing, as of a busy neighbour, get one wake-up in this time on average.
const IDLE_WAKE_INTERVAL: Duration = Duration::from_millis(2);
/// How much of that allowance can be saved up.
const IDLE_WAKE_BURST: Duration = Duration::from_millis(200);
/// With more events than this at once there is no pause, or the queue could overflow.
const FEW_EVENTS: usize = 50;

pub(super) struct Listener {
    inotify: Inotify,
    /// Never held across a system call.
    pub table: Mutex<Table>,
}

impl Listener {
    pub fn start(sink: Sink) -> Result<(Arc<Self>, JoinHandle<()>), Unwatched> {
        let inotify = Inotify::new().map_err(|cause| Unwatched::NoInstance(cause.to_string()))?;
        let table = Mutex::new(Table::new(sink));
        let listener = Arc::new(Self { inotify, table });
        let own = Arc::clone(&listener);
        let thread = spawn("storewatch-poll", move || own.run());
        let thread = thread
            .map_err(|error| Unwatched::Other(error.to_string().trim_end_matches('.').into()))?;
        Ok((listener, thread))
    }

    pub fn stop(&self) {
        self.inotify.stop();
    }

    /// Watches `path` for the subscriber. None if it has gone, which the folder above it reports.
    pub fn subscribe(
        &self,
        subscriber: &Subscriber,
        path: &Path,
        (target, inode): (Target, Inode),
        topic: &Topic,
    ) -> Result<Option<Subscription>, Unwatched> {
        let mut found = self.inotify.add(path, target)?;
        while let Some(watch) = found {
            let subscription = Subscription {
                watch,
                topic: topic.clone(),
                subscriber: subscriber.clone(),
            };
            if self.table.lock().subscribe(&subscription, target, inode) {
                return Ok(Some(subscription));
            }
            // Its last user may have removed the watch before it was entered in the table.
            found = self.inotify.add(path, target)?;
            if found == Some(watch) {
                self.table.lock().confirm(watch);
                return Ok(Some(subscription));
            }
        }
        Ok(None)
    }

    /// Changes the table, and removes the watches that this leaves unneeded.
    pub fn unsubscribe(&self, change: impl FnOnce(&mut Table) -> Vec<WatchId>) {
        let unneeded = change(&mut self.table.lock());
        for watch in unneeded {
            self.inotify.remove(watch);
        }
    }

    fn run(&self) {
        let mut paid_until = Instant::now();
        while self.inotify.wait() {
            let now = Instant::now();
            let (mut count, mut has_told) = (0, false);
            self.inotify.read(|event| {
                let told = guard::panics(|| self.table.lock().on_event(&event, now));
                count += 1;
                has_told |= told.unwrap_or(true);
            });
            paid_until = match has_told {
                true => now,
                false => paid_until.max(now) + IDLE_WAKE_INTERVAL,
            };
            if paid_until > now + IDLE_WAKE_BURST && count < FEW_EVENTS {
                thread::sleep(IDLE_WAKE_INTERVAL);
            }
            paid_until = paid_until.min(now + IDLE_WAKE_BURST + IDLE_WAKE_INTERVAL);
        }
    }
}
