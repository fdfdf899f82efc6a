//! When to scan an entry's files, when to believe what was read, and when a refusal is a failure.
//!
//! One scan goes: [`Schedule::begin_scan`], [`Schedule::on_read`] for each store, a verdict for each
//! settled one, [`Schedule::end_scan`].

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fmt, mem};

use super::files::Files;
use super::protocol::StorePlan;
use super::retry::Retry;
use super::settling::Sighting;
use crate::error::Error;
use crate::material::digest::Digest;
use crate::sys::watch::Change;

/// How often reminders repeat, and so the longest time between two scans.
pub(crate) const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How often files are read while they cannot be watched.
pub(super) const UNWATCHED_POLL: Duration = Duration::from_secs(2);
/// How often a change that waits for another node is tried again.
pub(super) const HELD_POLL: Duration = Duration::from_secs(5);
/// A store has failed to settle once its wait has begun again this often, over this long.
const MAX_RESTARTED_WAITS: (u32, Duration) = (20, Duration::from_secs(5));

pub(super) struct Schedule {
    stores: Vec<StoreState>,
    /// The scan in progress, or the last one.
    scan: Scan,
    /// Why the next scan happens. It carries over to the scans that wait for a file to settle.
    trigger: Trigger,
    prompted_at: Option<Instant>,
    follow_up_at: Option<Instant>,
    refreshed_at: Instant,
    finished_at: Instant,
    requested: Ticket,
    forced: Ticket,
    attempted: Ticket,
    answered: Ticket,
    reminded: HashMap<String, Instant>,
}

#[derive(Default)]
struct StoreState {
    files: Files,
    differs: bool,
    wait: Option<Wait>,
    is_unsettled: bool,
    retry: Option<Retry>,
    /// The refusal last reported, until the store is in sync again.
    error: Option<Error>,
}

/// The time that a store has spent not settling.
struct Wait {
    since: Instant,
    until: Instant,
    restarts: u32,
}

/// One reading of all the files of an entry.
struct Scan {
    trigger: Trigger,
    is_explicit: bool,
    started: Instant,
    serves: Ticket,
}

impl Schedule {
    /// A schedule whose first scan is due.
    pub fn new(stores: &[StorePlan], now: Instant) -> Self {
        let stores = stores.iter().map(|store| StoreState {
            files: Files::new(&store.paths),
            differs: true,
            ..StoreState::default()
        });
        Self {
            stores: stores.collect(),
            scan: Scan {
                trigger: Trigger::Refresh,
                is_explicit: false,
                started: now,
                serves: Ticket(0),
            },
            trigger: Trigger::Refresh,
            prompted_at: Some(now),
            follow_up_at: None,
            refreshed_at: now,
            finished_at: now,
            requested: Ticket(0),
            forced: Ticket(0),
            attempted: Ticket(0),
            answered: Ticket(0),
            reminded: HashMap::new(),
        }
    }

    pub fn on_event(&mut self, path: &Path, change: Change, now: Instant) {
        for store in &mut self.stores {
            store.files.on_event(path, change);
        }
        self.prompt(Trigger::Event, now);
    }

    /// Asks for a scan that begins after this call.
    pub fn prompt(&mut self, trigger: Trigger, now: Instant) {
        self.trigger = self.trigger.max(trigger);
        self.prompted_at.get_or_insert(now);
    }

    /// Asks for a scan that reports at once, and that someone may wait for.
    pub fn request(&mut self, trigger: Trigger, now: Instant) -> Ticket {
        self.prompt(trigger, now);
        self.requested.0 += 1;
        if trigger == Trigger::Forced {
            self.forced = self.requested;
        }
        self.requested
    }

    pub fn next_scan(&self, window: Duration) -> Instant {
        let sooner = self.prompted_at.into_iter().chain(self.follow_up_at);
        sooner.fold(self.next_refresh(window), Instant::min)
    }

    /// Says whether the callbacks that failed get another try in this scan.
    pub fn begin_scan(&mut self, window: Duration, now: Instant) -> bool {
        let is_refresh = now >= self.next_refresh(window);
        if is_refresh {
            self.refreshed_at = now;
        }
        self.scan = Scan {
            trigger: mem::replace(&mut self.trigger, Trigger::Refresh),
            is_explicit: self.requested > self.answered,
            started: now,
            serves: self.requested,
        };
        self.prompted_at = None;
        self.follow_up_at = None;
        for store in &mut self.stores {
            store.files.begin_scan();
        }
        is_refresh || self.requested > self.attempted
    }

    /// Takes what was read of a store, which `differs` or not from what is served.
    pub fn on_read(
        &mut self,
        store: usize,
        files: &[Sighting],
        differs: bool,
        now: Instant,
    ) -> Stability {
        let store = &mut self.stores[store];
        let again_at = store.files.on_read(files, self.scan.started, now);
        store.differs = differs;
        store.wait = again_at.map(|until| match store.wait.take() {
            Some(wait) => Wait {
                since: wait.since,
                until,
                restarts: wait.restarts.saturating_add((wait.until != until).into()),
            },
            None => Wait {
                since: now,
                until,
                restarts: 0,
            },
        });
        let (restarts, span) = MAX_RESTARTED_WAITS;
        let stability = match &store.wait {
            None => Stability::Settled,
            Some(wait) if wait.restarts >= restarts && now >= wait.since + span => {
                Stability::KeepsChanging
            }
            Some(_) => Stability::Settling,
        };
        store.is_unsettled = stability == Stability::Settling;
        self.scan_by(again_at);
        stability
    }

