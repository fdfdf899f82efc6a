//! The watches of one reloader. Their descriptors and thread exist only while a path is followed.

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;

use super::listener::Listener;
use super::walk;
use crate::sys::watch::change::{Follower, Sink, Unwatched};

/// The sink runs under the lock of the watches, so call them with no lock that it takes.
pub(crate) struct Watches {
    sink: Sink,
    running: Mutex<Option<(Arc<Listener>, JoinHandle<()>)>>,
}

impl Watches {
    pub fn new(sink: Sink) -> Self {
        let running = Mutex::new(None);
        Self { sink, running }
    }

    /// Watches every name that the absolute `path` now goes through, and the file at its end or the
    /// files of the folder there. After an error, some changes will not be heard.
    pub fn follow(&self, entry: u64, path: &Path) -> Result<(), Unwatched> {
        let path = path.into();
        let follower = Follower { entry, path };
        walk::follow(&*self.listener_for(&follower)?, &follower)
    }

    /// Stops following the entry's paths.
    pub fn forget(&self, entry: u64) {
        let Some(listener) = self.running.lock().as_ref().map(|it| Arc::clone(&it.0)) else {
            return;
        };
        listener.unsubscribe(|table| table.forget(entry));

        let unused = (self.running.lock()).take_if(|(it, _)| it.table.lock().is_unused());
        if let Some((listener, thread)) = unused {
            listener.stop();
            let _ = thread.join();
        }
    }

    fn listener_for(&self, follower: &Follower) -> Result<Arc<Listener>, Unwatched> {
        let mut running = self.running.lock();
        let (listener, _) = match &mut *running {
            Some(running) => running,
            none => none.insert(Listener::start(Arc::clone(&self.sink))?),
        };
        listener.table.lock().enter(follower);
        Ok(Arc::clone(listener))
    }
}

impl Drop for Watches {
    fn drop(&mut self) {
        // Not joined, because the sink may have dropped this on that very thread.
        if let Some((listener, _)) = self.running.get_mut() {
            listener.stop();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;
    use crate::sys::watch::Change;

    #[test]
    fn a_close_is_heard_though_the_path_led_nowhere_meanwhile() {
        let (sender, changes) = mpsc::channel();
        let watches = Watches::new(Arc::new(move |_, change| _ = sender.send(change)));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let writer = fs::File::create(&path).unwrap();
        watches.follow(1, &path).unwrap();

        fs::rename(&path, folder.path().join("aside")).unwrap();
        watches.follow(1, &path).unwrap();
        drop(writer);
        let mut heard = std::iter::from_fn(|| changes.recv_timeout(Duration::from_secs(30)).ok());
        assert!(heard.any(|change| change == Change::Closed));
    }
}
