//! What an entry serves and how its stores have fared: the counts, the log lines and the status.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use log::Level;

use super::context::Context;
use super::copies::Copies;
use super::disk::Disk;
use super::handover::{HandoverClock, next_removal};
use super::hooks::Hooks;
use super::messages::{keeps_changing, summary};
use super::protocol::{Action, HookId, Outcome, Plan, Reading};
use super::schedule::{HELD_POLL, Schedule, Stability, Trigger};
use super::selection::Refusals;
use super::status::{Inventory, Role, Status};
use crate::error::{Error, ErrorCode, Result};
use crate::material::checks::Refusal;
use crate::material::digest::Digest;
use crate::material::formats::{KeyEntry, StoreKind};
use crate::material::generation::{Generation, Loaded, Rules};
use crate::material::rules::Occasion;

pub(super) struct Record {
    pub plan: Arc<Plan>,
    pub served: Generation,
    pub schedule: Schedule,
    pub hooks: Hooks,
    pub copies: Copies,
    pub disk: Disk,
    pub handover: HandoverClock,
    /// The scan in progress reads the last good copy, and not the disk.
    pub is_restoring: bool,
    scan_began: SystemTime,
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
            disk: Disk::new(&plan.stores),
            handover: HandoverClock::new(plan.handover),
            scan_began: context.now.wall,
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
        let handover = self.handover.status(&self.served);
        Status {
            generation: self.served.number(),
            in_sync: self.schedule.is_in_sync()
                && self.hooks.have_installed(&self.served)
                && hook_error.is_none()
                && handover.is_none(),
            last_error: self.schedule.first_error().or(hook_error).cloned(),
            last_reload: self.last_reload,
            successes: self.successes,
            failures: self.failures,
            last_good_error: self.copies.error.clone(),
            served: Inventory::of(self.served.keys(), self.served.trusted()),
            on_disk: self.disk.inventory(&self.served),
            handover,
            ..Status::default()
        }
    }

    /// Says whether the callbacks that failed get another try in this scan.
    pub fn begin_scan(&mut self, context: &Context) -> bool {
        self.scan_began = context.now.wall;
        self.schedule
            .begin_scan(context.window, context.now.instant)
    }

    /// What the `changed` stores have to pass.
    pub fn rules(&self, changed: &[Loaded], is_second_try: bool) -> Rules {
        // What changed while the process was down may be far into its handover.
        let is_start = self.schedule.trigger() == Trigger::Start;
        let changed_at = |kind| {
            let modified = self.disk.modified(kind).filter(|_| is_start);
            modified.map_or(self.scan_began, |it| it.min(self.scan_began))
        };
        let mut rules = self.plan.rules.clone();
        rules.handover = self.handover.deadlines(changed, changed_at);
        let served = self
            .served
            .loaded(StoreKind::TrustStore)
            .map(|it| it.digest);
        rules.keeps_removed = is_second_try && changed.iter().any(|it| Some(it.digest) != served);
        if self.is_loaded() {
            (rules.occasion, rules.forced) = (Occasion::Reload, self.schedule.is_forced());
        }
        rules
    }

    /// A trust store that gets a second try after these refusals, and its place.
    ///
    /// Of one that is held, all but the removals can go in. And the one in service loses an
    /// authority on time, though its files have since been replaced by bad ones.
    pub fn second_try(&self, refusals: &Refusals) -> Option<(usize, Loaded)> {
        let mut stores = self.plan.stores.iter();
        let store = stores.position(|it| it.kind == StoreKind::TrustStore)?;
        let served = self.served.loaded(StoreKind::TrustStore)?;
        if self.disk.holds(store, served.digest) {
            return None;
        }
        let error = refusals.get(&store).map(|(_, refusal)| &refusal.error);
        let loaded = match error.filter(|it| it.code() == ErrorCode::Held) {
            // A verdict comes soon, and only a revocation cannot wait for it.
            Some(hold) => (self.disk.parsed(store))
                .filter(|it| !hold.is_undecided() || !it.contents.lists.is_empty()),
            None => Some(served).filter(|_| self.is_removal_due()),
        };
        Some((store, loaded?.clone()))
    }

    /// Says whether the store has settled on content that is not in service.
    pub fn on_read(&mut self, store: usize, reading: &Reading, context: &mut Context) -> bool {
        let plan = &self.plan.stores[store];
        let served = self.served.loaded(plan.kind).map(|loaded| loaded.digest);
        let differs = served != Some(reading.digest)
            || (plan.kind == StoreKind::TrustStore && self.is_removal_due());
        self.disk.on_read(store, reading);
        let now = context.now.instant;
        let stability = self.schedule.on_read(store, &reading.files, differs, now);
        if (plan.kind, stability, differs) == (StoreKind::KeyStore, Stability::Settled, false) {
            self.handover.on_key_in_service();
        }
        match stability {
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

    /// A second try leaves standing what was said of the files.
    pub fn on_served(
        &mut self,
        generation: Generation,
        is_second_try: bool,
        context: &mut Context,
    ) {
        context.act(Action::Publish(self.plan.id, generation.clone()));
        self.served = generation.clone();
        self.has_hook_failure = false;
        self.handover.on_restored();
        let number = generation.number();
        for (store, loaded) in self.changed_stores() {
            if !is_second_try {
                self.schedule.on_in_service(store);
            }
            if loaded.kind == StoreKind::KeyStore && !self.is_restoring {
                self.handover.on_key_in_service();
            }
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
        let is_held = error.code() == ErrorCode::Held;
        if self.plan.stores[store].kind == StoreKind::KeyStore {
            self.handover.is_key_waiting &= is_held && retry_at.is_some();
        }
        if is_held {
            return self.on_held(store, error, *retry_at, context);
        }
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
        // One that was due before this scan has been refused, and is tried again as any refusal.
        let removals = self.served.leaving().iter().map(|it| it.until);
        let removal = removals.filter(|due| *due > self.scan_began).min();
        self.schedule.scan_by(removal.map(|it| now.instant_of(it)));
        self.schedule.end_scan(is_watched, now.instant);
        // This repeats a write that failed, and replaces a copy that somebody has removed.
        self.copies.save(&self.plan, context);
        let reminders = self.served.reminders(now.wall);
        for reminder in self.schedule.due_reminders(reminders, now.instant) {
            context.log(Level::Warn, &self.plan.label, reminder);
        }
    }

    fn is_removal_due(&self) -> bool {
        let is_due = |due| due <= self.scan_began || self.schedule.is_forced();
        next_removal(&self.served).is_some_and(is_due)
    }

    /// Waiting is no failure. A handover holds a key `until` some time, and a validator with no end.
    fn on_held(
        &mut self,
        store: usize,
        reason: &Error,
        until: Option<SystemTime>,
        context: &mut Context,
    ) {
        let now = context.now;
        let again_at = until.map_or(now.instant + HELD_POLL, |it| now.instant_of(it));
        self.schedule.scan_by(Some(again_at));
        if let (Some(until), Some(keys)) = (until, self.disk.parsed(store)) {
            self.schedule.on_wait(store, None);
            if self.handover.on_key_waiting(keys, until) {
                context.log(Level::Info, &self.plan.label, reason);
            }
        } else if reason.is_undecided() {
            self.schedule.on_undecided(store);
        } else if self.schedule.on_wait(store, Some(reason)) {
            context.log(Level::Warn, &self.plan.label, reason);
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
