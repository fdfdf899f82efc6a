//! The reloader's own threads: one that keeps time, and workers that scan.
//!
//! They run only while there is something to follow, and never call the host.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::MutexGuard;

use super::queue::{Job, Queue};
use super::scan::{save, scan, unwatch};
use super::shared::Shared;
use crate::engine::protocol::{Event, Report};
use crate::error::Result;
use crate::guard;
use crate::sys::thread;

const RESTING_WORKERS: usize = 2;

pub(super) fn start(shared: &Arc<Shared>, queue: &mut Queue) -> Result<()> {
    if !queue.has_timer_thread {
        let shared = Arc::clone(shared);
        thread::spawn("storewatch-time", move || keep_time(&shared))?;
        queue.has_timer_thread = true;
    }
    while queue.workers < RESTING_WORKERS {
        add_worker(shared, queue)?;
    }
    Ok(())
}

fn add_worker(shared: &Arc<Shared>, queue: &mut Queue) -> Result<()> {
    let shared = Arc::clone(shared);
    thread::spawn("storewatch-read", move || work(&shared))?;
    queue.workers += 1;
    Ok(())
}

fn keep_time(shared: &Arc<Shared>) {
    let mut state = shared.state.lock();
    let has_timer = Arc::clone(&state.queue.has_timer);
    while !state.targets.is_empty() || state.queue.stuck_at().is_some() {
        let _ = guard::panics(|| state.handle(Event::Tick));
        if state.queue.needs_another_worker(Instant::now()) {
            // If no thread can be had, the next round tries again.
            let _ = add_worker(shared, &mut state.queue);
        }
        let times = [state.engine.next_timer(), state.queue.stuck_at()];
        state.queue.timer_wakes_at = times.into_iter().flatten().min();
        match state.queue.timer_wakes_at {
            Some(time) => _ = has_timer.wait_until(&mut state, time),
            None => has_timer.wait(&mut state),
        }
    }
    state.queue.has_timer_thread = false;
    shared.progress.notify_all();
}

fn work(shared: &Shared) {
    let mut state = shared.state.lock();
    let has_job = Arc::clone(&state.queue.has_job);
    loop {
        match state.queue.pop() {
            Some(Job::Scan(id)) => MutexGuard::unlocked(&mut state, || {
                if let Err(error) = guard::panics(|| scan(shared, id)) {
                    let _ =
                        guard::panics(|| shared.send(Event::Worker(id, Report::Crashed(error))));
                }
            }),
            Some(Job::Unwatch(entries)) => {
                MutexGuard::unlocked(&mut state, || unwatch(shared, &entries));
                state.queue.chores -= 1;
                shared.progress.notify_all();
            }
            Some(Job::Save(target)) => {
                MutexGuard::unlocked(&mut state, move || save(shared, &target));
                state.queue.chores -= 1;
                shared.progress.notify_all();
            }
            None if state.targets.is_empty() || state.queue.idle_workers >= RESTING_WORKERS => {
                break;
            }
            None => {
                state.queue.idle_workers += 1;
                has_job.wait(&mut state);
                state.queue.idle_workers -= 1;
            }
        }
    }
    state.queue.workers -= 1;
    state.queue.has_timer.notify_one();
    shared.progress.notify_all();
}
