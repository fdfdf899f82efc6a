//! The jobs that wait for a worker, and the threads that are there to take them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Condvar;

use super::target::Target;
use crate::engine::protocol::EntryId;

/// When no job has started for this long, the workers count as stuck and one more is added.
const STUCK_AFTER: Duration = Duration::from_millis(50);

pub(super) enum Job {
    Scan(EntryId),
    /// Writes the last good copy.
    Save(Arc<Target>),
    /// Removes the watches of closed entries.
    Unwatch(Vec<EntryId>),
}

pub(super) struct Queue {
    jobs: VecDeque<Job>,
    moved_at: Instant,
    /// The `Save` and `Unwatch` jobs that wait or run, which a close lets finish.
    pub chores: usize,
    pub workers: usize,
    pub idle_workers: usize,
    pub has_job: Arc<Condvar>,
    pub has_timer_thread: bool,
    pub timer_wakes_at: Option<Instant>,
    pub has_timer: Arc<Condvar>,
}

impl Queue {
    pub fn new() -> Self {
        Self {
            jobs: VecDeque::new(),
            moved_at: Instant::now(),
            chores: 0,
            workers: 0,
            idle_workers: 0,
            has_job: Arc::default(),
            has_timer_thread: false,
            timer_wakes_at: None,
            has_timer: Arc::default(),
        }
    }

    pub fn push(&mut self, job: Job) {
        if self.jobs.is_empty() {
            self.moved_at = Instant::now();
        }
        self.chores += usize::from(!matches!(job, Job::Scan(_)));
        self.jobs.push_back(job);
        self.has_job.notify_one();
        if self.jobs.len() > self.idle_workers {
            self.wake_timer_by(self.stuck_at());
        }
    }

    pub fn pop(&mut self) -> Option<Job> {
        let job = self.jobs.pop_front()?;
        self.moved_at = Instant::now();
        Some(job)
    }

    /// None while no job waits.
    pub fn stuck_at(&self) -> Option<Instant> {
        (!self.jobs.is_empty()).then(|| self.moved_at + STUCK_AFTER)
    }

    /// Says so once in each period in which the workers are stuck.
    pub fn needs_another_worker(&mut self, now: Instant) -> bool {
        let is_stuck = self.stuck_at().is_some_and(|at| at <= now);
        if is_stuck {
            self.moved_at = now;
        }
        is_stuck && self.idle_workers == 0
    }

    pub fn wake_timer_by(&mut self, time: Option<Instant>) {
        if time.is_some_and(|time| self.timer_wakes_at.is_none_or(|planned| time < planned)) {
            self.timer_wakes_at = time;
            self.has_timer.notify_one();
        }
    }

    /// Lets the threads see that nothing is left to follow.
    pub fn dismiss(&self) {
        self.has_job.notify_all();
        self.has_timer.notify_all();
    }
}
