//! Takes one entry through a scan: read, parse and check on a worker, then install and notify on
//! a host thread. An entry has one scan at a time.

use std::collections::VecDeque;
use std::mem;
use std::time::Instant;

use log::Level;

use super::context::Context;
use super::hooks::Calls;
use super::messages::{not_installed, not_read_in_time, verdict_on};
use super::protocol::{Action, Call, Duty, HookId, Report, Work};
use super::record::Record;
use super::schedule::{HELD_POLL, Trigger};
use super::selection::Selection;
use crate::error::{Error, Result};
use crate::material::checks::Refusal;
use crate::material::digest::Digest;
use crate::material::generation::Generation;
use crate::material::rules::Occasion;
use crate::sys::watch::Unwatched;

pub(super) struct Entry {
    pub record: Record,
    pub unwatched: Option<Unwatched>,
    /// Until its first scan has ended, only its registration calls its hooks and hears of failures.
    pub is_registered: bool,
    stage: Stage,
    scan: Scan,
}

enum Stage {
    Idle,
    Queued,
    Restoring,
    Reading(usize),
    Parsing(usize, Digest),
    Checking,
    Installing(Generation),
    Notifying,
    /// The first scan failed.
    Failed(Error),
}

/// What lasts for one scan.
#[derive(Default)]
struct Scan {
    unwatched: Option<Unwatched>,
    unparsed: VecDeque<(usize, Digest)>,
    selection: Selection,
    calls: Calls,
    retries_hooks: bool,
    has_failed_commit: bool,
    is_second_try: bool,
    /// When the worker, or the calls that hold up the next scan, have taken too long.
    stalls_at: Option<Instant>,
}

impl Entry {
    pub fn new(record: Record) -> Self {
        Self {
            record,
            unwatched: None,
            is_registered: false,
            stage: Stage::Idle,
            scan: Scan::default(),
        }
    }

    /// Whether it waits for a host thread, or has one.
    pub fn is_ready(&self) -> bool {
        matches!(self.stage, Stage::Installing(_) | Stage::Notifying)
    }

    /// Why its registration fails, if that is known by now or `has_timed_out`.
    pub fn load_error(&self, has_timed_out: bool, context: &Context) -> Option<Error> {
        match &self.stage {
            Stage::Failed(error) => Some(error.clone()),
            _ => has_timed_out.then(|| self.overdue(context)),
        }
    }

    /// Ends a registration that has waited in vain for the disk, if it has a copy to serve.
    pub fn give_up_on_disk(&mut self, context: &mut Context) -> bool {
        self.is_registered = self.record.is_loaded() && !matches!(self.stage, Stage::Failed(_));
        if self.is_registered {
            let (store, error) = (self.busy_store(), self.overdue(context));
            self.record.on_stall(store, &error, context);
        }
        self.is_registered
    }

    /// Does what the time calls for, and gives the next time that does.
    pub fn keep_time(&mut self, context: &mut Context) -> Option<Instant> {
        let now = context.now.instant;
        let due = self.record.schedule.next_scan(context.window);
        match self.stage {
            Stage::Idle | Stage::Notifying if due > now => return Some(due),
            Stage::Idle => {
                self.stage = Stage::Queued;
                context.act(Action::Queue(self.record.plan.id));
            }
            // The next scan waits for these calls, and so the status may be stale.
            Stage::Notifying => _ = self.scan.stalls_at.get_or_insert(now + context.timeout),
            _ => {}
        }
        // Nothing can end a read or a call that hangs, but it is a failure all the same.
        if self.scan.stalls_at.take_if(|at| *at <= now).is_some() && self.is_registered {
            let (store, error) = (self.busy_store(), self.overdue(context));
            self.record.on_stall(store, &error, context);
        }
        self.scan.stalls_at
    }

