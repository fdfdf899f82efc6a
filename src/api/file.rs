//! A plain file, such as a list of users, followed the way a PEM store is.

use std::fmt;
use std::sync::Arc;

use super::handle::Handle;
use super::registration::Registration;
use crate::engine::protocol::HookKind;
use crate::engine::status::{ReloadResult, Status};
use crate::error::Result;
use crate::runtime::hook::{CallbackResult, Hook};

/// A followed file whose bytes go to the host as they are.
///
/// Clones are the same file. It is followed until [`close`](Self::close), even with no clone left.
#[derive(Clone)]
pub struct WatchedFile(Handle);

impl WatchedFile {
    /// The name that it was registered under.
    pub fn name(&self) -> &str {
        &self.0.target.plan.name
    }

    /// A copy of the last good content.
    pub fn current(&self) -> Vec<u8> {
        self.0.target.current().plain().to_vec()
    }

    /// How it is doing. After a close, how it was doing then.
    pub fn status(&self) -> Status {
        self.0.status()
    }

    /// Checks the file now, and waits for the outcome.
    ///
    /// # Errors
    ///
    /// When it is closed, or in a callback. Refused content is a result, not an error.
    pub fn reload(&self) -> Result<Vec<ReloadResult>> {
        self.0.reload()
    }

    /// Stops following the file, as [`Bundle::close`](crate::Bundle::close) does.
    ///
    /// # Errors
    ///
    /// When the wait for a running callback runs out. The file is closed all the same.
    pub fn close(&self) -> Result<()> {
        self.0.close()
    }
}

impl fmt::Debug for WatchedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WatchedFile").field(&self.name()).finish()
    }
}

/// Describes a [`WatchedFile`]. Its methods work as those of [`BundleBuilder`](crate::BundleBuilder).
#[must_use]
pub struct FileBuilder(pub(super) Registration);

impl FileBuilder {
    /// Adds a check that refuses new content by failing.
    pub fn validate(
        mut self,
        check: impl Fn(&[u8]) -> CallbackResult + Send + Sync + 'static,
    ) -> Self {
        let hook = Hook::Callback(Arc::new(move |generation| check(generation.plain())));
        self.0.hooks.push((HookKind::Validator, hook));
        self
    }

    /// Adds a callback that gets each accepted content, the first during registration.
    pub fn on_reload(
        mut self,
        callback: impl Fn(&[u8]) -> CallbackResult + Send + Sync + 'static,
    ) -> Self {
        let hook = Hook::Callback(Arc::new(move |generation| callback(generation.plain())));
        self.0.listeners.push(hook);
        self
    }

    /// Keeps the reload callbacks from running on a standby, and has every promotion run them.
    pub fn primary_only(mut self) -> Self {
        self.0.primary_only = true;
        self
    }

    /// Reads the file and starts following it.
    ///
    /// # Errors
    ///
    /// When the file cannot be read, a callback fails, the name is taken, or in a callback.
    pub fn register(self) -> Result<WatchedFile> {
        self.0.register().map(WatchedFile)
    }
}

impl fmt::Debug for FileBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FileBuilder")
            .field(&self.0.plan.name)
            .finish()
    }
}
