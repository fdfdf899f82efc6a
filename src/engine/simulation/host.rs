//! A pretend host, whose hooks panic when they are called against the rules.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::protocol::{Call, Duty, EntryId, HookId, HookKind, RequestId};
use crate::engine::status::Role;
use crate::error::{Error, ErrorCode, Result};
use crate::material::generation::Generation;

pub const INSTALLER: HookKind = HookKind::Installer { serves: 0 };
pub const LISTENER: HookKind = HookKind::Listener {
    primary_only: false,
};
pub const PRIMARY_ONLY: HookKind = HookKind::Listener { primary_only: true };

#[derive(Default)]
pub struct Host {
    pub hooks: BTreeMap<HookId, Hook>,
    pub log: Vec<String>,
    /// The hooks that are running, by the request whose thread runs each.
    pub running: BTreeMap<RequestId, HookId>,
    /// Which hook has done what, for which candidate.
    done: BTreeSet<(u64, HookId, u8)>,
}

#[derive(Default)]
pub struct Hook {
    /// None for a role hook.
    pub owner: Option<(EntryId, HookKind)>,
    /// How many milliseconds a call takes.
    pub takes: u64,
    /// How many more of its calls fail. An installer only fails to commit.
    pub failures: u32,
    /// It came after the registration, and so may still wait to be added.
    pub is_late: bool,
    pub is_released: bool,
    /// When each call began, but for those that only prepare.
    pub calls: Vec<u64>,
    /// The id of the generation that it last took without failing.
    pub has: u64,
    pub told: Vec<Role>,
}

impl Host {
    /// The entry's hooks that are still in place.
    pub fn hooks_of(&self, entry: EntryId) -> impl Iterator<Item = (HookId, HookKind, &Hook)> {
        self.hooks.iter().filter_map(move |(id, hook)| {
            let (owner, kind) = hook.owner?;
            (owner == entry && !hook.is_released).then_some((*id, kind, hook))
        })
    }

    pub fn is_running(&self, is_wanted: impl Fn(EntryId, HookKind) -> bool) -> bool {
        let mut owners = self.running.values().filter_map(|id| self.hooks[id].owner);
        owners.any(|(entry, kind)| is_wanted(entry, kind))
    }

    /// Begins a call. Gives how long it takes, and its outcome.
    pub fn call(
        &mut self,
        request: RequestId,
        call: Call,
        role: Role,
        time: u64,
    ) -> (u64, Result<()>) {
        let (id, given) = match call {
            Call::Log(lines) => {
                self.log.extend(lines.into_iter().map(|(_, line)| line));
                return (0, Ok(()));
            }
            Call::Role(id, told) => {
                self.check_role(told, role);
                self.hooks.get_mut(&id).unwrap().told.push(told);
                (id, None)
            }
            Call::Hook(id, duty, generation) => {
                self.check_turn(id, duty, &generation, role);
                (id, Some((duty, generation.id())))
            }
        };
        self.running.insert(request, id);
        let hook = self.hooks.get_mut(&id).unwrap();
        assert!(!hook.is_released, "a released hook was called");
        if !matches!(given, Some((Duty::Prepare, _))) {
            hook.calls.push(time);
            if hook.failures > 0 {
                hook.failures -= 1;
                return (
                    hook.takes,
                    Err(Error::new(ErrorCode::CallbackFailed, "no.")),
                );
            }
            hook.has = given.map_or(0, |(_, generation)| generation);
        }
        self.done
            .extend(given.map(|(duty, it)| (it, id, duty as u8)));
        (hook.takes, Ok(()))
    }

    fn check_role(&self, told: Role, role: Role) {
        assert_eq!(told, role);
        let is_role_hook = |id| self.hooks[id].owner.is_none();
        assert!(
            !self.running.values().any(is_role_hook),
            "changes of role overlap"
        );
        let is_started = self.is_running(|_, kind| kind == PRIMARY_ONLY);
        assert!(
            told == Role::Primary || !is_started,
            "told to stop what is still starting"
        );
    }

    fn check_turn(&self, id: HookId, duty: Duty, generation: &Generation, role: Role) {
        let (entry, kind) = self.hooks[&id].owner.unwrap();
        assert!(
            !self.is_running(|other, _| other == entry),
            "hooks of one entry overlap"
        );
        assert!(
            kind != PRIMARY_ONLY || role == Role::Primary,
            "a standby starts something"
        );
        assert!(
            kind != LISTENER || self.hooks[&id].has != generation.id(),
            "a listener hears of one generation twice"
        );
        let has_done = |hook, duty: Duty| self.done.contains(&(generation.id(), hook, duty as u8));
        if duty == Duty::Commit {
            for (other, kind, _) in self.hooks_of(entry) {
                match kind {
                    HookKind::Installer { .. } => assert!(has_done(other, Duty::Prepare)),
                    HookKind::Validator => assert!(has_done(other, Duty::Validate)),
                    HookKind::Listener { .. } => {}
                }
            }
        }
    }
}
