//! When files are read, believed, retried and counted.

use std::time::{Duration, Instant};

use super::file::Content::{Bad, Blank, Early, Good, Partial};
use super::world::{TIMEOUT, World};
use crate::engine::schedule::{DAY, Schedule};
use crate::sys::watch::Change;

#[test]
fn a_rename_is_served_at_once() {
    let mut world = World::new();
    world.rename(Good(1));
    world.pass(0);
    assert_eq!(world.file().served, [(0, Good(1))]);
}

#[test]
fn a_write_in_place_is_served_100_ms_after_its_close() {
    let mut world = World::new();
    world.write(Partial(1));
    world.pass(3_000);
    world.write(Good(1));
    world.pass(500);
    world.close();
    world.pass(60_000);
    assert_eq!(world.file().served, [(3_600, Good(1))]);
}

#[test]
fn a_writer_that_never_closes_is_believed_after_10_s_of_quiet() {
    let mut world = World::new();
    world.write(Partial(1));
    world.pass(9_000);
    world.write(Good(1));
    world.pass(60_000);
    assert_eq!(world.file().served, [(19_000, Good(1))]);
}

#[test]
fn a_created_file_waits_for_its_creator_though_no_write_was_heard() {
    let mut world = World::new();
    world.remove();
    world.write(Partial(1));
    // The other watch's news of the removed file may come late.
    world.hear(Change::Closed);
    world.pass(9_999);
    assert_eq!(world.file().served, []);
}

#[test]
fn with_no_writer_seen_two_equal_reads_are_needed() {
    let mut world = World::new();
    world.put(Partial(1));
    world.pass(300_050);
    world.put(Good(1));
    world.pass(1_000);
    assert_eq!(world.file().scans, [300_000, 300_100, 300_200]);
    assert_eq!(world.file().served, [(300_200, Good(1))]);
}

#[test]
fn a_rename_does_not_vouch_for_what_is_written_after_it() {
    let mut world = World::new();
    world.rename(Good(1));
    world.time += 1;
    world.put(Partial(2));
    world.pass(99);
    assert_eq!(world.file().served, []);
}

#[test]
fn an_empty_watched_file_is_believed_only_after_1_s() {
    let mut world = World::new();
    world.rename(Good(1));
    // A truncation within the same tick of the clock, whose event is slow to come.
    world.put(Blank);
    world.pass(999);
    world.write(Good(2));
    world.close();
    world.pass(1_001);
    world.rename(Blank);
    world.pass(5_000);
    assert_eq!(world.file().served, [(1_099, Good(2)), (3_000, Blank)]);
}

#[test]
fn a_rename_ends_the_wait_for_a_writer_of_the_old_file() {
    let mut world = World::new();
    world.write(Partial(1));
    world.pass(10);
    for turn in 2..4 {
        world.rename(Good(turn));
        world.pass(0);
    }
    assert_eq!(world.file().served, [(10, Good(2)), (10, Good(3))]);
}

#[test]
fn a_format_that_shows_when_it_is_incomplete_is_tried_on_any_event() {
    let mut world = World::new();
    world.file().shows_when_incomplete = true;
    world.write(Bad(1));
    world.pass(400);
    world.write(Good(1));
    world.pass(5_000);
    assert_eq!(world.file().served, [(400, Good(1))]);
    assert_eq!(world.file().failures, [0; 0]);
}

#[test]
fn a_request_is_answered_only_once_the_file_has_settled() {
    let mut world = World::new();
    world.write(Partial(1));
    let request = world.request();
    world.pass(5_000);
    world.write(Good(1));
    world.close();
    world.pass(100);
    assert_eq!(world.answers[&request].0, 5_100);
    assert_eq!(world.file().served, [(5_100, Good(1))]);
}

#[test]
fn when_idle_there_is_one_scan_each_window_and_events_do_not_put_it_off() {
    let mut world = World::new();
    world.pass(299_000);
    world.rename(Good(1));
    world.pass(601_000);
    assert_eq!(world.file().scans, [299_000, 300_000, 600_000, 900_000]);
}

#[test]
fn a_new_window_counts_from_the_last_refresh() {
    let mut world = World::new();
    world.pass(5_000);
    world.set_window(Duration::from_secs(2));
    world.pass(4_000);
    assert_eq!(world.file().scans, [5_000, 7_000, 9_000]);
}

