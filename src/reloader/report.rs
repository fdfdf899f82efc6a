//! Keeps the books and writes the log lines for what a look found.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use log::Level;

use super::entry::{Entry, Id};
use super::state::{Stage, State};
use crate::counters::Outcome;
use crate::material::checks::Refusal;
use crate::material::digest::Digest;
use crate::material::formats::{Certificate, Contents, StoreKind};
use crate::material::generation::Generation;
use crate::schedule::{Trigger, UNWATCHED_POLL};
use crate::sys::watch::Unwatched;
use crate::text::timestamp;
use crate::{Error, ErrorCode};

impl State {
    pub fn report_swap(&mut self, entry: &Entry, generation: &Generation, trigger: Trigger) {
        let Some(slot) = self.slots.get_mut(&entry.id) else {
            return;
        };
        let number = generation.number();
        for (store, loaded) in entry.changed_in(generation) {
            slot.schedule.on_in_service(store);
            let mut action = "loaded".to_owned();
            if number > 1 {
                slot.count(store, Outcome::Success, loaded.digest);
                slot.last_reload = Some(SystemTime::now());
                action = format!("reloaded ({trigger}) as generation {number}");
            }
            let summary = summary(loaded.kind, &loaded.contents);
            self.host.log(
                Level::Info,
                &entry.label,
                format_args!("{} {action}: {summary}", loaded.label),
            );
        }
        for warning in generation.warnings() {
            self.host.log(Level::Warn, &entry.label, warning);
        }
    }

    pub fn report_unchanged(&mut self, entry: &Entry, store: usize) {
        if self
            .slot(entry)
            .is_ok_and(|slot| slot.schedule.on_in_service(store))
        {
            let label = entry.stores[store].label();
            self.host.log(
                Level::Info,
                &entry.label,
                format_args!("{label} again holds what is in service"),
            );
        }
    }

    pub fn report_refusal(
        &mut self,
        entry: &Entry,
        store: usize,
        digest: Digest,
        refusal: Refusal,
    ) {
        let Ok(slot) = self.slot(entry) else { return };
        let valid_in = refusal
            .retry_at
            .map(|at| at.duration_since(SystemTime::now()).unwrap_or_default());
        if slot
            .schedule
            .on_refusal(store, digest, &refusal.error, valid_in, Instant::now())
        {
            self.report_failure(entry, store, digest, &refusal.error);
        }
    }

    /// A read that outlasts the timeout is a failure, though nothing can end it.
    pub fn report_if_still_reading(&mut self, id: Id, timeout: Duration) {
        let Some(slot) = self.slots.get_mut(&id) else {
            return;
        };
        // Until an entry is loaded, its registration does the reporting.
        if !matches!(slot.stage, Stage::Reading) || !slot.entry.is_loaded() {
            return;
        }
        let entry = slot.entry.clone();
        let store = entry.reading.load(Ordering::Relaxed);
        let Some(followed) = entry.stores.get(store) else {
            return;
        };
        let error = not_read_in_time(&followed.label(), timeout);
        if slot.schedule.on_stall(store, &error) {
            self.report_failure(&entry, store, Digest::default(), &error);
        }
    }

    /// Warns of each reason why events are missing once, however many entries it hits.
    pub fn report_watching(&mut self, entry: &Entry, unwatched: Option<Unwatched>) {
        let Ok(slot) = self.slot(entry) else { return };
        if slot.unwatched == unwatched {
            return;
        }
        slot.unwatched = None;
        let mut reasons = self
            .slots
            .values()
            .filter_map(|slot| slot.unwatched.as_ref());
        match &unwatched {
            Some(reason) if reasons.all(|known| known != reason) => {
                let message = format_args!(
                    "file events are unavailable: {reason}. \
                     Until then, the files affected are checked every {UNWATCHED_POLL:?}."
                );
                self.host.log(Level::Warn, &entry.label, message);
            }
            None if reasons.next().is_none() => {
                self.host
                    .log(Level::Info, &entry.label, "file events work again");
            }
            _ => {}
        }
        if let Ok(slot) = self.slot(entry) {
            slot.unwatched = unwatched;
        }
    }

    /// A flood overflows the queue again and again, so this warns at most once a window.
    pub fn report_lost_events(&mut self, now: Instant) {
        if self
            .lost_events_at
            .is_none_or(|last| now - last >= self.window)
        {
            self.lost_events_at = Some(now);
            let message = "file events were lost in a flood, so every file is checked now. \
                           If this repeats, raise fs.inotify.max_queued_events.";
            self.host.log(Level::Warn, "reloader", message);
        }
    }

    /// A callback failed on a generation that stays in service. That counts once, for each new store.
    pub fn report_callback_failure(
        &mut self,
        entry: &Entry,
        generation: &Generation,
        error: &Error,
    ) {
        let Ok(slot) = self.slot(entry) else { return };
        if slot.callbacks.is_first_failure_on(generation) {
            for (store, loaded) in entry.changed_in(generation) {
                slot.count(store, Outcome::Failure, loaded.digest);
            }
        }
        let message = format_args!(
            "{error} The generation is in service, and the callback will be tried again."
        );
        self.host.log(Level::Error, &entry.label, message);
    }

    fn report_failure(&mut self, entry: &Entry, store: usize, digest: Digest, error: &Error) {
        let Ok(slot) = self.slot(entry) else { return };
        slot.count(store, Outcome::Failure, digest);
        let kind = entry.stores[store].kind;
        let served = entry
            .current
            .get()
            .contents(kind)
            .map(|contents| summary(kind, contents));
        let message = format_args!(
            "{error} The previous {kind} is still in effect: {}",
            served.unwrap_or_default()
        );
        self.host.log(Level::Error, &entry.label, message);
    }
}

pub(super) fn not_read_in_time(label: &str, timeout: Duration) -> Error {
    let message = format!(
        "{label} was not checked within {timeout:?}. \
         Look for a hung mount, a writer that never ends, or a callback that does not return."
    );
    Error::new(ErrorCode::TimedOut, message)
}

fn summary(kind: StoreKind, contents: &Contents) -> String {
    match kind {
        StoreKind::KeyStore => overview(contents.keys.iter().map(|key| key.leaf()), "keys"),
        StoreKind::TrustStore => overview(
            contents.trusted.iter().map(|it| it.certificate()),
            "certificates",
        ),
        StoreKind::RevocationList => {
            let list = |list: &crate::RevocationList| {
                format!(
                    "list from {} of {}",
                    list.issuer(),
                    timestamp(list.this_update())
                )
            };
            match &contents.lists[..] {
                [only] => list(only),
                lists => format!("{} lists", lists.len()),
            }
        }
        StoreKind::File => format!("{} bytes", contents.plain.len()),
    }
}

/// Names the only certificate, or the one that expires first.
fn overview<'a>(
    certificates: impl ExactSizeIterator<Item = &'a Certificate>,
    noun: &str,
) -> String {
    let count = certificates.len();
    let Some(first) = certificates.min_by_key(|certificate| certificate.not_after()) else {
        return format!("no {noun}");
    };
    let expiry = timestamp(first.not_after());
    let details = format!(
        "{}, serial {}, expires {expiry}",
        first.subject(),
        first.serial()
    );
    if count == 1 {
        details
    } else {
        format!("{count} {noun}; the first to expire is {details}")
    }
}
