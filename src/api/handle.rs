//! What a bundle and a watched file have in common.

use std::sync::Arc;

use super::subscription::Subscription;
use crate::engine::messages::closed;
use crate::engine::protocol::{Event, Goal, HookKind};
use crate::engine::status::{ReloadResult, Status};
use crate::error::Result;
use crate::runtime::hook::Hook;
use crate::runtime::shared::Shared;
use crate::runtime::target::Target;
use crate::runtime::{host, lifecycle};

#[derive(Clone)]
pub(super) struct Handle {
    pub shared: Arc<Shared>,
    pub target: Arc<Target>,
}

impl Handle {
    pub fn status(&self) -> Status {
        self.shared.status(&self.target)
    }

    pub fn reload(&self) -> Result<Vec<ReloadResult>> {
        let plan = Arc::clone(&self.target.plan);
        host::request(&self.shared, "reload", Goal::Reload(Some(plan)))
    }

    pub fn force_reload(&self) -> Result<Vec<ReloadResult>> {
        let plan = Arc::clone(&self.target.plan);
        host::request(&self.shared, "force_reload", Goal::ForceReload(Some(plan)))
    }

    pub fn ensure_open(&self) -> Result<()> {
        match self.target.status_at_close.get() {
            Some(_) => Err(closed(&self.target.plan.label)),
            None => Ok(()),
        }
    }

    /// Adds a hook without waiting for anything.
    pub fn add(&self, kind: HookKind, hook: Hook) -> Subscription {
        let (entry, hook) = (self.target.plan.id, self.shared.keep(hook));
        self.shared.send(Event::AddHook(entry, hook, kind));
        Subscription::new(&self.shared, Some(entry), hook)
    }

    pub fn listen(&self, listener: Hook, primary_only: bool) -> Result<Subscription> {
        let kind = HookKind::Listener { primary_only };
        self.ensure_open()?;
        // Waiting for the entry's turn could deadlock here.
        if self.shared.state.lock().is_inside_callback() {
            return Ok(self.add(kind, listener));
        }
        let (plan, hook) = (Arc::clone(&self.target.plan), self.shared.keep(listener));
        let subscription = Subscription::new(&self.shared, Some(plan.id), hook);
        host::request(&self.shared, "on_reload", Goal::Listen(plan, hook, kind))
            .inspect_err(|_| subscription.remove())?;
        Ok(subscription)
    }

    pub fn close(&self) -> Result<()> {
        lifecycle::close(&self.shared, Some(self.target.plan.id))
    }
}
