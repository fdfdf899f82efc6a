//! Work that only the host's threads may do: callbacks and logging.

use std::collections::{HashSet, VecDeque};
use std::fmt::Display;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::{mem, ptr};

use log::Level;
use parking_lot::MutexGuard;

use super::entry::{Entry, Id};
use super::look::Findings;
use super::state::{Locked, Shared, Stage, State};
use crate::text::one_line;
use crate::{Result, guard};

/// Bounds the memory lost to a host that has stopped running its driver.
const MAX_WAITING_LOGS: usize = 10_000;

pub(super) type Logger = Arc<dyn Fn(Level, &str) + Send + Sync>;

pub(super) struct Host {
    /// Both are let go at close.
    logger: Option<Logger>,
    bell: Option<Arc<OwnedFd>>,
    logs: VecDeque<(Level, String)>,
    ready: VecDeque<Id>,
    /// The threads that may be running the host's code now.
    calling_threads: Vec<usize>,
    /// The entries whose turn is taken. Callbacks of one entry never overlap.
    turns: HashSet<Id>,
    /// The threads that do nothing but drive, so that a waiting caller need not.
    pub dedicated_drivers: usize,
}

impl Host {
    pub fn new(logger: Logger, bell: Arc<OwnedFd>) -> Self {
        Self {
            logger: Some(logger),
            bell: Some(bell),
            logs: VecDeque::new(),
            ready: VecDeque::new(),
            calling_threads: Vec::new(),
            turns: HashSet::new(),
            dedicated_drivers: 0,
        }
    }

    pub fn log(&mut self, level: Level, subject: &str, message: impl Display) {
        if self.logs.len() == MAX_WAITING_LOGS {
            self.logs.pop_front();
        }
        self.logs
            .push_back((level, one_line(&format!("{subject}: {message}"))));
        // A calling thread writes out the logs itself when it is done.
        if !self.is_inside_callback() {
            self.ring();
        }
    }

    /// Tells the driver that an entry is ready. If its turn is taken, the end of that turn will.
    pub fn offer(&mut self, id: Id) {
        if !self.has_turn(id) {
            self.ready.push_back(id);
            self.ring();
        }
    }

    pub fn ready_count(&self) -> usize {
        self.ready.len()
    }

    pub fn has_turn(&self, id: Id) -> bool {
        self.turns.contains(&id)
    }

    pub fn is_inside_callback(&self) -> bool {
        self.calling_threads.contains(&this_thread())
    }

    pub fn is_idle(&self) -> bool {
        self.calling_threads.is_empty()
    }

    /// Wakes the driver for the last time. The logger is to be dropped without the lock.
    pub fn close(&mut self) -> Option<Logger> {
        self.ring();
        self.bell = None;
        self.logger.take()
    }

    fn ring(&self) {
        if let Some(bell) = &self.bell {
            // It fails only when the counter is full, and then it is ringing already.
            let _ = rustix::io::write(bell, &1u64.to_ne_bytes());
        }
    }
}

/// Unlike `thread::current()`, this still works while a thread or the process is ending.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

/// Marks this thread as running the host's code. Dropping it takes the lock.
#[must_use]
pub(super) struct HostCall<'a> {
    shared: &'a Shared,
    turn: Option<Id>,
}

impl Drop for HostCall<'_> {
    fn drop(&mut self) {
        let state = &mut *self.shared.state.lock();
        let threads = &mut state.host.calling_threads;
        if let Some(position) = threads.iter().position(|thread| *thread == this_thread()) {
            threads.swap_remove(position);
        }
        if let Some(id) = self.turn {
            state.host.turns.remove(&id);
            if state
                .slots
                .get(&id)
                .is_some_and(|slot| matches!(slot.stage, Stage::Ready(_)))
            {
                state.host.offer(id);
            }
        }
        if !state.host.logs.is_empty() {
            state.host.ring();
        }
        self.shared.progress.notify_all();
    }
}

impl Shared {
    /// Begins running the host's code, with the free `turn` of an entry if one is named.
    pub fn begin_call(&self, state: &mut State, turn: Option<Id>) -> HostCall<'_> {
        state.host.calling_threads.push(this_thread());
        state.host.turns.extend(turn);
        HostCall { shared: self, turn }
    }

    /// Waits until no callback of the entry runs, and keeps others from starting one.
    pub fn take_turn(&self, entry: &Entry) -> Result<HostCall<'_>> {
        let mut state = self.state.lock();
        let what = format!("a callback of {} to return", entry.label);
        self.wait(&mut state, &what, |state| !state.host.has_turn(entry.id))?;
        Ok(self.begin_call(&mut state, Some(entry.id)))
    }

    /// Decides one entry that is ready, without the lock. Says whether there was one.
    pub fn decide_next(&self, state: &mut Locked<'_>) -> bool {
        while let Some(id) = state.host.ready.pop_front() {
            if state.host.has_turn(id) {
                continue;
            }
            let Some((entry, findings)) = state.take_findings(id) else {
                continue;
            };
            let turn = self.begin_call(state, Some(id));
            MutexGuard::unlocked(state, move || {
                let _turn = turn;
                self.survive_panic(&entry, || self.decide(&entry, findings));
                self.flush_logs();
            });
            return true;
        }
        false
    }

    pub fn flush_logs(&self) {
        let mut state = self.state.lock();
        if state.host.logs.is_empty() {
            return;
        }
        let logs = mem::take(&mut state.host.logs);
        let Some(logger) = state.host.logger.clone() else {
            return;
        };
        let call = self.begin_call(&mut state, None);
        drop(state);
        for (level, message) in logs {
            // There is nowhere to tell of a logger that fails.
            let _ = guard::panics(|| logger(level, &message));
        }
        drop((logger, call));
    }
}

impl State {
    pub fn take_findings(&mut self, id: Id) -> Option<(Arc<Entry>, Findings)> {
        let slot = self.slots.get_mut(&id)?;
        match mem::replace(&mut slot.stage, Stage::Deciding) {
            Stage::Ready(findings) => Some((Arc::clone(&slot.entry), findings)),
            other => {
                slot.stage = other;
                None
            }
        }
    }
}
