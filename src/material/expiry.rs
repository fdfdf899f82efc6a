//! Which certificates a chain depends on, and so when it stops working.

use std::time::SystemTime;

use super::formats::Certificate;

/// The anchor that a chain leads to, and how many of the chain's certificates come before it.
///
/// Dates are ignored. Of an authority that was renewed with its key, the later edition is given.
pub(super) fn anchor_of<'a>(
    chain: &[Certificate],
    anchors: &[&'a Certificate],
) -> Option<(usize, &'a Certificate)> {
    chain.iter().enumerate().find_map(|(depth, link)| {
        let named = anchors
            .iter()
            .filter(|it| it.subject_name() == link.issuer_name());
        let issuers = named.filter(|it| link.is_issued_by(it) && link.may_be_signed_by(it));
        let issuer = issuers
            .max_by_key(|it| it.not_after())
            .map(|it| (depth + 1, *it));
        issuer.or_else(|| Some((depth, *anchors.iter().find(|it| **it == link)?)))
    })
}

/// When the leaf, or the first of the issuers that it needs, expires.
///
/// What is sent above a trusted authority, such as a cross-signature for old clients, is not needed.
pub(super) fn of_chain(chain: &[Certificate], anchors: &[&Certificate]) -> Option<SystemTime> {
    let needed = match anchor_of(chain, anchors) {
        Some((depth, anchor)) => chain[..depth].iter().chain([anchor]).collect(),
        None => chain.iter().collect::<Vec<_>>(),
    };
    needed.iter().map(|it| it.not_after()).min()
}