#[test]
fn unwatched_files_are_read_every_2_s_until_they_are_watched() {
    let mut world = World::new();
    world.file().is_watched = false;
    world.request();
    world.pass(5_000);
    world.file().is_watched = true;
    world.pass(60_000);
    assert_eq!(world.file().scans, [0, 2_000, 4_000, 6_000]);
}

#[test]
fn a_bad_state_counts_once_when_it_has_lasted_1_s() {
    let mut world = World::new();
    world.rename(Bad(1));
    world.pass(999);
    world.rename(Bad(2));
    world.pass(900_000);
    assert_eq!(world.file().failures, [1_999]);
    assert!(!world.status().in_sync && world.status().last_error.is_some());
}

#[test]
fn a_bad_state_that_heals_sooner_does_not_count() {
    let mut world = World::new();
    world.rename(Bad(1));
    world.pass(999);
    world.rename(Good(1));
    world.pass(5_000);
    assert!(world.file().failures.is_empty() && world.status().in_sync);
}

#[test]
fn a_bad_state_that_returns_after_a_repair_counts_again() {
    let mut world = World::new();
    for content in [Bad(1), Good(0), Bad(1)] {
        world.rename(content);
        world.pass(2_000);
    }
    assert_eq!(world.file().failures, [1_000, 5_000]);
}

#[test]
fn a_request_reports_at_once_and_not_again() {
    let mut world = World::new();
    world.rename(Bad(1));
    for _ in 0..2 {
        world.request();
        world.pass(5_000);
    }
    assert_eq!(world.file().failures, [0]);
}

#[test]
fn read_errors_are_retried_from_1_s_doubling_up_to_the_window() {
    let mut world = World::new();
    world.set_window(Duration::from_secs(20));
    world.remove();
    world.pass(100_000);
    let seconds: Vec<_> = world.file().scans.iter().map(|time| time / 1_000).collect();
    assert_eq!(seconds, [0, 1, 3, 7, 15, 20, 31, 40, 60, 63, 80, 100]);
    assert_eq!(world.file().failures, [1_000]);
}

#[test]
fn an_early_certificate_is_tried_at_its_start() {
    let mut world = World::new();
    world.rename(Early(42_000));
    world.pass(100_000);
    assert_eq!(world.file().scans, [0, 1_000, 42_000]);
    assert_eq!(world.file().in_service(), Early(42_000));
}

#[test]
fn a_file_that_is_rewritten_every_50_ms_counts_once_and_is_served_when_that_ends() {
    let mut world = World::new();
    let mut request = 0;
    for turn in 1..=400 {
        world.write(Good(turn));
        world.close();
        if turn == 1 {
            request = world.request();
        }
        world.pass(50);
    }
    assert_eq!(world.file().failures, [5_000]);
    let (time, answer) = &world.answers[&request];
    let error = answer.as_ref().unwrap()[0].error.clone();
    assert_eq!((*time, &error), (5_000, &world.status().last_error));
    assert!(error.unwrap().to_string().contains("rewritten so often"));

    world.pass(50);
    assert_eq!(world.file().served, [(20_050, Good(400))]);
    assert!(world.status().in_sync);
}

#[test]
fn a_read_that_outlasts_the_timeout_counts_once_and_still_ends_well() {
    let mut world = World::new();
    world.file().read_takes = 3 * TIMEOUT;
    world.rename(Good(1));
    world.pass(4 * TIMEOUT);
    assert_eq!(world.file().failures, [TIMEOUT]);
    assert_eq!(world.file().served, [(3 * TIMEOUT, Good(1))]);
    assert!(world.status().in_sync);
}

#[test]
fn files_are_scanned_once_a_day_whatever_the_window() {
    let mut world = World::new();
    world.set_window(Duration::MAX);
    let day = DAY.as_millis() as u64;
    world.pass(2 * day);
    assert_eq!(world.file().scans, [day, 2 * day]);
}

#[test]
fn a_reminder_is_due_once_a_day() {
    let start = Instant::now();
    let mut schedule = Schedule::new(&[], start);
    let tick = Duration::from_millis(1);
    let due = [Duration::ZERO, DAY - tick, DAY, DAY + tick].map(|time| {
        let reminders = vec!["expires soon".to_owned(); 2];
        schedule.due_reminders(reminders, start + time).len()
    });
    assert_eq!(due, [1, 0, 1, 0]);
}
