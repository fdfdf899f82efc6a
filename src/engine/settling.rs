//! Whether a file that cannot show that it is incomplete has been written to its end.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::material::digest::Digest;
use crate::sys::disk::Inode;
use crate::sys::watch::Change;

/// How long content must stay the same when no writer is known to have it open.
const QUIET: Duration = Duration::from_millis(100);
/// The same for an empty file. Every write in place starts with one, and on a busy disk the
/// truncation shows long before its event.
const QUIET_WHILE_EMPTY: Duration = Duration::from_secs(1);
/// How long it must stay the same under a writer that does not close.
const QUIET_WHILE_OPEN: Duration = Duration::from_secs(10);

/// What one read of a file found.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    pub path: Arc<Path>,
    /// It was found in a folder that the store names.
    pub is_member: bool,
    pub digest: Digest,
    pub inode: Option<Inode>,
    pub modified: Option<SystemTime>,
    /// False for formats that show when they are cut short, and for a file that cannot be read.
    pub needs_settling: bool,
    /// It is empty, and no parser would refuse it for that.
    pub is_blank: bool,
}

impl Sighting {
    /// A file that its folder does not hold, or holds and passes over.
    pub fn absent_member(path: Arc<Path>) -> Self {
        Self {
            path,
            is_member: true,
            digest: Digest::default(),
            inode: None,
            modified: None,
            needs_settling: true,
            is_blank: false,
        }
    }
}

#[derive(Default)]
pub(super) struct Settling {
    settled: Option<Digest>,
    /// Content that is not trusted yet, and when it was first read.
    waiting: Option<(Digest, Instant)>,
    creator: Option<Inode>,
    writer: Option<Inode>,
    swap_before_next_scan: Option<SystemTime>,
    swap_before_this_scan: Option<SystemTime>,
    written_during_scan: bool,
}

impl Settling {
    pub fn of_absent_member() -> Self {
        Self {
            settled: Some(Digest::default()),
            ..Self::default()
        }
    }

    /// When a finished file or folder took this path, if that was just before this scan.
    pub fn swapped_at(&self) -> Option<SystemTime> {
        self.swap_before_this_scan
    }

    /// Whether nothing is waited for, and nothing has been heard since the scan began.
    pub fn is_at_rest(&self) -> bool {
        self.waiting.is_none() && !self.written_during_scan && self.swap_before_next_scan.is_none()
    }

    pub fn on_event(&mut self, change: Change) {
        match change {
            Change::Touched | Change::Unknown => return,
            Change::Swapped(at) => {
                self.swap_before_next_scan = Some(at);
                self.creator = None;
                return;
            }
            Change::Created(inode) => self.creator = Some(inode),
            Change::ClosedInFolder => self.creator = None,
            Change::Written(inode) => self.writer = Some(inode),
            Change::Closed => self.writer = None,
        }
        self.waiting = None;
        self.swap_before_next_scan = None;
        self.swap_before_this_scan = None;
        self.written_during_scan = true;
    }

    pub fn begin_scan(&mut self) {
        self.swap_before_this_scan = self.swap_before_next_scan.take();
        self.written_during_scan = false;
    }

    /// Takes a read made between `started` and `now`. Gives the time to read again, if it must be.
    pub fn on_read(
        &mut self,
        seen: &Sighting,
        folder_swapped_at: Option<SystemTime>,
        started: Instant,
        now: Instant,
    ) -> Option<Instant> {
        if !self.written_during_scan {
            // The close of a replaced file is never heard, and its inode number will be used again.
            self.creator.take_if(|inode| seen.inode != Some(*inode));
            self.writer.take_if(|inode| seen.inode != Some(*inode));
        }
        let is_open = seen.inode.is_some() && [self.creator, self.writer].contains(&seen.inode);
        let swapped_at = self.swapped_at().max(folder_swapped_at);
        let swapped_in = swapped_at.is_some_and(|at| seen.modified <= Some(at));
        // The first read has nothing to fall back on, so it waits for nothing.
        let is_new = self.settled.is_some_and(|settled| settled != seen.digest);

        if is_new && seen.needs_settling && (is_open || seen.is_blank || !swapped_in) {
            let since = match self.waiting {
                Some((digest, since)) if digest == seen.digest => since,
                _ => now,
            };
            let quiet = match (is_open, seen.is_blank) {
                (true, _) => QUIET_WHILE_OPEN,
                (false, true) => QUIET_WHILE_EMPTY,
                (false, false) => QUIET,
            };
            let quiet_at = since + quiet;
            if started < quiet_at {
                self.waiting = Some((seen.digest, since));
                return Some(quiet_at);
            }
        }
        self.settled = Some(seen.digest);
        self.waiting = None;
        None
    }
}
