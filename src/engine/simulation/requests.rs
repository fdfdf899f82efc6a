//! Installing, turns, roles and closing, at exact times.

use super::file::Content::{self, Bad, Good};
use super::host::{INSTALLER, LISTENER, PRIMARY_ONLY};
use super::world::{TIMEOUT, World};
use crate::engine::protocol::{Event, Goal, HookId, HookKind, RequestId};
use crate::engine::status::Role::{Primary, Standby};
use crate::error::ErrorCode;

/// A world whose operations are on a file with these hooks, none of which has a call on record.
fn world_with<const N: usize>(kinds: [HookKind; N]) -> (World, [HookId; N]) {
    let mut world = World::new();
    let (_, hooks) = world.register(&kinds);
    world.pass(0);
    world.file().served.clear();
    hooks.iter().for_each(|it| world.hook(*it).calls.clear());
    (world, hooks.try_into().unwrap())
}

fn role_hook(world: &mut World) -> HookId {
    let hook = world.new_hook(None);
    world.send(Event::AddRoleHook(hook));
    hook
}

/// When the request was answered, and how it failed.
fn answer(world: &World, request: RequestId) -> (u64, Option<ErrorCode>) {
    let (time, answer) = &world.answers[&request];
    (*time, answer.as_ref().err().map(|error| error.code()))
}

#[test]
fn the_swap_comes_before_a_slow_listener_that_was_added_earlier() {
    let (mut world, [listener, installer]) = world_with([LISTENER, INSTALLER]);
    world.hook(listener).takes = 5_000;
    world.rename(Good(1));
    world.pass(10_000);
    assert_eq!(world.hook(installer).calls, [0]);
    assert_eq!(world.file().served, [(0, Good(1))]);
}

#[test]
fn nothing_is_committed_while_a_validator_refuses() {
    let (mut world, [installer, validator]) = world_with([INSTALLER, HookKind::Validator]);
    world.hook(validator).failures = u32::MAX;
    world.rename(Good(1));
    world.pass(900_000);
    assert_eq!(world.hook(installer).calls, [0; 0]);
    assert_eq!(world.file().failures, [1_000]);
    assert_eq!(
        world.status().last_error.unwrap().code(),
        ErrorCode::Rejected
    );
}

#[test]
fn a_failed_commit_counts_at_once_clears_in_sync_and_is_tried_again() {
    let (mut world, [installer, listener]) = world_with([INSTALLER, LISTENER]);
    world.hook(installer).failures = 3;
    world.rename(Good(1));
    world.pass(6_999);
    let status = world.status();
    assert_eq!((status.generation, status.in_sync), (1, false));
    assert_eq!(status.last_error.unwrap().code(), ErrorCode::CallbackFailed);

    world.pass(1);
    assert_eq!(world.hook(installer).calls, [0, 1_000, 3_000, 7_000]);
    assert_eq!(world.hook(listener).calls, [7_000]);
    assert_eq!(world.file().failures, [0]);
    assert!(world.status().in_sync);
}

#[test]
fn half_an_installation_is_undone_when_the_old_file_comes_back() {
    let (mut world, [first, second]) = world_with([INSTALLER, INSTALLER]);
    world.hook(second).failures = 1;
    world.rename(Good(1));
    world.pass(500);
    let served = world.file().generation.id();
    assert_ne!(world.hook(first).has, served);

    world.rename(Good(0));
    world.pass(0);
    assert_eq!([world.hook(first).has, world.hook(second).has], [served; 2]);
    assert!(world.status().in_sync && world.file().served.is_empty());
}

#[test]
fn a_listener_that_fails_is_called_again_at_each_refresh_and_counts_once() {
    let (mut world, [listener]) = world_with([LISTENER]);
    world.hook(listener).failures = 2;
    world.rename(Good(1));
    world.pass(599_999);
    assert!(!world.status().in_sync);
    world.pass(900_000);
    assert_eq!(world.hook(listener).calls, [0, 300_000, 600_000]);
    assert_eq!(world.file().failures, [0]);
}

#[test]
fn a_new_listener_waits_for_the_entrys_turn() {
    let (mut world, [slow]) = world_with([LISTENER]);
    world.hook(slow).takes = 700;
    world.rename(Good(1));
    world.pass(100);
    let (plan, new) = (world.file().plan.clone(), world.new_hook(Some(LISTENER)));
    let request = world.begin(Goal::Listen(plan, new, LISTENER));
    world.pass(1_000);
    assert_eq!(world.hook(new).calls, [700]);
    assert_eq!(answer(&world, request), (700, None));
}

#[test]
fn a_scan_during_a_listeners_first_call_does_not_repeat_it() {
    let (mut world, []) = world_with([]);
    let (plan, new) = (world.file().plan.clone(), world.new_hook(Some(LISTENER)));
    world.hook(new).takes = 700;
    world.begin(Goal::Listen(plan, new, LISTENER));
    world.request();
    world.pass(900_000);
    assert_eq!(world.hook(new).calls, [0]);
}