    /// Takes a worker's report, and gives it more to do.
    pub fn on_report(&mut self, report: Report, context: &mut Context) -> Option<Work> {
        let now = context.now.instant;
        match (report, &self.stage) {
            (Report::Started, stage) => {
                if matches!(stage, Stage::Queued) {
                    self.scan.retries_hooks = self.record.begin_scan(context);
                    match self.record.is_restoring {
                        true => self.stage = Stage::Restoring,
                        false => self.read(0, context),
                    }
                }
                self.scan.stalls_at = Some(now + context.timeout);
            }
            (Report::Restored(Ok(Some((digests, progress)))), _) => {
                self.record.handover.restore(progress, context.now.wall);
                self.scan.unparsed = digests.into_iter().enumerate().collect();
                self.parse(context);
            }
            (Report::Restored(Ok(None)), _) => self.turn_to_disk(context),
            (Report::Restored(Err(error)), _) => self.fail_to_load(error, context),
            (Report::Read(reading), &Stage::Reading(store)) => {
                if self.record.on_read(store, &reading, context) {
                    self.scan.unparsed.push_back((store, reading.digest));
                }
                self.scan.unwatched = self.scan.unwatched.take().or(reading.unwatched);
                self.read(store + 1, context);
            }
            (Report::Parsed(Err(error)), _) if !self.record.is_loaded() => {
                self.fail_to_load(error, context);
            }
            (Report::Parsed(parsed), &Stage::Parsing(store, digest)) => {
                match parsed {
                    Ok(loaded) => {
                        self.record.disk.on_parsed(store, &loaded);
                        self.scan.selection.add(store, loaded);
                    }
                    Err(error) => self
                        .record
                        .on_refusal(store, digest, &error.into(), context),
                }
                self.parse(context);
            }
            (Report::Checked(Ok(candidate)), _) => {
                self.scan.calls = self.record.hooks.installation();
                self.stage = Stage::Installing(candidate);
            }
            (Report::Checked(Err(refusal)), _) => self.refuse(refusal, context),
            (Report::Crashed(error), Stage::Checking) => self.refuse_for(error, context),
            (Report::Crashed(error), _) => self.abort(&error, context),
            (Report::Read(_) | Report::Parsed(_), _) => {}
        }
        let work = self.work();
        if work.is_none() {
            self.scan.stalls_at = None;
            context.act(Action::WakeRequests);
        }
        work
    }

    /// The next call for the host thread that has the entry's turn.
    pub fn next_call(&mut self, context: &mut Context) -> Option<Call> {
        loop {
            let generation = match &self.stage {
                Stage::Installing(candidate) => candidate.clone(),
                // The log tells of a swap before a listener can hold it up, but never delays one.
                Stage::Notifying => match self.scan.calls.front() {
                    Some((_, Duty::Notify)) if context.has_logs() => return context.take_logs(),
                    _ => self.record.served.clone(),
                },
                _ => return None,
            };
            let hooks = &self.record.hooks;
            match (self.scan.calls.pop_front(), &self.stage) {
                // A request that had the turn before this one may have made the call.
                (Some((hook, Duty::Notify)), _) if hooks.has_taken(hook, &generation) => {}
                (Some((hook, duty)), _) if hooks.may_run(hook, context.role) => {
                    return Some(Call::Hook(hook, duty, generation));
                }
                (Some(_), _) => {}
                (None, Stage::Installing(_)) => self.serve(generation, context),
                (None, _) => {
                    self.select(context);
                    self.release_host(context);
                }
            }
        }
    }

    /// Takes the outcome of a call that [`next_call`](Self::next_call) gave.
    pub fn on_return(
        &mut self,
        (hook, duty): (HookId, Duty),
        outcome: Result<()>,
        context: &mut Context,
    ) {
        match (&self.stage, duty, outcome) {
            (_, Duty::Prepare | Duty::Validate, Ok(())) => {}
            (Stage::Installing(candidate), _, Ok(())) => {
                self.record.hooks.on_given(hook, candidate, None);
            }
            (Stage::Installing(_), _, Err(error)) => {
                if duty == Duty::Commit {
                    self.record.hooks.on_failed_commit(hook);
                    self.scan.has_failed_commit = true;
                }
                self.refuse_for(not_installed(duty, &error), context);
                self.release_host(context);
            }
            (_, _, outcome) => {
                // An installer that could not catch up has nothing to commit.
                self.scan.calls.retain(|(other, _)| *other != hook);
                let counts = self.is_registered;
                let outcome = self.record.on_given(hook, outcome, counts, context);
                if let (Err(error), false) = (outcome, self.is_registered) {
                    self.stage = Stage::Failed(error);
                }
            }
        }
    }

    /// Ends a scan that a fault of our own has cut short, so that the next one can happen.
    pub fn abort(&mut self, error: &Error, context: &mut Context) {
        if !self.is_registered {
            return self.fail_to_load(error.clone(), context);
        }
        self.record.on_stall(self.busy_store(), error, context);
        self.end_scan(context);
    }

    fn work(&self) -> Option<Work> {
        let changed = self.scan.selection.current().map(|(_, it)| it.clone());
        let changed: Vec<_> = changed.collect();
        let rules = self.record.rules(&changed, self.scan.is_second_try);
        Some(match self.stage {
            Stage::Restoring => Work::Restore,
            Stage::Reading(store) => Work::Read(store),
            Stage::Parsing(store, _) => Work::Parse {
                store,
                is_lenient: rules.occasion == Occasion::LenientStart,
            },
            Stage::Checking => Work::Check {
                served: self.record.served.clone(),
                changed,
                rules,
            },
            _ => return None,
        })
    }

