//! Compares a key store with the one in service, for what would break its peers.

use std::collections::{BTreeSet, HashSet};

use super::keys::unusable;
use super::review::{Change, Refusal, Review, unsafe_renewal};
use crate::material::formats::{Certificate, KeyEntry, listing};
use crate::material::path::Path;
use crate::material::server_names::ServerNames;
use crate::material::usage::Usage;

const OVERRIDE: &str = "If this is intended, force a reload.";

pub(super) fn check(review: &mut Review<'_>) -> Result<(), Refusal> {
    if review.change.in_service.keys().is_empty() {
        return Ok(());
    }
    keys(review)?;
    usages(review)?;
    names(review)?;
    intermediates(review)
}

/// What would be refused only warns once the comparisons are lifted.
fn object(review: &mut Review<'_>, refuses: bool, message: String) -> Result<(), Refusal> {
    if refuses && !review.change.is_forced {
        return Err(unsafe_renewal(format_args!("{message} {OVERRIDE}")));
    }
    review.warn(message);
    Ok(())
}

fn leaves(keys: &[KeyEntry]) -> impl Iterator<Item = &Certificate> {
    keys.iter().map(KeyEntry::leaf)
}

/// These fail on every TLS stack. What only one of them cannot use is left to its installer.
fn keys(review: &mut Review<'_>) -> Result<(), Refusal> {
    let Change {
        candidate,
        in_service,
        ..
    } = review.change;
    if leaves(in_service.keys()).any(|it| it.unusual_key().is_some()) {
        return Ok(());
    }
    for leaf in leaves(candidate.keys()) {
        if let Some(key) = leaf.unusual_key() {
            object(review, true, unusable(leaf, &key))?;
        }
    }
    Ok(())
}

fn usages(review: &mut Review<'_>) -> Result<(), Refusal> {
    let Change {
        candidate,
        in_service,
        rules,
        ..
    } = review.change;
    for usage in Usage::ALL {
        let allow = |keys| leaves(keys).any(|leaf| leaf.allows(usage));
        let unfit = match (allow(in_service.keys()), allow(candidate.keys()), usage) {
            (true, false, _) => leaves(candidate.keys()).collect(),
            (true, true, Usage::Server) => unfit_for_a_name(in_service.keys(), candidate.keys()),
            _ => Vec::new(),
        };
        if unfit.is_empty() {
            continue;
        }
        let side = match usage {
            Usage::Server => "server",
            Usage::Client => "client",
        };
        let is_played = rules.plays.contains(usage);
        let effect = match is_played {
            true => format!("This bundle acts as a {side}, so have it issued with that usage."),
            false => format!("It cannot be used as a {side}'s certificate."),
        };
        let message = format!(
            "certificate {} lacks the extended key usage {usage}, which the one in service has. {effect}",
            listing(unfit.into_iter().map(Certificate::title))
        );
        object(review, is_played, message)?;
    }
    Ok(())
}

/// The new leaves for a name that is served now, if none of them may identify a server.
fn unfit_for_a_name<'a>(served: &[KeyEntry], keys: &'a [KeyEntry]) -> Vec<&'a Certificate> {
    let is_fit = |leaf: &Certificate| leaf.allows(Usage::Server);
    if leaves(keys).all(is_fit) {
        return Vec::new();
    }
    let hosts = ServerNames::of(keys);
    let served = leaves(served).filter(|it| is_fit(it));
    let successors = served
        .flat_map(Certificate::host_names)
        .map(|name| hosts.keys_for(&name));
    let unfit = successors.filter(|all| !all.iter().any(|&it| is_fit(keys[it].leaf())));
    let unfit: BTreeSet<_> = unfit.flatten().collect();
    unfit.into_iter().map(|it| keys[it].leaf()).collect()
}