#[test]
fn a_change_that_waits_behind_a_stuck_listener_is_a_failure() {
    let (mut world, [stuck]) = world_with([LISTENER]);
    world.hook(stuck).takes = 5 * TIMEOUT;
    world.rename(Good(1));
    world.pass(2 * TIMEOUT);
    assert!(world.status().in_sync);

    world.hook(stuck).takes = 0;
    world.rename(Good(2));
    world.pass(TIMEOUT);
    assert!(!world.status().in_sync);
    world.rename(Good(3));
    world.pass(2 * TIMEOUT);
    assert_eq!(world.file().failures, [3 * TIMEOUT]);
    assert_eq!(world.file().in_service(), Good(3));
    assert!(world.status().in_sync);
}

#[test]
fn a_slow_read_holds_up_only_its_own_entry() {
    let (mut world, []) = world_with([]);
    world.file().read_takes = 20_000;
    world.rename(Good(1));
    world.at = 0;
    world.rename(Good(2));
    world.pass(0);
    assert_eq!(world.file().served, [(0, Good(2))]);
}

#[test]
fn nothing_is_served_until_a_host_thread_comes() {
    let mut world = World::new();
    world.send(Event::DriverEnded);
    world.is_driven = false;
    world.rename(Good(1));
    world.pass(900_000);
    assert!(!world.status().in_sync);
    world.request();
    world.pass(0);
    assert_eq!(world.file().served, [(900_000, Good(1))]);
}

#[test]
fn a_standby_follows_its_file_and_starts_nothing_until_it_is_promoted() {
    let (mut world, [starter]) = world_with([PRIMARY_ONLY]);
    let told = role_hook(&mut world);
    world.begin(Goal::Demote);
    world.rename(Good(1));
    world.pass(900_000);
    // No event tells of this one.
    world.put(Good(2));
    let promotion = world.begin(Goal::Promote);
    world.pass(1_000);

    assert_eq!(world.file().served, [(0, Good(1)), (900_100, Good(2))]);
    assert_eq!(world.hook(starter).calls, [900_100]);
    assert_eq!(world.hook(told).told, [Standby, Primary]);
    assert_eq!(answer(&world, promotion), (900_100, None));
}

#[test]
fn a_promotion_does_not_wait_for_a_driver_that_is_stuck_elsewhere() {
    let (mut world, [stuck]) = world_with([LISTENER]);
    world.hook(stuck).takes = 10 * TIMEOUT;
    world.rename(Good(1));
    world.pass(10);
    world.at = 0;
    world.rename(Good(2));
    world.begin(Goal::Promote);
    world.pass(0);
    assert_eq!(world.file().served, [(10, Good(2))]);
}

#[test]
fn a_failed_promotion_stops_what_it_had_started() {
    let (mut world, [_, failing]) = world_with([PRIMARY_ONLY, PRIMARY_ONLY]);
    let told = role_hook(&mut world);
    world.begin(Goal::Demote);
    world.hook(failing).failures = 1;
    let promotion = world.begin(Goal::Promote);
    world.pass(0);
    assert_eq!(
        answer(&world, promotion),
        (0, Some(ErrorCode::CallbackFailed))
    );
    assert_eq!(world.engine.role(), Standby);
    assert_eq!(world.hook(told).told, [Standby, Standby]);
}

#[test]
fn a_demotion_that_runs_out_is_finished_by_the_next_promotion() {
    let (mut world, [starter]) = world_with([PRIMARY_ONLY]);
    let told = role_hook(&mut world);
    world.hook(starter).takes = TIMEOUT + 5;
    world.rename(Good(1));
    world.pass(0);
    world.hook(starter).takes = 0;
    let demotion = world.begin(Goal::Demote);
    world.pass(TIMEOUT);
    assert_eq!(
        answer(&world, demotion),
        (TIMEOUT, Some(ErrorCode::TimedOut))
    );
    assert_eq!(world.hook(told).told, []);

    world.begin(Goal::Promote);
    world.pass(5);
    assert_eq!(world.hook(told).told, [Standby, Primary]);
}

#[test]
fn a_close_waits_for_the_running_hook_and_no_other_starts() {
    let (mut world, [validator, installer]) = world_with([HookKind::Validator, INSTALLER]);
    world.hook(validator).takes = 400;
    world.rename(Good(1));
    world.pass(100);
    let close = world.close_entry(Some(1));
    world.rename(Good(2));
    world.pass(900_000);
    assert_eq!(answer(&world, close), (400, None));
    assert_eq!(world.hook(installer).calls, [0; 0]);
    assert_eq!(world.file().served, []);
    assert_eq!(world.file().scans, [0, 0]);
}