    /// Every store is read before any is parsed, so that they are of one moment.
    fn read(&mut self, store: usize, context: &mut Context) {
        if store < self.record.plan.stores.len() {
            self.stage = Stage::Reading(store);
            return;
        }
        self.unwatched = self.scan.unwatched.take();
        self.parse(context);
    }

    fn parse(&mut self, context: &mut Context) {
        if let Some((store, digest)) = self.scan.unparsed.pop_front() {
            self.stage = Stage::Parsing(store, digest);
            return;
        }
        match self.record.is_loaded() {
            true => self.scan.selection.try_most(),
            false => self.scan.selection.try_all(),
        }
        self.select(context);
    }

    /// Goes on to the next candidate. After the last, it makes the calls that are still owed.
    fn select(&mut self, context: &mut Context) {
        if !self.scan.selection.is_exhausted() {
            self.stage = Stage::Checking;
            return;
        }
        let refusals = self.scan.selection.take_refusals();
        if !self.scan.is_second_try {
            for (store, (digest, refusal)) in &refusals {
                self.record.on_refusal(*store, *digest, refusal, context);
            }
            if let Some((store, loaded)) = self.record.second_try(&refusals) {
                self.scan.is_second_try = true;
                self.scan.selection.add(store, loaded);
                return self.parse(context);
            }
        } else if !refusals.is_empty() {
            let again_at = context.now.instant + HELD_POLL;
            self.record.schedule.scan_by(Some(again_at));
        }
        self.notify(context);
        if self.scan.calls.is_empty() {
            self.end_scan(context);
        }
    }

    fn serve(&mut self, generation: Generation, context: &mut Context) {
        self.record
            .on_served(generation, self.scan.is_second_try, context);
        if self.record.is_restoring {
            // The disk is judged as a reload, and no listener hears of the copy before that.
            self.record
                .schedule
                .request(Trigger::Start, context.now.instant);
            return self.turn_to_disk(context);
        }
        self.scan.selection.on_served();
        (self.scan.retries_hooks, self.scan.has_failed_commit) = (false, false);
        self.notify(context);
    }

    fn notify(&mut self, context: &Context) {
        let Record { hooks, served, .. } = &self.record;
        self.scan.calls = hooks.due(
            served,
            context.role,
            mem::take(&mut self.scan.retries_hooks),
        );
        if self.scan.has_failed_commit {
            // The candidate is tried again soon, so no installer is taken back to the old generation.
            self.scan.calls.retain(|(_, duty)| *duty == Duty::Notify);
        }
        self.stage = Stage::Notifying;
    }

    fn refuse(&mut self, refusal: Refusal, context: &mut Context) {
        if !self.record.is_loaded() {
            return self.fail_to_load(refusal.error, context);
        }
        self.scan.selection.on_refused(&refusal);
        self.select(context);
    }

    fn fail_to_load(&mut self, error: Error, context: &mut Context) {
        if !self.record.is_restoring {
            self.stage = Stage::Failed(error);
            return;
        }
        let message =
            format!("its last good copy is ignored, and the files are taken as they are: {error}");
        context.log(Level::Warn, &self.record.plan.label, message);
        self.record.handover.on_restored();
        self.turn_to_disk(context);
    }

    fn turn_to_disk(&mut self, context: &mut Context) {
        self.record.is_restoring = false;
        (self.stage, self.scan) = (Stage::Queued, Scan::default());
        context.act(Action::Queue(self.record.plan.id));
    }

    /// Refuses the candidate for a cause that does not name it yet.
    fn refuse_for(&mut self, cause: Error, context: &mut Context) {
        let current = self.scan.selection.current();
        let labels: Vec<_> = current.map(|(_, loaded)| loaded.label.as_str()).collect();
        let subject = match labels[..] {
            [] => self.record.plan.label.clone(),
            _ => labels.join(" with "),
        };
        self.refuse(verdict_on(&subject, cause).into(), context);
    }

    /// A check may be slow, so a host thread leaves it to a worker.
    fn release_host(&mut self, context: &mut Context) {
        if matches!(self.stage, Stage::Checking) {
            self.scan.stalls_at = None;
            context.act(Action::Queue(self.record.plan.id));
        }
    }

    fn end_scan(&mut self, context: &mut Context) {
        self.record.end_scan(self.unwatched.is_none(), context);
        (self.stage, self.scan) = (Stage::Idle, Scan::default());
        self.is_registered = true;
        context.act(Action::WakeRequests);
    }

    fn busy_store(&self) -> usize {
        match self.stage {
            Stage::Reading(store) | Stage::Parsing(store, _) => store,
            _ => self.scan.selection.current().next().map_or(0, |it| it.0),
        }
    }

    fn overdue(&self, context: &Context) -> Error {
        let plan = &self.record.plan;
        let store = plan.stores.get(self.busy_store());
        not_read_in_time(store.map_or(&plan.label, |it| &it.label), context.timeout)
    }
}
