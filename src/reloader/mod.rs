//! Ties watches, schedules, readers and the host's callbacks together.
//!
//! A look starts on a worker (`look`) and, if it finds anything, ends on a host thread (`decide`).

mod builder;
mod bundle;
mod callbacks;
mod crew;
mod decide;
mod driver;
mod entry;
mod file;
mod host;
mod lifecycle;
mod look;
mod report;
mod requests;
mod roles;
mod state;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use builder::ReloaderBuilder;
pub use bundle::{Bundle, BundleBuilder, Status};
pub use callbacks::{CallbackResult, Subscription};
pub use driver::Driver;
pub use file::{FileBuilder, WatchedFile};
use lifecycle::Registration;
pub use requests::ReloadResult;
pub use roles::Role;
use state::Shared;

use crate::schedule::Trigger;
use crate::{Result, Store, StoreKind};

/// Follows any number of bundles and plain files.
///
/// Clones are the same reloader. It runs until [`close`](Self::close), even with no clone left.
///
/// Callbacks run on the driver's thread, or on a thread that is inside `register`, `on_reload`,
/// `reload`, `promote` or `demote`. Those of one bundle never overlap, and no lock is held.
#[derive(Clone)]
pub struct Reloader {
    shared: Arc<Shared>,
}

impl Reloader {
    /// Starts describing a reloader.
    pub fn builder() -> ReloaderBuilder {
        ReloaderBuilder::new()
    }

    /// Starts describing a bundle. No two open bundles of a reloader have the same name.
    pub fn bundle(&self, name: &str) -> BundleBuilder {
        BundleBuilder(Registration::new(&self.shared, "bundle", name))
    }

    /// Starts describing a watched file. No two open files of a reloader have the same name.
    pub fn file(&self, name: &str, path: impl Into<PathBuf>) -> FileBuilder {
        let mut registration = Registration::new(&self.shared, "file", name);
        registration.set_store(StoreKind::File, Store::at(path));
        FileBuilder(registration)
    }

    /// Checks every file now, and waits for the outcome of each store.
    ///
    /// # Errors
    ///
    /// When the reloader is closed, or in a callback. A refused store is a result, not an error.
    pub fn reload(&self) -> Result<Vec<ReloadResult>> {
        self.shared.reload_all(Trigger::Manual)
    }

    /// The role now. It is already primary while a promotion runs its callbacks.
    pub fn role(&self) -> Role {
        self.shared.state.lock().roles.role
    }

    /// Reads every file, gives each primary-only callback the newest good content, and becomes a
    /// primary. Call it before opening any port.
    ///
    /// A store that is refused or not read in time is in the results, and its last good content is used.
    ///
    /// # Errors
    ///
    /// When a primary-only or role callback fails. The role is then standby, and if some callback
    /// had already succeeded, the role callbacks are told so. Also when closed, or in a callback.
    pub fn promote(&self) -> Result<Vec<ReloadResult>> {
        self.shared.promote()
    }

    /// Becomes a standby. On return, no primary-only callback is running or will start.
    ///
    /// # Errors
    ///
    /// When a role callback fails or a wait runs out. Also when closed, or in a callback.
    pub fn demote(&self) -> Result<()> {
        self.shared.demote()
    }

    /// Adds a callback for each change of role. At a promotion it runs after the primary-only ones.
    pub fn on_role_change(
        &self,
        callback: impl Fn(Role) -> CallbackResult + Send + Sync + 'static,
    ) -> Subscription {
        let id = state::next_id();
        let mut state = self.shared.state.lock();
        if !state.closed {
            state.roles.callbacks.insert(id, Arc::new(callback));
        }
        self.shared.subscription(None, id)
    }

    /// The longest time between two readings of a file.
    pub fn refresh_window(&self) -> Duration {
        self.shared.state.lock().window
    }

    /// Changes the refresh window, also for the wait that is under way.
    ///
    /// # Errors
    ///
    /// When it is under 100 ms. Nothing changes then.
    pub fn set_refresh_window(&self, window: Duration) -> Result<()> {
        builder::check_window(window)?;
        let mut state = self.shared.state.lock();
        state.window = window;
        let ids: Vec<_> = state.slots.keys().copied().collect();
        ids.into_iter().for_each(|id| state.advance(id));
        Ok(())
    }

    /// False when file events are switched off, or when some file cannot be watched.
    pub fn events_working(&self) -> bool {
        let state = self.shared.state.lock();
        let all_watched = state.slots.values().all(|slot| slot.unwatched.is_none());
        self.shared.watches.is_some() && !state.closed && all_watched
    }

    /// How long ago the least recently checked file was checked; zero with nothing to check.
    pub fn last_check_age(&self) -> Duration {
        let state = self.shared.state.lock();
        let oldest = state
            .slots
            .values()
            .map(|slot| slot.schedule.finished_at())
            .min();
        oldest.map(|time| time.elapsed()).unwrap_or_default()
    }

    /// Closes every bundle and file, and ends the threads. It may be repeated.
    ///
    /// Outside a callback, it waits until the running callbacks have returned.
    ///
    /// # Errors
    ///
    /// When that wait runs out. The reloader is closed all the same.
    pub fn close(&self) -> Result<()> {
        self.shared.close()
    }

    /// False once the thread for callbacks has nothing left to do but end.
    #[cfg(feature = "c-api")]
    pub(crate) fn is_driven(&self) -> bool {
        self.shared.state.lock().host.dedicated_drivers > 0
    }
}

impl fmt::Debug for Reloader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reloader")
            .field("role", &self.role())
            .field("refresh_window", &self.refresh_window())
            .finish_non_exhaustive()
    }
}
