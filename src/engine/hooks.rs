//! The hooks of one entry, and what each has been given.

use std::collections::{BTreeMap, VecDeque};

use super::protocol::{Duty, HookId, HookKind};
use super::status::Role;
use crate::error::Error;
use crate::material::generation::Generation;

pub(super) type Calls = VecDeque<(HookId, Duty)>;

#[derive(Default)]
pub(super) struct Hooks {
    all: BTreeMap<HookId, Hook>,
    /// A promotion is under way, and will call the primary-only listeners itself.
    awaits_promotion: bool,
}

struct Hook {
    kind: HookKind,
    /// The id of the generation that it was last given, or 0, and how that went.
    given: u64,
    error: Option<Error>,
}

impl Hooks {
    pub fn add(&mut self, id: HookId, kind: HookKind) {
        let given = match kind {
            HookKind::Installer { serves } => serves,
            _ => 0,
        };
        let error = None;
        self.all.insert(id, Hook { kind, given, error });
    }

    pub fn remove(&mut self, id: HookId) {
        self.all.remove(&id);
    }

    pub fn ids(&self) -> impl Iterator<Item = HookId> {
        self.all.keys().copied()
    }

    /// The one way into service. No installer commits until every hook has accepted the candidate.
    pub fn installation(&self) -> Calls {
        let having = |duty, wanted: fn(&Hook) -> bool| {
            let hooks = self.all.iter().filter(move |(_, hook)| wanted(hook));
            hooks.map(move |(id, _)| (*id, duty))
        };
        having(Duty::Prepare, Hook::is_installer)
            .chain(having(Duty::Validate, Hook::is_validator))
            .chain(having(Duty::Commit, Hook::is_installer))
            .collect()
    }

    /// The calls for those that lack the generation in service, or failed on it if this is a `retry`.
    /// Installers come first.
    pub fn due(&self, served: &Generation, role: Role, retry: bool) -> Calls {
        let mut calls = Calls::new();
        for (id, hook) in &self.all {
            let lacks_it = hook.given != served.id() || (retry && hook.error.is_some());
            if !lacks_it || hook.is_validator() || !self.may_run(*id, role) {
                continue;
            }
            match hook.is_installer() {
                true => calls.extend([(*id, Duty::Prepare), (*id, Duty::Commit)]),
                false => calls.push_back((*id, Duty::Notify)),
            }
        }
        let order = |(_, duty): &(HookId, Duty)| *duty == Duty::Notify;
        calls.make_contiguous().sort_by_key(order);
        calls
    }

    pub fn may_run(&self, id: HookId, role: Role) -> bool {
        let is_primary = role == Role::Primary && !self.awaits_promotion;
        let hook = self.all.get(&id);
        hook.is_some_and(|hook| is_primary || !hook.is_primary_only())
    }

    /// Whether the hook has taken this generation without failing.
    pub fn has_taken(&self, id: HookId, generation: &Generation) -> bool {
        let hook = self.all.get(&id);
        hook.is_some_and(|hook| hook.given == generation.id() && hook.error.is_none())
    }

    pub fn is_primary_only(&self, id: HookId) -> bool {
        self.all.get(&id).is_some_and(Hook::is_primary_only)
    }

    /// Notes how a hook took a generation. Says whether it had failed on that one before.
    pub fn on_given(&mut self, id: HookId, generation: &Generation, error: Option<Error>) -> bool {
        self.all.get_mut(&id).is_some_and(|hook| {
            let had_failed = hook.given == generation.id() && hook.error.is_some();
            (hook.given, hook.error) = (generation.id(), error);
            had_failed
        })
    }

    /// After a failed commit, nobody knows what the installer serves.
    pub fn on_failed_commit(&mut self, id: HookId) {
        if let Some(hook) = self.all.get_mut(&id) {
            hook.given = 0;
        }
    }

    pub fn have_installed(&self, generation: &Generation) -> bool {
        let mut installers = self.all.values().filter(|hook| hook.is_installer());
        installers.all(|hook| hook.given == generation.id())
    }

    /// The first failure that stands. On a standby, primary-only listeners are owed nothing.
    pub fn error(&self, role: Role) -> Option<&Error> {
        let is_active = |hook: &&Hook| role == Role::Primary || !hook.is_primary_only();
        let mut active = self.all.values().filter(is_active);
        active.find_map(|hook| hook.error.as_ref())
    }

    /// Holds the primary-only listeners back for the promotion. Says whether there are any.
    pub fn await_promotion(&mut self) -> bool {
        self.awaits_promotion = self.all.values().any(Hook::is_primary_only);
        self.awaits_promotion
    }

    /// Lets the primary-only listeners run again, and names them.
    pub fn promote(&mut self) -> Vec<HookId> {
        self.awaits_promotion = false;
        self.ids().filter(|id| self.is_primary_only(*id)).collect()
    }
}

impl Hook {
    fn is_installer(&self) -> bool {
        matches!(self.kind, HookKind::Installer { .. })
    }

    fn is_validator(&self) -> bool {
        self.kind == HookKind::Validator
    }

    fn is_primary_only(&self) -> bool {
        self.kind == HookKind::Listener { primary_only: true }
    }
}
