//! A handshake in memory between a server with one key and a client with rustls's defaults.

use std::sync::Arc;

use rustls::client::danger::{ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, Connection, Error, ServerConfig, ServerConnection};

use super::signatures::verify_signatures;

/// The host's own config is not used, since its callbacks would take this for a real client.
pub(super) fn serve(key: Arc<CertifiedKey>, provider: &Arc<CryptoProvider>) -> Result<(), Error> {
    let server = ServerConfig::builder_with_provider(Arc::clone(provider))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(key)));
    let ordinary = aws_lc_rs::default_provider();
    let verifier = AnyChain {
        algorithms: ordinary.signature_verification_algorithms,
    };
    let client = ClientConfig::builder_with_provider(Arc::new(ordinary))
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();

    let name = ServerName::from(std::net::Ipv4Addr::LOCALHOST);
    let mut client = ClientConnection::new(Arc::new(client), name)?.into();
    let mut server = ServerConnection::new(Arc::new(server))?.into();
    while send(&mut client, &mut server)? | send(&mut server, &mut client)? {}
    match client.is_handshaking() {
        true => Err(Error::HandshakeNotComplete),
        false => Ok(()),
    }
}

/// Says whether there was anything to send.
fn send(from: &mut Connection, to: &mut Connection) -> Result<bool, Error> {
    let failed = |cause: std::io::Error| Error::General(cause.to_string());
    let mut wire = Vec::new();
    while from.wants_write() {
        from.write_tls(&mut wire).map_err(failed)?;
    }
    let mut rest = &wire[..];
    while !rest.is_empty() && to.read_tls(&mut rest).map_err(failed)? > 0 {
        to.process_new_packets()?;
    }
    Ok(!wire.is_empty())
}

/// Checks the server's signature alone. Its chain and names are judged by the core.
#[derive(Debug)]
struct AnyChain {
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for AnyChain {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    verify_signatures!();
}
