//! One PEM store on a pretend disk, under a schedule and a virtual clock.

use std::time::{Duration, Instant, SystemTime};

use super::{Change, Schedule, Sighting, Ticket, Trigger};
use crate::material::digest::Digest;
use crate::sys::disk::Inode;
use crate::{Error, ErrorCode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Good(u32),
    /// The start of a bundle, cut between two blocks. It passes every check.
    Partial(u32),
    /// An empty watched file, which passes too.
    Blank,
    Bad(u32),
    /// Good from this many milliseconds on.
    Early(u64),
    Missing,
}

pub struct World {
    pub schedule: Schedule,
    pub window: Duration,
    pub has_events: bool,
    pub is_watched: bool,
    pub shows_when_incomplete: bool,
    /// Milliseconds since the start.
    pub time: u64,
    pub on_disk: Content,
    pub served: Vec<(u64, Content)>,
    pub failures: Vec<u64>,
    pub looks: Vec<u64>,
    start: Instant,
    inode: Inode,
    modified: SystemTime,
}

impl World {
    /// Starts with `Good(0)` in service, and nothing on record.
    pub fn new() -> Self {
        let start = Instant::now();
        let mut world = Self {
            schedule: Schedule::new([1], start),
            window: Duration::from_secs(300),
            has_events: true,
            is_watched: true,
            shows_when_incomplete: false,
            time: 0,
            on_disk: Content::Good(0),
            served: Vec::new(),
            failures: Vec::new(),
            looks: Vec::new(),
            start,
            inode: Inode(1),
            modified: SystemTime::UNIX_EPOCH,
        };
        world.pass(0);
        world.served.clear();
        world.looks.clear();
        world
    }

    pub fn in_service(&self) -> Content {
        self.served
            .last()
            .map_or(Content::Good(0), |(_, content)| *content)
    }

    pub fn rename(&mut self, content: Content) {
        // File systems hand out the number of a removed file again at once.
        self.inode = Inode(self.inode.0 % 2 + 1);
        self.put(content);
        self.hear(Change::Swapped(self.wall_clock()));
    }

    pub fn remove(&mut self) {
        self.put(Content::Missing);
        self.hear(Change::Touched);
    }

    /// Writes in place, making the file if need be, and leaves it open.
    pub fn write(&mut self, content: Content) {
        let is_new = self.on_disk == Content::Missing;
        self.put(content);
        // A new file is not watched yet, so only its folder tells of it.
        self.hear(if is_new {
            Change::Created(self.inode)
        } else {
            Change::Written(self.inode)
        });
    }

    pub fn close(&mut self) {
        self.hear(Change::Closed);
        self.hear(Change::ClosedInFolder);
    }

    /// Changes the content before any event has arrived.
    pub fn put(&mut self, content: Content) {
        self.on_disk = content;
        self.modified = self.wall_clock();
    }

    pub fn hear(&mut self, change: Change) {
        if self.has_events {
            self.schedule.on_event(0, 0, change, self.now());
        }
    }

    pub fn request(&mut self) -> Ticket {
        self.schedule.request(Trigger::Manual, self.now())
    }

    /// Lets time pass, and takes each look when it is due.
    pub fn pass(&mut self, milliseconds: u64) {
        let end = self.time + milliseconds;
        loop {
            let due = (self.schedule.next_look(self.window) - self.start).as_millis() as u64;
            if due > end {
                break;
            }
            self.time = self.time.max(due);
            self.look();
            assert!(self.looks.len() < 100_000, "the schedule spins");
        }
        self.time = end;
    }

    pub fn now(&self) -> Instant {
        self.start + Duration::from_millis(self.time)
    }

    fn wall_clock(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.time)
    }

    fn look(&mut self) {
        let (now, content) = (self.now(), self.on_disk);
        self.looks.push(self.time);
        self.schedule.begin_look(self.window, now);
        let exists = content != Content::Missing;
        let seen = Sighting {
            digest: Digest::of([format!("{content:?}").as_bytes()]),
            inode: exists.then_some(self.inode),
            modified: exists.then_some(self.modified),
            needs_settling: exists && !self.shows_when_incomplete,
            is_blank: content == Content::Blank,
        };
        let differs = content != self.in_service();
        if self.schedule.on_read(0, &[seen], differs, now) {
            self.judge(seen.digest, differs);
        }
        self.schedule.end_look(self.is_watched, now);
    }

    fn judge(&mut self, digest: Digest, differs: bool) {
        let (code, valid_in) = match self.on_disk {
            Content::Bad(_) => (ErrorCode::Malformed, None),
            Content::Missing => (ErrorCode::NotFound, None),
            Content::Early(start) if self.time < start => (
                ErrorCode::NotYetValid,
                Some(Duration::from_millis(start - self.time)),
            ),
            content => {
                self.served.extend(differs.then_some((self.time, content)));
                self.schedule.on_in_service(0);
                return;
            }
        };
        if self.schedule.on_refusal(
            0,
            digest,
            &Error::new(code, "refused"),
            valid_in,
            self.now(),
        ) {
            self.failures.push(self.time);
        }
    }
}
