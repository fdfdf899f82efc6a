//! What the TLS stacks and the JVM ask of a generation, which the public interface does not show.

mod hosts;
#[path = "../../../tests/stores/pki.rs"]
#[allow(dead_code, reason = "the black-box tests use the rest")]
pub(crate) mod pki;
mod renewals;
mod requirements;
mod revocation;
pub(crate) mod support;
