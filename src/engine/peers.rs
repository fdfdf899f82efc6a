//! What a status says about a bundle's peers.

use std::time::SystemTime;

use crate::material::formats::Certificate;

/// The other ends of a bundle's connections, as far as its host has recorded them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peers {
    /// When the bundle was registered. Nothing is known of earlier peers. None for a watched file.
    pub watching_since: Option<SystemTime>,
    /// Each authority that has had a peer, trusted or removed, in the order of their subjects.
    pub authorities: Vec<AuthorityPeers>,
    /// The open connections whose peers the generation in service would not admit.
    pub unadmitted_connections: u64,
    /// The connections that have been cut off.
    pub disconnected: u64,
    /// When a peer was last seen of which not even the authority is still known. That takes more
    /// than 10,000 certificates from more than 1,000 issuers.
    pub overflowed: Option<SystemTime>,
}

/// The peers whose chains lead to one authority.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AuthorityPeers {
    /// The authority's subject.
    pub subject: String,
    /// The fingerprint of its certificate, or the hash of its name if that is all that is known.
    pub fingerprint: String,
    /// Its certificate from the trust store. For peers that the host trusts on other grounds, it is
    /// the highest one that they sent, and none if they sent only a leaf.
    pub certificate: Option<Certificate>,
    /// Whether it is in the trust store in service, and not revoked.
    pub is_trusted: bool,
    /// The authorities between it and its peers, those of unlisted peers too.
    pub intermediates: Vec<Certificate>,
    /// How many connections of its peers are open.
    pub open_connections: u64,
    /// When a connection of one of its peers was last open.
    pub last_seen: SystemTime,
    /// The distinct certificates of its peers, the most recently seen first.
    pub certificates: Vec<PeerCertificate>,
    /// How many certificates were dropped from that list to keep it within its limit. One with an
    /// open connection never is.
    pub unlisted: u64,
    /// When one of those was last seen.
    pub unlisted_last_seen: Option<SystemTime>,
}

/// One certificate that peers have shown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerCertificate {
    /// The certificate, and then its issuers up to the authority.
    pub chain: Vec<Certificate>,
    /// How many connections with it are open.
    pub open_connections: u64,
    /// When one was last open.
    pub last_seen: SystemTime,
}

impl PeerCertificate {
    /// The peer's own certificate.
    pub fn leaf(&self) -> &Certificate {
        &self.chain[0]
    }
}
