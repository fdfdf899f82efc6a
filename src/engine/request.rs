//! One call of a host thread into the reloader, worked off task by task.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use log::Level;

use super::context::Context;
use super::messages::{closed, gave_up};
use super::protocol::{Action, Call, Step};
use super::roles::take_over;
use super::scope::{DONE, Flow, Running, Scope};
use super::status::{ReloadResult, Role};
use super::task::{Scans, Task};
use crate::error::{Error, Result};

/// How long an answer waits for another thread's logger.
const LOGGER_PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Request {
    /// Each with its deadline, once it has begun.
    tasks: VecDeque<(Task, Option<Instant>)>,
    outcome: Result<Vec<ReloadResult>>,
    pub running: Option<Running>,
    pub has_role_claim: bool,
    /// It has become a primary, and a failure must undo that.
    is_promoting: bool,
}

impl Request {
    pub fn new(tasks: Vec<Task>) -> Self {
        Self {
            tasks: tasks.into_iter().map(|task| (task, None)).collect(),
            outcome: Ok(Vec::new()),
            running: None,
            has_role_claim: false,
            is_promoting: false,
        }
    }

    /// Goes as far as it can, and says what its thread does next.
    pub fn advance(&mut self, scope: &mut Scope<'_>) -> Step {
        let (now, timeout) = (scope.context.now.instant, scope.context.timeout);
        while let Some((mut task, deadline)) = self.tasks.pop_front() {
            let deadline = deadline.unwrap_or(match task {
                Task::AwaitLoggers => now + LOGGER_PATIENCE.min(timeout),
                _ => now + timeout,
            });
            match self.run(&mut task, now >= deadline, scope) {
                Err(error) => self.fail(error, scope.context),
                Ok(Flow::Then(next)) => self.do_first(next),
                Ok(Flow::Serve(entry)) => {
                    self.tasks.push_front((task, Some(deadline)));
                    self.do_first(vec![Task::Serve(entry)]);
                }
                Ok(Flow::Call(call, turn)) => {
                    self.tasks.push_front((task, Some(deadline)));
                    self.running = Some(Running::of(&call, turn, scope.entries));
                    return Step::Call(call);
                }
                Ok(Flow::Wait) => {
                    self.tasks.push_front((task, Some(deadline)));
                    return Step::Wait(deadline);
                }
            }
        }
        if self.has_role_claim {
            scope.context.act(Action::WakeRequests);
        }
        Step::Answer(mem::replace(&mut self.outcome, Ok(Vec::new())))
    }

    pub fn on_return(&mut self, outcome: Result<()>, scope: &mut Scope<'_>) {
        scope.context.act(Action::WakeRequests);
        let (Some(call), Some((task, _))) = (self.running.take(), self.tasks.pop_front()) else {
            return;
        };
        let outcome = match task {
            Task::Serve(id) => {
                scope.entries.update(id, scope.context, |entry, context| {
                    call.hook
                        .map(|hook| entry.on_return(hook, outcome, context))
                });
                // It asks for the entry's next call at once, so no other request gets in between.
                return self.do_first(vec![task]);
            }
            Task::FirstCall(plan, hook) => scope.on_given(&plan, hook, outcome, true),
            Task::PrimaryCall(plan, hook) => scope
                .on_given(&plan, hook, outcome, false)
                .inspect(|()| scope.roles.owes_demotion = true),
            Task::Tell(_, role) => {
                let outcome = outcome.map_err(|error| error.about("a role callback failed"));
                if let (Err(error), Role::Standby) = (&outcome, role) {
                    scope.context.log(Level::Error, "reloader", error);
                }
                outcome
            }
            _ => Ok(()),
        };
        if let Err(error) = outcome {
            self.fail(error, scope.context);
        }
    }

