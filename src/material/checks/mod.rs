//! Decides whether a store that parsed may go into service. It is handed the time.

pub(crate) mod anchors;
mod keys;
mod lists;
mod trust;

use std::fmt;
use std::time::SystemTime;

use crate::material::formats::{self, Certificate, Contents, KeyEntry, RevocationList, StoreKind};
use crate::{Error, ErrorCode, text};

/// The stores of a bundle.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stores<'a> {
    pub key_store: Option<&'a Contents>,
    pub trust_store: Option<&'a Contents>,
    pub revocation_list: Option<&'a Contents>,
}

impl<'a> Stores<'a> {
    fn keys(self) -> &'a [KeyEntry] {
        self.key_store.map_or(&[], |store| &store.keys)
    }

    fn trusted(self) -> impl Iterator<Item = &'a Certificate> {
        let entries = self
            .trust_store
            .into_iter()
            .flat_map(|store| &store.trusted);
        entries.map(|entry| entry.certificate())
    }

    fn lists(self) -> &'a [RevocationList] {
        self.revocation_list.map_or(&[], |store| &store.lists)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Occasion<'a> {
    /// There is nothing to fall back on, so dates only warn.
    Start,
    Reload {
        in_service: Stores<'a>,
    },
}

pub(crate) struct Refusal {
    pub error: Error,
    /// When a certificate or list that came early becomes valid.
    pub retry_at: Option<SystemTime>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let retry_at = None;
        Self { error, retry_at }
    }
}

/// Checks the changed store `kind` beside the rest of `candidate`, and returns the warnings.
pub(crate) fn store(
    kind: StoreKind,
    candidate: Stores<'_>,
    occasion: Occasion<'_>,
    now: SystemTime,
) -> Result<Vec<String>, Refusal> {
    let (contents, check): (_, fn(&mut Review<'_>) -> _) = match kind {
        StoreKind::KeyStore => (candidate.key_store, keys::check),
        StoreKind::TrustStore => (candidate.trust_store, trust::check),
        StoreKind::RevocationList => (candidate.revocation_list, lists::check),
        StoreKind::File => return Ok(Vec::new()),
    };
    // A store that the host read has not been through our readers.
    if let Some(contents) = contents {
        formats::require_entries(kind, contents)?;
    }
    let mut review = Review {
        candidate,
        in_service: match occasion {
            Occasion::Start => Stores::default(),
            Occasion::Reload { in_service } => in_service,
        },
        is_start: matches!(occasion, Occasion::Start),
        now,
        warnings: Vec::new(),
    };
    check(&mut review)?;
    Ok(review.warnings)
}

/// The warnings that time brings to what is in service. Their text does not change with `now`.
pub(crate) fn reminders(in_service: Stores<'_>, now: SystemTime) -> Vec<String> {
    let leaves = in_service.keys().iter().map(KeyEntry::leaf);
    let leaves = leaves.filter_map(|leaf| keys::reminder(leaf, now));
    let lists = in_service.lists().iter();
    let lists = lists.filter_map(|list| lists::lapse(list, now));
    let reminders = leaves.chain(lists);
    reminders
        .map(|reminder| text::one_line(&reminder))
        .collect()
}

/// One check in progress.
struct Review<'a> {
    candidate: Stores<'a>,
    in_service: Stores<'a>,
    is_start: bool,
    now: SystemTime,
    warnings: Vec<String>,
}

impl Review<'_> {
    fn warn(&mut self, warning: impl fmt::Display) {
        self.warnings.push(text::one_line(&warning.to_string()));
    }

    /// When the lists change too, their own check gives the warnings that concern them.
    fn keeps_its_lists(&self) -> bool {
        let lists = self
            .candidate
            .revocation_list
            .zip(self.in_service.revocation_list);
        lists.is_some_and(|(new, old)| std::ptr::eq(new, old))
    }

    /// A wrong date refuses only what is new in a reload. `valid_from` is set when it is early.
    fn out_of_date(
        &mut self,
        message: String,
        valid_from: Option<SystemTime>,
        is_in_service: bool,
    ) -> Result<(), Refusal> {
        if self.is_start || is_in_service {
            self.warn(message);
            return Ok(());
        }
        let code = match valid_from {
            Some(_) => ErrorCode::NotYetValid,
            None => ErrorCode::Expired,
        };
        Err(Refusal {
            error: Error::new(code, message),
            retry_at: valid_from,
        })
    }
}

/// A certificate's name in a message. One that has only alternative names goes by the first.
fn title(certificate: &Certificate) -> &str {
    match (certificate.subject(), certificate.names()) {
        ("", [name, ..]) => name,
        (subject, _) => subject,
    }
}
