//! The host's code, in the forms in which the runtime calls it.

use std::collections::HashMap;
use std::sync::Arc;

use log::Level;

use crate::engine::protocol::{Call, Duty, HookId};
use crate::engine::status::Role;
use crate::error::{ErrorCode, Result};
use crate::guard;
use crate::material::generation::Generation;

/// What a callback returns. An error or a panic refuses the candidate, or fails the callback.
pub type CallbackResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// How a TLS stack takes part in putting a generation into service.
pub(crate) trait Installer: Send + Sync {
    /// Builds the TLS context, and changes nothing that a peer can see.
    ///
    /// An error refuses the candidate. If its code is `Unavailable` the host is at fault, so it
    /// counts at once and is tried again. After a failed commit, this may be given the generation
    /// that is in service.
    fn prepare(&self, candidate: &Generation) -> Result<Commit>;
}

impl<F: Fn(&Generation) -> Result<Commit> + Send + Sync> Installer for F {
    fn prepare(&self, candidate: &Generation) -> Result<Commit> {
        self(candidate)
    }
}

/// Swaps a prepared context in. It is dropped uncalled if the candidate is refused after all.
pub(crate) type Commit = Box<dyn Fn() -> Result<()> + Send + Sync>;

pub(crate) type Logger = Arc<dyn Fn(Level, &str) + Send + Sync>;

/// Dropping one runs the host's code, so that is never done under the lock.
#[derive(Clone)]
pub(crate) enum Hook {
    Installer(Arc<dyn Installer>),
    Callback(Arc<dyn Fn(&Generation) -> CallbackResult + Send + Sync>),
    Role(Arc<dyn Fn(Role) -> CallbackResult + Send + Sync>),
    Logger(Logger),
}

impl Hook {
    /// `prepared` keeps each installer's context from its `Prepare` to its `Commit`.
    pub fn call(self, call: Call, prepared: &mut HashMap<HookId, Commit>) -> Result<()> {
        match (self, call) {
            (Self::Installer(installer), Call::Hook(id, Duty::Prepare, candidate)) => {
                prepared.insert(id, guard::internal(|| installer.prepare(&candidate))?);
                Ok(())
            }
            (Self::Installer(_), Call::Hook(id, ..)) => {
                guard::internal(|| prepared.remove(&id).expect("a commit follows its prepare")())
            }
            (Self::Callback(check), Call::Hook(_, Duty::Validate, candidate)) => {
                guard::callback(ErrorCode::Rejected, || check(&candidate))
            }
            (Self::Callback(listener), Call::Hook(_, _, generation)) => {
                guard::callback(ErrorCode::CallbackFailed, || listener(&generation))
            }
            (Self::Role(listener), Call::Role(_, role)) => {
                guard::callback(ErrorCode::CallbackFailed, || listener(role))
            }
            (Self::Logger(logger), Call::Log(lines)) => {
                for (level, line) in lines {
                    // There is nowhere to tell of a logger that fails.
                    let _ = guard::panics(|| logger(level, &line));
                }
                Ok(())
            }
            _ => unreachable!("a hook is only given its own kind of call"),
        }
    }
}
