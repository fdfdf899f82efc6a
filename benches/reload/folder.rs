//! A trust store that is a folder of 150 and of 1,500 files.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use storewatch::{Reloader, Store};

use crate::support::files::{put, replace};
use crate::support::pki::Authority;
use crate::table::{judged, millis, percentile, row};

const SIZES: [usize; 2] = [150, 1500];
const TURNS: usize = 21;

pub fn run() {
    let folders = SIZES.map(|size| {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..size {
            let authority = Authority::new(&format!("Authority {number}"));
            put(
                &folder.path().join(format!("{number}.pem")),
                authority.pem(),
            );
        }
        folder
    });
    let turns: Vec<_> = (0..TURNS)
        .map(|_| folders.each_ref().map(|folder| time(folder.path())))
        .collect();
    for (step, name) in ["registering", "one changed file"].into_iter().enumerate() {
        let [small, large] = [0, 1].map(|size| {
            let mut times: Vec<_> = turns.iter().map(|turn| turn[size][step]).collect();
            percentile(&mut times, 50)
        });
        let measure = format!("Folders of 150 and 1,500 files: {name}");
        row(&measure, format!("{}, {}", millis(small), millis(large)));
        let ratio = large.div_duration_f64(small);
        let figure = format!("{ratio:.1}");
        judged(
            &format!("{measure}, ratio"),
            figure,
            "at most 10",
            ratio <= 10.0,
        );
    }
}

/// How long the folder takes to register, and a file that is renamed into it to be served.
fn time(folder: &Path) -> [Duration; 2] {
    let reloader = Reloader::builder().build().unwrap();
    let (served, generations) = mpsc::channel();
    let bundle = reloader.bundle("folder").trust_store(Store::at(folder));
    let bundle = bundle.on_reload(move |_| Ok(served.send(Instant::now())?));
    let changed = Authority::new("Changed").pem();

    let start = Instant::now();
    bundle.register().unwrap();
    let registering = generations.recv().unwrap() - start;
    let start = Instant::now();
    replace(&folder.join("0.pem"), changed);
    let changing = generations.recv().unwrap() - start;
    reloader.close().unwrap();
    [registering, changing]
}
