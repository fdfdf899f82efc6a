//! One TLS handshake, made to see what a server presents. It trusts nothing, and sends no data.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, iter};

use parking_lot::Mutex;
use rustls::client::ResolvesClientCert;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::sign::CertifiedKey;
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, Error,
    ProtocolVersion, SignatureScheme,
};
use x509_parser::prelude::{FromDer, X509Certificate};
use x509_parser::public_key::PublicKey;

/// In TLS 1.3 a server judges a client's certificate after the handshake. This waits for its alert.
const VERDICT_PATIENCE: Duration = Duration::from_secs(2);
/// RSA-PSS keys and Ed448, whose certificates can be shown though rustls cannot check a signature.
const UNCHECKED_SCHEMES: [u16; 4] = [0x0809, 0x080a, 0x080b, 0x0808];
/// A signature by a smaller key counts as wrong in rustls, whether it is or not.
const MIN_RSA_BITS: usize = 2048;

/// `HOST:PORT`, as it was given.
#[derive(Clone)]
pub struct Server {
    text: String,
    pub name: ServerName<'static>,
}

impl FromStr for Server {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = || {
            let (host, port) = text.rsplit_once(':')?;
            port.parse::<u16>().ok().filter(|_| !host.contains(':'))?;
            ServerName::try_from(host.to_owned()).ok()
        };
        let numeric = text.parse::<SocketAddr>().ok().map(|it| it.ip().into());
        let name = numeric.or_else(named);
        let name = name.ok_or("write it like broker-1:9093, 10.0.0.11:443 or [::1]:8443")?;
        let text = text.to_owned();
        Ok(Self { text, name })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What has been learned so far. A handshake that fails or hangs may still have shown a chain.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub address: Option<SocketAddr>,
    pub protocol: Option<ProtocolVersion>,
    pub chain: Vec<CertificateDer<'static>>,
    pub asked_for_certificate: bool,
    pub was_given_certificate: bool,
    /// None while it goes on.
    pub end: Option<End>,
}

#[derive(Clone, Debug)]
pub enum End {
    Completed,
    /// The name did not resolve, or none of its addresses took the connection.
    Unreachable(String),
    Closed,
    Failed(Error),
}

/// What the probe brings to each handshake.
#[derive(Clone, Debug)]
pub struct Offer {
    pub client_keys: Vec<Arc<CertifiedKey>>,
    /// A server with an RSA key beside another presents the kind that its client names first.
    pub prefers_rsa: bool,
}

#[derive(Debug)]
pub struct Handshake {
    offer: Offer,
    algorithms: WebPkiSupportedAlgorithms,
    pub seen: Mutex<Seen>,
}

impl Handshake {
    pub fn new(offer: Offer) -> Arc<Self> {
        Arc::new(Self {
            offer,
            algorithms: aws_lc_rs::default_provider().signature_verification_algorithms,
            seen: Mutex::default(),
        })
    }

    /// A resolver or a server can hold this up for good, so the caller keeps the time.
    pub fn run(self: &Arc<Self>, server: &Server, name: ServerName<'static>, timeout: Duration) {
        let end = match connect(server, timeout) {
            Ok(socket) => self.talk(socket, name).unwrap_or_else(End::Failed),
            Err(cause) => End::Unreachable(cause.to_string()),
        };
        self.seen.lock().end = Some(end);
    }

    fn talk(
        self: &Arc<Self>,
        mut socket: TcpStream,
        name: ServerName<'static>,
    ) -> Result<End, Error> {
        self.seen.lock().address = socket.peer_addr().ok();
        let config = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(self.clone())
            .with_client_cert_resolver(self.clone());
        let mut tls = ClientConnection::new(Arc::new(config), name)?;
        while tls.is_handshaking() {
            let is_open = exchange(&mut tls, &mut socket);
            self.seen.lock().protocol = tls.protocol_version();
            if !is_open? {
                return Ok(End::Closed);
            }
        }

        tls.send_close_notify();
        flush(&mut tls, &mut socket);
        let is_judged_later = tls.protocol_version() == Some(ProtocolVersion::TLSv1_3);
        if is_judged_later && self.seen.lock().asked_for_certificate {
            // The command's own timeout may come first.
            self.seen.lock().end = Some(End::Completed);
            let _ = socket.set_read_timeout(Some(VERDICT_PATIENCE));
            while exchange(&mut tls, &mut socket)? {}
        }
        Ok(End::Completed)
    }
}

