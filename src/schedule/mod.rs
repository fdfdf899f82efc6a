//! When to look at a bundle's files, when to trust what was read, and when to report a refusal.
//!
//! A schedule is handed events and the time, and does no I/O. One look goes: [`Schedule::begin_look`],
//! [`Schedule::on_read`] for each store, a verdict for each settled one, [`Schedule::end_look`].

mod settling;
mod trouble;

#[cfg(test)]
mod properties;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;
use std::time::{Duration, Instant};

use settling::Settling;
pub(crate) use settling::Sighting;
use trouble::Trouble;

use crate::Error;
use crate::material::digest::Digest;
use crate::sys::watch::Change;

/// How often reminders repeat, and so the longest time between two looks.
pub(crate) const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How often files are read while they cannot be watched.
pub(crate) const UNWATCHED_POLL: Duration = Duration::from_secs(2);

pub(crate) struct Schedule {
    stores: Vec<StoreState>,
    /// The look in progress, or the last one.
    look: Look,
    /// Why the next look happens. It carries over to the looks that wait for a file to settle.
    trigger: Trigger,
    prompted_at: Option<Instant>,
    follow_up_at: Option<Instant>,
    refreshed_at: Instant,
    finished_at: Instant,
    requested: Ticket,
    attempted: Ticket,
    answered: Ticket,
    reminded: HashMap<String, Instant>,
}

#[derive(Default)]
struct StoreState {
    files: Vec<Settling>,
    differs: bool,
    is_unsettled: bool,
    trouble: Option<Trouble>,
    /// The refusal last reported, until the store is in sync again.
    error: Option<Error>,
}

impl Schedule {
    /// A schedule whose first look is due, for stores with these numbers of files.
    pub fn new(file_counts: impl IntoIterator<Item = usize>, now: Instant) -> Self {
        let store = |count| StoreState {
            files: (0..count).map(|_| Settling::default()).collect(),
            ..StoreState::default()
        };
        Self {
            stores: file_counts.into_iter().map(store).collect(),
            look: Look {
                trigger: Trigger::Refresh,
                retries_callbacks: false,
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
            attempted: Ticket(0),
            answered: Ticket(0),
            reminded: HashMap::new(),
        }
    }

    pub fn on_event(&mut self, store: usize, file: usize, change: Change, now: Instant) {
        self.stores[store].files[file].on_event(change);
        self.prompt(Trigger::Event, now);
    }

    /// Asks for a look that begins after this call.
    pub fn prompt(&mut self, trigger: Trigger, now: Instant) {
        self.trigger = self.trigger.max(trigger);
        self.prompted_at.get_or_insert(now);
    }

    /// Asks for a look that reports at once, and that someone may wait for.
    pub fn request(&mut self, trigger: Trigger, now: Instant) -> Ticket {
        self.prompt(trigger, now);
        self.requested.0 += 1;
        self.requested
    }

    pub fn next_look(&self, window: Duration) -> Instant {
        let sooner = self.prompted_at.into_iter().chain(self.follow_up_at);
        sooner.fold(self.next_refresh(window), Instant::min)
    }

    pub fn begin_look(&mut self, window: Duration, now: Instant) -> Look {
        let is_refresh = now >= self.next_refresh(window);
        if is_refresh {
            self.refreshed_at = now;
        }
        self.look = Look {
            trigger: self.trigger,
            retries_callbacks: is_refresh || self.requested > self.attempted,
            is_explicit: self.requested > self.answered,
            started: now,
            serves: self.requested,
        };
        self.trigger = Trigger::Refresh;
        self.prompted_at = None;
        self.follow_up_at = None;
        self.stores
            .iter_mut()
            .flat_map(|store| &mut store.files)
            .for_each(Settling::begin_look);
        self.look
    }

    /// Takes what was read of a store, which `differs` or not from what is served.
    /// Says whether it has settled, and so may be judged.
    pub fn on_read(
        &mut self,
        store: usize,
        files: &[Sighting],
        differs: bool,
        now: Instant,
    ) -> bool {
        let store = &mut self.stores[store];
        let reads = store.files.iter_mut().zip(files);
        let again_at = reads
            .filter_map(|(file, seen)| file.on_read(seen, self.look.started, now))
            .min();
        store.differs = differs;
        store.is_unsettled = again_at.is_some();
        self.look_by(again_at);
        again_at.is_none()
    }

    /// What was read is what is served. Says whether that ends a reported refusal.
    pub fn on_in_service(&mut self, store: usize) -> bool {
        let store = &mut self.stores[store];
        store.differs = false;
        store.trouble = None;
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
        store.trouble.take_if(|trouble| trouble.digest != digest);
        let trouble = store
            .trouble
            .get_or_insert_with(|| Trouble::new(digest, now));
        let was_reported = trouble.reported;
        let again_at = trouble.on_refusal(error, &self.look, now);
        let is_reported = trouble.reported;
        if is_reported {
            store.error = Some(error.clone());
        }
        self.look_by(again_at);
        self.look_by(valid_in.map(|wait| now + wait.min(DAY)));
        is_reported && !was_reported
    }

    /// Reading the store has not come back. Says whether to report and count that now.
    pub fn on_stall(&mut self, store: usize, error: &Error) -> bool {
        let store = &mut self.stores[store];
        store.trouble = None;
        store.error.replace(error.clone()).as_ref() != Some(error)
    }

    pub fn end_look(&mut self, is_watched: bool, now: Instant) {
        self.finished_at = now;
        self.attempted = self.look.serves;
        if self.stores.iter().any(|store| store.is_unsettled) {
            self.trigger = self.trigger.max(self.look.trigger);
        } else {
            self.answered = self.look.serves;
        }
        self.look_by((!is_watched).then(|| now + UNWATCHED_POLL));
    }

    /// Of the reminders that hold now, those not given within the last day.
    pub fn due_reminders(&mut self, mut reminders: Vec<String>, now: Instant) -> Vec<String> {
        self.reminded
            .retain(|text, at| reminders.contains(text) && now < *at + DAY);
        reminders.retain(|text| !self.reminded.contains_key(text));
        self.reminded
            .extend(reminders.iter().map(|text| (text.clone(), now)));
        reminders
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
        self.stores
            .iter()
            .all(|store| !store.differs && store.error.is_none())
    }

    pub fn finished_at(&self) -> Instant {
        self.finished_at
    }

    fn next_refresh(&self, window: Duration) -> Instant {
        self.refreshed_at + window.min(DAY)
    }

    fn look_by(&mut self, time: Option<Instant>) {
        self.follow_up_at = self.follow_up_at.into_iter().chain(time).min();
    }
}

/// One reading of all the files of a bundle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Look {
    pub trigger: Trigger,
    /// Callbacks that failed get another try.
    pub retries_callbacks: bool,
    is_explicit: bool,
    started: Instant,
    serves: Ticket,
}

/// Why a look happens. When reasons coincide, the later one in this list is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trigger {
    Refresh,
    Event,
    Manual,
    Promotion,
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refresh => "refresh",
            Self::Event => "event",
            Self::Manual => "manual",
            Self::Promotion => "promotion",
        })
    }
}

/// Numbers the explicit requests of one schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);
