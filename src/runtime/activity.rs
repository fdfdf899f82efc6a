//! What handshakes have shown of a bundle: the parts that it plays, and the authorities in use.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::material::formats::{Certificate, KeyEntry, Name};
use crate::material::generation::Generation;
use crate::material::usage::{Usage, Usages};

/// Bounds the memory that an authority with very many intermediates can take.
const MAX_ISSUERS: usize = 1_000;

/// The name and key identifier of a leaf's issuer.
type Issuer = (Name, Option<Vec<u8>>);

/// It has its own lock, so that no handshake waits for the reloader.
#[derive(Default)]
pub(crate) struct Activity {
    is_server: AtomicBool,
    is_client: AtomicBool,
    peers: Mutex<Peers>,
}

#[derive(Default)]
struct Peers {
    /// One peer's chain for each issuer. Its authority is only worked out when somebody asks.
    chains: HashMap<Issuer, Vec<Certificate>>,
    /// The last answer, and the id of the generation that it is for.
    expiry: Option<(u64, Option<SystemTime>)>,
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

    /// Takes a chain that the TLS stack has verified, as DER with the leaf first.
    pub fn record_peer(&self, chain: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        let mut chain = chain
            .into_iter()
            .map_while(|der| Certificate::from_der(der.as_ref()).ok());
        let Some(leaf) = chain.next() else { return };
        let issuer = (
            leaf.issuer_name().clone(),
            leaf.issuer_key_id().map(Vec::from),
        );
        let peers = &mut *self.peers.lock();
        if peers.chains.len() < MAX_ISSUERS && !peers.chains.contains_key(&issuer) {
            peers
                .chains
                .insert(issuer, [leaf].into_iter().chain(chain).collect());
            peers.expiry = None;
        }
    }

    /// When the first expires of the trusted authorities that the bundle's own chains, or those of
    /// its peers, lead to.
    pub fn authority_expiry(&self, generation: &Generation) -> Option<SystemTime> {
        let chains = match &*self.peers.lock() {
            Peers {
                expiry: Some((id, expiry)),
                ..
            } if *id == generation.id() => return *expiry,
            peers => peers.chains.clone(),
        };
        let of_chain = |chain: &[Certificate]| Some(generation.authority_of(chain)?.not_after());
        let of_peers: Vec<_> = chains
            .iter()
            .map(|(issuer, chain)| (issuer, of_chain(chain)))
            .collect();
        let of_own = generation.keys().iter().map(KeyEntry::chain).map(of_chain);
        let expiry = of_own.chain(of_peers.iter().map(|it| it.1)).flatten().min();

        let peers = &mut *self.peers.lock();
        if peers.chains.len() == chains.len() {
            peers.expiry = Some((generation.id(), expiry));
        }
        // Their authorities have gone, and a namesake may take the place of one.
        for (issuer, _) in of_peers.iter().filter(|it| it.1.is_none()) {
            peers.chains.remove(*issuer);
        }
        expiry
    }
}

impl fmt::Debug for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Activity").finish_non_exhaustive()
    }
}
