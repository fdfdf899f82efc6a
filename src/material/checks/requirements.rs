//! What the caller demands of every key store, whatever is in service.

use std::fmt;
use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use rustls::pki_types::{CertificateDer, UnixTime};
use webpki::{EndEntityCert, ExtendedKeyUsageValidator, KeyPurposeIdIter};

use super::chains;
use super::review::Change;
use crate::error::{Error, ErrorCode, Result};
use crate::material::formats::{Certificate, KeyEntry, listing};
use crate::material::path::Path;
use crate::material::server_names::ServerNames;
use crate::material::usage::Usage;
use crate::text::timestamp;

/// Some key must have each name and each usage, and every key must meet the rest.
pub(super) fn check(change: Change<'_>) -> Result<()> {
    let (required, keys) = (&change.rules.required, change.candidate.keys());
    names(keys, &required.names)?;
    for usage in Usage::ALL
        .into_iter()
        .filter(|&it| required.usages.contains(it))
    {
        if !keys.iter().any(|entry| entry.leaf().allows(usage)) {
            return Err(unmet(format_args!(
                "certificate {} lacks the required extended key usage {usage}. Have it issued with that usage.",
                titles(keys)
            )));
        }
    }
    if let Some(duration) = required.valid_for {
        for path in change.paths {
            lasts(path, duration, change.now)?;
        }
    }
    verified_chains(change)
}

pub(super) fn verified_chains(change: Change<'_>) -> Result<()> {
    if !change.rules.required.verified_chain {
        return Ok(());
    }
    for (entry, path) in change.candidate.keys().iter().zip(change.paths) {
        if let Some(fault) = verification_fault(change, entry, path) {
            let name = entry.leaf().title();
            return Err(unmet(format_args!(
                "the chain of certificate {name} does not verify: {fault}"
            )));
        }
    }
    Ok(())
}

fn names(keys: &[KeyEntry], required: &[String]) -> Result<()> {
    if required.is_empty() {
        return Ok(());
    }
    if required.iter().any(String::is_empty) {
        return Err(unmet(
            "no certificate is valid for the empty name that is required. Give the host's name.",
        ));
    }
    let hosts = ServerNames::of(keys);
    let present = || keys.iter().flat_map(|entry| entry.leaf().names());
    let is_listed = |name: &str| present().any(|it| it == name);
    let is_present = |name: &str| match name.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => {
            let mut addresses = keys.iter().flat_map(|entry| entry.leaf().addresses());
            addresses.any(|it| it.parse() == Ok(address))
        }
        // A URI or a mail address.
        Err(_) if name.contains([':', '@']) => is_listed(name),
        Err(_) => !hosts.keys_for(name).is_empty(),
    };
    let missing: Vec<_> = required.iter().filter(|name| !is_present(name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let hint = match missing.iter().any(|name| is_listed(name)) {
        true => ", each address as IP: and each host name as DNS:",
        false => "",
    };
    Err(unmet(format_args!(
        "certificate {} is not valid for {}; its alternative names are [{}]. \
         Have it issued with the required names{hint}.",
        titles(keys),
        listing(missing),
        listing(present())
    )))
}

fn lasts(path: &Path, duration: Duration, now: SystemTime) -> Result<()> {
    let ends_too_soon = |it: &&Certificate| {
        !it.not_after()
            .duration_since(now)
            .is_ok_and(|left| left >= duration)
    };
    match path.certificates().iter().find(ends_too_soon) {
        Some(certificate) => Err(unmet(format_args!(
            "certificate {} expires on {}, which is sooner than required. Install a renewed one.",
            certificate.title(),
            timestamp(certificate.not_after())
        ))),
        None => Ok(()),
    }
}

fn verification_fault(change: Change<'_>, entry: &KeyEntry, path: &Path) -> Option<String> {
    let Change {
        revocations, now, ..
    } = change;
    let certificates = path.certificates();
    if !path.is_trusted() {
        return chains::wrong_signature(entry, path).or_else(|| {
            Some(format!(
                "neither it nor the trust store has the authority {} that signed {}. \
                 Add the missing intermediate to the key store, or the root to the trust store.",
                path.top().issuer(),
                path.top().title()
            ))
        });
    }
    // A path goes by the name alone where it cannot tell who made a signature.
    let mut steps = certificates.iter().zip(&certificates[1..]);
    if let Some((below, _)) = steps.find(|(below, above)| !below.is_signed_by(above)) {
        return Some(format!(
            "the signature on {} is of a type that cannot be checked. \
             Have it signed with RSA or ECDSA and SHA-256, or with Ed25519.",
            below.title()
        ));
    }
    let is_revoked = |it: &&Certificate| {
        change.distrusted.contains(it) || revocations.revokes(it, entry.chain(), now)
    };
    let revoked = certificates.iter().find(is_revoked).map(chains::revoked);
    let dates = || {
        certificates
            .iter()
            .find_map(|it| chains::wrong_date(it, now))
    };
    revoked
        .or_else(dates)
        .or_else(|| broken_constraint(certificates, now))
}

/// Has webpki verify the path, for the limits that authorities put on what is below them.
fn broken_constraint(path: &[Certificate], now: SystemTime) -> Option<String> {
    use webpki::Error::{EndEntityUsedAsCa, NameConstraintViolation, PathLenConstraintViolated};

    let [leaf, between @ .., anchor] = path else {
        return None;
    };
    let der = |it| CertificateDer::from(Certificate::der(it));
    let (leaf, anchor, intermediates) = (
        der(leaf),
        der(anchor),
        between.iter().map(der).collect::<Vec<_>>(),
    );
    let verify = || {
        let anchors = [webpki::anchor_from_trusted_cert(&anchor)?];
        let time = UnixTime::since_unix_epoch(
            now.duration_since(SystemTime::UNIX_EPOCH)
                .unwrap_or_default(),
        );
        let leaf = EndEntityCert::try_from(&leaf)?;
        let algorithms = webpki::ALL_VERIFICATION_ALGS;
        leaf.verify_for_usage(
            algorithms,
            &anchors,
            &intermediates,
            time,
            AnyUsage,
            None,
            None,
        )
        .map(drop)
    };
    let cause = match verify() {
        Ok(()) => return None,
        Err(NameConstraintViolation) => "an authority may not issue certificates for its names",
        Err(PathLenConstraintViolated) => "it is longer than an authority allows",
        Err(error)
            if error == EndEntityUsedAsCa || !between.iter().all(Certificate::is_authority) =>
        {
            "one of its issuers is not an authority"
        }
        // It refuses much that OpenSSL and the JVM take, such as X.509 version 1.
        Err(_) => return None,
    };
    Some(format!("{cause}. Have it issued again."))
}

/// Usages are a requirement of their own.
struct AnyUsage;

impl ExtendedKeyUsageValidator for AnyUsage {
    fn validate(&self, _: KeyPurposeIdIter<'_, '_>) -> Result<(), webpki::Error> {
        Ok(())
    }
}

fn titles(keys: &[KeyEntry]) -> String {
    listing(keys.iter().map(|entry| entry.leaf().title()))
}

fn unmet(message: impl fmt::Display) -> Error {
    Error::new(ErrorCode::UnmetRequirement, message)
}
