//! The engine's one entrance.

use std::collections::BTreeMap;
use std::mem;
use std::time::{Duration, Instant};

use super::context::Context;
use super::entries::Entries;
use super::handover::WaitingKey;
use super::protocol::{Action, Duty, EntryId, Event, HookId, HookKind, Now, RequestId, Step};
use super::request::Request;
use super::roles::Roles;
use super::schedule::Trigger;
use super::scope::{Running, Scope};
use super::status::{Role, Status};
use super::task::Task;
use crate::error::{Error, Result};
use crate::sys::watch::Change;

pub(crate) struct Engine {
    context: Context,
    entries: Entries,
    roles: Roles,
    requests: BTreeMap<RequestId, Request>,
}

impl Engine {
    pub fn new(window: Duration, timeout: Duration, now: Now) -> Self {
        Self {
            context: Context::new(window, timeout, now),
            entries: Entries::default(),
            roles: Roles::new(),
            requests: BTreeMap::new(),
        }
    }

    pub fn handle(&mut self, event: Event, now: Now) -> Vec<Action> {
        self.context.now = now;
        let (entries, context) = (&mut self.entries, &mut self.context);
        match event {
            Event::Changed(id, path, change) => {
                if change == Change::Unknown {
                    entries.on_lost_events(context);
                }
                entries.update(id, context, |entry, _| {
                    entry.record.schedule.on_event(&path, change, now.instant);
                });
            }
            Event::Tick => entries.on_tick(context),
            Event::Worker(id, report) => entries.on_report(id, report, context),
            Event::Saved(id, outcome) => {
                entries.update(id, context, |entry, context| {
                    let record = &mut entry.record;
                    record.copies.on_saved(outcome, &record.plan, context);
                });
            }

            Event::Begin(id, goal) => {
                let request = Request::new(Task::all_for(goal, entries));
                self.requests.insert(id, request);
                self.advance(id, None);
            }
            Event::Poll(id) => self.advance(id, None),
            Event::Returned(id, outcome) => self.advance(id, Some(outcome)),
            Event::Abandoned(id, error) => self.abandon(id, &error),

            Event::AddHook(id, hook, kind) => self.add_hook(id, hook, kind),
            Event::AddRoleHook(hook) => match entries.ensure_open() {
                Ok(()) => _ = self.roles.hooks.insert(hook),
                Err(_) => context.act(Action::Release(hook)),
            },
            Event::RemoveHook(id, hook) => {
                match id {
                    Some(id) => {
                        _ = entries.update(id, context, |it, _| it.record.hooks.remove(hook))
                    }
                    None => _ = self.roles.hooks.remove(&hook),
                }
                context.act(Action::Release(hook));
            }
            Event::Reload(id) => {
                entries.update(id, context, |entry, _| {
                    entry.record.schedule.request(Trigger::Manual, now.instant)
                });
            }
            Event::SetWindow(window) => {
                context.window = window;
                for id in entries.ids() {
                    entries.update(id, context, |_, _| ());
                }
            }
            Event::Log(plan, level, message) => context.log(level, &plan.label, message),
            Event::DriverStarted => context.drivers += 1,
            Event::DriverEnded => {
                context.drivers -= 1;
                context.act(Action::WakeRequests);
            }
            Event::Close(Some(id)) => entries.close(id, context),
            Event::Close(None) => {
                entries.close_all(context);
                let hooks = mem::take(&mut self.roles.hooks).into_iter();
                context.actions.extend(hooks.map(Action::Release));
            }
        }
        mem::take(&mut self.context.actions)
    }

    /// When [`Event::Tick`] is due.
    pub fn next_timer(&self) -> Option<Instant> {
        self.entries.next_timer()
    }

    /// Whether a driver would have a call to make.
    pub fn has_calls_due(&self) -> bool {
        let is_free = |id| self.calls().all(|call| call.turn != Some(id));
        self.context.has_logs() || self.entries.ready().any(is_free)
    }

    /// Whether a TLS context of the entry is being swapped, so that its status is about to change.
    pub fn is_committing(&self, id: EntryId) -> bool {
        let mut calls = self.calls();
        calls.any(|call| call.turn == Some(id) && matches!(call.hook, Some((_, Duty::Commit))))
    }

    pub fn status(&self, id: EntryId) -> Option<Status> {
        Some(self.entries.get(id)?.record.status(self.context.role))
    }

    /// For the entry's last good copy.
    pub fn waiting_key(&self, id: EntryId) -> Option<WaitingKey> {
        self.entries.get(id)?.record.handover.key
    }

    pub fn is_closed(&self) -> bool {
        self.entries.ensure_open().is_err()
    }

    pub fn has_driver(&self) -> bool {
        self.context.drivers > 0
    }

    pub fn role(&self) -> Role {
        self.context.role
    }

    pub fn window(&self) -> Duration {
        self.context.window
    }

    pub fn is_all_watched(&self) -> bool {
        self.entries.iter().all(|entry| entry.unwatched.is_none())
    }

    /// When the entry that has gone longest without a scan finished its last one.
    pub fn oldest_scan(&self) -> Option<Instant> {
        let entries = self.entries.iter();
        entries.map(|it| it.record.schedule.finished_at()).min()
    }

    fn calls(&self) -> impl Iterator<Item = Running> {
        self.requests.values().filter_map(|it| it.running)
    }

    fn advance(&mut self, id: RequestId, returned: Option<Result<()>>) {
        let Some(mut request) = self.requests.remove(&id) else {
            return;
        };
        let scope = &mut Scope {
            calls: self.calls().collect(),
            is_role_claimed: self.requests.values().any(|it| it.has_role_claim),
            entries: &mut self.entries,
            roles: &mut self.roles,
            context: &mut self.context,
        };
        if let Some(outcome) = returned {
            request.on_return(outcome, scope);
        }
        let step = request.advance(scope);
        if !matches!(step, Step::Answer(_)) {
            self.requests.insert(id, request);
        }
        self.context.act(Action::Step(step));
    }

    fn abandon(&mut self, id: RequestId, error: &Error) {
        let request = self.requests.remove(&id);
        if let Some(id) = request.and_then(|request| request.running?.turn) {
            self.entries
                .update(id, &mut self.context, |entry, context| {
                    entry.is_ready().then(|| entry.abort(error, context))
                });
        }
        self.context.act(Action::WakeRequests);
    }

    fn add_hook(&mut self, id: EntryId, hook: HookId, kind: HookKind) {
        let added = self
            .entries
            .update(id, &mut self.context, |entry, context| {
                let record = &mut entry.record;
                record.hooks.add(hook, kind);
                let is_listener = matches!(kind, HookKind::Listener { .. });
                if is_listener || !record.hooks.have_installed(&record.served) {
                    record
                        .schedule
                        .prompt(Trigger::Refresh, context.now.instant);
                }
            });
        if added.is_none() {
            self.context.act(Action::Release(hook));
        }
    }
}
