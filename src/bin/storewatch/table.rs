//! The output for people. Each entry has its own rows, since a fingerprint fills a line by itself.

use std::io::{self, Result, Write};

use storewatch::{Certificate, Error, Generation};

use crate::text::{printable, timestamp};

pub fn write(out: &mut impl Write, generation: &Generation) -> Result<()> {
    for entry in generation.keys() {
        writeln!(out, "Key \"{}\"", printable(entry.alias()))?;
        chain(out, entry.leaf(), &entry.chain()[1..])?;
        writeln!(out)?;
    }
    for entry in generation.trusted() {
        writeln!(out, "Trusted \"{}\"", printable(entry.alias()))?;
        certificate(out, entry.certificate())?;
        writeln!(out)?;
    }
    for list in generation.revocation_lists() {
        writeln!(out, "Revocation list")?;
        row(out, "Issuer", list.issuer())?;
        row(out, "Issued", &timestamp(list.this_update()))?;
        row(
            out,
            "Lapses",
            &list.next_update().map(timestamp).unwrap_or_default(),
        )?;
        writeln!(out)?;
    }
    for warning in generation.warnings() {
        writeln!(out, "warning: {warning}")?;
    }
    writeln!(out, "Accepted.")
}

pub fn write_refusal(error: &Error) -> Result<()> {
    writeln!(io::stderr(), "error {}: {error}", error.code())
}

pub fn chain(out: &mut impl Write, leaf: &Certificate, issuers: &[Certificate]) -> Result<()> {
    certificate(out, leaf)?;
    issuers
        .iter()
        .try_for_each(|issuer| row(out, "Chain", issuer.subject()))
}

fn certificate(out: &mut impl Write, certificate: &Certificate) -> Result<()> {
    row(out, "Subject", certificate.subject())?;
    row(out, "Names", &certificate.names().join(", "))?;
    row(out, "Issuer", certificate.issuer())?;
    row(out, "Serial", &certificate.serial())?;
    row(out, "Expires", &timestamp(certificate.not_after()))?;
    row(out, "Fingerprint", &certificate.fingerprint())
}

pub fn row(out: &mut impl Write, heading: &str, value: &str) -> Result<()> {
    if value.is_empty() {
        return Ok(());
    }
    writeln!(out, "  {heading:<13}{}", printable(value))
}
