//! What an entry serves and how its stores have fared: the counts, the log lines and the status.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use log::Level;

use super::context::Context;
use super::copies::Copies;
use super::hooks::Hooks;
use super::messages::{keeps_changing, summary};
use super::protocol::{Action, HookId, Outcome, Plan, Reading};
use super::schedule::{Schedule, Stability, Trigger};
use super::status::{Role, Status};
use crate::error::{Error, Result};
use crate::material::checks::Refusal;
use crate::material::digest::Digest;
use crate::material::formats::KeyEntry;
use crate::material::generation::{Generation, Loaded};

pub(super) struct Record {
    pub plan: Arc<Plan>,
    pub served: Generation,
    pub schedule: Schedule,
    pub hooks: Hooks,
    pub copies: Copies,
    /// The scan in progress reads the last good copy, and not the disk.
    pub is_restoring: bool,
    last_reload: Option<SystemTime>,
    successes: u64,
    failures: u64,
    /// A hook has failed on the generation in service, and that has been counted.
    has_hook_failure: bool,
}

impl Record {
    pub fn new(plan: Arc<Plan>, context: &Context) -> Self {
        Self {
            schedule: Schedule::new(&plan.stores, context.now.instant),
            is_restoring: plan.keeps_copies,
            plan,
            copies: Copies::default(),
            served: Generation::empty(),
            hooks: Hooks::default(),
            last_reload: None,
            successes: 0,
            failures: 0,
            has_hook_failure: false,
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.served.number() > 0
    }

    pub fn status(&self, role: Role) -> Status {
        let hook_error = self.hooks.error(role);
        Status {
            generation: self.served.number(),
            in_sync: self.schedule.is_in_sync()
                && self.hooks.have_installed(&self.served)
                && hook_error.is_none(),
            last_error: self.schedule.first_error().or(hook_error).cloned(),
            last_reload: self.last_reload,
            successes: self.successes,
            failures: self.failures,
            last_good_error: self.copies.error.clone(),
            ..Status::default()
        }
    }

    /// Says whether the store has settled on content that is not in service.
    pub fn on_read(&mut self, store: usize, reading: &Reading, context: &mut Context) -> bool {
        let plan = &self.plan.stores[store];
        let served = self.served.loaded(plan.kind).map(|loaded| loaded.digest);
        let differs = served != Some(reading.digest);
        let now = context.now.instant;
        match self.schedule.on_read(store, &reading.files, differs, now) {
            Stability::Settled if differs => return true,
            // Only a new generation can drop the lists that have vanished from the store.
            Stability::Settled
                if self.schedule.is_forced() && self.served.keeps_list_of(plan.kind) =>
            {
                return true;
            }
            Stability::Settled if self.schedule.on_in_service(store) => {
                let message = format!("{} again holds what is in service", plan.label);
                context.log(Level::Info, &self.plan.label, message);
            }
            Stability::Settled if self.schedule.trigger() == Trigger::Start => {
                let message = format!("{} is the same as its last good copy", plan.label);
                context.log(Level::Info, &self.plan.label, message);
            }
            Stability::KeepsChanging => self.on_stall(store, &keeps_changing(&plan.label), context),
            Stability::Settled | Stability::Settling => {}
        }
        false
    }

    pub fn on_served(&mut self, generation: Generation, context: &mut Context) {
        context.act(Action::Publish(self.plan.id, generation.clone()));
        self.served = generation.clone();
        self.has_hook_failure = false;
        let number = generation.number();
        for (store, loaded) in self.changed_stores() {
            self.schedule.on_in_service(store);
            let mut action = match self.is_restoring {
                true => "loaded from its last good copy".to_owned(),
                false => "loaded".to_owned(),
            };
            if number > 1 {
                self.count(store, Outcome::Success, loaded.digest, context);
                self.last_reload = Some(context.now.wall);
                let trigger = self.schedule.trigger();
                action = format!("reloaded ({trigger}) as generation {number}");
            }
            let summary = summary(loaded.kind, &loaded.contents);
            let message = format!("{} {action}: {summary}", loaded.label);
            context.log(Level::Info, &self.plan.label, message);
        }
        for warning in generation.warnings() {
            context.log(Level::Warn, &self.plan.label, warning);
        }
        if !self.is_restoring {
            self.copies.save(&self.plan, context);
        }
    }

    pub fn on_refusal(
        &mut self,
        store: usize,
        digest: Digest,
        Refusal { error, retry_at }: &Refusal,
        context: &mut Context,
    ) {
        let now = context.now;
        // The rules that compare it with what is served lapse just after a served leaf's end.
        let leaves = self.served.keys().iter().map(KeyEntry::leaf);
        let lapses = leaves.map(|leaf| leaf.not_after() + Duration::from_millis(1));
        let retry_at = lapses.filter(|at| *at > now.wall).chain(*retry_at).min();
        let valid_in = retry_at.map(|at| at.duration_since(now.wall).unwrap_or_default());
        let schedule = &mut self.schedule;
        if schedule.on_refusal(store, digest, error, valid_in, now.instant) {
            self.report_failure(store, digest, error, context);
        }
    }

    pub fn on_stall(&mut self, store: usize, error: &Error, context: &mut Context) {
        if store < self.plan.stores.len() && self.schedule.on_stall(store, error) {
            self.report_failure(store, Digest::default(), error, context);
        }
    }

    /// Notes how a hook took the generation in service. A failure is `Err`, and if it `counts`, it
    /// is logged, and counted once for each store that is new in the generation.
    pub fn on_given(
        &mut self,
        hook: HookId,
        outcome: Result<()>,
        counts: bool,
        context: &mut Context,
    ) -> Result<()> {
        let number = self.served.number();
        let failed = format!("a reload callback failed on generation {number}");
        let outcome = outcome.map_err(|error| error.about(failed));
        let is_repeat = self
            .hooks
            .on_given(hook, &self.served, outcome.clone().err());
        let (Err(error), true) = (&outcome, counts && !is_repeat) else {
            return outcome;
        };
        if !mem::replace(&mut self.has_hook_failure, true) {
            for (store, loaded) in self.changed_stores() {
                self.count(store, Outcome::Failure, loaded.digest, context);
            }
        }
        let message =
            format!("{error} The generation is in service, and the callback will be tried again.");
        context.log(Level::Error, &self.plan.label, message);
        outcome
    }

    pub fn end_scan(&mut self, is_watched: bool, context: &mut Context) {
        let now = context.now;
        self.schedule.end_scan(is_watched, now.instant);
        // This repeats a write that failed, and replaces a copy that somebody has removed.
        self.copies.save(&self.plan, context);
        let reminders = self.served.reminders(now.wall);
        for reminder in self.schedule.due_reminders(reminders, now.instant) {
            context.log(Level::Warn, &self.plan.label, reminder);
        }
    }

    fn report_failure(
        &mut self,
        store: usize,
        digest: Digest,
        error: &Error,
        context: &mut Context,
    ) {
        self.count(store, Outcome::Failure, digest, context);
        let kind = self.plan.stores[store].kind;
        let served = self.served.contents(kind);
        let served = served.map(|it| summary(kind, it)).unwrap_or_default();
        let message = format!("{error} The previous {kind} is still in effect: {served}");
        context.log(Level::Error, &self.plan.label, message);
    }

    fn count(&mut self, store: usize, outcome: Outcome, digest: Digest, context: &mut Context) {
        match outcome {
            Outcome::Success => self.successes += 1,
            Outcome::Failure => self.failures += 1,
        }
        context.act(Action::Count {
            entry: self.plan.id,
            store,
            outcome,
            digest,
        });
    }

    /// The stores that are new in the generation in service, each with its place in the entry.
    fn changed_stores(&self) -> Vec<(usize, Loaded)> {
        let stores = self.plan.stores.iter().enumerate();
        let changed = stores.filter_map(|(store, plan)| {
            let loaded = self.served.changed().find(|it| it.kind == plan.kind)?;
            Some((store, loaded.clone()))
        });
        changed.collect()
    }
}