    /// What was read is what is served. Says whether that ends a reported refusal.
    pub fn on_in_service(&mut self, store: usize) -> bool {
        let store = &mut self.stores[store];
        store.differs = false;
        store.retry = None;
        store.error.take().is_some()
    }

    /// What was read was refused, at least until `valid_in` has passed.
    /// Says whether to report and count that now.
    pub fn on_refusal(
        &mut self,
        store: usize,
        digest: Digest,
        error: &Error,
        valid_in: Option<Duration>,
        now: Instant,
    ) -> bool {
        let store = &mut self.stores[store];
        store.retry.take_if(|retry| retry.digest != digest);
        let retry = store.retry.get_or_insert_with(|| Retry::new(digest, now));
        let was_reported = retry.is_reported;
        retry.is_reported |= self.scan.is_explicit;
        let again_at = retry.on_refusal(error, self.scan.started, now);
        let is_reported = retry.is_reported;
        if is_reported {
            store.error = Some(error.clone());
        }
        self.scan_by(again_at);
        self.scan_by(valid_in.map(|wait| now + wait.min(DAY)));
        is_reported && !was_reported
    }

    /// What was read is good, and waits, perhaps for a `reason`. Says whether that is a new one.
    pub fn on_wait(&mut self, store: usize, reason: Option<&Error>) -> bool {
        let store = &mut self.stores[store];
        store.retry = None;
        mem::replace(&mut store.error, reason.cloned()).as_ref() != reason
    }

    /// What was read has no verdict yet, so a reload goes on waiting for one.
    pub fn on_undecided(&mut self, store: usize) {
        self.stores[store].is_unsettled = true;
    }

    /// No content of the store can be had to judge. Says whether to report and count that now.
    pub fn on_stall(&mut self, store: usize, error: &Error) -> bool {
        let store = &mut self.stores[store];
        store.retry = None;
        store.error.replace(error.clone()).as_ref() != Some(error)
    }

    pub fn end_scan(&mut self, is_watched: bool, now: Instant) {
        self.finished_at = now;
        self.attempted = self.scan.serves;
        if self.stores.iter().any(|store| store.is_unsettled) {
            self.trigger = self.trigger.max(self.scan.trigger);
        } else {
            self.answered = self.scan.serves;
        }
        self.scan_by((!is_watched).then(|| now + UNWATCHED_POLL));
    }

    /// Of the reminders that hold now, those not given within the last day.
    pub fn due_reminders(&mut self, reminders: Vec<String>, now: Instant) -> Vec<String> {
        let mut earlier = mem::take(&mut self.reminded);
        let mut due = Vec::new();
        for text in reminders {
            let given_at = earlier.remove(&text).filter(|at| now < *at + DAY);
            if given_at.is_none() && !self.reminded.contains_key(&text) {
                due.push(text.clone());
            }
            self.reminded.entry(text).or_insert(given_at.unwrap_or(now));
        }
        due
    }

    /// Why the scan in progress happens.
    pub fn trigger(&self) -> Trigger {
        self.scan.trigger
    }

    /// Whether the scan in progress serves a forced reload.
    pub fn is_forced(&self) -> bool {
        self.answered < self.forced && self.forced <= self.scan.serves
    }

    pub fn has_answered(&self, ticket: Ticket) -> bool {
        self.answered >= ticket
    }

    /// Whether this store has been judged since the request, even if another is still settling.
    pub fn has_judged(&self, store: usize, ticket: Ticket) -> bool {
        self.has_answered(ticket) || (self.attempted >= ticket && !self.stores[store].is_unsettled)
    }

    pub fn error(&self, store: usize) -> Option<&Error> {
        self.stores[store].error.as_ref()
    }

    pub fn first_error(&self) -> Option<&Error> {
        self.stores.iter().find_map(|store| store.error.as_ref())
    }

    pub fn is_in_sync(&self) -> bool {
        let is_in_sync = |store: &StoreState| !store.differs && store.error.is_none();
        self.stores.iter().all(is_in_sync)
    }

    pub fn finished_at(&self) -> Instant {
        self.finished_at
    }

    pub fn scan_by(&mut self, time: Option<Instant>) {
        self.follow_up_at = self.follow_up_at.into_iter().chain(time).min();
    }

    fn next_refresh(&self, window: Duration) -> Instant {
        self.refreshed_at + window.min(DAY)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stability {
    /// What was read may be judged.
    Settled,
    Settling,
    /// It has been settling for so long that this is a failure.
    KeepsChanging,
}

/// Why a scan happens. When reasons coincide, the later one in this list is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trigger {
    Refresh,
    Event,
    Start,
    Manual,
    Promotion,
    Forced,
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refresh => "refresh",
            Self::Event => "event",
            Self::Manual => "manual",
            Self::Promotion => "promotion",
            Self::Start => "start",
            Self::Forced => "forced",
        })
    }
}

/// Numbers the explicit requests of one schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);
