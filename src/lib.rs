//! Reloads TLS key stores and trust stores from disk, and keeps the last good one in service.

mod error;
mod text;

pub use error::{Error, ErrorCode, Result};
