//! A rustls config for each generation of a bundle.
//!
//! Take [`Configs::current`] for every connection. Each config has its own session cache, so a
//! session from before a reload cannot be resumed past a removed authority or a new revocation.
//! A candidate that rustls cannot use is refused, and the previous generation stays in service.
//!
//! ```no_run
//! use storewatch::tls::{self, ClientAuth, rustls};
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let bundle = storewatch::Reloader::builder().build()?.bundle("internal").register()?;
//!
//! let server = tls::server(&bundle)
//!     .client_auth(ClientAuth::Optional)
//!     .customize(|config| config.alpn_protocols = vec![b"h2".to_vec()])
//!     .build()?;
//! let accepted = rustls::ServerConnection::new(server.current())?;
//!
//! let client = tls::client(&bundle).build()?;
//! let dialled = rustls::ClientConnection::new(client.current(), "broker-1".try_into()?)?;
//! # Ok(())
//! # }
//! ```

mod configs;
mod error;
pub(crate) mod follow;
mod keys;
mod new_keys;
mod probe;
mod sessions;
mod signatures;
mod trust;

use std::sync::Arc;
use std::{fmt, mem};

use log::Level;
use parking_lot::Mutex;
/// The release of rustls that the configs belong to.
pub use rustls;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::{ClientConfig, ServerConfig};

pub use self::configs::Configs;
use self::follow::BundleLink;
use self::keys::{ClientKeys, ServerKeys};
use self::sessions::SessionDeadline;
use crate::{Bundle, Error, ErrorCode, Generation, Result, StoreKind, Usage};

/// Starts describing the configs of a server. The bundle needs a key store.
///
/// Of several keys, a client is served the one with the server name that it asks for, or else the
/// first. Those whose signatures it does not support, or that are only for clients, are passed over.
pub fn server(bundle: &Bundle) -> Builder<ServerConfig> {
    Builder::new(bundle)
}

/// Starts describing the configs of a client. The bundle needs a trust store.
///
/// If it has a key store too, a server that asks is shown the first key that suits it.
pub fn client(bundle: &Bundle) -> Builder<ClientConfig> {
    Builder::new(bundle)
}

/// Whether a server asks its clients for a certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClientAuth {
    /// A client must show a trusted certificate. The default with a trust store.
    Required,
    /// A client may show none, but one that it shows must be trusted.
    Optional,
    /// Clients are not asked. The default without a trust store.
    None,
}

/// Describes the [`Configs`] of a [`server`] or a [`client`].
#[must_use]
pub struct Builder<Config> {
    bundle: Bundle,
    provider: Arc<CryptoProvider>,
    client_auth: Option<ClientAuth>,
    customizers: Vec<Customizer<Config>>,
}

type Customizer<Config> = Box<dyn Fn(&mut Config) + Send + Sync>;

impl<Config: Send + Sync + 'static> Builder<Config> {
    fn new(bundle: &Bundle) -> Self {
        let installed = CryptoProvider::get_default().cloned();
        Self {
            bundle: bundle.clone(),
            provider: installed.unwrap_or_else(|| Arc::new(aws_lc_rs::default_provider())),
            client_auth: None,
            customizers: Vec::new(),
        }
    }

    /// The cryptography to use; its cipher suites decide the TLS versions too. Unless set, it is
    /// the default of the process if one is installed, and otherwise aws-lc-rs.
    pub fn provider(mut self, provider: Arc<CryptoProvider>) -> Self {
        self.provider = provider;
        self
    }

    /// Adds a function that changes each new config, to set ALPN for example.
    ///
    /// It also runs for candidates that are then refused, and in [`Configs::current`] after a peer
    /// has expired. If it sets a ticketer or a session store, it must make a new one each time: a
    /// shared one lets old sessions resume.
    pub fn customize(mut self, change: impl Fn(&mut Config) + Send + Sync + 'static) -> Self {
        self.customizers.push(Box::new(change));
        self
    }

    fn follow(
        self,
        server_provider: Option<Arc<CryptoProvider>>,
        finish: fn(&SessionDeadline, &mut Config),
        make: impl Fn(&Generation, &BundleLink, &SessionDeadline) -> Result<Config>
        + Send
        + Sync
        + 'static,
    ) -> Result<Configs<Config>> {
        let (customizers, bundle) = (self.customizers, self.bundle.clone());
        let last_warnings = Mutex::new(Vec::new());
        let customized = move |generation: &Generation, link: &_, deadline: &_| {
            let mut config = make(generation, link, deadline)?;
            for change in &customizers {
                change(&mut config);
            }
            finish(deadline, &mut config);
            let warnings = generation.incomplete_chains();
            let earlier = mem::replace(&mut *last_warnings.lock(), warnings.clone());
            for warning in warnings.iter().filter(|it| !earlier.contains(it)) {
                bundle.log(Level::Warn, warning);
            }
            Ok(config)
        };
        Configs::follow(self.bundle, server_provider, customized)
    }
}

