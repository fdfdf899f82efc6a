//! Reloads TLS key stores and trust stores from disk, and keeps the last good one in service.

mod check;
mod counters;
mod disk;
mod error;
#[cfg(fuzzing)]
pub mod fuzzing;
mod generation;
mod guard;
#[cfg(feature = "jni")]
mod jni;
mod reloader;
mod schedule;
mod snapshot;
mod source;
mod store;
mod text;
mod watch;

pub use counters::{Counters, Meter, counters};
pub use error::{Error, ErrorCode, Result};
pub use generation::{Generation, check};
pub use log::Level;
pub use reloader::{
    Bundle, BundleBuilder, CallbackResult, Driver, FileBuilder, ReloadResult, Reloader,
    ReloaderBuilder, Role, Status, Subscription, WatchedFile,
};
pub use source::Store;
pub use store::{Certificate, KeyEntry, RevocationList, StoreKind, TrustedEntry};
