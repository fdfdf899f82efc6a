//! What handshakes have shown of a bundle: the parts that it plays, and its peers.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use super::peers::connection::Peer;
use super::peers::record::Record;
use super::peers::report;
use crate::engine::peers::Peers;
use crate::material::admission::Stack;
use crate::material::generation::Generation;
use crate::material::usage::{Usage, Usages};

/// It holds no generation, so a connection that keeps it keeps no key in memory.
#[derive(Default)]
pub(crate) struct Activity {
    is_server: AtomicBool,
    is_client: AtomicBool,
    record: Arc<Record>,
}

impl Activity {
    pub fn plays(&self, usage: Usage) {
        let flag = match usage {
            Usage::Server => &self.is_server,
            Usage::Client => &self.is_client,
        };
        flag.store(true, Ordering::Relaxed);
    }

    pub fn played(&self) -> Usages {
        Usages {
            server: self.is_server.load(Ordering::Relaxed),
            client: self.is_client.load(Ordering::Relaxed),
        }
    }

    pub fn set_disconnect(&self, enabled: bool) {
        self.record.disconnects.store(enabled, Ordering::Relaxed);
    }

    /// Says where a warning about a peer goes.
    pub fn log_to(&self, log: impl Fn(String) + Send + Sync + 'static) {
        let _ = self.record.log.set(Box::new(log));
    }

    /// Judges peers by this generation from now on.
    pub fn serve(&self, generation: &Generation) {
        self.record.serve(generation.trust(), SystemTime::now());
    }

    /// Prepares to take over the connections of another bundle.
    #[cfg(feature = "jni")]
    pub fn succeed(&self, former: &Self) {
        self.record.succeed(&former.record);
    }

    /// Takes a chain that the TLS stack has admitted, as DER with the leaf first.
    pub fn record_peer(&self, chain: &[impl AsRef<[u8]>], stack: Stack) -> Peer {
        Peer::open(&self.record, chain, stack)
    }

    pub fn peers(&self) -> Peers {
        report::peers(&self.record, SystemTime::now())
    }

    /// Adds warnings that name the peers which it would leave without their authority.
    pub fn warn_of_removals(&self, candidate: Generation) -> Generation {
        let (trust, now) = (candidate.trust(), SystemTime::now());
        candidate.with_warnings(report::removal_warnings(&self.record, &trust, now))
    }
}

impl fmt::Debug for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Activity").finish_non_exhaustive()
    }
}

/// When the first expires of the trusted authorities that the bundle's own chains, or those of its
/// peers, lead to.
pub(super) fn authority_expiry(generation: &Generation, peers: &Peers) -> Option<SystemTime> {
    let own = generation.keys().iter();
    let own = own.filter_map(|it| generation.authority_of(it.chain()));
    let of_peers = peers.authorities.iter().filter(|it| it.is_trusted);
    let of_peers = of_peers.filter_map(|it| it.certificate.as_ref());
    own.chain(of_peers).map(|it| it.not_after()).min()
}
