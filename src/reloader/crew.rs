//! The reloader's own threads: one that keeps time, and workers that read.
//!
//! They run only while there is something to follow, and never call the host.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use parking_lot::{Condvar, MutexGuard};

use super::entry::Id;
use super::state::{Shared, Stage, State};
use crate::sys::watch::{Change, Follower};
use crate::{Error, ErrorCode, Result};

const RESTING_WORKERS: usize = 2;
/// When no job has started for this long, the workers count as stuck and one more is added.
const STUCK_AFTER: Duration = Duration::from_millis(50);

pub(super) enum Job {
    Look(Id),
    /// Removes the watches of closed entries.
    Release(Vec<Id>),
}

pub(super) struct Crew {
    jobs: VecDeque<Job>,
    queue_moved_at: Instant,
    releases: usize,
    workers: usize,
    idle_workers: usize,
    has_job: Arc<Condvar>,
    /// For an idle entry its next look, and for one being read its timeout.
    timers: BTreeSet<(Instant, Id)>,
    timer_of: HashMap<Id, Instant>,
    has_timekeeper: bool,
    timekeeper_wakes_at: Option<Instant>,
    has_timer: Arc<Condvar>,
}

impl Crew {
    pub fn new() -> Self {
        Self {
            jobs: VecDeque::new(),
            queue_moved_at: Instant::now(),
            releases: 0,
            workers: 0,
            idle_workers: 0,
            has_job: Arc::default(),
            timers: BTreeSet::new(),
            timer_of: HashMap::new(),
            has_timekeeper: false,
            timekeeper_wakes_at: None,
            has_timer: Arc::default(),
        }
    }

    pub fn start(&mut self, shared: &Arc<Shared>) -> Result<()> {
        if !self.has_timekeeper {
            spawn("storewatch-time", shared, keep_time)?;
            self.has_timekeeper = true;
        }
        while self.workers < RESTING_WORKERS {
            self.add_worker(shared)?;
        }
        Ok(())
    }

    /// Lets the threads see that nothing is left to follow.
    pub fn dismiss(&self) {
        self.has_job.notify_all();
        self.has_timer.notify_all();
    }

    pub fn has_left(&self) -> bool {
        self.workers == 0 && !self.has_timekeeper
    }

    pub fn is_releasing(&self) -> bool {
        self.releases > 0
    }

    pub fn push(&mut self, job: Job) {
        if self.jobs.is_empty() {
            self.queue_moved_at = Instant::now();
        }
        self.releases += usize::from(matches!(job, Job::Release(_)));
        self.jobs.push_back(job);
        self.has_job.notify_one();
        if self.jobs.len() > self.idle_workers {
            self.wake_timekeeper_by(self.queue_moved_at + STUCK_AFTER);
        }
    }

    pub fn set_timer(&mut self, id: Id, time: Option<Instant>) {
        if let Some(old) = self.timer_of.remove(&id) {
            self.timers.remove(&(old, id));
        }
        if let Some(time) = time {
            self.timer_of.insert(id, time);
            self.timers.insert((time, id));
            self.wake_timekeeper_by(time);
        }
    }

    fn wake_timekeeper_by(&mut self, time: Instant) {
        if self
            .timekeeper_wakes_at
            .is_none_or(|planned| time < planned)
        {
            self.timekeeper_wakes_at = Some(time);
            self.has_timer.notify_one();
        }
    }

    fn add_worker(&mut self, shared: &Arc<Shared>) -> Result<()> {
        spawn("storewatch-read", shared, work)?;
        self.workers += 1;
        Ok(())
    }
}

impl State {
    /// Queues an idle entry's look if it is due, and otherwise sets its timer.
    pub fn advance(&mut self, id: Id) {
        let Some(slot) = self
            .slots
            .get_mut(&id)
            .filter(|slot| matches!(slot.stage, Stage::Idle))
        else {
            return;
        };
        let due = slot.schedule.next_look(self.window);
        if due > Instant::now() {
            return self.crew.set_timer(id, Some(due));
        }
        slot.stage = Stage::Queued;
        self.crew.set_timer(id, None);
        self.crew.push(Job::Look(id));
    }

