//! The revocation lists that Java's trust managers ask about, by number.
//!
//! A connection holds its trust manager for as long as it lasts. That holds only a number, so the
//! connection keeps no list in memory.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use parking_lot::Mutex;

use super::wire::{Reader, Writer, garbled};
use crate::material::revocation::{Reason, Revocations};
use crate::{Certificate, Generation, Result, RevocationList};

/// How many editions stay after they are replaced, for a caller that holds an old generation.
const MAX_REPLACED: usize = 8;
/// A larger edition goes as soon as it is replaced.
const MAX_REPLACED_BYTES: usize = 256 << 10;

/// The lists that some generations in a row have in common.
pub(super) struct Edition {
    /// The id of the first of those generations.
    pub id: u64,
    pub revocations: Revocations,
    lists: Vec<RevocationList>,
}

/// Those of one bundle.
#[derive(Default)]
pub(super) struct Editions(Mutex<State>);

#[derive(Default)]
struct State {
    /// It lives as long as its commit may still be called.
    proposed: Weak<Edition>,
    /// The one in service comes first.
    committed: VecDeque<Arc<Edition>>,
}

impl Editions {
    pub fn propose(&self, candidate: &Generation) -> Arc<Edition> {
        let in_service = self.0.lock().committed.front().cloned();
        let revocations = candidate.revocations();
        let same = in_service.filter(|it| it.revocations.same_as(revocations));
        let edition = same.unwrap_or_else(|| {
            Arc::new(Edition {
                id: candidate.id(),
                revocations: revocations.clone(),
                lists: candidate.revocation_lists().to_vec(),
            })
        });
        self.0.lock().proposed = Arc::downgrade(&edition);
        edition
    }

    pub fn commit(&self, edition: &Arc<Edition>) {
        let committed = &mut self.0.lock().committed;
        let replaced = committed.pop_front();
        let is_worth_keeping = |it: &Arc<Edition>| {
            let bytes: usize = it.lists.iter().map(|list| list.der().len()).sum();
            it.id != edition.id && it.revocations.is_enforced() && bytes <= MAX_REPLACED_BYTES
        };
        if let Some(replaced) = replaced.filter(is_worth_keeping) {
            committed.push_front(replaced);
        }
        committed.truncate(MAX_REPLACED);
        committed.push_front(Arc::clone(edition));
    }

    pub fn answer(
        &self,
        operation: &str,
        request: &mut Reader<'_>,
        reply: &mut Writer,
    ) -> Result<()> {
        let id = request.number()?;
        let edition = self.find(id).ok_or_else(garbled)?;
        let (revocations, now) = (&edition.revocations, SystemTime::now());
        match operation {
            "check_chain" => match revocations.check_der(request.list(Reader::bytes)?, now) {
                Ok(()) => reply.flag(false),
                Err(rejection) => {
                    let is_final = matches!(rejection.reason, Reason::Revoked | Reason::Unreadable);
                    reply
                        .flag(true)
                        .bytes(rejection.to_string())
                        .flag(!is_final)
                }
            },
            "has_current_list" => {
                let certificate = Certificate::from_der(request.bytes()?);
                let pair = certificate
                    .ok()
                    .zip(Certificate::from_der(request.bytes()?).ok());
                reply.flag(pair.is_some_and(|(certificate, issuer)| {
                    revocations.has_current_list(certificate, issuer, now)
                }))
            }
            "keeps_edition" => reply.flag(Ok(edition.id) == id.try_into()),
            "lists" => reply.list(&edition.lists, |out, list| out.bytes(list.der())),
            _ => return Err(garbled()),
        };
        Ok(())
    }

    /// The one in service stands in for an edition that has gone.
    fn find(&self, id: i64) -> Option<Arc<Edition>> {
        let state = self.0.lock();
        let proposed = state.proposed.upgrade();
        let mut known = state.committed.iter().chain(&proposed);
        let found = known.find(|it| Ok(it.id) == id.try_into());
        found.or(state.committed.front()).cloned()
    }
}
