//! A reloader's status as Prometheus text, under the names of `monitoring/jmx-exporter.yml`.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, SystemTime};

use super::counters::counters;
use super::peers::report::RECENT;
use super::shared::Shared;
use crate::engine::peers::Peers;
use crate::engine::status::{Role, Status};
use crate::error::{Error, ErrorCode};
use crate::material::formats::{Certificate, StoreKind};

/// What a reloader says about itself, apart from its bundles and files.
pub(crate) struct Summary<'a> {
    pub name: &'a str,
    pub role: Role,
    pub events_working: bool,
    pub refresh_window: Duration,
    pub last_check_age: Duration,
}

pub(crate) fn text(shared: &Shared, reloader: &Summary<'_>) -> String {
    let mut metrics = Metrics::default();
    add_totals(&mut metrics);
    add_reloader(
        &mut metrics.of("storewatch_reloader", &[("reloader", reloader.name)]),
        reloader,
    );

    let state = shared.state.lock();
    let mut targets: Vec<_> = state.targets.values().map(|(it, _)| it.clone()).collect();
    drop(state);
    targets.sort_by_key(|it| it.plan.id);
    for target in targets {
        let (status, name) = (shared.status(&target), target.plan.name.as_str());
        // It is still being registered, and may yet be refused.
        if status.generation == 0 {
            continue;
        }
        if target.current().has(StoreKind::File) {
            let labels = [("reloader", reloader.name), ("file", name)];
            add_file(&mut metrics.of("storewatch_file", &labels), &status);
        } else {
            let labels = [("reloader", reloader.name), ("bundle", name)];
            let mut bundle = metrics.of("storewatch_bundle", &labels);
            add_bundle(&mut bundle, &status);
            add_expiries(&mut bundle, &status);
            add_authorities(&mut bundle, &status.served.authorities);
            add_peers(&mut bundle, &status.peers);
        }
    }
    metrics.0.into_values().collect()
}

fn add_totals(metrics: &mut Metrics) {
    for kind in [StoreKind::KeyStore, StoreKind::TrustStore] {
        let (totals, labels) = (counters(kind), [("store_type", kind.name())]);
        let mut meters = metrics.of("kafka_server_brokermetrics", &labels);
        let help = "Stores whose new content went into service";
        meters.count(
            "numsecuritystorereloadsuccess_total",
            help,
            totals.success.count,
        );
        let help = "Bad stores that were kept out of service";
        meters.count(
            "numsecuritystorereloadfailure_total",
            help,
            totals.failure.count,
        );
    }
}

fn add_reloader(to: &mut Source<'_>, reloader: &Summary<'_>) {
    let help = "1 if changes are noticed through file events";
    to.flag("events_working", help, reloader.events_working);
    let help = "Longest time between two looks at a file";
    to.add(
        "refresh_window_seconds",
        help,
        reloader.refresh_window.as_secs_f64(),
    );
    let help = "Age of the last check of the files";
    to.add(
        "last_check_age_seconds",
        help,
        reloader.last_check_age.as_secs_f64(),
    );
    let help = "1 on a primary, and 0 on a standby";
    to.flag("primary", help, reloader.role == Role::Primary);
}

fn add_file(to: &mut Source<'_>, status: &Status) {
    to.flag(
        "in_sync",
        "1 if what is on disk is in force",
        status.in_sync,
    );
    let help = "1 at the start, and one more for each reload";
    to.count("generation", help, status.generation);
    let help = "Bad edits that were kept out of force";
    to.count("failures_total", help, status.failures);
}

fn add_bundle(to: &mut Source<'_>, status: &Status) {
    to.flag(
        "in_sync",
        "1 if what is on disk is what is served",
        status.in_sync,
    );
    let help = "1 at the start, and one more for each reload";
    to.count("generation", help, status.generation);
    let help = "0 if the last good copy could not be written";
    to.flag("last_good_working", help, status.last_good_error.is_none());
    let error = status.last_error.as_ref().map(Error::code);
    let help = "1 while a handover waits for its next step, and nothing is refused or held";
    to.flag(
        "handover",
        help,
        status.handover.is_some() && error.is_none(),
    );
    let help = "1 while a change is held back";
    to.flag("held", help, error == Some(ErrorCode::Held));
}

