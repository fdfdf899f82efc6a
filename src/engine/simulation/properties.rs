//! What holds after any sequence of file operations and calls.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::file::Content;
use super::host::{INSTALLER, LISTENER, PRIMARY_ONLY};
use super::world::{TIMEOUT, World};
use crate::engine::protocol::{Event, Goal, HookKind};
use crate::engine::status::Role;
use crate::sys::watch::Change;

#[derive(Clone, Debug)]
enum Operation {
    Rename {
        good: bool,
    },
    /// Writes in place, with these pauses between the parts.
    Write {
        good: bool,
        pauses: Vec<u64>,
        closes: bool,
    },
    Remove,
    Touch,
    Request,
}

fn pause(longest: u64) -> impl Strategy<Value = u64> {
    prop_oneof![Just(0), 0..longest.min(300), 0..longest]
}

/// Operations, each with the pause after it. `longest_stall` bounds a writer's own pauses.
fn operations(longest_stall: u64) -> impl Strategy<Value = Vec<(Operation, u64)>> {
    let pauses = prop::collection::vec(pause(longest_stall), 0..4);
    let operation = prop_oneof![
        any::<bool>().prop_map(|good| Operation::Rename { good }),
        (any::<bool>(), pauses, any::<bool>()).prop_map(|(good, pauses, closes)| {
            Operation::Write {
                good,
                pauses,
                closes,
            }
        }),
        Just(Operation::Remove),
        Just(Operation::Touch),
        Just(Operation::Request),
    ];
    prop::collection::vec((operation, pause(15_000)), 0..30)
}

/// Applies the operations and lets things go quiet, checking what is served and counted.
fn run(
    mut world: World,
    operations: Vec<(Operation, u64)>,
    quiet: u64,
) -> Result<(), TestCaseError> {
    let mut versions = 1..;
    let mut version = |make: fn(u32) -> Content| make(versions.next().unwrap());
    let whole = |good| if good { Content::Good } else { Content::Bad };
    let mut bad_states = 0;

    for (operation, pause) in operations {
        let before = world.file().on_disk;
        match operation {
            Operation::Rename { good } => world.rename(version(whole(good))),
            Operation::Write {
                good,
                pauses,
                closes,
            } => {
                for stall in pauses {
                    world.write(version(Content::Partial));
                    world.pass(stall);
                }
                world.write(version(whole(good)));
                closes.then(|| world.close());
            }
            Operation::Remove => world.remove(),
            Operation::Touch => world.hear(Change::Touched),
            Operation::Request => _ = world.request(),
        }
        bad_states += usize::from(
            world.file().on_disk != before && !matches!(world.file().on_disk, Content::Good(_)),
        );
        world.pass(pause);
    }
    world.pass(quiet);

    let served = world.file().served.clone();
    let numbers = served.iter().map(|(_, content)| match content {
        Content::Good(number) => Ok(*number),
        other => Err(TestCaseError::fail(format!("{other:?} was served"))),
    });
    prop_assert!(
        numbers
            .collect::<Result<Vec<_>, _>>()?
            .is_sorted_by(|old, new| old < new)
    );
    let is_good = matches!(world.file().on_disk, Content::Good(_));
    prop_assert_eq!(world.file().in_service() == world.file().on_disk, is_good);
    prop_assert_eq!(world.status().in_sync, is_good);
    prop_assert_eq!(world.status().last_error.is_none(), is_good);
    let unsettled = world
        .host
        .log
        .iter()
        .filter(|line| line.contains("rewritten so often"))
        .count();
    let failures = world.file().failures.len() - unsettled;
    prop_assert!((usize::from(!is_good)..=bad_states + unsettled).contains(&failures));
    prop_assert!(world.is_all_answered());
    let window = world.engine.window().as_millis() as u64;
    prop_assert!(
        world
            .file()
            .scans
            .windows(2)
            .all(|pair| pair[1] - pair[0] <= window)
    );
    Ok(())
}

/// What a host does, from any of its threads, to any of its files.
#[derive(Clone, Copy, Debug)]
enum Use {
    Register {
        copy: Option<Content>,
    },
    Rename {
        good: bool,
    },
    SlowReads(u64),
    Reload {
        all: bool,
    },
    Promote,
    Demote,
    Listen(HookKind),
    AddRoleHook,
    /// These three pick one of all the hooks.
    SlowHook(u64),
    FailHook(u32),
    RemoveHook,
    Close {
        all: bool,
    },
}

/// Uses, each with a number that picks its file or hook, and the pause after it.
fn uses() -> impl Strategy<Value = Vec<(Use, usize, u64)>> {
    let duration = || prop_oneof![1..50u64, 1..2_000u64, Just(TIMEOUT + 1)];
    let copies = [Content::Good(0), Content::Good(u32::MAX), Content::Bad(0)];
    let copy = prop::option::of(prop::sample::select(copies.to_vec()));
    let any_use = prop_oneof![
        10 => copy.prop_map(|copy| Use::Register { copy }),
        30 => prop::bool::weighted(0.8).prop_map(|good| Use::Rename { good }),
        5 => duration().prop_map(Use::SlowReads),
        10 => any::<bool>().prop_map(|all| Use::Reload { all }),
        15 => Just(Use::Promote),
        15 => Just(Use::Demote),
        5 => prop_oneof![Just(LISTENER), Just(PRIMARY_ONLY)].prop_map(Use::Listen),
        5 => Just(Use::AddRoleHook),
        20 => duration().prop_map(Use::SlowHook),
        15 => (1..3u32).prop_map(Use::FailHook),
        3 => Just(Use::RemoveHook),
        3 => prop::bool::weighted(0.2).prop_map(|all| Use::Close { all }),
    ];
    prop::collection::vec((any_use, 0..1_000usize, pause(40_000)), 0..60)
}

