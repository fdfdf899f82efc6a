//! The public types. Each hands its calls to the runtime.

pub(crate) mod check;
pub(crate) mod store;
