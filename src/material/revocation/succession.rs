//! Works out the lists of a generation from its stores and from the lists of the one before.

use std::collections::{HashMap, HashSet};

use super::in_force::{InForce, Standing};
use crate::error::{Error, ErrorCode};
use crate::material::authorities::Authorities;
use crate::material::formats::{Certificate, Name, RevocationList, StoreKind};
use crate::material::group::{Groups, group};
use crate::material::stores::Stores;

/// How many namesakes are tried on a list whose key identifier matches none of them.
const MAX_UNLIKELY_SIGNERS: usize = 16;

/// With `is_forced`, the stores alone decide.
pub(super) fn lists_in_force(
    stores: &Stores,
    authorities: &Authorities,
    before: &[InForce],
    is_forced: bool,
) -> Vec<InForce> {
    let mut search = SignerSearch::new(authorities, before);
    let earlier = group(before, |it| it.list.tail());
    let in_own_store = group(stores.lists_in(StoreKind::RevocationList), |it| it.tail());
    let mut lists = Vec::new();
    for store in [StoreKind::RevocationList, StoreKind::TrustStore] {
        for list in stores.lists_in(store) {
            let mut copies = in_own_store.get(list.tail()).iter();
            if store == StoreKind::TrustStore && copies.any(|it| it.is_same_as(list)) {
                continue;
            }
            let earlier = earlier
                .get(list.tail())
                .iter()
                .find(|it| it.list.is_same_as(list));
            // The earlier copy is kept, so that comparing the two stays cheap.
            let mut entry = match earlier {
                Some(earlier) => search.examine(&earlier.list, store, earlier.signer.as_ref()),
                None => search.examine(list, store, None),
            };
            entry.is_new = earlier.is_none();
            lists.push(entry);
        }
    }
    if !is_forced && !before.is_empty() {
        add_vanished(&mut lists, before, &mut search);
    }
    lists
}

/// Keeps each earlier list that has no successor, for as long as peers can have its issuer.
fn add_vanished(lists: &mut Vec<InForce>, before: &[InForce], search: &mut SignerSearch<'_>) {
    let authorities = search.authorities;
    let trusted = authorities.trusted().iter();
    let trusted = trusted.filter(|it| it.issuer_name() != it.subject_name());
    let above_trusted: HashSet<_> = trusted.map(Certificate::issuer_name).collect();
    let still_matters = |signer: &Certificate| {
        !authorities.has_trust_store()
            || authorities.trusts(signer)
            || above_trusted.contains(signer.subject_name())
            || !signer.is_self_signed()
    };

    let present = group(lists.iter(), |it| it.list.tail());
    let is_present = |old: &InForce| {
        present
            .get(old.list.tail())
            .iter()
            .any(|it| it.list.is_same_as(&old.list))
    };
    let gone = before
        .iter()
        .filter(|old| !matches!(old.standing, Standing::Faulty(_)) && !is_present(old));
    let gone: Vec<_> = gone
        .map(|old| search.examine(&old.list, old.store, old.signer.as_ref()))
        .collect();

    let editions = group(0..lists.len(), |&place| series(&lists[place]));
    let mut rollbacks = Vec::new();
    let mut vanished = Vec::new();
    for mut old in gone {
        let editions = editions.get(&series(&old));
        if editions
            .iter()
            .all(|&new| lists[new].list.is_older_than(&old.list))
        {
            rollbacks.extend(editions.iter().map(|&new| (new, old.list.clone())));
            if old.signer.as_ref().is_none_or(still_matters) {
                old.has_vanished = true;
                vanished.push(old);
            }
        }
    }
    for (place, newer) in rollbacks {
        lists[place].newer_edition = Some(newer);
    }
    lists.append(&mut vanished);
}

/// What the editions of one list share. An authority with a new key starts its lists afresh.
fn series(entry: &InForce) -> (Name, Option<Vec<u8>>, Option<Vec<u8>>) {
    let list = &entry.list;
    let key = entry
        .signer
        .as_ref()
        .map(Certificate::key_identity)
        .or(list.issuer_key_id());
    (
        list.issuer_name().clone(),
        key.map(Vec::from),
        list.distribution_point().map(Vec::from),
    )
}

