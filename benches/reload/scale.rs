//! One reloader as it grows to 10, 100 and 1,000 bundles, each in a folder of its own.

use std::fs;
use std::time::{Duration, Instant};

use storewatch::Reloader;

use crate::rotation::Target;
use crate::support::pki::Authority;
use crate::support::process::Resources;
use crate::table::{judged, percentile};

const SIZES: [usize; 3] = [10, 100, 1000];
const ROTATIONS: usize = 300;

/// Time and memory are for each bundle that was added since the size before.
struct Reading {
    threads: usize,
    inotify_instances: usize,
    register_millis: f64,
    kibibytes: f64,
    slowdown: f64,
}

pub fn run() {
    let readings = measure();
    let (hundred, thousand) = (&readings[1], &readings[2]);
    let print = |measure: &str, show: fn(&Reading) -> String, goal, is_met| {
        let figures: Vec<_> = readings.iter().map(show).collect();
        let measure = format!("10, 100 and 1,000 bundles: {measure}");
        judged(&measure, figures.join(", "), goal, is_met);
    };
    print(
        "threads",
        |it| it.threads.to_string(),
        "constant",
        readings.iter().all(|it| it.threads == thousand.threads),
    );
    print(
        "inotify instances",
        |it| it.inotify_instances.to_string(),
        "at most 2",
        readings.iter().all(|it| it.inotify_instances <= 2),
    );
    print(
        "ms to register one",
        |it| format!("{:.2}", it.register_millis),
        "linear: the last within 1.5 times the one before",
        thousand.register_millis <= 1.5 * hundred.register_millis,
    );
    print(
        "KiB for one",
        |it| format!("{:.0}", it.kibibytes),
        "linear, likewise",
        thousand.kibibytes <= 1.5 * hundred.kibibytes,
    );
    print(
        "a rotation, to that of a lone bundle",
        |it| format!("{:.2}", it.slowdown),
        "at most 2",
        readings.iter().all(|it| it.slowdown <= 2.0),
    );
}

fn measure() -> [Reading; 3] {
    let folder = tempfile::tempdir().unwrap();
    let authority = Authority::new("benchmark");
    let target = |number: usize| Target::new(&folder.path().join(number.to_string()), &authority);
    let targets: Vec<_> = (0..SIZES[2]).map(target).collect();
    let (lone, lone_reloader) = (target(SIZES[2]), Reloader::builder().build().unwrap());
    lone.register(&lone_reloader);

    let outside = Resources::now();
    let reloader = Reloader::builder().build().unwrap();
    targets[0].register(&reloader);
    let mut registered = 1;
    let readings = SIZES.map(|size| {
        let added = &targets[registered..size];
        registered = size;
        let resident = resident_kibibytes();
        let time = |target: &Target| {
            let start = Instant::now();
            target.register(&reloader);
            start.elapsed()
        };
        let mut times: Vec<_> = added.iter().map(time).collect();
        let kibibytes = (resident_kibibytes() - resident) / added.len() as f64;

        let turn = |turn: usize| {
            let target = &targets[turn * 7 % size];
            (
                target.time_rotation(&authority),
                lone.time_rotation(&authority),
            )
        };
        let (mut among_many, mut alone): (Vec<Duration>, Vec<Duration>) =
            (0..ROTATIONS).map(turn).unzip();
        let held = Resources::now();
        Reading {
            threads: held.threads - outside.threads,
            inotify_instances: held.inotify_instances - outside.inotify_instances,
            register_millis: percentile(&mut times, 50).as_secs_f64() * 1e3,
            kibibytes,
            slowdown: percentile(&mut among_many, 50).div_duration_f64(percentile(&mut alone, 50)),
        }
    });
    reloader.close().unwrap();
    lone_reloader.close().unwrap();
    readings
}

fn resident_kibibytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("RssAnon:"));
    let figure = line.and_then(|line| line.split_whitespace().nth(1));
    figure.unwrap().parse().unwrap()
}
