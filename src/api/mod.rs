//! The public types. Each hands its calls to the runtime.

pub(crate) mod bundle;
pub(crate) mod check;
pub(crate) mod driver;
pub(crate) mod file;
mod handle;
mod registration;
pub(crate) mod reloader;
pub(crate) mod store;
pub(crate) mod subscription;
