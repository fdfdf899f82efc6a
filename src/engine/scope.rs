//! The engine as one request sees it, and whose turn it is.
//!
//! A request that runs a hook of an entry has that entry's turn, and no other request can take it.
//! So the hooks of one entry never overlap.

use std::sync::Arc;

use super::context::Context;
use super::entries::Entries;
use super::entry::Entry;
use super::messages::closed;
use super::protocol::{Call, Duty, EntryId, HookId, Plan};
use super::roles::Roles;
use super::schedule::Trigger;
use super::task::{Scans, Task};
use crate::error::Result;

/// The call that a request's thread is making.
#[derive(Clone, Copy)]
pub(super) struct Running {
    pub turn: Option<EntryId>,
    pub hook: Option<(HookId, Duty)>,
    pub is_primary_only: bool,
    pub is_logger: bool,
}

pub(super) struct Scope<'a> {
    pub entries: &'a mut Entries,
    pub roles: &'a mut Roles,
    /// The calls that other requests are making.
    pub calls: Vec<Running>,
    /// Another request is changing the role.
    pub is_role_claimed: bool,
    pub context: &'a mut Context,
}

pub(super) enum Flow {
    /// The task is done, and these come next.
    Then(Vec<Task>),
    /// The task goes on after this entry's calls.
    Serve(EntryId),
    Call(Call, Option<EntryId>),
    Wait,
}

pub(super) const DONE: Flow = Flow::Then(Vec::new());

impl Running {
    pub fn of(call: &Call, turn: Option<EntryId>, entries: &Entries) -> Self {
        let hook = match call {
            Call::Hook(hook, duty, _) => Some((*hook, *duty)),
            Call::Role(..) | Call::Log(_) => None,
        };
        let entry = turn.and_then(|id| entries.get(id));
        let is_primary_only = entry
            .zip(hook)
            .is_some_and(|(entry, (hook, _))| entry.record.hooks.is_primary_only(hook));
        Self {
            turn,
            hook,
            is_primary_only,
            is_logger: matches!(call, Call::Log(_)),
        }
    }
}

impl Scope<'_> {
    pub fn is_taken(&self, entry: EntryId) -> bool {
        self.calls.iter().any(|call| call.turn == Some(entry))
    }

    pub fn serve(&mut self, id: EntryId) -> Flow {
        if self.is_taken(id) {
            return DONE;
        }
        let call = self.entries.update(id, self.context, Entry::next_call);
        call.flatten().map_or(DONE, |it| Flow::Call(it, Some(id)))
    }

    /// Gives a listener the generation in service, unless it has been removed or may not run.
    pub fn notify(&self, id: EntryId, hook: HookId) -> Flow {
        let record = self.entries.get(id).map(|entry| &entry.record);
        match record.filter(|record| record.hooks.may_run(hook, self.context.role)) {
            Some(it) => Flow::Call(Call::Hook(hook, Duty::Notify, it.served.clone()), Some(id)),
            None => DONE,
        }
    }

    /// A listener that fails its first call is removed, and only the caller hears of that.
    pub fn on_given(
        &mut self,
        plan: &Plan,
        hook: HookId,
        outcome: Result<()>,
        is_first: bool,
    ) -> Result<()> {
        let noted = self
            .entries
            .update(plan.id, self.context, |entry, context| {
                let record = &mut entry.record;
                let noted = record.on_given(hook, outcome.clone(), !is_first, context);
                if is_first && noted.is_err() {
                    record.hooks.remove(hook);
                }
                noted
            });
        let outcome = noted.unwrap_or(outcome);
        outcome.map_err(|error| error.about(&plan.label))
    }

    pub fn await_load(&mut self, id: EntryId, is_late: bool) -> Result<Flow> {
        let entry = self.entries.get(id).ok_or_else(|| closed("the reloader"))?;
        if entry.is_registered {
            return Ok(DONE);
        }
        if entry.is_ready() && !self.is_taken(id) {
            return Ok(Flow::Serve(id));
        }
        let Some(error) = entry.load_error(is_late, self.context) else {
            return Ok(Flow::Wait);
        };
        if let Some(Some(tasks)) = self.entries.update(id, self.context, start_on_copy) {
            return Ok(Flow::Then(tasks));
        }
        // At once, so that neither a read that ends late nor a promotion calls its hooks.
        self.entries.close(id, self.context);
        Err(error)
    }

    /// A caller may be the very thread that polls the driver. And a promotion must not go stale
    /// behind a driver that is stuck in some other entry's callback.
    pub fn help(&self, scans: &Scans) -> Flow {
        let must_help = self.context.drivers == 0 || scans.trigger == Trigger::Promotion;
        let mut ready = self.entries.ready();
        let id = ready.find(|id| must_help && scans.includes(*id) && !self.is_taken(*id));
        id.map_or(Flow::Wait, Flow::Serve)
    }
}

/// The first calls of an entry whose last good copy is in service while its disk hangs.
fn start_on_copy(entry: &mut Entry, context: &mut Context) -> Option<Vec<Task>> {
    entry.give_up_on_disk(context).then(|| {
        let record = &entry.record;
        let calls = record.hooks.due(&record.served, context.role, false);
        let first_call = |(hook, _)| Task::FirstCall(Arc::clone(&record.plan), hook);
        calls.into_iter().map(first_call).collect()
    })
}
