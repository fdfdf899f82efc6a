//! What is behind the lock, and how each of the engine's actions is performed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Condvar;

use super::counters::Tally;
use super::hook::{Hook, Logger};
use super::queue::{Job, Queue};
use super::target::Target;
use crate::engine::machine::Engine;
use crate::engine::protocol::{Action, Call, EntryId, Event, HookId, Now, Step, Work};
use crate::material::generation::Generation;
use crate::sys::thread;
use crate::sys::waker::Waker;

pub(crate) struct State {
    pub engine: Engine,
    pub hooks: HashMap<HookId, Hook>,
    pub(super) targets: HashMap<EntryId, (Arc<Target>, Vec<Tally>)>,
    pub(super) queue: Queue,
    /// What workers have left for any host thread to do.
    pub(super) errands: Vec<(EntryId, Box<dyn FnOnce() + Send>)>,
    /// The threads that are inside a request, and so may be running the host's code.
    pub(super) callers: Vec<usize>,
    /// Signalled whenever something ends that a caller may be waiting for.
    pub(super) progress: Arc<Condvar>,
    /// Both are let go at close.
    pub(super) logger: Option<Logger>,
    waker: Option<Arc<Waker>>,
    is_awake: bool,
}

/// What is left to do after an event. Drop it without the lock.
#[derive(Default)]
#[must_use]
pub(crate) struct Next {
    pub work: Option<Work>,
    pub step: Option<Step>,
    released: Vec<Hook>,
    /// Kept until the end, so that wiping and freeing it holds nothing up.
    replaced: Vec<Arc<Generation>>,
}

impl State {
    pub fn new(window: Duration, timeout: Duration, logger: Logger, waker: Arc<Waker>) -> Self {
        Self {
            engine: Engine::new(window, timeout, now()),
            hooks: HashMap::new(),
            targets: HashMap::new(),
            queue: Queue::new(),
            errands: Vec::new(),
            callers: Vec::new(),
            progress: Arc::default(),
            logger: Some(logger),
            waker: Some(waker),
            is_awake: false,
        }
    }

    pub fn handle(&mut self, event: Event) -> Next {
        let mut next = Next::default();
        let mut closed = Vec::new();
        for action in self.engine.handle(event, now()) {
            match action {
                Action::Work(work) => next.work = Some(work),
                Action::Step(step) => next.step = Some(step),
                Action::Queue(entry) => self.queue.push(Job::Scan(entry)),
                Action::Save(entry) => {
                    if let Some((target, _)) = self.targets.get(&entry) {
                        self.queue.push(Job::Save(Arc::clone(target)));
                    }
                }
                Action::WakeRequests => _ = self.progress.notify_all(),
                Action::Release(hook) => next.released.extend(self.hooks.remove(&hook)),
                Action::Publish(entry, generation) => {
                    if let Some((target, _)) = self.targets.get(&entry) {
                        target.activity.serve(&generation);
                        next.replaced.push(target.served.swap(Arc::new(generation)));
                    }
                }
                Action::Count {
                    entry,
                    store,
                    outcome,
                    digest,
                } => {
                    if let Some((_, tallies)) = self.targets.get_mut(&entry) {
                        tallies[store].count(outcome, digest);
                    }
                }
                Action::Closed(entry, status) => {
                    if let Some((target, _)) = self.targets.remove(&entry) {
                        let _ = target.status_at_close.set(*status);
                    }
                    self.errands.retain(|(owner, _)| *owner != entry);
                    closed.push(entry);
                }
            }
        }
        if !closed.is_empty() {
            self.queue.push(Job::Unwatch(closed));
            self.queue.dismiss();
        }
        self.queue.wake_timer_by(self.engine.next_timer());
        self.update_waker();
        next
    }

    /// None if the logger has been let go.
    pub(super) fn hook_for(&self, call: &Call) -> Option<Hook> {
        match call {
            Call::Hook(id, ..) | Call::Role(id, _) => self.hooks.get(id).cloned(),
            Call::Log(_) => self.logger.clone().map(Hook::Logger),
        }
    }

    pub fn is_inside_callback(&self) -> bool {
        self.callers.contains(&thread::current_id())
    }

    /// The driver's descriptor is readable exactly while it has work, and for good after a close.
    pub(super) fn update_waker(&mut self) {
        let is_closed = self.engine.is_closed();
        self.set_waker(is_closed || self.engine.has_calls_due() || !self.errands.is_empty());
        self.waker.take_if(|_| is_closed);
    }

    pub(super) fn set_waker(&mut self, is_awake: bool) {
        if let Some(waker) = self.waker.as_ref().filter(|_| is_awake != self.is_awake) {
            waker.set(is_awake);
            self.is_awake = is_awake;
        }
    }
}

fn now() -> Now {
    Now {
        instant: Instant::now(),
        wall: SystemTime::now(),
    }
}
