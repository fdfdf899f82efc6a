//! Takes a host thread through a request. All of the host's code is called from here.

use std::collections::HashMap;
use std::mem;

use super::shared::{Shared, next_id};
use crate::engine::protocol::{Event, Goal, RequestId, Step};
use crate::engine::status::ReloadResult;
use crate::error::{Error, ErrorCode, Result};
use crate::guard;
use crate::sys::thread;

/// A call that waits for callbacks must not come from one.
pub(crate) fn ensure_outside_callback(shared: &Shared, call: &str) -> Result<()> {
    if shared.state.lock().is_inside_callback() {
        let message =
            format!("{call} cannot be called from a callback. Call it from another thread.");
        return Err(Error::new(ErrorCode::InsideCallback, message));
    }
    Ok(())
}

/// Runs a request that the API knows as `call`.
pub(crate) fn request(shared: &Shared, call: &str, goal: Goal) -> Result<Vec<ReloadResult>> {
    ensure_outside_callback(shared, call)?;
    let (id, caller) = (next_id(), thread::current_id());
    shared.state.lock().callers.push(caller);
    let answer = guard::panics(|| follow_steps(shared, id, goal))
        .inspect_err(|error| shared.send(Event::Abandoned(id, error.clone())));

    shared.state.lock().callers.retain(|other| *other != caller);
    answer.flatten()
}

/// Makes the calls that are due now, so that endless rotations cannot keep the host from its loop.
/// Gives false once the reloader is closed.
pub(crate) fn drive(shared: &Shared) -> bool {
    let mut state = shared.state.lock();
    if !state.engine.is_closed() && !state.is_inside_callback() {
        // Work that is left over then makes a new edge, for a host that polls by edges.
        state.set_waker(false);
        drop(state);
        let _ = request(shared, "run", Goal::Drive);
        state = shared.state.lock();
    }
    !state.engine.is_closed()
}

fn follow_steps(shared: &Shared, id: RequestId, goal: Goal) -> Result<Vec<ReloadResult>> {
    let mut prepared = HashMap::new();
    let mut event = Event::Begin(id, goal);
    loop {
        // Declared ahead of the guard, so that a panic also drops it after the guard.
        let mut next;
        let mut state = shared.state.lock();
        next = state.handle(event);
        let step = next.step.take().expect("a request is always given a step");
        if let Step::Call(call) = step {
            let hook = state.hook_for(&call);
            drop(state);
            let outcome = hook.map_or(Ok(()), |hook| hook.call(call, &mut prepared));
            event = Event::Returned(id, outcome);
            continue;
        }

        let errands = mem::take(&mut state.errands);
        state.update_waker();
        if let (Step::Wait(deadline), true) = (&step, errands.is_empty()) {
            shared.progress.wait_until(&mut state, *deadline);
        }
        drop(state);
        errands.into_iter().for_each(|(_, errand)| errand());
        event = match step {
            Step::Answer(answer) => return answer,
            _ => Event::Poll(id),
        };
    }
}