/// The world and its host assert the rules on turns, roles and closing as these happen.
fn apply(world: &mut World, uses: Vec<(Use, usize, u64)>) {
    let kinds = [
        INSTALLER,
        INSTALLER,
        HookKind::Validator,
        LISTENER,
        PRIMARY_ONLY,
    ];
    world.register(&kinds);
    for (version, (what, pick, pause)) in (1..).zip(uses) {
        world.at = pick % world.files.len();
        let hooks = &world.host.hooks;
        let hook = *hooks.keys().nth(pick % hooks.len()).unwrap();
        let (plan, registration) = (world.file().plan.clone(), world.file().registration);
        match what {
            Use::Register { copy } => {
                world.keeps_copies = pick % 4 > 0;
                world.register(&kinds);
                world.file().copy = copy;
            }
            Use::Rename { good: true } => world.rename(Content::Good(version)),
            Use::Rename { good: false } => world.rename(Content::Bad(version)),
            Use::SlowReads(takes) => world.file().read_takes = takes,
            Use::Reload { all } => _ = world.begin(Goal::Reload((!all).then_some(plan))),
            Use::Promote => _ = world.begin(Goal::Promote),
            Use::Demote => _ = world.begin(Goal::Demote),
            // Until then, nobody has a handle to add one to.
            Use::Listen(_) if !matches!(world.answers.get(&registration), Some((_, Ok(_)))) => {}
            Use::Listen(kind) => {
                let hook = world.new_hook(Some(kind));
                world.begin(Goal::Listen(plan, hook, kind));
            }
            Use::AddRoleHook => {
                let hook = world.new_hook(None);
                world.send(Event::AddRoleHook(hook));
            }
            Use::SlowHook(takes) => world.hook(hook).takes = takes,
            Use::FailHook(failures) => world.hook(hook).failures = failures,
            // Nobody can remove a listener before the call that adds it has returned.
            Use::RemoveHook if world.hook(hook).is_late => {}
            Use::RemoveHook => {
                let entry = world.hook(hook).owner.map(|(entry, _)| entry);
                world.send(Event::RemoveHook(entry, hook));
            }
            Use::Close { all } => _ = world.close_entry((!all).then_some(plan.id)),
        }
        world.pass(pause);
    }
}

/// Once nothing fails or is slow any more, every open file must come right without help.
fn recover(world: &mut World) -> Result<(), TestCaseError> {
    for hook in world.host.hooks.values_mut() {
        (hook.takes, hook.failures) = (0, 0);
    }
    world.files.iter_mut().for_each(|file| file.read_takes = 0);
    world.is_driven = true;
    world.pass(700_000);
    prop_assert!(world.is_all_answered());

    for file in &world.files {
        let hooks = world.host.hooks_of(file.plan.id);
        let mut hooks = hooks.filter(|(_, _, hook)| !hook.is_late || hook.has != 0);
        let Some(status) = world.engine.status(file.plan.id) else {
            prop_assert!(hooks.next().is_none(), "a closed entry keeps a hook");
            continue;
        };
        let is_good = matches!(file.on_disk, Content::Good(_));
        prop_assert_eq!(status.in_sync, is_good);
        prop_assert_eq!(file.in_service() == file.on_disk, is_good);
        prop_assert!(!file.plan.keeps_copies || file.copy == Some(file.in_service()));
        for (_, kind, hook) in hooks {
            let is_held_back = kind == PRIMARY_ONLY && world.engine.role() == Role::Standby;
            let is_owed = kind != HookKind::Validator && !is_held_back;
            prop_assert!(!is_owed || hook.has == file.generation.id());
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(Config {
        cases: 1_000,
        rng_seed: RngSeed::Fixed(687),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn with_events_only_whole_good_content_is_served_and_the_newest_in_the_end(
        operations in operations(10_000),
        window in prop_oneof![Just(300_000), 500..5_000u64],
    ) {
        let mut world = World::new();
        world.set_window(Duration::from_millis(window));
        run(world, operations, 11_000)?;
    }

    #[test]
    fn without_events_the_same_holds_within_the_window(
        operations in operations(100),
        window in 500..20_000u64,
    ) {
        let mut world = World::new();
        world.has_events = false;
        world.set_window(Duration::from_millis(window));
        run(world, operations, window + 1_100)?;
    }

    #[test]
    fn turns_roles_requests_and_closing_keep_their_rules_under_any_use(
        uses in uses(),
        has_driver in any::<bool>(),
        is_polled in any::<bool>(),
    ) {
        let mut world = World::new();
        if !has_driver {
            world.send(Event::DriverEnded);
            world.is_driven = is_polled;
        }
        apply(&mut world, uses);
        recover(&mut world)?;
    }
}