struct SignerSearch<'a> {
    authorities: &'a Authorities,
    /// The signers of earlier lists that have left the bundle.
    former: Groups<&'a Name, &'a Certificate>,
    /// Lists and namesakes tend to be in the same order, so a search starts at the last find.
    last_found: HashMap<&'a Name, usize>,
}

impl<'a> SignerSearch<'a> {
    fn new(authorities: &'a Authorities, before: &'a [InForce]) -> Self {
        let signers = before.iter().filter_map(|it| it.signer.as_ref());
        let former = signers.filter(|it| authorities.copies_of(it).next().is_none());
        Self {
            authorities,
            former: group(former, |it| it.subject_name()),
            last_found: HashMap::new(),
        }
    }

    /// `known` is the certificate that has verified the list before.
    fn examine(
        &mut self,
        list: &RevocationList,
        store: StoreKind,
        known: Option<&Certificate>,
    ) -> InForce {
        let signer = match known.map_or_else(|| self.signer_of(list), |it| Ok(Some(it))) {
            Ok(Some(signer)) => signer,
            Ok(None) => return InForce::new(list, store, None, Standing::SignerAbsent),
            Err(error) => return InForce::new(list, store, None, Standing::Faulty(error)),
        };
        let copies = || self.authorities.copies_of(signer);
        let standing = if copies().any(Certificate::may_sign_lists) {
            Standing::Verified
        } else if copies().next().is_none() {
            Standing::SignerAbsent
        } else {
            Standing::Faulty(untrusted(format!(
                "the certificate of {} does not allow it to sign lists. \
                 Have it issued with the key usage cRLSign.",
                list.issuer()
            )))
        };
        InForce::new(list, store, Some(signer), standing)
    }

    fn signer_of(&mut self, list: &RevocationList) -> Result<Option<&'a Certificate>, Error> {
        let (name, key_id) = (list.issuer_name(), list.issuer_key_id());
        let mut fault = None;
        let mut has_signed = |candidate: &Certificate, is_named_by_list| {
            let verdict = list.is_signed_by(candidate);
            match &verdict {
                Err(error) => {
                    fault = Some(
                        error
                            .clone()
                            .about(format_args!("the list of {}", list.issuer())),
                    )
                }
                Ok(false) if is_named_by_list => fault = Some(wrong_signature(list)),
                Ok(_) => {}
            }
            verdict == Ok(true)
        };
        if let Some(signer) = self
            .authorities
            .with_key_id(name, key_id)
            .find(|it| has_signed(it, true))
        {
            return Ok(Some(signer));
        }
        let mut unlikely = 0..MAX_UNLIKELY_SIGNERS;
        let mut is_worth_a_try = |it: &Certificate| {
            key_id.zip(it.key_id()).is_none_or(|(a, b)| a == b) || unlikely.next().is_some()
        };
        let start = self.last_found.get(name).copied().unwrap_or_default();
        let mut namesakes = self.authorities.named(name, start);
        if let Some((rank, signer)) =
            namesakes.find(|(_, it)| is_worth_a_try(it) && has_signed(it, false))
        {
            self.last_found.insert(signer.subject_name(), rank);
            return Ok(Some(signer));
        }
        let mut former = self.former.get(name).iter().copied();
        match former.find(|it| is_worth_a_try(it) && list.is_signed_by(it) == Ok(true)) {
            Some(signer) => Ok(Some(signer)),
            None => fault.map_or(Ok(None), Err),
        }
    }
}

fn wrong_signature(list: &RevocationList) -> Error {
    untrusted(format!(
        "no authority of the bundle signed the list of {}, though it names the key of one. \
         It is damaged: fetch the list again.",
        list.issuer()
    ))
}

fn untrusted(message: String) -> Error {
    Error::new(ErrorCode::UntrustedList, message)
}
