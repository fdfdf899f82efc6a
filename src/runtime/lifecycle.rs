//! Starts the threads for an entry that is registered, and tidies up after one that is closed.

use std::sync::Arc;
use std::time::Duration;

use super::counters::Tally;
use super::hook::Hook;
use super::shared::Shared;
use super::state::State;
use super::target::Target;
use super::{host, threads};
use crate::engine::protocol::{EntryId, Event, Goal, HookKind};
use crate::error::Result;

/// How long a close waits for threads and watches to go. One stuck in a read goes when it can.
const CLEAN_UP: Duration = Duration::from_secs(1);

pub(crate) fn register(
    shared: &Arc<Shared>,
    target: &Arc<Target>,
    hooks: Vec<(HookKind, Hook)>,
) -> Result<()> {
    host::ensure_outside_callback(shared, "register")?;
    let plan = Arc::clone(&target.plan);
    let stores = plan.stores.iter().zip(&target.stores);
    let tallies = stores.map(|(plan, store)| Tally::new(plan.kind, &store.source));
    {
        let mut state = shared.state.lock();
        threads::start(shared, &mut state.queue)?;
        let entry = (Arc::clone(target), tallies.collect());
        state.targets.insert(plan.id, entry);
    }
    let hooks = hooks.into_iter().map(|(kind, it)| (shared.keep(it), kind));
    let loaded = host::request(shared, "register", Goal::Register(plan, hooks.collect()));
    loaded.map(drop).inspect_err(|_| {
        let _ = close(shared, Some(target.plan.id));
    })
}

/// Closes one entry, or the whole reloader. Outside a callback, waits for those that run to return.
pub(crate) fn close(shared: &Shared, entry: Option<EntryId>) -> Result<()> {
    if entry.is_none() {
        let _ = host::request(shared, "close", Goal::Flush);
    }
    shared.send(Event::Close(entry));
    let logger = shared.state.lock().logger.take_if(|_| entry.is_none());
    drop(logger);
    if shared.state.lock().is_inside_callback() {
        return Ok(());
    }
    host::request(shared, "close", Goal::AwaitCalls(entry))?;

    let is_untidy = |state: &mut State| {
        let queue = &state.queue;
        let has_threads = queue.workers > 0 || queue.has_timer_thread;
        queue.chores > 0
            || (state.targets.is_empty() && has_threads)
            || (state.engine.is_closed() && state.engine.has_driver())
    };
    let mut state = shared.state.lock();
    shared
        .progress
        .wait_while_for(&mut state, is_untidy, CLEAN_UP);
    Ok(())
}
