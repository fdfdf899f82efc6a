//! What the host has been told about its role, and the steps of a change.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use log::Level;

use super::context::Context;
use super::entries::Entries;
use super::protocol::HookId;
use super::status::Role;
use super::task::Task;

pub(super) struct Roles {
    pub hooks: BTreeSet<HookId>,
    /// The host has started something as a primary, and has not been told to stop it.
    pub owes_demotion: bool,
}

impl Roles {
    pub fn new() -> Self {
        Self {
            hooks: BTreeSet::new(),
            owes_demotion: true,
        }
    }

    pub fn announce_promotion(&mut self) -> Vec<Task> {
        self.owes_demotion = true;
        self.tell(Role::Primary)
    }

    /// The caller has seen that no primary-only hook runs any more.
    pub fn announce_demotion(&mut self, context: &mut Context) -> Vec<Task> {
        if !mem::take(&mut self.owes_demotion) {
            return Vec::new();
        }
        context.log(Level::Info, "reloader", "demoted to standby");
        self.tell(Role::Standby)
    }

    fn tell(&self, role: Role) -> Vec<Task> {
        let hooks = self.hooks.iter();
        hooks.map(|hook| Task::Tell(*hook, role)).collect()
    }
}

/// Becomes a primary, and gives the rest of the promotion.
pub(super) fn take_over(entries: &mut Entries, context: &mut Context) -> Vec<Task> {
    let was_standby = mem::replace(&mut context.role, Role::Primary) == Role::Standby;
    let waiting = entries.ids().into_iter().filter_map(|id| {
        let plan = entries.update(id, context, |entry, _| {
            let record = &mut entry.record;
            // An entry that is still being registered sees the new role by itself.
            let is_waiting = entry.is_registered && record.hooks.await_promotion();
            is_waiting.then(|| Arc::clone(&record.plan))
        });
        plan.flatten().map(Task::Promote)
    });
    let mut tasks: Vec<_> = waiting.collect();
    tasks.push(Task::EnsureOpen);
    if was_standby {
        tasks.extend([Task::Announce, Task::LogPromotion]);
    }
    tasks
}
