//! Keeps a peer from resuming a session after its certificate has expired.
//!
//! rustls verifies nothing when it resumes, and does not say whose a session is. So all the sessions
//! of a config end when the first of its peers would no longer be admitted, and a new config takes
//! its place.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use rustls::client::{
    ClientSessionMemoryCache, ClientSessionStore, Resumption, Tls12ClientSessionValue,
    Tls13ClientSessionValue,
};
use rustls::pki_types::ServerName;
use rustls::server::{ProducesTickets, StoresServerSessions};
use rustls::{NamedGroup, ServerConfig};

/// As many as rustls keeps by default.
const CLIENT_SESSIONS: usize = 256;

/// When the sessions of one config end, in seconds since 1970. Clones are the same.
#[derive(Clone, Debug)]
pub(super) struct SessionDeadline(Arc<AtomicU64>);

impl SessionDeadline {
    pub fn none() -> Self {
        Self(Arc::new(AtomicU64::new(u64::MAX)))
    }

    pub fn lower_to(&self, time: SystemTime) {
        self.0.fetch_min(seconds(time), Ordering::Relaxed);
    }

    pub fn has_passed(&self) -> bool {
        seconds(SystemTime::now()) >= self.0.load(Ordering::Relaxed)
    }

    /// Applies to the config's session store and ticketer, whoever has set them.
    pub fn limit_server(&self, config: &mut ServerConfig) {
        config.session_storage = self.limit(Arc::clone(&config.session_storage));
        config.ticketer = self.limit(Arc::clone(&config.ticketer));
    }

    pub fn client_resumption(&self) -> Resumption {
        Resumption::store(self.limit(ClientSessionMemoryCache::new(CLIENT_SESSIONS)))
    }

    fn limit<Inner>(&self, inner: Inner) -> Arc<Limited<Inner>> {
        let deadline = self.clone();
        Arc::new(Limited { inner, deadline })
    }
}

fn seconds(time: SystemTime) -> u64 {
    let age = time.duration_since(SystemTime::UNIX_EPOCH);
    age.map_or(0, |it| it.as_secs())
}

/// Finds no session once the deadline has passed.
#[derive(Debug)]
struct Limited<Inner> {
    inner: Inner,
    deadline: SessionDeadline,
}

impl<Inner> Limited<Inner> {
    fn in_time<Session>(&self, session: Option<Session>) -> Option<Session> {
        session.filter(|_| !self.deadline.has_passed())
    }
}

impl StoresServerSessions for Limited<Arc<dyn StoresServerSessions>> {
    fn put(&self, key: Vec<u8>, value: Vec<u8>) -> bool {
        self.inner.put(key, value)
    }

    fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.in_time(self.inner.get(key))
    }

    fn take(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.in_time(self.inner.take(key))
    }

    fn can_cache(&self) -> bool {
        self.inner.can_cache()
    }
}

impl ProducesTickets for Limited<Arc<dyn ProducesTickets>> {
    fn enabled(&self) -> bool {
        self.inner.enabled()
    }

    fn lifetime(&self) -> u32 {
        self.inner.lifetime()
    }

    fn encrypt(&self, plain: &[u8]) -> Option<Vec<u8>> {
        self.inner.encrypt(plain)
    }

    fn decrypt(&self, cipher: &[u8]) -> Option<Vec<u8>> {
        self.in_time(self.inner.decrypt(cipher))
    }
}

impl ClientSessionStore for Limited<ClientSessionMemoryCache> {
    fn set_kx_hint(&self, server: ServerName<'static>, group: NamedGroup) {
        self.inner.set_kx_hint(server, group);
    }

    fn kx_hint(&self, server: &ServerName<'_>) -> Option<NamedGroup> {
        self.inner.kx_hint(server)
    }

    fn set_tls12_session(&self, server: ServerName<'static>, value: Tls12ClientSessionValue) {
        self.inner.set_tls12_session(server, value);
    }

    fn tls12_session(&self, server: &ServerName<'_>) -> Option<Tls12ClientSessionValue> {
        self.in_time(self.inner.tls12_session(server))
    }

    fn remove_tls12_session(&self, server: &ServerName<'static>) {
        self.inner.remove_tls12_session(server);
    }

    fn insert_tls13_ticket(&self, server: ServerName<'static>, value: Tls13ClientSessionValue) {
        self.inner.insert_tls13_ticket(server, value);
    }

    fn take_tls13_ticket(&self, server: &ServerName<'static>) -> Option<Tls13ClientSessionValue> {
        self.in_time(self.inner.take_tls13_ticket(server))
    }
}
