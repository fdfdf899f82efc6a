//! A reloader, and its settings.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use log::Level;

use super::bundle::BundleBuilder;
use super::driver::Driver;
use super::file::FileBuilder;
use super::registration::Registration;
use super::store::Store;
use super::subscription::Subscription;
use crate::engine::protocol::{Event, Goal};
use crate::engine::schedule::DAY;
use crate::engine::status::{ReloadResult, Role};
use crate::error::{Error, ErrorCode, Result};
use crate::material::formats::StoreKind;
use crate::runtime::hook::{CallbackResult, Hook, Logger};
use crate::runtime::shared::Shared;
use crate::runtime::state::State;
use crate::runtime::{host, lifecycle, prometheus};
use crate::sys::thread;
use crate::sys::waker::Waker;

const SHORTEST_WINDOW: Duration = Duration::from_millis(100);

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
        registration.stores.insert(StoreKind::File, Store::at(path));
        FileBuilder(registration)
    }

    /// Checks every file now, and waits for the outcome of each store.
    ///
    /// # Errors
    ///
    /// When the reloader is closed, or in a callback. A refused store is a result, not an error.
    pub fn reload(&self) -> Result<Vec<ReloadResult>> {
        host::request(&self.shared, "reload", Goal::Reload(None))
    }

    /// Does what [`Bundle::force_reload`](crate::Bundle::force_reload) does, for every file.
    ///
    /// # Errors
    ///
    /// When the reloader is closed, or in a callback.
    pub fn force_reload(&self) -> Result<Vec<ReloadResult>> {
        host::request(&self.shared, "force_reload", Goal::ForceReload(None))
    }

    /// The role now. It is already primary while a promotion runs its callbacks.
    pub fn role(&self) -> Role {
        self.shared.state.lock().engine.role()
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
        host::request(&self.shared, "promote", Goal::Promote)
    }

    /// Becomes a standby. On return, no primary-only callback is running or will start.
    ///
    /// # Errors
    ///
    /// When a role callback fails or a wait runs out. Also when closed, or in a callback.
    pub fn demote(&self) -> Result<()> {
        host::request(&self.shared, "demote", Goal::Demote).map(drop)
    }

    /// Adds a callback for each change of role. At a promotion it runs after the primary-only ones.
    pub fn on_role_change(
        &self,
        callback: impl Fn(Role) -> CallbackResult + Send + Sync + 'static,
    ) -> Subscription {
        let hook = self.shared.keep(Hook::Role(Arc::new(callback)));
        self.shared.send(Event::AddRoleHook(hook));
        Subscription::new(&self.shared, None, hook)
    }

    /// The longest time between two readings of a file.
    pub fn refresh_window(&self) -> Duration {
        self.shared.state.lock().engine.window()
    }

    /// Changes the refresh window, also for the wait that is under way.
    ///
    /// # Errors
    ///
    /// When it is under 100 ms. Nothing changes then.
    pub fn set_refresh_window(&self, window: Duration) -> Result<()> {
        check_window(window)?;
        self.shared.send(Event::SetWindow(window));
        Ok(())
    }

    /// False when file events are switched off, or when some file cannot be watched.
    pub fn events_working(&self) -> bool {
        let engine = &self.shared.state.lock().engine;
        self.shared.watches.is_some() && !engine.is_closed() && engine.is_all_watched()
    }

    /// How long ago the least recently checked file was checked; zero with nothing to check.
    pub fn last_check_age(&self) -> Duration {
        let oldest = self.shared.state.lock().engine.oldest_scan();
        oldest.map(|time| time.elapsed()).unwrap_or_default()
    }

    /// The metrics of the reloader, its bundles and its files, in Prometheus's text format 0.0.4.
    ///
    /// They have the names that the shipped alerts use. `name` becomes the label `reloader`.
    pub fn prometheus_text(&self, name: &str) -> String {
        let summary = prometheus::Summary {
            name,
            role: self.role(),
            events_working: self.events_working(),
            refresh_window: self.refresh_window(),
            last_check_age: self.last_check_age(),
        };
        prometheus::text(&self.shared, &summary)
    }

    /// Closes every bundle and file, and ends the threads. It may be repeated.
    ///
    /// Outside a callback, it waits until the running callbacks have returned.
    ///
    /// # Errors
    ///
    /// When that wait runs out. The reloader is closed all the same.
    pub fn close(&self) -> Result<()> {
        lifecycle::close(&self.shared, None)
    }

    /// False once the thread for callbacks has nothing left to do but end.
    #[cfg(feature = "c-api")]
    pub(crate) fn is_driven(&self) -> bool {
        self.shared.state.lock().engine.has_driver()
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

/// Describes a [`Reloader`].
#[must_use]
pub struct ReloaderBuilder {
    window: Duration,
    file_events: bool,
    timeout: Duration,
    logger: Logger,
}

impl ReloaderBuilder {
    fn new() -> Self {
        Self {
            window: Duration::from_secs(300),
            file_events: true,
            timeout: Duration::from_secs(30),
            logger: Arc::new(|level, message| log::log!(target: "storewatch", level, "{message}")),
        }
    }

    /// Every file is read and compared at least this often, whatever the events say.
    /// Five minutes unless set, and at least 100 ms.
    pub fn refresh_window(mut self, window: Duration) -> Self {
        self.window = window;
        self
    }

    /// With false, only the refresh window and explicit reloads find changes.
    pub fn file_events(mut self, enabled: bool) -> Self {
        self.file_events = enabled;
        self
    }

    /// The bound on each wait for a read or a callback. Thirty seconds unless set.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Takes the log lines in place of the `log` crate. It runs where callbacks do, under their rules.
    pub fn logger(mut self, logger: impl Fn(Level, &str) + Send + Sync + 'static) -> Self {
        self.logger = Arc::new(logger);
        self
    }

    /// Builds a reloader that starts a thread for its callbacks.
    ///
    /// # Errors
    ///
    /// When a setting is out of range, or no thread or descriptor can be had.
    pub fn build(self) -> Result<Reloader> {
        self.build_with_thread().map(|(reloader, _)| reloader)
    }

    pub(crate) fn build_with_thread(self) -> Result<(Reloader, JoinHandle<()>)> {
        let (reloader, driver) = self.build_polled()?;
        // Counted from now, so that even the first reload and an early close can rely on it.
        reloader.shared.send(Event::DriverStarted);
        let thread = thread::spawn("storewatch-call", move || driver.run_until_closed())?;
        Ok((reloader, thread))
    }

    /// Builds a reloader whose callbacks run where the host runs the [`Driver`].
    ///
    /// # Errors
    ///
    /// When a setting is out of range, or no descriptor can be had.
    pub fn build_polled(self) -> Result<(Reloader, Driver)> {
        check_window(self.window)?;
        if self.timeout.is_zero() {
            return Err(Error::new(
                ErrorCode::InvalidArgument,
                "the timeout is zero. Choose a longer one.",
            ));
        }
        let waker = Arc::new(Waker::new()?);
        let timeout = self.timeout.min(DAY);
        let state = State::new(self.window, timeout, self.logger, Arc::clone(&waker));
        let shared = Shared::new(state, self.file_events);
        let driver = Driver {
            shared: Arc::clone(&shared),
            waker,
        };
        Ok((Reloader { shared }, driver))
    }
}

impl fmt::Debug for ReloaderBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReloaderBuilder")
            .field("refresh_window", &self.window)
            .field("file_events", &self.file_events)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

fn check_window(window: Duration) -> Result<()> {
    if window < SHORTEST_WINDOW {
        let message =
            format!("a refresh window of {window:?} is too short. Choose at least 100 ms.");
        return Err(Error::new(ErrorCode::InvalidArgument, message));
    }
    Ok(())
}