    fn run(&mut self, task: &mut Task, is_late: bool, scope: &mut Scope<'_>) -> Result<Flow> {
        let timeout = scope.context.timeout;
        let wait_for = |what: &str| match is_late {
            true => Err(gave_up(what, timeout)),
            false => Ok(Flow::Wait),
        };
        let then = |task| Ok(Flow::Then(vec![task]));
        match task {
            Task::EnsureOpen => scope.entries.ensure_open().map(|()| DONE),
            Task::Serve(id) => Ok(scope.serve(*id)),
            Task::Open(plan, hooks) => {
                scope.entries.open(plan, hooks, scope.context)?;
                then(Task::AwaitLoad(plan.id))
            }
            Task::AwaitLoad(id) => scope.await_load(*id, is_late),
            Task::Listen(plan, ..) if scope.is_taken(plan.id) => {
                wait_for(&format!("a callback of {} to return", plan.label))
            }
            Task::Listen(plan, hook, kind) => {
                let added = scope.entries.update(plan.id, scope.context, |entry, _| {
                    entry.record.hooks.add(*hook, *kind);
                });
                added.ok_or_else(|| closed(&plan.label))?;
                then(Task::FirstCall(Arc::clone(plan), *hook))
            }
            Task::FirstCall(plan, hook) | Task::PrimaryCall(plan, hook) => {
                Ok(scope.notify(plan.id, *hook))
            }

            Task::Scan(plan, trigger) => {
                let ids = match plan {
                    None => scope.entries.ids(),
                    Some(plan) if scope.entries.get(plan.id).is_some() => vec![plan.id],
                    Some(plan) => return Err(closed(&plan.label)),
                };
                let scans = Scans::request(ids, *trigger, scope.entries, scope.context);
                then(Task::AwaitScans(scans))
            }
            Task::AwaitScans(scans) => {
                if !is_late && !scans.have_ended(scope.entries) {
                    return Ok(scope.help(scans));
                }
                scope.entries.ensure_open()?;
                self.outcome = Ok(scans.results(scope.entries, scope.context));
                Ok(DONE)
            }

            Task::ClaimRole if scope.is_role_claimed => wait_for("another change of role to end"),
            Task::ClaimRole => {
                self.has_role_claim = true;
                Ok(DONE)
            }
            Task::FinishDemotion if scope.context.role == Role::Standby => then(Task::Resign),
            Task::FinishDemotion => Ok(DONE),
            Task::TakeOver => {
                self.is_promoting = true;
                Ok(Flow::Then(take_over(scope.entries, scope.context)))
            }
            Task::Promote(plan) if scope.is_taken(plan.id) => {
                let waited = wait_for(&format!("a callback of {} to return", plan.label));
                waited.map_err(|error| error.about(&plan.label))
            }
            Task::Promote(plan) => {
                let hooks = scope.entries.update(plan.id, scope.context, |entry, _| {
                    entry.record.hooks.promote()
                });
                let call = |hook| Task::PrimaryCall(Arc::clone(plan), hook);
                Ok(Flow::Then(hooks.into_iter().flatten().map(call).collect()))
            }
            Task::Announce => Ok(Flow::Then(scope.roles.announce_promotion())),
            Task::LogPromotion => {
                scope
                    .context
                    .log(Level::Info, "reloader", "promoted to primary");
                Ok(DONE)
            }
            Task::Resign => {
                scope.context.role = Role::Standby;
                // After a timeout the host is not told yet, so the next change can tell it in order.
                match scope.calls.iter().any(|call| call.is_primary_only) {
                    true => wait_for("a primary-only callback to return"),
                    false => Ok(Flow::Then(scope.roles.announce_demotion(scope.context))),
                }
            }
            Task::Tell(hook, role) if scope.roles.hooks.contains(hook) => {
                Ok(Flow::Call(Call::Role(*hook, *role), None))
            }
            Task::Tell(..) => Ok(DONE),

            Task::AwaitCalls(id)
                if scope
                    .calls
                    .iter()
                    .any(|call| id.is_none() || call.turn == *id) =>
            {
                wait_for("a callback to return")
            }
            Task::Flush => Ok(scope
                .context
                .take_logs()
                .map_or(DONE, |it| Flow::Call(it, None))),
            Task::AwaitLoggers if !is_late && scope.calls.iter().any(|call| call.is_logger) => {
                Ok(Flow::Wait)
            }
            Task::AwaitCalls(_) | Task::AwaitLoggers => Ok(DONE),
        }
    }

    fn do_first(&mut self, tasks: Vec<Task>) {
        for task in tasks.into_iter().rev() {
            self.tasks.push_front((task, None));
        }
    }

    /// The first failure is the one to return.
    fn fail(&mut self, mut error: Error, context: &mut Context) {
        self.tasks.retain(|(task, _)| task.survives_failure());
        if mem::take(&mut self.is_promoting) {
            error = error.about("the promotion failed, and the role is standby");
            context.log(Level::Error, "reloader", &error);
            self.do_first(vec![Task::Resign]);
        }
        if self.outcome.is_ok() {
            self.outcome = Err(error);
        }
    }
}
