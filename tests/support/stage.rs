//! A folder, an authority and a reloader whose log is kept.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex};

use storewatch::{
    Bundle, BundleBuilder, ErrorCode, FileBuilder, Level, ReloadResult, Reloader, ReloaderBuilder,
    Store, WatchedFile,
};
use tempfile::TempDir;

use super::files::{put, replace};
use super::pki::{Authority, Identity};
use super::{DEADLINE, eventually};

pub struct Stage {
    pub reloader: Reloader,
    pub ca: Authority,
    log: Record<(Level, String)>,
    folder: TempDir,
}

impl Stage {
    pub fn new() -> Self {
        Self::with(Reloader::builder())
    }

    /// Nothing is noticed unless it is asked for.
    pub fn without_events() -> Self {
        Self::with(Reloader::builder().file_events(false))
    }

    pub fn with(builder: ReloaderBuilder) -> Self {
        let log = Record::new();
        let lines = log.clone();
        let builder = builder.logger(move |level, line| lines.push((level, line.to_owned())));
        Self {
            reloader: builder.build().unwrap(),
            ca: Authority::new("Test CA"),
            log,
            folder: TempDir::new().unwrap(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        put(&self.path(name), content)
    }

    /// A bundle about to follow a new PEM key store of this name, and that store's path.
    pub fn pem_bundle(&self, name: &str) -> (BundleBuilder, PathBuf) {
        let path = self.put(name, self.ca.issue().pem());
        (self.reloader.bundle(name).key_store(Store::at(&path)), path)
    }

    pub fn follow(&self, key_store: Store) -> Bundle {
        self.reloader
            .bundle("test")
            .key_store(key_store)
            .register()
            .unwrap()
    }

    pub fn follow_trust(&self, path: &Path) -> Bundle {
        self.reloader
            .bundle("test")
            .trust_store(Store::at(path))
            .register()
            .unwrap()
    }

    /// A watched file whose reload callback is running, and will be until the gate is opened.
    pub fn stuck_file(
        &self,
        set_up: impl FnOnce(FileBuilder) -> FileBuilder,
    ) -> (WatchedFile, Gate) {
        let (path, gate) = (self.put("stuck", "first"), Gate::default());
        let held = gate.clone();
        let file = set_up(self.reloader.file("stuck", &path)).on_reload(move |bytes| {
            if bytes != b"first" {
                held.pass();
            }
            Ok(())
        });
        let file = file.register().unwrap();
        replace(&path, "second");
        gate.await_arrival();
        (file, gate)
    }

    pub fn logged(&self, level: Level, part: &str) -> Vec<String> {
        let lines = self
            .log
            .all()
            .into_iter()
            .filter(|line| line.0 == level && line.1.contains(part));
        lines.map(|(_, line)| line).collect()
    }

    #[track_caller]
    pub fn await_log(&self, level: Level, part: &str) -> String {
        eventually(&format!("a {level} line with {part:?}"), || {
            !self.logged(level, part).is_empty()
        });
        self.logged(level, part).remove(0)
    }

    pub fn whole_log(&self) -> Vec<String> {
        self.log.all().into_iter().map(|(_, line)| line).collect()
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = self.reloader.close();
    }
}

#[track_caller]
pub fn await_served(bundle: &Bundle, identity: &Identity) {
    eventually("the new certificate is served", || {
        identity.is_in(&bundle.current())
    });
}

pub fn codes(results: storewatch::Result<Vec<ReloadResult>>) -> Vec<Option<ErrorCode>> {
    results
        .unwrap()
        .iter()
        .map(|result| result.error.as_ref().map(|error| error.code()))
        .collect()
}

/// What callbacks saw, in order.
pub struct Record<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone> Record<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, item: T) {
        self.0.lock().unwrap().push(item);
    }

    pub fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

impl<T> Clone for Record<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// Holds a callback up until the test lets it go.
#[derive(Clone, Default)]
pub struct Gate(Arc<(Mutex<GateState>, Condvar)>);

#[derive(Default)]
struct GateState {
    reached: bool,
    open: bool,
}

impl Gate {
    fn pass(&self) {
        let mut state = self.0.0.lock().unwrap();
        state.reached = true;
        drop(
            self.0
                .1
                .wait_timeout_while(state, 2 * DEADLINE, |state| !state.open),
        );
    }

    #[track_caller]
    fn await_arrival(&self) {
        eventually("the callback runs", || self.0.0.lock().unwrap().reached);
    }

    pub fn is_open(&self) -> bool {
        self.0.0.lock().unwrap().open
    }

    pub fn open(&self) {
        self.0.0.lock().unwrap().open = true;
        self.0.1.notify_all();
    }
}
