//! The two ends of a connection, and a handshake between them in memory.

use std::ops::Deref;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{
    ClientConfig, ClientConnection, Connection, Error, HandshakeKind, RootCertStore, ServerConfig,
    ServerConnection, SupportedProtocolVersion,
};
use storewatch::tls::{self, Configs};
use storewatch::{Bundle, BundleBuilder, ErrorCode, Store};

use crate::support::files::replace;
use crate::support::pki::Identity;
use crate::support::stage::Stage;

/// A bundle of the files `keys`, `trust` and `lists`, as far as the stage has them.
pub fn register(stage: &Stage) -> Bundle {
    describe(stage).register().unwrap()
}

pub fn describe(stage: &Stage) -> BundleBuilder {
    let store = |name| {
        Some(stage.path(name))
            .filter(|it| it.exists())
            .map(Store::at)
    };
    let mut builder = stage.reloader.bundle("test");
    if let Some(keys) = store("keys") {
        builder = builder.key_store(keys);
    }
    if let Some(trust) = store("trust") {
        builder = builder.trust_store(trust);
    }
    if let Some(lists) = store("lists") {
        builder = builder.revocation_list(lists);
    }
    builder
}

/// A server with a certificate from the stage's authority, on the files that are there.
pub fn server(stage: &Stage) -> Configs<ServerConfig> {
    stage.put("keys", stage.ca.issue().pem());
    tls::server(&register(stage)).build().unwrap()
}

/// Replaces a file and reloads. Gives the code of the refusal, if there is one.
pub fn install(stage: &Stage, name: &str, content: impl AsRef<[u8]>) -> Option<ErrorCode> {
    replace(&stage.path(name), content);
    let results = stage.reloader.reload().unwrap();
    results.into_iter().find_map(|it| Some(it.error?.code()))
}

/// A plain rustls client that trusts the stage's authority, and resumes when it can.
pub fn client(stage: &Stage, identity: Option<&Identity>) -> Arc<ClientConfig> {
    let pem = identity.map(Identity::pem);
    client_of(stage, pem.as_deref(), &rustls::version::TLS13)
}

pub fn client_of(
    stage: &Stage,
    pem: Option<&str>,
    version: &'static SupportedProtocolVersion,
) -> Arc<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add(stage.ca.der().into()).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&[version])
        .unwrap()
        .with_root_certificates(roots);
    Arc::new(match pem.map(str::as_bytes) {
        None => builder.with_no_client_auth(),
        Some(pem) => {
            let chain = CertificateDer::pem_slice_iter(pem).flatten().collect();
            let key = PrivateKeyDer::from_pem_slice(pem).unwrap();
            builder.with_client_auth_cert(chain, key).unwrap()
        }
    })
}

#[derive(Debug)]
pub struct Established {
    pub client: Connection,
    pub server: Connection,
}

impl Established {
    pub fn was_resumed(&self) -> bool {
        self.server.handshake_kind() == Some(HandshakeKind::Resumed)
    }

    pub fn served(&self) -> &[u8] {
        &self.client.peer_certificates().unwrap()[0]
    }

    pub fn shown(&self) -> Option<&[u8]> {
        Some(self.server.peer_certificates()?[0].deref())
    }
}

pub fn connect(
    client: &Arc<ClientConfig>,
    server: &Configs<ServerConfig>,
) -> Result<Established, Error> {
    connect_to("localhost", client, server.current())
}

pub fn connect_to(
    name: &'static str,
    client: &Arc<ClientConfig>,
    server: Arc<ServerConfig>,
) -> Result<Established, Error> {
    let name = name.try_into().unwrap();
    let mut client = ClientConnection::new(Arc::clone(client), name)?.into();
    let mut server = ServerConnection::new(server)?.into();
    while send(&mut client, &mut server)? | send(&mut server, &mut client)? {}
    assert!(!client.is_handshaking() && !server.is_handshaking());
    Ok(Established { client, server })
}

/// Says whether there was anything to send.
fn send(from: &mut Connection, to: &mut Connection) -> Result<bool, Error> {
    let mut wire = Vec::new();
    while from.wants_write() {
        from.write_tls(&mut wire).unwrap();
    }
    let mut rest = &wire[..];
    while !rest.is_empty() {
        to.read_tls(&mut rest).unwrap();
        to.process_new_packets()?;
    }
    Ok(!wire.is_empty())
}

/// Runs OpenSSL in a folder, for what rcgen cannot make. Gives its output.
pub fn openssl(folder: &Path, arguments: &str) -> String {
    let mut command = Command::new("openssl");
    command.args(arguments.split(' ')).current_dir(folder);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A key and its own certificate, as PEM.
pub fn self_signed(stage: &Stage, key: &str) -> String {
    let arguments = format!("req -x509 -newkey {key} -nodes -keyout - -subj /CN=other");
    openssl(&stage.path(""), &arguments)
}
