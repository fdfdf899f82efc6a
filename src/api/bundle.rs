//! A key store, a trust store and revocation lists that serve together.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::handle::Handle;
use super::registration::Registration;
use super::store::Store;
use super::subscription::Subscription;
use crate::engine::protocol::{Event, HookKind};
use crate::engine::status::{ReloadResult, Status};
use crate::error::Result;
use crate::material::admission::Stack;
use crate::material::formats::StoreKind;
use crate::material::generation::Generation;
use crate::material::usage::Usage;
use crate::runtime::activity::Activity;
use crate::runtime::hook::{CallbackResult, Hook, Installer};
use crate::runtime::peers::connection::Peer;

/// Stores that are followed, checked and swapped together.
///
/// Clones are the same bundle. It is followed until [`close`](Self::close), even with no clone left.
#[derive(Clone)]
pub struct Bundle(Handle);

impl Bundle {
    /// The name that it was registered under.
    pub fn name(&self) -> &str {
        &self.0.target.plan.name
    }

    /// The generation in service. This takes no lock, so call it for each connection.
    pub fn current(&self) -> Generation {
        self.0.target.current()
    }

    /// How it is doing. After a close, how it was doing then.
    pub fn status(&self) -> Status {
        self.0.status()
    }

    /// Checks the files now, and waits for the outcome of each store.
    ///
    /// # Errors
    ///
    /// When the bundle is closed, or in a callback. A refused store is a result, not an error.
    pub fn reload(&self) -> Result<Vec<ReloadResult>> {
        self.0.reload()
    }

    /// As [`reload`](Self::reload), past the rules that only compare the files with what is in
    /// service. It is logged as a warning. A file that is bad in itself is still refused.
    ///
    /// # Errors
    ///
    /// When the bundle is closed, or in a callback.
    pub fn force_reload(&self) -> Result<Vec<ReloadResult>> {
        self.0.force_reload()
    }

    /// Has the files checked as [`reload`](Self::reload) does, without waiting. Callbacks may call it.
    pub fn request_reload(&self) {
        self.0.shared.send(Event::Reload(self.0.target.plan.id));
    }

    /// Adds a check for later candidates; see [`BundleBuilder::validate`].
    pub fn validate(
        &self,
        check: impl Fn(&Generation) -> CallbackResult + Send + Sync + 'static,
    ) -> Subscription {
        self.0
            .add(HookKind::Validator, Hook::Callback(Arc::new(check)))
    }

    /// Adds a callback that gets the current generation now, and then each later one.
    ///
    /// When added from a callback, its first call comes after that one has returned.
    ///
    /// # Errors
    ///
    /// When the bundle is closed or the first call fails. The callback is then not added.
    pub fn on_reload(
        &self,
        callback: impl Fn(&Generation) -> CallbackResult + Send + Sync + 'static,
    ) -> Result<Subscription> {
        self.0.listen(Hook::Callback(Arc::new(callback)), false)
    }

    /// As [`on_reload`](Self::on_reload), for a callback that never runs on a standby and runs at
    /// every promotion.
    ///
    /// # Errors
    ///
    /// When the bundle is closed or the first call fails. The callback is then not added.
    pub fn on_primary_reload(
        &self,
        callback: impl Fn(&Generation) -> CallbackResult + Send + Sync + 'static,
    ) -> Result<Subscription> {
        self.0.listen(Hook::Callback(Arc::new(callback)), true)
    }

    /// Says that its certificate is used in this way, so that a renewal which loses the usage is
    /// refused. The configs of [`tls`](crate::tls) say so themselves.
    pub fn plays(&self, usage: Usage) {
        self.0.target.activity.plays(usage);
    }

    /// Records the peer of a connection whose handshake has ended, resumed or not. The connection
    /// counts as open in the [`status`](Self::status) until the result is dropped.
    ///
    /// `chain` is what the peer sent, as DER with its own certificate first. It may be empty.
    pub fn record_peer(&self, chain: &[impl AsRef<[u8]>]) -> Peer {
        self.activity().record_peer(chain, Stack::Rustls)
    }

    /// Stops following the files; the last generation stays. It may be repeated.
    ///
    /// Outside a callback, it waits until the bundle's running callback has returned.
    ///
    /// # Errors
    ///
    /// When that wait runs out. The bundle is closed all the same.
    pub fn close(&self) -> Result<()> {
        self.0.close()
    }

    /// Has the installer put the current generation into service now, and then each later one.
    /// It waits for nothing, so a callback may call it.
    pub(crate) fn install(&self, installer: impl Installer + 'static) -> Result<Subscription> {
        let generation = self.current();
        installer.prepare(&generation)?()?;
        self.0.ensure_open()?;
        let kind = HookKind::Installer {
            serves: generation.id(),
        };
        Ok(self.0.add(kind, Hook::Installer(Arc::new(installer))))
    }

    /// Where a TLS stack reports its handshakes. Holding it does not keep the bundle alive.
    pub(crate) fn activity(&self) -> &Arc<Activity> {
        &self.0.target.activity
    }

    /// Adds a line about this bundle to the reloader's log.
    pub(crate) fn log(&self, level: log::Level, message: &str) {
        let plan = Arc::clone(&self.0.target.plan);
        self.0
            .shared
            .send(Event::Log(plan, level, message.to_owned()));
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bundle").field(&self.name()).finish()
    }
}

