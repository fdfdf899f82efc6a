//! The steps that requests are made of.

use std::collections::BTreeMap;
use std::sync::Arc;

use log::Level;

use super::context::Context;
use super::entries::Entries;
use super::messages::{FORCED, closed, not_read_in_time};
use super::protocol::{EntryId, Goal, HookId, HookKind, Plan};
use super::schedule::{Ticket, Trigger};
use super::status::{ReloadResult, Role};

pub(super) enum Task {
    EnsureOpen,
    /// Makes the entry's calls if it is ready and no other request has its turn.
    Serve(EntryId),

    Open(Arc<Plan>, Vec<(HookId, HookKind)>),
    AwaitLoad(EntryId),
    Listen(Arc<Plan>, HookId, HookKind),
    /// Gives a new listener the generation in service. If that fails, the listener is removed.
    FirstCall(Arc<Plan>, HookId),

    Scan(Option<Arc<Plan>>, Trigger),
    AwaitScans(Scans),

    /// Keeps other changes of role waiting until the request is answered.
    ClaimRole,
    /// After a demotion that ran out, the host has yet to stop what it started.
    FinishDemotion,
    TakeOver,
    Promote(Arc<Plan>),
    PrimaryCall(Arc<Plan>, HookId),
    Announce,
    LogPromotion,
    Resign,
    Tell(HookId, Role),

    AwaitCalls(Option<EntryId>),
    Flush,
    /// So that a caller finds its own outcome in the log, though the driver took the lines.
    AwaitLoggers,
}

impl Task {
    pub fn all_for(goal: Goal, entries: &Entries) -> Vec<Self> {
        let mut tasks = match goal {
            Goal::Drive => {
                return entries
                    .ready()
                    .map(Self::Serve)
                    .chain([Self::Flush])
                    .collect();
            }
            Goal::Flush => return vec![Self::Flush],
            Goal::AwaitCalls(entry) => return vec![Self::AwaitCalls(entry)],
            Goal::Listen(plan, hook, kind) => return vec![Self::Listen(plan, hook, kind)],
            Goal::Register(plan, hooks) => vec![Self::Open(plan, hooks)],
            Goal::Reload(plan) => vec![Self::EnsureOpen, Self::Scan(plan, Trigger::Manual)],
            Goal::ForceReload(plan) => vec![Self::EnsureOpen, Self::Scan(plan, Trigger::Forced)],
            Goal::Demote => vec![Self::EnsureOpen, Self::ClaimRole, Self::Resign],
            Goal::Promote => vec![
                Self::EnsureOpen,
                Self::ClaimRole,
                Self::FinishDemotion,
                Self::Scan(None, Trigger::Promotion),
                Self::TakeOver,
            ],
        };
        tasks.extend([Self::Flush, Self::AwaitLoggers]);
        tasks
    }

    /// Whether it still runs after a failure. Each role hook must get to stop what it started.
    pub fn survives_failure(&self) -> bool {
        matches!(
            self,
            Self::Tell(_, Role::Standby) | Self::Flush | Self::AwaitLoggers
        )
    }
}

/// The scans that a reload or a promotion has asked for.
pub(super) struct Scans {
    pub trigger: Trigger,
    tickets: BTreeMap<EntryId, (Arc<Plan>, Ticket)>,
    /// The scans of the entries before this one have ended.
    ended_before: EntryId,
}

impl Scans {
    pub fn request(
        ids: Vec<EntryId>,
        trigger: Trigger,
        entries: &mut Entries,
        context: &mut Context,
    ) -> Self {
        let tickets = ids.into_iter().filter_map(|id| {
            let ticket = entries.update(id, context, |entry, context| {
                let record = &mut entry.record;
                entry.is_registered.then(|| {
                    if trigger == Trigger::Forced {
                        context.log(Level::Warn, &record.plan.label, FORCED);
                    }
                    let ticket = record.schedule.request(trigger, context.now.instant);
                    (Arc::clone(&record.plan), ticket)
                })
            });
            Some((id, ticket??))
        });
        Self {
            trigger,
            tickets: tickets.collect(),
            ended_before: 0,
        }
    }

    pub fn includes(&self, entry: EntryId) -> bool {
        self.tickets.contains_key(&entry)
    }

    pub fn have_ended(&mut self, entries: &Entries) -> bool {
        let mut remaining = self.tickets.range(self.ended_before..);
        let open = remaining.find(|(id, (_, ticket))| {
            let entry = entries.get(**id);
            entry.is_some_and(|entry| !entry.record.schedule.has_answered(*ticket))
        });
        self.ended_before = open.map_or(EntryId::MAX, |(id, _)| *id);
        open.is_none()
    }

    pub fn results(&self, entries: &Entries, context: &Context) -> Vec<ReloadResult> {
        let mut results = Vec::new();
        for (plan, ticket) in self.tickets.values() {
            let record = entries.get(plan.id).map(|entry| &entry.record);
            for (index, store) in plan.stores.iter().enumerate() {
                let error = match record {
                    None => Some(closed(&plan.label)),
                    Some(record) if !record.schedule.has_judged(index, *ticket) => {
                        Some(not_read_in_time(&store.label, context.timeout))
                    }
                    Some(record) => {
                        let hook_error = record.hooks.error(context.role);
                        record.schedule.error(index).or(hook_error).cloned()
                    }
                };
                results.push(ReloadResult {
                    bundle: plan.name.clone(),
                    store: store.kind,
                    path: store.path.clone(),
                    error,
                });
            }
        }
        results
    }
}
