//! The readers, the checks and the command line, on stores that the real tools write.
//!
//! These need `openssl` (3.0 or later) and `java` on the path. Those that need `nginx`, `promtool` or
//! a user namespace are passed over without it, unless `REQUIRE_TOOLS` is set.

mod asn1;
mod checks;
mod cli;
mod exec;
mod folders;
mod gate;
mod jvm;
mod lab;
mod limits;
mod lists;
mod manual;
mod nginx;
mod oddities;
mod pem;
mod pkcs12;
mod pki;
mod probe;
mod properties;
mod secrets;
mod servers;
mod watch;
