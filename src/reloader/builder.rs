//! The settings of a reloader, and putting one together.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use log::Level;
use parking_lot::{Condvar, Mutex};
use rustix::event::{EventfdFlags, eventfd};

use super::crew::{self, Crew};
use super::host::{Host, Logger};
use super::roles::Roles;
use super::state::{Shared, State};
use super::{Driver, Reloader};
use crate::schedule::DAY;
use crate::sys::watch::Watches;
use crate::{Error, ErrorCode, Result, counters};

const SHORTEST_WINDOW: Duration = Duration::from_millis(100);

/// Describes a [`Reloader`].
#[must_use]
pub struct ReloaderBuilder {
    window: Duration,
    file_events: bool,
    timeout: Duration,
    logger: Logger,
}

impl ReloaderBuilder {
    pub(super) fn new() -> Self {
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
        reloader.shared.state.lock().host.dedicated_drivers += 1;
        let thread = crew::spawn("storewatch-call", &reloader.shared, move |_| {
            driver.run_until_closed()
        })?;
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
        let bell = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK).map_err(|cause| {
            let message =
                format!("cannot open a descriptor: {cause}. Raise the limit on open files.");
            Error::new(ErrorCode::Unavailable, message)
        })?;
        let bell = Arc::new(bell);
        counters::start();

        let state = State {
            closed: false,
            window: self.window,
            slots: BTreeMap::new(),
            labels: HashSet::new(),
            lost_events_at: None,
            roles: Roles::new(),
            crew: Crew::new(),
            host: Host::new(self.logger, Arc::clone(&bell)),
        };
        let shared = Arc::new_cyclic(|shared: &Weak<Shared>| Shared {
            state: Mutex::new(state),
            progress: Condvar::new(),
            timeout: self.timeout.min(DAY),
            watches: self.file_events.then(|| watches(shared.clone())),
        });
        Ok((
            Reloader {
                shared: Arc::clone(&shared),
            },
            Driver { shared, bell },
        ))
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

fn watches(shared: Weak<Shared>) -> Watches {
    Watches::new(Arc::new(move |followers, change| {
        if let Some(shared) = shared.upgrade() {
            shared.state.lock().on_change(followers, change);
        }
    }))
}

pub(super) fn check_window(window: Duration) -> Result<()> {
    if window < SHORTEST_WINDOW {
        let message =
            format!("a refresh window of {window:?} is too short. Choose at least 100 ms.");
        return Err(Error::new(ErrorCode::InvalidArgument, message));
    }
    Ok(())
}
