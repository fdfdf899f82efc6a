//! What the library's threads do between refreshes, alone and beside a busy log.

use std::fs::{self, File};
use std::io::Write;
use std::thread;
use std::time::{Duration, Instant};

use storewatch::Reloader;

use crate::rotation::Target;
use crate::support::pki::Authority;
use crate::table::judged;

const SECONDS: u32 = 5;
const WRITES_A_SECOND: u32 = 10_000;
const LINE: &[u8] = b"INFO a line of an ordinary log\n";

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let reloader = Reloader::builder().build().unwrap();
    Target::new(folder.path(), &Authority::new("benchmark")).register(&reloader);
    thread::sleep(Duration::from_millis(200));

    let before = Usage::of_other_threads();
    thread::sleep(Duration::from_secs(SECONDS.into()));
    let wakes = Usage::of_other_threads().wakes - before.wakes;
    judged(
        &format!("Idle: timer wake-ups in {SECONDS} s"),
        wakes,
        "none",
        wakes == 0,
    );

    beside_log(File::create(folder.path().join("server.log")).unwrap());
    reloader.close().unwrap();
}

fn beside_log(mut log: File) {
    let before = Usage::of_other_threads();
    let start = Instant::now();
    for count in 0..SECONDS * WRITES_A_SECOND {
        // Sleeping is too coarse: it would bunch the writes, and their events would be merged.
        while start.elapsed() < Duration::from_secs(count.into()) / WRITES_A_SECOND {
            std::hint::spin_loop();
        }
        log.write_all(LINE).unwrap();
    }
    let used = Usage::of_other_threads().time - before.time;
    let percent = 100.0 * used.div_duration_f64(start.elapsed());
    judged(
        "Idle: beside 10,000 writes a second to a log",
        format!("{percent:.2}% of a core"),
        "under 1%",
        percent < 1.0,
    );
}

#[derive(Default)]
struct Usage {
    time: Duration,
    wakes: u64,
}

impl Usage {
    /// Every thread but the main one is the library's.
    fn of_other_threads() -> Self {
        let main = std::process::id().to_string();
        let threads = fs::read_dir("/proc/self/task").unwrap().flatten();
        let mut usage = Self::default();
        for thread in threads.filter(|thread| thread.file_name() != *main) {
            let line = fs::read_to_string(thread.path().join("schedstat")).unwrap();
            let fields: Vec<u64> = line.split_whitespace().flat_map(str::parse).collect();
            usage.time += Duration::from_nanos(fields[0]);
            // Any program's files in a folder above the store wake this one, which has no timer.
            let name = fs::read_to_string(thread.path().join("comm")).unwrap();
            if !name.starts_with("storewatch-poll") {
                usage.wakes += fields[2];
            }
        }
        assert!(usage.wakes > 0, "this kernel keeps no scheduler statistics");
        usage
    }
}
