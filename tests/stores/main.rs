//! The readers, the checks and the command line, on stores that the real tools write.
//!
//! These need `openssl` (3.0 or later) and `java` on the path.

mod asn1;
mod checks;
mod cli;
mod folders;
mod gate;
mod jvm;
mod lab;
mod limits;
mod lists;
mod oddities;
mod pem;
mod pkcs12;
mod pki;
mod properties;
mod secrets;
