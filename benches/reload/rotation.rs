//! Times one rename of a PEM key store, up to the moment at which its follower has the key.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{fs, thread};

use storewatch::{Bundle, Reloader, Store};

use crate::support::DEADLINE;
use crate::support::files::put;
use crate::support::pki::Authority;

/// Lets every thread go to sleep, as it would be at a real rotation.
const PAUSE: Duration = Duration::from_millis(3);

/// When a follower had loaded a store, and the leaf that it found.
pub type Arrival = (Instant, Vec<u8>);

pub struct Target {
    pub path: PathBuf,
    pub arrived: Sender<Arrival>,
    arrivals: Receiver<Arrival>,
}

impl Target {
    pub fn new(folder: &Path, authority: &Authority) -> Self {
        let (arrived, arrivals) = mpsc::channel();
        Self {
            path: put(&folder.join("server.pem"), authority.issue().pem()),
            arrived,
            arrivals,
        }
    }

    pub fn register(&self, reloader: &Reloader) -> Bundle {
        let arrived = self.arrived.clone();
        let bundle = reloader
            .bundle(&self.path.to_string_lossy())
            .key_store(Store::at(&self.path))
            .on_reload(move |generation| {
                let leaf = generation.keys()[0].leaf();
                Ok(arrived.send((Instant::now(), leaf.der().to_vec()))?)
            })
            .register();
        self.arrivals.try_iter().for_each(drop);
        bundle.unwrap()
    }

    pub fn time_rotation(&self, authority: &Authority) -> Duration {
        let identity = authority.issue();
        let staged = put(&self.path.with_extension("staged"), identity.pem());
        // Otherwise ext4 writes the file out inside the rename, which would swamp the rest.
        fs::File::open(&staged).unwrap().sync_all().unwrap();
        thread::sleep(PAUSE);

        let start = Instant::now();
        fs::rename(staged, &self.path).unwrap();
        let (end, leaf) = self.arrivals.recv_timeout(DEADLINE).unwrap();
        assert_eq!(leaf, identity.leaf_der);
        end - start
    }
}
