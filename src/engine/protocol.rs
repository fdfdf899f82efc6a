//! What the engine is told, and what it answers.
//!
//! Threads ask for their work. A worker reports on an entry and is given the next [`Work`], and a
//! host thread begins a [`Goal`] and is given one [`Step`] after another until it has its answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use log::Level;

use super::handover::Progress;
use super::settling::Sighting;
use super::status::{ReloadResult, Role, Status};
use crate::error::{Error, Result};
use crate::material::checks::Refusal;
use crate::material::digest::Digest;
use crate::material::formats::StoreKind;
use crate::material::generation::{Generation, Loaded, Rules};
use crate::sys::watch::{Change, Unwatched};

/// An entry is a bundle or a watched file.
pub(crate) type EntryId = u64;
/// A hook is one callback of the host. Hooks of a kind run in the order of their numbers.
pub(crate) type HookId = u64;
pub(crate) type RequestId = u64;

#[derive(Clone, Copy)]
pub(crate) struct Now {
    pub instant: Instant,
    pub wall: SystemTime,
}

impl Now {
    /// When the wall clock will show this time, or now if it has.
    pub fn instant_of(self, wall: SystemTime) -> Instant {
        self.instant + wall.duration_since(self.wall).unwrap_or_default()
    }
}

pub(crate) enum Event {
    Changed(EntryId, Arc<Path>, Change),
    /// The time that the engine asked for has come.
    Tick,
    Worker(EntryId, Report),
    Saved(EntryId, Result<()>),

    Begin(RequestId, Goal),
    /// The request's thread has waited, and asks again.
    Poll(RequestId),
    Returned(RequestId, Result<()>),
    /// The request's thread has failed, and will not ask again.
    Abandoned(RequestId, Error),

    /// Adds a hook without waiting. A scan makes the first call, if the hook is owed one.
    AddHook(EntryId, HookId, HookKind),
    AddRoleHook(HookId),
    RemoveHook(Option<EntryId>, HookId),
    /// A reload that nobody waits for.
    Reload(EntryId),
    SetWindow(Duration),
    Log(Arc<Plan>, Level, String),
    /// A thread that does nothing but drive has started, so that a waiting caller need not.
    DriverStarted,
    DriverEnded,
    /// Closes one entry, or the whole reloader.
    Close(Option<EntryId>),
}

pub(crate) enum Action {
    /// For the worker that reported. Without one, that worker is free.
    Work(Work),
    /// For the request's thread.
    Step(Step),
    /// Has a worker report [`Report::Started`].
    Queue(EntryId),
    /// Has a worker bring the entry's last good copy up to date, and report [`Event::Saved`].
    Save(EntryId),
    /// Has every waiting request poll.
    WakeRequests,
    Publish(EntryId, Generation),
    Count {
        entry: EntryId,
        store: usize,
        outcome: Outcome,
        digest: Digest,
    },
    /// The hook will not be called again.
    Release(HookId),
    Closed(EntryId, Box<Status>),
}

/// What never changes about an entry.
pub(crate) struct Plan {
    pub id: EntryId,
    pub name: String,
    /// As messages name it: `bundle "internal"`.
    pub label: String,
    pub stores: Vec<StorePlan>,
    /// The entry's options, and the occasion of its first load.
    pub rules: Rules,
    pub keeps_copies: bool,
    /// Zero when a change of authority takes effect at once.
    pub handover: Duration,
}

pub(crate) struct StorePlan {
    pub kind: StoreKind,
    pub label: String,
    /// The path that results name.
    pub path: Option<PathBuf>,
    /// Every path whose events concern the store.
    pub paths: Vec<Arc<Path>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HookKind {
    /// `serves` is the id of the generation that it has installed, or 0.
    Installer {
        serves: u64,
    },
    Validator,
    Listener {
        primary_only: bool,
    },
}

/// What may be slow, and so runs on a worker.
pub(crate) enum Work {
    /// Read every store from the last good copy.
    Restore,
    /// Set the store's watches, and read it.
    Read(usize),
    /// Parse what was read. With `is_lenient`, the host's reader gets whatever the core refuses.
    Parse { store: usize, is_lenient: bool },
    Check {
        served: Generation,
        changed: Vec<Loaded>,
        rules: Rules,
    },
}

pub(crate) enum Report {
    Started,
    /// The digest of each store, and how far a handover had come; none if there is no copy.
    Restored(Result<Option<(Vec<Digest>, Progress)>>),
    Read(Reading),
    Parsed(Result<Loaded>),
    Checked(Result<Generation, Refusal>),
    Crashed(Error),
}

pub(crate) struct Reading {
    pub digest: Digest,
    pub files: Vec<Sighting>,
    pub unwatched: Option<Unwatched>,
}

/// What a host thread wants.
pub(crate) enum Goal {
    /// Make the calls that are due, and wait for nothing.
    Drive,
    /// Write out the log, and no more.
    Flush,
    Register(Arc<Plan>, Vec<(HookId, HookKind)>),
    /// Add a listener, and give it the generation in service.
    Listen(Arc<Plan>, HookId, HookKind),
    /// Reload one entry, or all.
    Reload(Option<Arc<Plan>>),
    /// The same, past the rules that only compare a candidate with what is served.
    ForceReload(Option<Arc<Plan>>),
    Promote,
    Demote,
    /// Wait for the running calls of one entry, or for all.
    AwaitCalls(Option<EntryId>),
}

pub(crate) enum Step {
    /// Make the call, and report [`Event::Returned`].
    Call(Call),
    /// Poll at this time, or when woken.
    Wait(Instant),
    Answer(Result<Vec<ReloadResult>>),
}

pub(crate) enum Call {
    Hook(HookId, Duty, Generation),
    Role(HookId, Role),
    Log(Vec<(Level, String)>),
}

/// What a hook is asked to do with a generation, in the order in which a change meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duty {
    Prepare,
    Validate,
    /// Follows the hook's `Prepare`, in the same request.
    Commit,
    Notify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Success,
    Failure,
}