    pub fn on_change(&mut self, followers: &[Follower], change: Change) {
        let now = Instant::now();
        if change == Change::Unknown {
            self.report_lost_events(now);
        }
        for follower in followers {
            if let Some(slot) = self.slots.get_mut(&follower.entry) {
                for (store, followed) in slot.entry.stores.iter().enumerate() {
                    for (file, (_, path)) in followed.store.files().enumerate() {
                        if *path == *follower.path {
                            slot.schedule.on_event(store, file, change, now);
                        }
                    }
                }
                self.advance(follower.entry);
            }
        }
    }
}

fn keep_time(shared: &Arc<Shared>) {
    let mut state = shared.state.lock();
    let has_timer = Arc::clone(&state.crew.has_timer);
    while !state.slots.is_empty() || !state.crew.jobs.is_empty() {
        let now = Instant::now();
        while let Some(&(_, id)) = state.crew.timers.first().filter(|(time, _)| *time <= now) {
            state.crew.set_timer(id, None);
            state.report_if_still_reading(id, shared.timeout);
            state.advance(id);
        }

        let crew = &mut state.crew;
        if !crew.jobs.is_empty() && now >= crew.queue_moved_at + STUCK_AFTER {
            crew.queue_moved_at = now;
            if crew.idle_workers == 0 {
                // If no thread can be had, the next round tries again.
                let _ = crew.add_worker(shared);
            }
        }
        let stuck_at = (!crew.jobs.is_empty()).then(|| crew.queue_moved_at + STUCK_AFTER);
        crew.timekeeper_wakes_at = crew
            .timers
            .first()
            .map(|(time, _)| *time)
            .into_iter()
            .chain(stuck_at)
            .min();
        match crew.timekeeper_wakes_at {
            Some(time) => _ = has_timer.wait_until(&mut state, time),
            None => has_timer.wait(&mut state),
        }
    }
    state.crew.has_timekeeper = false;
    shared.progress.notify_all();
}

fn work(shared: &Arc<Shared>) {
    let mut state = shared.state.lock();
    let has_job = Arc::clone(&state.crew.has_job);
    loop {
        let job = state.crew.jobs.pop_front();
        if job.is_some() {
            state.crew.queue_moved_at = Instant::now();
        }
        match job {
            Some(Job::Look(id)) => MutexGuard::unlocked(&mut state, || shared.look(id)),
            Some(Job::Release(followers)) => {
                MutexGuard::unlocked(&mut state, || shared.forget(&followers));
                state.crew.releases -= 1;
                shared.progress.notify_all();
            }
            None if state.slots.is_empty() || state.crew.idle_workers >= RESTING_WORKERS => break,
            None => {
                state.crew.idle_workers += 1;
                has_job.wait(&mut state);
                state.crew.idle_workers -= 1;
            }
        }
    }
    state.crew.workers -= 1;
    state.crew.has_timer.notify_one();
    shared.progress.notify_all();
}

/// Starts a thread that takes none of the host's signals. Threads that it starts inherit that.
pub(super) fn spawn(
    name: &str,
    shared: &Arc<Shared>,
    run: impl FnOnce(&Arc<Shared>) + Send + 'static,
) -> Result<thread::JoinHandle<()>> {
    let mut blocked = SigSet::all();
    // A fault must still reach the host's crash handler.
    for fault in [
        Signal::SIGSEGV,
        Signal::SIGBUS,
        Signal::SIGFPE,
        Signal::SIGILL,
    ] {
        blocked.remove(fault);
    }

    let shared = Arc::clone(shared);
    let previous = blocked.thread_swap_mask(SigmaskHow::SIG_BLOCK);
    let started = thread::Builder::new()
        .name(name.to_owned())
        .spawn(move || run(&shared));
    let _ = previous.and_then(|mask| mask.thread_set_mask());
    started.map_err(|cause| {
        let message = format!("cannot start a thread: {cause}. Raise the limit on threads.");
        Error::new(ErrorCode::Unavailable, message)
    })
}