#[test]
fn a_failed_registration_leaves_no_hook_and_counts_nothing() {
    let mut world = World::new();
    let (request, hooks) = world.register(&[INSTALLER, LISTENER]);
    world.put(Bad(1));
    world.pass(900_000);
    assert_eq!(answer(&world, request), (0, Some(ErrorCode::Malformed)));
    assert!(hooks.iter().all(|hook| world.host.hooks[hook].is_released));
    assert_eq!(world.file().scans, [0]);
    assert_eq!(world.file().failures, [0; 0]);
}

/// A world that is about to start on this copy and this file, with a listener.
fn restart(copy: Content, on_disk: Content) -> (World, RequestId, HookId) {
    let mut world = World::new();
    world.keeps_copies = true;
    let (request, hooks) = world.register(&[INSTALLER, LISTENER]);
    world.file().copy = Some(copy);
    world.put(on_disk);
    (world, request, hooks[1])
}

#[test]
fn no_listener_hears_of_a_copy_that_the_disk_replaces() {
    let (mut world, _, listener) = restart(Good(1), Good(2));
    world.pass(0);
    assert_eq!(world.hook(listener).calls, [0]);
    let served = world.file().generation.id();
    assert_eq!(world.hook(listener).has, served);
    assert_eq!(world.file().copy, Some(Good(2)));
    assert!(world.status().in_sync);
}

#[test]
fn a_start_on_a_bad_file_serves_the_copy_and_counts_at_once() {
    let (mut world, request, listener) = restart(Good(1), Bad(2));
    world.pass(900_000);
    assert_eq!(answer(&world, request), (0, None));
    assert_eq!(world.hook(listener).calls, [0]);
    assert_eq!(world.file().served, [(0, Good(1))]);
    assert_eq!(world.file().failures, [0]);
    assert!(!world.status().in_sync);
}

#[test]
fn a_start_on_a_hung_disk_serves_the_copy_after_the_timeout() {
    let (mut world, request, listener) = restart(Good(1), Good(2));
    world.file().read_takes = 2 * TIMEOUT;
    world.pass(2 * TIMEOUT);
    assert_eq!(answer(&world, request), (TIMEOUT, None));
    assert_eq!(world.hook(listener).calls, [TIMEOUT, 2 * TIMEOUT]);
    assert_eq!(world.file().failures, [TIMEOUT]);
    assert_eq!(world.file().in_service(), Good(2));
}

#[test]
fn a_start_on_a_slow_disk_is_in_sync_once_that_is_seen_to_match_the_copy() {
    let (mut world, ..) = restart(Good(1), Good(1));
    world.file().read_takes = 2 * TIMEOUT;
    world.pass(2 * TIMEOUT - 1);
    assert!(!world.status().in_sync);
    world.pass(1);
    assert!(world.status().in_sync);
}

#[test]
fn a_copy_that_cannot_be_written_warns_once_and_is_tried_at_each_refresh() {
    let (mut world, ..) = restart(Good(1), Good(1));
    world.pass(0);
    world.file().failed_saves = 3;
    world.rename(Good(2));
    world.pass(599_999);
    assert!(world.status().in_sync && world.status().last_good_error.is_some());
    world.pass(1);
    assert_eq!(world.status().last_good_error, None);
    assert_eq!(world.file().copy, Some(Good(2)));
    let warnings = world.host.log.iter().filter(|it| it.contains("is full"));
    assert_eq!(warnings.count(), 1);
}

#[test]
fn a_change_while_the_copy_is_written_has_it_written_again() {
    let (mut world, ..) = restart(Good(1), Good(1));
    world.pass(0);
    world.file().save_takes = 500;
    world.rename(Good(2));
    world.pass(100);
    world.rename(Good(3));
    world.pass(399);
    assert_eq!(world.file().copy, Some(Good(2)));
    world.pass(1);
    assert_eq!(world.file().copy, Some(Good(3)));
}

#[test]
fn a_forced_reload_lasts_until_its_file_has_settled_and_no_longer() {
    let mut world = World::new();
    world.put(Good(1));
    world.begin(Goal::ForceReload(None));
    world.pass(100);
    assert!(world.file().generation.is_forced());

    world.rename(Good(2));
    world.pass(0);
    assert_eq!(world.file().served, [(100, Good(1)), (100, Good(2))]);
    assert!(!world.file().generation.is_forced());
}

#[test]
fn a_write_of_the_copy_that_hangs_shows_at_the_next_refresh() {
    let (mut world, ..) = restart(Good(1), Good(2));
    world.file().save_takes = u32::MAX.into();
    world.pass(300_000);
    let status = world.status();
    assert_eq!(status.last_good_error.unwrap().code(), ErrorCode::TimedOut);
    assert!(status.in_sync);
}