impl Builder<ServerConfig> {
    /// Whether clients are asked for a certificate.
    pub fn client_auth(mut self, client_auth: ClientAuth) -> Self {
        self.client_auth = Some(client_auth);
        self
    }

    /// Makes the config of the current generation, and starts following the bundle.
    ///
    /// # Errors
    ///
    /// When the bundle is closed, lacks a store that is needed, or holds what rustls cannot use.
    pub fn build(self) -> Result<Configs<ServerConfig>> {
        let (provider, client_auth) = (Arc::clone(&self.provider), self.client_auth);
        self.bundle.plays(Usage::Server);
        let (for_probes, finish) = (Some(Arc::clone(&provider)), SessionDeadline::limit_server);
        self.follow(for_probes, finish, move |generation, link, deadline| {
            require(generation, StoreKind::KeyStore, "a TLS server")?;
            let builder = ServerConfig::builder_with_provider(Arc::clone(&provider))
                .with_safe_default_protocol_versions()
                .map_err(unusable_provider)?;
            let builder = match (client_auth, generation.has(StoreKind::TrustStore)) {
                (Some(ClientAuth::None), _) | (None, false) => builder.with_no_client_auth(),
                _ => {
                    require(generation, StoreKind::TrustStore, "checking clients")?;
                    let is_optional = client_auth == Some(ClientAuth::Optional);
                    let verifier =
                        trust::of_clients(generation, link, deadline, &provider, is_optional)?;
                    builder.with_client_cert_verifier(verifier)
                }
            };
            Ok(builder.with_cert_resolver(Arc::new(ServerKeys::load(generation, &provider)?)))
        })
    }
}

impl Builder<ClientConfig> {
    /// Makes the config of the current generation, and starts following the bundle.
    ///
    /// # Errors
    ///
    /// When the bundle is closed, has no trust store, or holds what rustls cannot use.
    pub fn build(self) -> Result<Configs<ClientConfig>> {
        let provider = Arc::clone(&self.provider);
        // A client's session store cannot be read back, so it is limited before the customizers.
        let finish = |_: &_, _: &mut _| ();
        self.follow(None, finish, move |generation, link, deadline| {
            require(generation, StoreKind::TrustStore, "a TLS client")?;
            let keys = ClientKeys::load(generation, &link.activity, &provider)?;
            // The verifier is rustls's own, with a check of the revocation lists after it.
            let verifier = trust::of_servers(generation, link, deadline, &provider)?;
            let mut config = ClientConfig::builder_with_provider(Arc::clone(&provider))
                .with_safe_default_protocol_versions()
                .map_err(unusable_provider)?
                .dangerous()
                .with_custom_certificate_verifier(verifier)
                .with_client_cert_resolver(Arc::new(keys));
            config.resumption = deadline.client_resumption();
            Ok(config)
        })
    }
}

impl<Config> fmt::Debug for Builder<Config> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder").field(&self.bundle).finish()
    }
}

fn require(generation: &Generation, kind: StoreKind, purpose: &str) -> Result<()> {
    if generation.has(kind) {
        return Ok(());
    }
    let message = format_args!("{purpose} needs a {kind}. Register the bundle with one.");
    Err(Error::new(ErrorCode::InvalidArgument, message))
}

fn unusable_provider(cause: rustls::Error) -> Error {
    let message = format_args!("rustls cannot use the provider ({cause}). Choose another.");
    Error::new(ErrorCode::InvalidArgument, message)
}