fn names(review: &mut Review<'_>) -> Result<(), Refusal> {
    let Change {
        candidate,
        in_service,
        rules,
        ..
    } = review.change;
    let hosts = ServerNames::of(candidate.keys());
    let others: HashSet<_> = leaves(candidate.keys())
        .flat_map(Certificate::names)
        .collect();
    let subjects: HashSet<_> = leaves(candidate.keys())
        .map(Certificate::subject_name)
        .collect();
    let addresses: HashSet<_> = leaves(candidate.keys())
        .flat_map(Certificate::addresses)
        .collect();
    // Many clients never look at the common name, so it cannot stand in for an alternative name.
    let has_dns_names: Vec<_> = leaves(candidate.keys())
        .map(|it| !it.dns_names().is_empty())
        .collect();
    let mut lost = BTreeSet::new();
    for old in leaves(in_service.keys()) {
        let (names, is_by_subject) = match old.names() {
            // Without alternative names, peers know it by its subject.
            [] if subjects.contains(old.subject_name()) => continue,
            [] => (old.host_names(), true),
            names => (names.to_vec(), false),
        };
        let is_kept = |name: &String| {
            let mut keys = hosts.keys_for(name).into_iter();
            others.contains(name) || keys.any(|key| is_by_subject || has_dns_names[key])
        };
        lost.extend(names.into_iter().filter(|it| !is_kept(it)));
        lost.extend((old.addresses().into_iter()).filter(|it| !addresses.contains(it)));
    }
    if lost.is_empty() {
        return Ok(());
    }
    let message = format!(
        "it is not valid for these names of the certificate in service: {}. \
         Check that it is this host's certificate, and have it issued with those names.",
        listing(lost)
    );
    object(review, rules.strict, message)
}

fn intermediates(review: &mut Review<'_>) -> Result<(), Refusal> {
    let Change {
        candidate,
        in_service,
        paths,
        served_paths,
        rules,
        ..
    } = review.change;
    let sent = in_service
        .keys()
        .iter()
        .flat_map(|entry| &entry.chain()[1..]);
    let sent: Vec<_> = sent.filter(|it| !it.is_self_signed()).collect();
    let dropped: HashSet<_> = sent.iter().map(|it| it.subject_name()).collect();
    // Peers have what is above the served chains. What signed an intermediate may be a root.
    let tops = served_paths.iter().map(Path::top);
    let above = tops.chain(sent.iter().copied());
    let known_to_peers: HashSet<_> = above.map(Certificate::issuer_name).collect();
    let was_trusted = served_paths.iter().any(Path::is_trusted);
    let served: HashSet<_> = in_service
        .keys()
        .iter()
        .map(|it| (it.leaf().der(), it.chain().len()))
        .collect();

    for (entry, path) in candidate.keys().iter().zip(paths) {
        let last_sent = last_sent(entry, path);
        let (issuer, is_alone) = (last_sent.issuer_name(), last_sent == entry.leaf());
        let reaches_a_root = path.top().is_self_signed()
            && (path.top() == last_sent || path.top().subject_name() == issuer);
        let is_lost =
            if reaches_a_root || served.contains(&(entry.leaf().der(), entry.chain().len())) {
                false
            } else if path.is_trusted() {
                // The trust store has the intermediate, which peers may lack.
                is_alone && !sent.is_empty() && path.top() != last_sent
            } else if is_alone {
                (was_trusted || !sent.is_empty()) && !known_to_peers.contains(issuer)
            } else {
                // Without a trust store, it may be a root that was sent in a cross-signed copy.
                was_trusted && dropped.contains(issuer)
            };
        if is_lost {
            let message = format!(
                "the chain of certificate {} stops short of its issuer {}, unlike the one in \
                 service. Install the full chain, with its intermediates.",
                entry.leaf().title(),
                last_sent.issuer()
            );
            object(review, rules.strict, message)?;
        }
    }
    Ok(())
}

/// The highest certificate of the path that the chain has, if only as another edition of it.
fn last_sent<'a>(entry: &KeyEntry, path: &'a Path) -> &'a Certificate {
    let is_sent = |needed: &&Certificate| {
        entry
            .chain()
            .iter()
            .any(|it| it.key_identity() == needed.key_identity())
    };
    let sent = path.certificates().iter().take_while(is_sent);
    sent.last().unwrap_or(path.top())
}
