//! The one document behind Java's `Status` and the MBeans.

use std::time::SystemTime;

use super::wire::Writer;
use crate::runtime::peers::report::RECENT;
use crate::{AuthorityPeers, Certificate, Generation, Inventory, Peers, Status};

/// `generation` says which authority each leaf is of, and a watched file has none. `most_peers`
/// limits the certificates that are listed for each authority.
pub(super) fn write<'a>(
    out: &'a mut Writer,
    status: &Status,
    generation: Option<&Generation>,
    most_peers: usize,
) -> &'a mut Writer {
    out.number(status.generation).flag(status.in_sync);
    out.error(status.last_error.as_ref());
    out.optional_time(status.last_reload);
    out.number(status.successes).number(status.failures);
    out.optional_time(status.chain_expiry);
    out.optional_time(status.authority_expiry);
    out.optional_time(status.next_list_update);
    out.error(status.last_good_error.as_ref());
    inventory(out, &status.served, generation);
    out.list(status.on_disk.as_slice(), |out, it| {
        inventory(out, it, generation)
    });
    out.list(status.handover.as_slice(), |out, handover| {
        out.bytes(handover.next_step.name()).time(handover.due)
    });
    peers(out, &status.peers, most_peers)
}

fn inventory<'a>(
    out: &'a mut Writer,
    inventory: &Inventory,
    generation: Option<&Generation>,
) -> &'a mut Writer {
    out.list(&inventory.leaves, certificate);
    out.list(&inventory.authorities, certificate);
    out.list(&inventory.chains, |out, chain| {
        out.list(chain, |out, link| out.bytes(link.der()));
        let authority = generation.and_then(|it| it.authority_of(chain));
        out.optional(authority.map(Certificate::fingerprint))
    })
}

fn peers<'a>(out: &'a mut Writer, peers: &Peers, most: usize) -> &'a mut Writer {
    let now = SystemTime::now();
    out.time(peers.watching_since.unwrap_or(now));
    out.flag(peers.overflowed.is_some_and(|seen| seen + RECENT > now));
    out.number(peers.unadmitted_connections);
    out.number(peers.disconnected);
    out.list(&peers.authorities, |out, row| authority(out, row, most))
}

fn authority<'a>(out: &'a mut Writer, row: &AuthorityPeers, most: usize) -> &'a mut Writer {
    out.bytes(&row.subject).bytes(&row.fingerprint);
    out.list(row.certificate.as_slice(), certificate);
    out.flag(row.is_trusted);
    out.list(&row.intermediates, certificate);
    out.number(row.open_connections).time(row.last_seen);
    out.number(row.unlisted);
    out.optional_time(row.unlisted_last_seen);
    out.number(row.certificates.len());
    let listed = &row.certificates[..most.min(row.certificates.len())];
    out.list(listed, |out, peer| {
        description(out, peer.leaf());
        out.number(peer.open_connections).time(peer.last_seen);
        let index = |issuer| row.intermediates.iter().position(|it| it == issuer);
        let intermediates: Vec<_> = peer.chain[1..].iter().filter_map(index).collect();
        out.list(&intermediates, |out, &index| out.number(index))
    })
}

fn certificate<'a>(out: &'a mut Writer, certificate: &Certificate) -> &'a mut Writer {
    description(out, certificate).bytes(certificate.der())
}

fn description<'a>(out: &'a mut Writer, it: &Certificate) -> &'a mut Writer {
    out.bytes(it.subject()).bytes(it.issuer());
    out.bytes(it.serial()).bytes(it.fingerprint());
    out.time(it.not_after())
}
