//! What holds after any sequence of file operations.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Change;
use super::simulation::{Content, World};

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
    let mut tickets = Vec::new();
    let mut bad_states = 0;

    for (operation, pause) in operations {
        let before = world.on_disk;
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
            Operation::Request => tickets.push(world.request()),
        }
        bad_states +=
            usize::from(world.on_disk != before && !matches!(world.on_disk, Content::Good(_)));
        world.pass(pause);
    }
    world.pass(quiet);

    let numbers = world.served.iter().map(|(_, content)| match content {
        Content::Good(number) => Ok(*number),
        other => Err(TestCaseError::fail(format!("{other:?} was served"))),
    });
    prop_assert!(
        numbers
            .collect::<Result<Vec<_>, _>>()?
            .is_sorted_by(|old, new| old < new)
    );
    let is_good = matches!(world.on_disk, Content::Good(_));
    prop_assert_eq!(world.in_service() == world.on_disk, is_good);
    prop_assert_eq!(world.schedule.is_in_sync(), is_good);
    prop_assert_eq!(world.schedule.error(0).is_none(), is_good);
    prop_assert!((usize::from(!is_good)..=bad_states).contains(&world.failures.len()));
    prop_assert!(
        tickets
            .into_iter()
            .all(|ticket| world.schedule.has_answered(ticket))
    );
    let window = world.window.as_millis() as u64;
    prop_assert!(
        world
            .looks
            .windows(2)
            .all(|pair| pair[1] - pair[0] <= window)
    );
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
        world.window = Duration::from_millis(window);
        run(world, operations, 11_000)?;
    }

    #[test]
    fn without_events_the_same_holds_within_the_window(
        operations in operations(100),
        window in 500..20_000u64,
    ) {
        let mut world = World::new();
        world.has_events = false;
        world.window = Duration::from_millis(window);
        run(world, operations, window + 1_100)?;
    }
}
