//! rustls's verifiers on a generation's authorities, followed by its revocation lists.
//!
//! The lists are not handed to rustls. It cannot read version 1, which `openssl ca` writes by
//! default, and it locks out one of two authorities that share a name.

use std::iter;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{VerifierBuilderError, WebPkiClientVerifier};
use rustls::{CertificateError, DistinguishedName, Error, RootCertStore};

use super::error::unusable;
use super::follow::BundleLink;
use super::sessions::SessionDeadline;
use super::signatures::verify_signatures;
use crate::material::admission::Stack;
use crate::material::revocation::Reason;
use crate::{Generation, Result};

/// Beyond this, the names of the authorities are not sent: TLS has room for 64 KiB of them, and
/// some clients for less.
const MAX_HINT_BYTES: usize = 16 * 1024;

pub(super) fn of_clients(
    generation: &Generation,
    link: &BundleLink,
    deadline: &SessionDeadline,
    provider: &Arc<CryptoProvider>,
    is_optional: bool,
) -> Result<Arc<dyn ClientCertVerifier>> {
    let verifier = WithRevocation::new(generation, link, deadline, provider, |roots| {
        let hint_bytes: usize = roots.roots.iter().map(|root| root.subject.len()).sum();
        let mut builder = WebPkiClientVerifier::builder_with_provider(roots, Arc::clone(provider));
        if hint_bytes > MAX_HINT_BYTES {
            builder = builder.clear_root_hint_subjects();
        }
        if is_optional {
            builder = builder.allow_unauthenticated();
        }
        builder.build()
    })?;
    Ok(Arc::new(verifier))
}

pub(super) fn of_servers(
    generation: &Generation,
    link: &BundleLink,
    deadline: &SessionDeadline,
    provider: &Arc<CryptoProvider>,
) -> Result<Arc<dyn ServerCertVerifier>> {
    let verifier = WithRevocation::new(generation, link, deadline, provider, |roots| {
        WebPkiServerVerifier::builder_with_provider(roots, Arc::clone(provider)).build()
    })?;
    Ok(Arc::new(verifier))
}

#[derive(Debug)]
struct WithRevocation<Verifier: ?Sized> {
    inner: Arc<Verifier>,
    algorithms: WebPkiSupportedAlgorithms,
    link: BundleLink,
    deadline: SessionDeadline,
    /// Every authority is revoked. rustls has no verifier for that.
    trusts_nobody: bool,
}

impl<Verifier: ?Sized> WithRevocation<Verifier> {
    fn new(
        generation: &Generation,
        link: &BundleLink,
        deadline: &SessionDeadline,
        provider: &CryptoProvider,
        build: impl FnOnce(Arc<RootCertStore>) -> Result<Arc<Verifier>, VerifierBuilderError>,
    ) -> Result<Self> {
        let anchors: Vec<_> = generation.anchors().map(|it| it.certificate()).collect();
        let trusts_nobody = anchors.is_empty();
        let stand_ins = generation.distrusted().iter().filter(|_| trusts_nobody);

        let mut roots = RootCertStore::empty();
        for authority in anchors.into_iter().chain(stand_ins) {
            roots.add(authority.der().into()).map_err(|cause| {
                let what = format_args!("the authority {}", authority.subject());
                unusable(what, cause, "Remove it from the trust store.")
            })?;
        }
        let inner = build(Arc::new(roots))
            .map_err(|cause| unusable("the trust store", cause, "Add an authority."))?;
        Ok(Self {
            inner,
            algorithms: provider.signature_verification_algorithms,
            link: link.clone(),
            deadline: deadline.clone(),
            trusts_nobody,
        })
    }

    fn admit(
        &self,
        leaf: &CertificateDer<'_>,
        rest: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        if self.trusts_nobody {
            return Err(CertificateError::Revoked.into());
        }
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(now.as_secs());
        let chain: Vec<&[u8]> = iter::once(leaf).chain(rest).map(|it| &**it).collect();
        let verdict = self.link.lists.get().check_der(&chain, now);
        verdict.map_err(|rejection| error_of(rejection.reason))?;
        // It is seen, but only the host knows for how long its connection is open.
        let peer = self.link.activity.record_peer(&chain, Stack::Rustls);
        self.deadline.lower_to(peer.check().unwrap_or(now));
        Ok(())
    }
}

fn error_of(reason: Reason) -> CertificateError {
    match reason {
        Reason::Revoked => CertificateError::Revoked,
        Reason::NoList | Reason::EarlyList => CertificateError::UnknownRevocationStatus,
        Reason::LapsedList => CertificateError::ExpiredRevocationList,
        Reason::Unreadable => CertificateError::BadEncoding,
    }
}

impl ClientCertVerifier for WithRevocation<dyn ClientCertVerifier> {
    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        rest: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        let verified = self.inner.verify_client_cert(leaf, rest, now)?;
        self.admit(leaf, rest, now).map(|()| verified)
    }

    fn client_auth_mandatory(&self) -> bool {
        self.inner.client_auth_mandatory()
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        self.inner.root_hint_subjects()
    }

    verify_signatures!();
}

impl ServerCertVerifier for WithRevocation<WebPkiServerVerifier> {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        rest: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verified = self.inner.verify_server_cert(leaf, rest, name, ocsp, now)?;
        self.admit(leaf, rest, now).map(|()| verified)
    }

    verify_signatures!();
}
