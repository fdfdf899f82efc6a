//! The open entries of a reloader: whose time has come, and who waits for a host thread.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use log::Level;

use super::context::Context;
use super::entry::Entry;
use super::messages::{closed, name_taken};
use super::protocol::{Action, EntryId, HookId, HookKind, Plan, Report};
use super::record::Record;
use super::schedule::UNWATCHED_POLL;
use super::status::Status;
use crate::error::Result;

#[derive(Default)]
pub(super) struct Entries {
    /// In the order of registration.
    open: BTreeMap<EntryId, Entry>,
    labels: HashSet<String>,
    /// The registered entries that wait for a host thread, or have one.
    ready: BTreeSet<EntryId>,
    timers: BTreeSet<(Instant, EntryId)>,
    timer_of: HashMap<EntryId, Instant>,
    lost_events_at: Option<Instant>,
    is_closed: bool,
}

impl Entries {
    pub fn get(&self, id: EntryId) -> Option<&Entry> {
        self.open.get(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.open.values()
    }

    pub fn ids(&self) -> Vec<EntryId> {
        self.open.keys().copied().collect()
    }

    pub fn ready(&self) -> impl Iterator<Item = EntryId> {
        self.ready.iter().copied()
    }

    pub fn next_timer(&self) -> Option<Instant> {
        self.timers.first().map(|(time, _)| *time)
    }

    pub fn ensure_open(&self) -> Result<()> {
        match self.is_closed {
            true => Err(closed("the reloader")),
            false => Ok(()),
        }
    }

    /// Starts the first scan. If the entry is not admitted, it is closed and its hooks are released.
    pub fn open(
        &mut self,
        plan: &Arc<Plan>,
        hooks: &[(HookId, HookKind)],
        context: &mut Context,
    ) -> Result<()> {
        let mut record = Record::new(Arc::clone(plan), context);
        for (hook, kind) in hooks {
            record.hooks.add(*hook, *kind);
        }
        let mut admission = self.ensure_open();
        if admission.is_ok() && !self.labels.insert(plan.label.clone()) {
            admission = Err(name_taken());
        }
        admission.inspect_err(|_| release(&record, Status::default(), context))?;
        self.open.insert(plan.id, Entry::new(record));
        self.update(plan.id, context, |_, _| ());
        Ok(())
    }

    /// The only way to change an entry, so that its timer and its readiness always follow.
    pub fn update<T>(
        &mut self,
        id: EntryId,
        context: &mut Context,
        change: impl FnOnce(&mut Entry, &mut Context) -> T,
    ) -> Option<T> {
        let entry = self.open.get_mut(&id)?;
        let result = change(entry, context);
        let timer = entry.keep_time(context);
        match entry.is_ready() && entry.is_registered {
            true => self.ready.insert(id),
            false => self.ready.remove(&id),
        };
        self.set_timer(id, timer);
        Some(result)
    }

    pub fn on_tick(&mut self, context: &mut Context) {
        let now = context.now.instant;
        while let Some(&(_, id)) = self.timers.first().filter(|(time, _)| *time <= now) {
            self.set_timer(id, None);
            self.update(id, context, |_, _| ());
        }
    }

    pub fn on_report(&mut self, id: EntryId, report: Report, context: &mut Context) {
        let watching_changed = self.update(id, context, |entry, context| {
            let before = entry.unwatched.clone();
            let work = entry.on_report(report, context);
            context.actions.extend(work.map(Action::Work));
            entry.unwatched != before
        });
        if watching_changed == Some(true) {
            self.report_watching(id, context);
        }
    }

    /// A flood overflows the queue again and again, so this warns at most once a window.
    pub fn on_lost_events(&mut self, context: &mut Context) {
        let now = context.now.instant;
        if self
            .lost_events_at
            .is_none_or(|last| now - last >= context.window)
        {
            self.lost_events_at = Some(now);
            let message = "file events were lost in a flood, so every file is checked now. \
                           If this repeats, raise fs.inotify.max_queued_events.";
            context.log(Level::Warn, "reloader", message);
        }
    }

    pub fn close(&mut self, id: EntryId, context: &mut Context) {
        let Some(Entry { record, .. }) = self.open.remove(&id) else {
            return;
        };
        self.labels.remove(&record.plan.label);
        self.ready.remove(&id);
        self.set_timer(id, None);
        release(&record, record.status(context.role), context);
    }

    pub fn close_all(&mut self, context: &mut Context) {
        self.is_closed = true;
        for id in self.ids() {
            self.close(id, context);
        }
    }

    /// Warns of each reason why events are missing once, however many entries it hits.
    fn report_watching(&self, id: EntryId, context: &mut Context) {
        let entry = &self.open[&id];
        let label = &entry.record.plan.label;
        let others = self.iter().filter(|other| other.record.plan.id != id);
        let mut reasons = others.filter_map(|other| other.unwatched.as_ref());
        match &entry.unwatched {
            Some(reason) if reasons.all(|known| known != reason) => {
                let message = format!(
                    "file events are unavailable: {reason}. \
                     Until then, the files affected are checked every {UNWATCHED_POLL:?}."
                );
                context.log(Level::Warn, label, message);
            }
            None if reasons.next().is_none() => {
                context.log(Level::Info, label, "file events work again");
            }
            _ => {}
        }
    }

    fn set_timer(&mut self, id: EntryId, time: Option<Instant>) {
        if let Some(old) = self.timer_of.remove(&id) {
            self.timers.remove(&(old, id));
        }
        if let Some(time) = time {
            self.timer_of.insert(id, time);
            self.timers.insert((time, id));
        }
    }
}

fn release(record: &Record, status: Status, context: &mut Context) {
    let hooks = record.hooks.ids().map(Action::Release);
    context.actions.extend(hooks);
    context.act(Action::Closed(record.plan.id, Box::new(status)));
    context.act(Action::WakeRequests);
}
