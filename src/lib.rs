//! Reloads TLS key stores and trust stores from disk, and keeps the last good one in service.
//!
//! A [`Reloader`] follows [`Bundle`]s of [`Store`]s. Each change that passes the checks becomes a
//! new [`Generation`]; one that does not is logged and counted, and changes nothing.
//!
//! # A server that follows its certificate
//!
//! ```no_run
//! use std::io::Write;
//! use std::net::TcpListener;
//!
//! use storewatch::tls::rustls::{ServerConnection, StreamOwned};
//! use storewatch::{Reloader, Store, tls};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let reloader = Reloader::builder().build()?;
//! let bundle = reloader
//!     .bundle("public")
//!     .key_store(Store::at("/etc/tls/tls.crt").key_file("/etc/tls/tls.key"))
//!     .register()?;
//! let configs = tls::server(&bundle).build()?;
//!
//! for socket in TcpListener::bind("127.0.0.1:8443")?.incoming() {
//!     let connection = ServerConnection::new(configs.current())?;
//!     if let Err(error) = StreamOwned::new(connection, socket?).write_all(b"hello\n") {
//!         eprintln!("{error}");
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! # Refusing a change
//!
//! A `validate` callback has the last word, on bundles and on plain files alike.
//!
//! ```
//! use storewatch::{ErrorCode, Reloader};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("users");
//! std::fs::write(&path, "admin,alice")?;
//! let reloader = Reloader::builder().build()?;
//! let users = reloader
//!     .file("users", &path)
//!     .validate(|content| match content.starts_with(b"admin") {
//!         true => Ok(()),
//!         false => Err("it would lock out the administrator".into()),
//!     })
//!     .register()?;
//!
//! std::fs::write(&path, "alice")?;
//! let refusal = users.reload()?.remove(0).error;
//! assert_eq!(refusal.map(|error| error.code()), Some(ErrorCode::Rejected));
//! assert_eq!(users.current(), b"admin,alice");
//! reloader.close()?;
//! # Ok(())
//! # }
//! ```
//!
//! # Features
//!
//! `c-api`, `cli` and `jni` are on by default, and build the C interface, the command and the Java
//! bridge. A Rust program needs none of them: set `default-features = false`.

// The core offers each edge what it needs, so dead code only shows when all of them are built.
#![cfg_attr(
    not(all(feature = "c-api", feature = "cli", feature = "jni")),
    allow(dead_code, unused_imports)
)]

mod api;
mod engine;
mod error;
#[cfg(feature = "c-api")]
mod ffi;
#[cfg(fuzzing)]
pub mod fuzzing;
mod guard;
#[cfg(feature = "jni")]
mod jni;
mod key_text;
mod material;
mod runtime;
mod sys;
mod text;
pub mod tls;

pub use api::bundle::{Bundle, BundleBuilder};
pub use api::check::{Check, check};
pub use api::driver::Driver;
pub use api::file::{FileBuilder, WatchedFile};
pub use api::reloader::{Reloader, ReloaderBuilder};
pub use api::store::Store;
pub use api::subscription::Subscription;
pub use engine::peers::{AuthorityPeers, PeerCertificate, Peers};
pub use engine::status::{Handover, HandoverStep, Inventory, ReloadResult, Role, Status};
pub use error::{Error, ErrorCode, Result};
pub use log::Level;
pub use material::admission::{PeerRefusal, RefusalReason};
pub use material::formats::{Certificate, KeyEntry, RevocationList, StoreKind, TrustedEntry};
pub use material::generation::Generation;
pub use material::usage::Usage;
pub use runtime::counters::{Counters, Meter, counters};
pub use runtime::hook::CallbackResult;
pub use runtime::peers::connection::Peer;

// The unit tests have the portable back end, so the tests of rotation are compiled into them too.
#[cfg(all(test, target_os = "linux"))]
extern crate self as storewatch;
#[cfg(all(test, target_os = "linux"))]
#[path = "../tests/portable/mod.rs"]
mod portable;
#[cfg(all(test, target_os = "linux"))]
#[path = "../tests/support/mod.rs"]
mod support;
