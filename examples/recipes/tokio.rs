//! Runs tokio-rustls handshakes on the generation that a bundle serves.

use std::io;

use storewatch::tls::Configs;
use storewatch::tls::rustls::pki_types::ServerName;
use storewatch::tls::rustls::{ClientConfig, ServerConfig};
use tokio::net::TcpStream;
use tokio_rustls::{TlsAcceptor, TlsConnector, client, server};

/// `configs` comes from `storewatch::tls::server(&bundle).build()?`.
pub async fn accept(
    configs: &Configs<ServerConfig>,
    socket: TcpStream,
) -> io::Result<server::TlsStream<TcpStream>> {
    TlsAcceptor::from(configs.current()).accept(socket).await
}

/// `configs` comes from `storewatch::tls::client(&bundle).build()?`.
pub async fn connect(
    configs: &Configs<ClientConfig>,
    name: ServerName<'static>,
    socket: TcpStream,
) -> io::Result<client::TlsStream<TcpStream>> {
    let connector = TlsConnector::from(configs.current());
    connector.connect(name, socket).await
}
