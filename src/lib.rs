//! Reloads TLS key stores and trust stores from disk, and keeps the last good one in service.

mod check;
mod error;
mod store;
mod text;

pub use error::{Error, ErrorCode, Result};
pub use store::{Certificate, KeyEntry, RevocationList, StoreKind, TrustedEntry};