impl ServerCertVerifier for Handshake {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        issuers: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let chain = iter::once(leaf).chain(issuers);
        self.seen.lock().chain = chain.map(|it| it.clone().into_owned()).collect();
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let verdict = crypto::verify_tls12_signature(message, leaf, signature, &self.algorithms);
        unless_wrong(verdict, leaf)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let verdict = crypto::verify_tls13_signature(message, leaf, signature, &self.algorithms);
        unless_wrong(verdict, leaf)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let checked = self.algorithms.supported_schemes().into_iter();
        let mut schemes: Vec<_> = checked.chain(UNCHECKED_SCHEMES.map(Into::into)).collect();
        if self.offer.prefers_rsa {
            schemes.sort_by_key(|it| *it != SignatureScheme::RSA_PSS_SHA256);
        }
        schemes
    }
}

impl ResolvesClientCert for Handshake {
    fn resolve(&self, _: &[&[u8]], schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let mut keys = self.offer.client_keys.iter();
        let key = keys.find(|it| it.key.choose_scheme(schemes).is_some());
        let mut seen = self.seen.lock();
        (seen.asked_for_certificate, seen.was_given_certificate) = (true, key.is_some());
        key.cloned()
    }

    fn has_certs(&self) -> bool {
        !self.offer.client_keys.is_empty()
    }
}

/// Takes the first address that answers, as a client does. Each gets its share of the time.
fn connect(server: &Server, timeout: Duration) -> io::Result<TcpStream> {
    let addresses: Vec<_> = server.text.to_socket_addrs()?.collect();
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in &addresses {
        let share = timeout.div_f64(addresses.len() as f64);
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(address, share));
    }
    outcome
}

/// Sends what is due, and takes what comes next. Says whether the connection is still open.
fn exchange(tls: &mut ClientConnection, socket: &mut TcpStream) -> Result<bool, Error> {
    flush(tls, socket);
    let is_open = tls.read_tls(socket).is_ok_and(|length| length > 0);
    let state = tls.process_new_packets()?;
    Ok(is_open && !state.peer_has_closed() && state.plaintext_bytes_to_read() == 0)
}

/// A failure is passed over, since the server may have sent its reason before it closed.
fn flush(tls: &mut ClientConnection, socket: &mut TcpStream) {
    while tls.wants_write() && tls.write_tls(socket).is_ok_and(|length| length > 0) {}
}

/// A server that has a new certificate and an old key must fail. One whose signature cannot be
/// checked, as with X.509 version 1, still works with other clients.
fn unless_wrong(
    verdict: Result<HandshakeSignatureValid, Error>,
    leaf: &CertificateDer<'_>,
) -> Result<HandshakeSignatureValid, Error> {
    match verdict {
        Err(Error::InvalidCertificate(CertificateError::BadSignature))
            if rsa_bits(leaf).is_none_or(|bits| bits >= MIN_RSA_BITS) =>
        {
            verdict
        }
        _ => Ok(HandshakeSignatureValid::assertion()),
    }
}

/// The size of a certificate's key, if that is an RSA key.
pub fn rsa_bits(certificate: &[u8]) -> Option<usize> {
    let (_, certificate) = X509Certificate::from_der(certificate).ok()?;
    match certificate.public_key().parsed() {
        Ok(PublicKey::RSA(key)) => Some(key.key_size()),
        _ => None,
    }
}