/// Describes a [`Bundle`]. Each of its stores is optional.
#[must_use]
pub struct BundleBuilder(pub(super) Registration);

impl BundleBuilder {
    /// The private keys and their certificates.
    pub fn key_store(mut self, store: Store) -> Self {
        self.0.stores.insert(StoreKind::KeyStore, store);
        self
    }

    /// The authorities to trust.
    pub fn trust_store(mut self, store: Store) -> Self {
        self.0.stores.insert(StoreKind::TrustStore, store);
        self
    }

    /// Revocation lists, signed by the bundle's authorities.
    pub fn revocation_list(mut self, store: Store) -> Self {
        self.0.stores.insert(StoreKind::RevocationList, store);
        self
    }

    /// With true, a renewal that loses a name or an intermediate, or whose chain does not hold, is
    /// refused. Otherwise it is served with a warning.
    pub fn strict(mut self, enabled: bool) -> Self {
        self.0.plan.rules.strict = enabled;
        self
    }

    /// Says from the start what [`Bundle::plays`] says later, so that it also holds when the files
    /// are compared with a last good copy.
    pub fn plays(self, usage: Usage) -> Self {
        self.0.activity.plays(usage);
        self
    }

    /// Refuses a key store that has no certificate for this host name or IP address.
    /// It may be repeated.
    pub fn require_name(mut self, name: &str) -> Self {
        self.0.plan.rules.required.names.push(name.to_owned());
        self
    }

    /// Refuses a key store whose certificate does not allow this usage. It may be repeated.
    pub fn require_usage(mut self, usage: Usage) -> Self {
        self.0.plan.rules.required.usages.insert(usage);
        self
    }

    /// Refuses a key store whose chain does not verify against the bundle's trust store.
    pub fn require_verified_chain(mut self) -> Self {
        self.0.plan.rules.required.verified_chain = true;
        self
    }

    /// With true, a peer whose issuer has no current revocation list is turned away too.
    pub fn strict_revocation(mut self, enabled: bool) -> Self {
        self.0.plan.rules.strict_revocation = enabled;
        self
    }

    /// Keeps a copy of the last good files in this folder, which is made if need be.
    ///
    /// At registration the files are then judged as a reload against the copy. If they are refused,
    /// the bundle starts on the copy, out of sync.
    pub fn last_good_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.last_good_dir = Some(folder.into());
        self
    }

    /// Spreads a change of authority over this time, so that both stores can be replaced on every
    /// node at once. Zero, the default, turns that off, and the limit is 365 days.
    ///
    /// An added authority is trusted at once. A key from another authority is served after half the
    /// time, and a removed authority goes after all of it. A forced reload ends the wait.
    pub fn handover(mut self, period: Duration) -> Self {
        self.0.plan.handover = period;
        self
    }

    /// With true, [`Peer::must_close`] tells the host to close each connection whose peer would no
    /// longer be admitted. Otherwise the status only counts them.
    pub fn disconnect(self, enabled: bool) -> Self {
        self.0.activity.set_disconnect(enabled);
        self
    }

    /// Adds a check that runs last before a swap, and refuses the candidate by failing.
    ///
    /// It may be asked several times about the same content, so it must have no side effects.
    pub fn validate(
        mut self,
        check: impl Fn(&Generation) -> CallbackResult + Send + Sync + 'static,
    ) -> Self {
        self.0
            .hooks
            .push((HookKind::Validator, Hook::Callback(Arc::new(check))));
        self
    }

    /// Adds a callback that gets each generation after its swap, the first during registration.
    ///
    /// If it fails on a later one, the swap stands, a failure is counted, and it is called again at
    /// the next refresh.
    pub fn on_reload(
        mut self,
        callback: impl Fn(&Generation) -> CallbackResult + Send + Sync + 'static,
    ) -> Self {
        self.0.listeners.push(Hook::Callback(Arc::new(callback)));
        self
    }

    /// Keeps this builder's reload callbacks from running on a standby, and has every promotion
    /// run them. The bundle itself follows its files in both roles.
    pub fn primary_only(mut self) -> Self {
        self.0.primary_only = true;
        self
    }

    /// Loads the stores and starts following them.
    ///
    /// # Errors
    ///
    /// When a store is refused, a callback fails, the name is taken, or in a callback. Nothing is
    /// then left behind. A certificate outside its dates only warns here.
    pub fn register(self) -> Result<Bundle> {
        self.0.register().map(Bundle)
    }

    /// Has the installer put each generation into service, the first during registration.
    #[cfg(feature = "jni")]
    pub(crate) fn installer(mut self, installer: impl Installer + 'static) -> Self {
        let hook = Hook::Installer(Arc::new(installer));
        self.0.hooks.push((HookKind::Installer { serves: 0 }, hook));
        self
    }

    /// At registration, gives the host's reader what the core cannot parse, and lets checks only warn.
    #[cfg(feature = "jni")]
    pub(crate) fn lenient_start(mut self) -> Self {
        self.0.plan.rules.occasion = crate::material::rules::Occasion::LenientStart;
        self
    }
}

impl fmt::Debug for BundleBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BundleBuilder")
            .field(&self.0.plan.name)
            .field(&self.0.stores)
            .finish()
    }
}
