//! A PEM rotation beside the least that any reloader must do, and the cost of reading the result.

use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

use notify::event::{ModifyKind, RenameMode};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use storewatch::{Bundle, Reloader};

use crate::rotation::Target;
use crate::support::pki::Authority;
use crate::table::{judged, millis, percentile, row};

const ROTATIONS: usize = 1000;
const READS: u32 = 10_000_000;

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let authority = Authority::new("benchmark");
    let [own, bare] = ["own", "bare"].map(|it| Target::new(&folder.path().join(it), &authority));
    let reloader = Reloader::builder().build().unwrap();
    let bundle = own.register(&reloader);
    let _watcher = follow_barely(&bare);

    let turn = |_| {
        (
            own.time_rotation(&authority),
            bare.time_rotation(&authority),
        )
    };
    let (mut own, mut bare): (Vec<_>, Vec<_>) = (0..ROTATIONS).map(turn).unzip();
    let (median, floor) = (percentile(&mut own, 50), percentile(&mut bare, 50));
    let (ratio, tail) = (median.div_duration_f64(floor), percentile(&mut own, 99));
    row("PEM rotation: storewatch", millis(median));
    row(
        "PEM rotation: bare event, parse and key load",
        millis(floor),
    );
    judged(
        "PEM rotation: to the bare event",
        format!("{ratio:.2}"),
        "at most 3",
        ratio <= 3.0,
    );
    judged(
        "PEM rotation: 99th percentile",
        millis(tail),
        "under 5 ms",
        tail < Duration::from_millis(5),
    );
    row(
        "PEM rotation: 99th percentile of the bare event",
        millis(percentile(&mut bare, 99)),
    );

    current_generation(&bundle);
    reloader.close().unwrap();
}

/// One watch, and the key loaded on notify's own thread with no check at all.
fn follow_barely(target: &Target) -> RecommendedWatcher {
    let (path, arrived) = (target.path.clone(), target.arrived.clone());
    let handler = move |event: notify::Result<Event>| {
        if event.unwrap().kind != EventKind::Modify(ModifyKind::Name(RenameMode::To)) {
            return;
        }
        let pem = fs::read(&path).unwrap();
        let chain: Vec<_> = CertificateDer::pem_slice_iter(&pem).flatten().collect();
        black_box(any_supported_type(&PrivateKeyDer::from_pem_slice(&pem).unwrap()).unwrap());
        arrived.send((Instant::now(), chain[0].to_vec())).unwrap();
    };
    let config = Config::default().with_event_kinds(EventKindMask::MODIFY_NAME);
    let mut watcher = RecommendedWatcher::new(handler, config).unwrap();
    let folder = target.path.parent().unwrap();
    watcher.watch(folder, RecursiveMode::NonRecursive).unwrap();
    watcher
}

fn current_generation(bundle: &Bundle) {
    let start = Instant::now();
    for _ in 0..READS {
        black_box(bundle.current());
    }
    let nanos = start.elapsed().as_secs_f64() * 1e9 / f64::from(READS);
    row("`bundle.current()` in Rust: time", format!("{nanos:.1} ns"));
}