fn add_expiries(to: &mut Source<'_>, status: &Status) {
    let mut add = |name, help, time: Option<SystemTime>| {
        if let Some(time) = time {
            to.add(name, help, seconds_between(SystemTime::now(), time));
        }
    };
    let leaves = status.served.leaves.iter().map(Certificate::not_after);
    let help = "Time until the served certificate expires";
    add("expiry_seconds", help, leaves.min());
    let help = "Time until the first certificate of the served chain expires";
    add("chain_expiry_seconds", help, status.chain_expiry);
    let help = "Time until the first trusted authority that is in use expires";
    add("authority_expiry_seconds", help, status.authority_expiry);
    let help = "Time until the first revocation list lapses";
    add("list_next_update_seconds", help, status.next_list_update);
}

fn add_authorities(to: &mut Source<'_>, authorities: &[Certificate]) {
    // A key store file may hold one certificate under two aliases.
    let mut seen = HashSet::new();
    for authority in authorities.iter().filter(|it| seen.insert(it.der())) {
        let mut to = to.for_authority(&authority.fingerprint(), authority.subject());
        to.flag("trusted_authority", "1 for each trusted authority", true);
    }
}

fn add_peers(to: &mut Source<'_>, peers: &Peers) {
    let now = SystemTime::now();
    let watched = seconds_between(peers.watching_since.unwrap_or(now), now);
    to.add(
        "peers_watched_seconds",
        "Time for which peers have been recorded",
        watched,
    );
    let help = "1 if a peer of the last day is missing from the record";
    let has_overflowed = peers.overflowed.is_some_and(|time| time + RECENT > now);
    to.flag("peers_overflowed", help, has_overflowed);
    let help = "Open connections whose peer would no longer be admitted";
    to.count("unadmitted_connections", help, peers.unadmitted_connections);
    let help = "Connections that were cut off";
    to.count("disconnected_total", help, peers.disconnected);

    for authority in &peers.authorities {
        let mut to = to.for_authority(&authority.fingerprint, &authority.subject);
        let help = "Open connections of the authority's peers";
        to.count("peer_connections", help, authority.open_connections);
        let help = "Distinct certificates that the authority's peers have shown";
        to.count(
            "peer_certificates",
            help,
            authority.certificates.len() as u64,
        );
        let help = "Time since a connection of one of the authority's peers was open";
        let age = seconds_between(authority.last_seen, now);
        to.add("peer_last_seen_age_seconds", help, age);
    }
}

/// In whole seconds, and negative if `end` comes first.
fn seconds_between(start: SystemTime, end: SystemTime) -> f64 {
    match end.duration_since(start) {
        Ok(ahead) => ahead.as_secs_f64().floor(),
        Err(behind) => -behind.duration().as_secs_f64().ceil(),
    }
}

/// The lines of each metric by its name, since the format wants them together.
#[derive(Default)]
struct Metrics(BTreeMap<String, String>);

impl Metrics {
    fn of(&mut self, prefix: &'static str, labels: &[(&str, &str)]) -> Source<'_> {
        Source {
            metrics: self,
            prefix,
            labels: label_text(labels),
        }
    }
}

/// Adds the samples of one reloader, bundle, file or authority.
struct Source<'a> {
    metrics: &'a mut Metrics,
    prefix: &'static str,
    labels: String,
}

impl Source<'_> {
    fn for_authority(&mut self, fingerprint: &str, subject: &str) -> Source<'_> {
        let more = label_text(&[("authority", fingerprint), ("subject", subject)]);
        Source {
            metrics: self.metrics,
            prefix: self.prefix,
            labels: format!("{},{more}", self.labels),
        }
    }

    fn flag(&mut self, name: &str, help: &str, is_set: bool) {
        self.add(name, help, is_set.into());
    }

    fn count(&mut self, name: &str, help: &str, count: u64) {
        self.add(name, help, count as f64);
    }

    fn add(&mut self, name: &str, help: &str, value: f64) {
        let name = format!("{}_{name}", self.prefix);
        let kind = match name.ends_with("_total") {
            true => "counter",
            false => "gauge",
        };
        let heading = || format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
        let lines = self.metrics.0.entry(name.clone()).or_insert_with(heading);
        lines.push_str(&format!("{name}{{{}}} {value}\n", self.labels));
    }
}

fn label_text(labels: &[(&str, &str)]) -> String {
    let pairs = labels.iter().map(|(name, value)| {
        // The format allows a NUL, but it would end the text for a caller in C.
        let value = value.replace('\0', r"\0").replace('\\', r"\\");
        let value = value.replace('"', "\\\"").replace('\n', r"\n");
        format!("{name}=\"{value}\"")
    });
    pairs.collect::<Vec<_>>().join(",")
}
