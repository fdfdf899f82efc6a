//! One PEM store on a pretend disk, and what has become of its versions.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::engine::handover::Progress;
use crate::engine::protocol::{Plan, Reading, Report, StorePlan, Work};
use crate::engine::settling::Sighting;
use crate::error::{Error, ErrorCode, Result};
use crate::material::checks::Refusal;
use crate::material::digest::Digest;
use crate::material::formats::{Contents, StoreKind};
use crate::material::generation::{Generation, Loaded, Rules};
use crate::sys::disk::Inode;
use crate::sys::watch::Unwatched;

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

pub struct File {
    pub plan: Arc<Plan>,
    pub on_disk: Content,
    pub inode: Inode,
    pub modified: SystemTime,
    pub is_watched: bool,
    pub shows_when_incomplete: bool,
    /// How many milliseconds a read takes.
    pub read_takes: u64,
    pub copy: Option<Content>,
    pub save_takes: u64,
    /// How many more writes of the copy fail.
    pub failed_saves: u32,

    pub scans: Vec<u64>,
    pub served: Vec<(u64, Content)>,
    pub failures: Vec<u64>,
    pub generation: Generation,
    /// The request that registers it.
    pub registration: u64,
    read: Content,
    candidates: HashMap<u64, Content>,
}

impl File {
    pub fn new(id: u64, keeps_copies: bool) -> Self {
        let store = StorePlan {
            kind: StoreKind::File,
            label: "store".to_owned(),
            path: None,
            paths: vec![Path::new("/store").into()],
        };
        Self {
            plan: Arc::new(Plan {
                id,
                name: id.to_string(),
                label: format!("file {id}"),
                stores: vec![store],
                rules: Rules::START,
                keeps_copies,
                handover: Duration::ZERO,
            }),
            on_disk: Content::Good(0),
            inode: Inode(1),
            modified: SystemTime::UNIX_EPOCH,
            is_watched: true,
            shows_when_incomplete: false,
            read_takes: 0,
            copy: None,
            save_takes: 0,
            failed_saves: 0,
            scans: Vec::new(),
            served: Vec::new(),
            failures: Vec::new(),
            generation: Generation::empty(),
            registration: 0,
            read: Content::Missing,
            candidates: HashMap::new(),
        }
    }

    pub fn path(&self) -> Arc<Path> {
        Arc::clone(&self.plan.stores[0].paths[0])
    }

    pub fn in_service(&self) -> Content {
        self.content_of(&self.generation)
    }

    pub fn content_of(&self, generation: &Generation) -> Content {
        self.candidates[&generation.id()]
    }

    /// Does a worker's work at `time`.
    pub fn work(&mut self, work: Work, time: u64) -> Report {
        match (work, self.read) {
            (Work::Restore, _) => {
                self.read = self.copy.unwrap_or(Content::Missing);
                Report::Restored(Ok(self
                    .copy
                    .map(|_| (vec![self.digest()], Progress::default()))))
            }
            (Work::Read(_), _) => {
                self.scans.push(time);
                self.read = self.on_disk;
                Report::Read(self.reading())
            }
            (Work::Parse { .. }, content) => {
                let parsed = match content {
                    Content::Bad(_) => Err(Error::new(ErrorCode::Malformed, "it is bad.")),
                    Content::Missing => Err(Error::new(ErrorCode::NotFound, "it is gone.")),
                    _ => Ok(Contents::default()),
                };
                let label = "store".to_owned();
                Report::Parsed(Loaded::new(StoreKind::File, label, self.digest(), parsed))
            }
            (Work::Check { .. }, Content::Early(start)) if time < start => {
                Report::Checked(Err(Refusal {
                    error: Error::new(ErrorCode::NotYetValid, "it is early."),
                    retry_at: Some(wall_clock(start)),
                }))
            }
            (
                Work::Check {
                    served,
                    changed,
                    rules,
                },
                content,
            ) => {
                let checked = served.propose(&[&changed[0]], rules, wall_clock(time));
                self.candidates
                    .extend(checked.iter().map(|it| (it.id(), content)));
                Report::Checked(checked)
            }
        }
    }

    pub fn save(&mut self) -> Result<()> {
        if self.failed_saves > 0 {
            self.failed_saves -= 1;
            return Err(Error::new(ErrorCode::Unavailable, "the disk is full."));
        }
        self.copy = Some(self.in_service());
        Ok(())
    }

    fn digest(&self) -> Digest {
        Digest::of([format!("{:?}", self.read).as_bytes()])
    }

    fn reading(&self) -> Reading {
        let exists = self.read != Content::Missing;
        let seen = Sighting {
            is_member: false,
            path: self.path(),
            digest: self.digest(),
            inode: exists.then_some(self.inode),
            modified: exists.then_some(self.modified),
            needs_settling: exists && !self.shows_when_incomplete,
            is_blank: self.read == Content::Blank,
        };
        Reading {
            digest: seen.digest,
            files: vec![seen],
            unwatched: (!self.is_watched).then_some(Unwatched::NoWatches),
        }
    }
}

pub fn wall_clock(time: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(time)
}
