//! Promotion and demotion.

use std::collections::BTreeMap;
use std::sync::Arc;

use log::Level;

use super::callbacks::Failure;
use super::entry::{Entry, Id};
use super::state::Shared;
use super::{CallbackResult, ReloadResult};
use crate::schedule::Trigger;
use crate::{ErrorCode, Result, guard};

/// Whether primary-only callbacks run. Stores are followed and checked in both roles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// Every callback runs. A new reloader is a primary.
    #[default]
    Primary,
    /// Primary-only callbacks wait for the next promotion.
    Standby,
}

pub(super) type RoleCallback = Arc<dyn Fn(Role) -> CallbackResult + Send + Sync>;

#[derive(Default)]
pub(super) struct Roles {
    pub role: Role,
    pub callbacks: BTreeMap<Id, RoleCallback>,
    /// How many primary-only callbacks are running.
    pub primary_calls: usize,
    is_changing: bool,
    /// The host has started something as a primary, and has not been told to stop it.
    owes_demotion: bool,
}

impl Roles {
    pub fn new() -> Self {
        Self {
            owes_demotion: true,
            ..Self::default()
        }
    }
}

impl Shared {
    pub fn promote(&self) -> Result<Vec<ReloadResult>> {
        let _change = self.begin_role_change("promote")?;
        if self.state.lock().roles.role == Role::Standby {
            // After a demotion that ran out, the host has yet to stop what it started.
            self.become_standby()?;
        }
        let results = self.reload_all(Trigger::Promotion)?;
        let Err(error) = self.become_primary() else {
            return Ok(results);
        };

        let error = error.about("the promotion failed, and the role is standby");
        self.state.lock().host.log(Level::Error, "reloader", &error);
        // Its own failures are logged, and the first cause is the one to return.
        let _ = self.become_standby();
        Err(error)
    }

    pub fn demote(&self) -> Result<()> {
        let _change = self.begin_role_change("demote")?;
        self.become_standby()
    }

    fn begin_role_change(&self, call: &str) -> Result<RoleChange<'_>> {
        let mut state = self.enter(call)?;
        self.wait(&mut state, "another change of role to end", |state| {
            !state.roles.is_changing
        })?;
        state.roles.is_changing = true;
        Ok(RoleChange(self))
    }

    fn become_primary(&self) -> Result<()> {
        let mut state = self.state.lock();
        let was_standby = std::mem::replace(&mut state.roles.role, Role::Primary) == Role::Standby;
        // An entry that is not loaded yet will see the new role when it is.
        let loaded = state
            .slots
            .values_mut()
            .filter(|slot| slot.entry.is_loaded());
        let waiting =
            loaded.filter_map(|slot| slot.callbacks.await_promotion().then(|| slot.entry.clone()));
        let entries: Vec<_> = waiting.collect();
        drop(state);

        for entry in entries {
            self.promote_entry(&entry)
                .map_err(|error| error.about(&entry.label))?;
        }
        self.state.lock().ensure_open()?;
        if was_standby {
            self.state.lock().roles.owes_demotion = true;
            self.role_callbacks()
                .into_iter()
                .try_for_each(|id| self.tell_role(id, Role::Primary))?;
            self.state
                .lock()
                .host
                .log(Level::Info, "reloader", "promoted to primary");
        }
        Ok(())
    }

    fn promote_entry(&self, entry: &Entry) -> Result<()> {
        let _turn = self.take_turn(entry)?;
        let listeners = self
            .state
            .lock()
            .slot(entry)
            .map(|slot| slot.callbacks.promote());
        for id in listeners.unwrap_or_default() {
            self.call_listener(entry, id, Failure::ToLogAndCounters)?;
            self.state.lock().roles.owes_demotion = true;
        }
        Ok(())
    }

    fn become_standby(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.roles.role = Role::Standby;
        // After a timeout the host is not told yet, so that the next change can tell it in order.
        self.wait(&mut state, "a primary-only callback to return", |state| {
            state.roles.primary_calls == 0
        })?;
        if !std::mem::take(&mut state.roles.owes_demotion) {
            return Ok(());
        }
        state
            .host
            .log(Level::Info, "reloader", "demoted to standby");
        drop(state);

        // Each one must get to stop what it started, whatever the others do.
        let outcomes = self.role_callbacks().into_iter().map(|id| {
            let told = self.tell_role(id, Role::Standby);
            told.inspect_err(|error| self.state.lock().host.log(Level::Error, "reloader", error))
        });
        outcomes.fold(Ok(()), Result::and)
    }

    fn role_callbacks(&self) -> Vec<Id> {
        self.state.lock().roles.callbacks.keys().copied().collect()
    }

    fn tell_role(&self, id: Id, role: Role) -> Result<()> {
        let mut state = self.state.lock();
        let Some(callback) = state.roles.callbacks.get(&id).cloned() else {
            return Ok(());
        };
        let _call = self.begin_call(&mut state, None);
        drop(state);
        guard::callback(ErrorCode::CallbackFailed, move || callback(role))
            .map_err(|error| error.about("a role callback failed"))
    }
}

/// Keeps other changes of role waiting until it is dropped.
struct RoleChange<'a>(&'a Shared);

impl Drop for RoleChange<'_> {
    fn drop(&mut self) {
        self.0.state.lock().roles.is_changing = false;
        self.0.progress.notify_all();
        self.0.flush_logs();
    }
}
