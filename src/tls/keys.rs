//! A generation's keys, and the choice among them for a peer.

use std::sync::Arc;

use rustls::SignatureScheme;
use rustls::client::ResolvesClientCert;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use x509_parser::prelude::{FromDer, X509Certificate};

use super::error::unusable;
use super::probe;
use crate::runtime::activity::Activity;
use crate::{Error, ErrorCode, Generation, KeyEntry, Result, Usage};

#[derive(Debug)]
pub(super) struct ClientKeys {
    keys: Vec<Key>,
    activity: Arc<Activity>,
}

#[derive(Debug)]
struct Key {
    certified: Arc<CertifiedKey>,
    /// The issuer of each certificate of the chain, as a server names its authorities.
    issuers: Vec<Vec<u8>>,
    /// It lacks the usage of this side, which another key has.
    is_passed_over: bool,
}

impl ClientKeys {
    pub(super) fn load(
        generation: &Generation,
        activity: &Arc<Activity>,
        provider: &CryptoProvider,
    ) -> Result<Self> {
        Ok(Self {
            keys: load_all(generation, Usage::Client, provider)?,
            activity: Arc::clone(activity),
        })
    }

    fn that_can_sign(&self, schemes: &[SignatureScheme]) -> impl Iterator<Item = &Key> {
        let keys = self.keys.iter();
        keys.filter(|key| key.suits(schemes))
    }
}

impl ResolvesClientCert for ClientKeys {
    fn resolve(&self, wanted: &[&[u8]], schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let is_wanted = |key: &&Key| key.issuers.iter().any(|name| wanted.contains(&&name[..]));
        // A chain may stop short of the authority that the server names, so any key is worth a try.
        let key = self.that_can_sign(schemes).find(is_wanted);
        let key = key.or_else(|| self.that_can_sign(schemes).next())?;
        self.activity.plays(Usage::Client);
        Some(Arc::clone(&key.certified))
    }

    fn has_certs(&self) -> bool {
        !self.keys.is_empty()
    }
}

/// Apart from a client's keys, since a client's connections would keep the generation in memory.
#[derive(Debug)]
pub(super) struct ServerKeys {
    keys: Vec<Key>,
    generation: Generation,
}

impl ServerKeys {
    pub(super) fn load(generation: &Generation, provider: &CryptoProvider) -> Result<Self> {
        Ok(Self {
            keys: load_all(generation, Usage::Server, provider)?,
            generation: generation.clone(),
        })
    }
}

impl ResolvesServerCert for ServerKeys {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let all = &self.keys;
        let name = hello.server_name().filter(|_| all.len() > 1);
        let named = name.into_iter().flat_map(|it| self.generation.keys_for(it));
        let mut in_order = named.filter_map(|index| all.get(index)).chain(all);
        let key = in_order.find(|key| key.suits(hello.signature_schemes()))?;
        Some(Arc::clone(&key.certified))
    }
}

pub(super) fn try_as_server(entry: &KeyEntry, provider: &Arc<CryptoProvider>) -> Result<()> {
    probe::serve(Key::load(entry, provider)?.certified, provider)
        .map_err(|cause| Error::new(ErrorCode::Unsupported, cause))
}

fn load_all(generation: &Generation, side: Usage, provider: &CryptoProvider) -> Result<Vec<Key>> {
    let fits = |entry: &KeyEntry| entry.leaf().allows(side);
    let one_fits = generation.keys().iter().any(fits);
    let load = |entry| {
        Ok(Key {
            is_passed_over: one_fits && !fits(entry),
            ..Key::load(entry, provider)?
        })
    };
    generation.keys().iter().map(load).collect()
}

impl Key {
    fn suits(&self, schemes: &[SignatureScheme]) -> bool {
        !self.is_passed_over && self.certified.key.choose_scheme(schemes).is_some()
    }

    /// The key is known to match its certificate. Asking rustls too would refuse X.509 v1.
    fn load(entry: &KeyEntry, provider: &CryptoProvider) -> Result<Self> {
        let der = PrivatePkcs8KeyDer::from(entry.private_key().to_vec());
        let key = provider.key_provider.load_private_key(der.into());
        let key = key.map_err(|cause| {
            let what = format_args!("the key of {}", entry.leaf().subject());
            let remedy = "Use RSA of 2048 bits or more, P-256, P-384, P-521 or Ed25519.";
            unusable(what, cause, remedy)
        })?;
        let chain = entry.chain().iter().map(|certificate| certificate.der());
        let parsed = chain.clone().flat_map(X509Certificate::from_der);
        let issuers = parsed
            .map(|(_, it)| it.issuer().as_raw().to_vec())
            .collect();
        let chain = chain.map(|der| der.to_vec().into()).collect();
        let certified = Arc::new(CertifiedKey::new(chain, key));
        Ok(Self {
            certified,
            issuers,
            is_passed_over: false,
        })
    }
}
