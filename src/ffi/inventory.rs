//! The certificates and the peers in a status, as linked lists of plain structs.

use std::any::Any;
use std::ffi::c_char;
use std::ptr;
use std::rc::Rc;

use super::pointer::{c_string, since_1970, storewatch_bytes};
use crate::text::one_line;
use crate::{AuthorityPeers, Certificate, Inventory, PeerCertificate, Peers};

/// A certificate in a status. Only the library makes these.
#[repr(C)]
pub struct storewatch_certificate {
    /// The next of its list, or NULL.
    pub next: *const storewatch_certificate,
    /// Such as "CN=broker-1,O=Example". Control characters are escaped.
    pub subject: *const c_char,
    /// In the same form as the subject.
    pub issuer: *const c_char,
    /// Such as "4f:a2".
    pub serial: *const c_char,
    /// The SHA-256 hash of the DER, in the same form as the serial number.
    pub fingerprint: *const c_char,
    /// The end of its validity, in milliseconds since 1970.
    pub expiry_ms: u64,
    /// The whole certificate.
    pub der: storewatch_bytes,
}

/// The certificates of a key store and a trust store. Only the library makes these.
#[repr(C)]
pub struct storewatch_inventory {
    /// The certificate of each key; NULL if there is none.
    pub leaves: *const storewatch_certificate,
    /// The trusted certificates; NULL if there is none.
    pub authorities: *const storewatch_certificate,
}

/// One certificate that peers have shown. Only the library makes these.
#[repr(C)]
pub struct storewatch_peer_certificate {
    /// The next one, which was seen no later, or NULL.
    pub next: *const storewatch_peer_certificate,
    /// The certificate, followed by its issuers up to the authority.
    pub chain: *const storewatch_certificate,
    /// How many connections with it are open.
    pub open_connections: u64,
    /// When one was last open, in milliseconds since 1970.
    pub last_seen_ms: u64,
}

/// The peers whose chains lead to one authority. Only the library makes these.
#[repr(C)]
pub struct storewatch_authority_peers {
    /// Those of the next authority, or NULL.
    pub next: *const storewatch_authority_peers,
    /// The authority's subject.
    pub subject: *const c_char,
    /// The fingerprint of its certificate, or the hash of its name if that is all that is known.
    pub fingerprint: *const c_char,
    /// Its certificate from the trust store. For peers that the host trusts on other grounds, it is
    /// the highest one that they sent, and NULL if they sent only a leaf.
    pub certificate: *const storewatch_certificate,
    /// The authorities between it and its peers; NULL if there is none.
    pub intermediates: *const storewatch_certificate,
    /// The distinct certificates of its peers.
    pub certificates: *const storewatch_peer_certificate,
    /// How many connections of its peers are open.
    pub open_connections: u64,
    /// When one was last open, in milliseconds since 1970.
    pub last_seen_ms: u64,
    /// How many certificates without an open connection were dropped from `certificates`, to keep
    /// the record within its limit.
    pub unlisted: u64,
    /// When one of those was last seen; 0 if there is none.
    pub unlisted_last_seen_ms: u64,
    /// Whether the authority is in the trust store in service, and not revoked.
    pub is_trusted: bool,
}

/// The other ends of a bundle's connections. Only the library makes these.
#[repr(C)]
pub struct storewatch_peers {
    /// Each authority that has had a peer, trusted or removed; NULL if there is none.
    pub authorities: *const storewatch_authority_peers,
    /// When the bundle was registered, in milliseconds since 1970; 0 for a watched file.
    pub watching_since_ms: u64,
    /// The open connections whose peers the generation in service would not admit.
    pub unadmitted_connections: u64,
    /// The connections that have been cut off.
    pub disconnected: u64,
    /// When a peer was last seen of which not even the authority is still known; normally 0.
    pub overflowed_ms: u64,
}

/// Owns all that the pointers of one status lead to.
#[derive(Default)]
pub(super) struct Backing(Vec<Rc<dyn Any>>);

impl Backing {
    pub fn text(&mut self, text: &str) -> *const c_char {
        let text = Rc::new(c_string(one_line(text)));
        self.0.push(text.clone());
        text.as_ptr()
    }

    pub fn inventory(&mut self, inventory: &Inventory) -> *const storewatch_inventory {
        let view = storewatch_inventory {
            leaves: self.certificates(&inventory.leaves),
            authorities: self.certificates(&inventory.authorities),
        };
        self.keep(view)
    }

    pub fn peers(&mut self, peers: &Peers) -> *const storewatch_peers {
        let view = storewatch_peers {
            authorities: self.list(&peers.authorities, Self::authority),
            watching_since_ms: since_1970(peers.watching_since),
            unadmitted_connections: peers.unadmitted_connections,
            disconnected: peers.disconnected,
            overflowed_ms: since_1970(peers.overflowed),
        };
        self.keep(view)
    }

    fn authority(
        &mut self,
        authority: &AuthorityPeers,
        next: *const storewatch_authority_peers,
    ) -> storewatch_authority_peers {
        storewatch_authority_peers {
            next,
            subject: self.text(&authority.subject),
            fingerprint: self.text(&authority.fingerprint),
            certificate: self.certificates(authority.certificate.as_slice()),
            intermediates: self.certificates(&authority.intermediates),
            certificates: self.list(&authority.certificates, Self::peer),
            open_connections: authority.open_connections,
            last_seen_ms: since_1970(Some(authority.last_seen)),
            unlisted: authority.unlisted,
            unlisted_last_seen_ms: since_1970(authority.unlisted_last_seen),
            is_trusted: authority.is_trusted,
        }
    }

    fn peer(
        &mut self,
        peer: &PeerCertificate,
        next: *const storewatch_peer_certificate,
    ) -> storewatch_peer_certificate {
        storewatch_peer_certificate {
            next,
            chain: self.certificates(&peer.chain),
            open_connections: peer.open_connections,
            last_seen_ms: since_1970(Some(peer.last_seen)),
        }
    }

    fn certificates(&mut self, all: &[Certificate]) -> *const storewatch_certificate {
        self.list(all, |backing, certificate, next| {
            // A clone shares the bytes, and so keeps them in place.
            backing.keep(certificate.clone());
            storewatch_certificate {
                next,
                subject: backing.text(certificate.subject()),
                issuer: backing.text(certificate.issuer()),
                serial: backing.text(&certificate.serial()),
                fingerprint: backing.text(&certificate.fingerprint()),
                expiry_ms: since_1970(Some(certificate.not_after())),
                der: storewatch_bytes::of(certificate.der()),
            }
        })
    }

    fn list<Item, View: 'static>(
        &mut self,
        items: &[Item],
        view: impl Fn(&mut Self, &Item, *const View) -> View,
    ) -> *const View {
        items.iter().rfold(ptr::null(), |next, item| {
            let view = view(self, item, next);
            self.keep(view)
        })
    }

    fn keep<T: 'static>(&mut self, value: T) -> *const T {
        let kept = Rc::new(value);
        self.0.push(kept.clone());
        Rc::as_ptr(&kept)
    }
}
