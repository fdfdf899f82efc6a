//! Which revocation lists are in force, and whom they turn away. Every TLS stack asks this.

mod anchors;
mod decision;
mod in_force;
mod rejection;
mod succession;

pub(super) use self::anchors::Anchors;
pub(crate) use self::decision::{Required, Revocations};
pub(super) use self::in_force::{InForce, Standing};
pub(crate) use self::rejection::Reason;
