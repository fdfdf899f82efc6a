//! The tokio-rustls code of docs/recipes.md, with a bundle at each end of a loopback connection.

#[path = "../../examples/recipes/tokio.rs"]
mod recipe;

use std::io;
use std::time::SystemTime;

use rustls::{ClientConfig, HandshakeKind, ServerConfig};
use storewatch::tls::{self, Configs};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::peers::{install, register};
use crate::support::pki::{Authority, DAY, Identity};
use crate::support::stage::Stage;

#[test]
fn each_end_sees_the_renewal_of_the_other() {
    let ends = Ends::with_session();
    let (server, client) = (ends.ca.issue(), ends.ca.issue());
    assert_eq!(install(&ends.server, "keys", server.pem()), None);
    assert_eq!(install(&ends.client, "keys", client.pem()), None);
    let seen = ends.connect().unwrap();
    assert_eq!(
        (seen.served, seen.shown),
        (server.leaf_der, client.leaf_der)
    );
}

#[test]
fn each_end_follows_a_change_of_trust() {
    for server_changes in [true, false] {
        let ends = Ends::with_session();
        let (changing, other) = match server_changes {
            true => (&ends.server, &ends.client),
            false => (&ends.client, &ends.server),
        };
        let next = Authority::new("Next CA");
        changing.put("lists", next.revoke(&[], SystemTime::now() + DAY));
        assert_eq!(install(changing, "trust", next.pem()), None);
        ends.assert_refused(["UnknownCA", "UnknownIssuer"][usize::from(!server_changes)]);
        assert_eq!(install(other, "keys", next.issue().pem()), None);
        ends.connect().unwrap();
    }
}

#[test]
fn each_end_turns_away_the_other_once_it_is_revoked() {
    for server_revokes in [true, false] {
        let ends = Ends::with_session();
        let (revoking, leaked) = match server_revokes {
            true => (&ends.server, &ends.client_identity),
            false => (&ends.client, &ends.server_identity),
        };
        let list = ends.ca.revoke(&[&leaked.leaf_der], SystemTime::now() + DAY);
        assert_eq!(install(revoking, "lists", list), None);
        ends.assert_refused("Revoked");
    }
}

struct Ends {
    ca: Authority,
    server: Stage,
    client: Stage,
    server_identity: Identity,
    client_identity: Identity,
    server_configs: Configs<ServerConfig>,
    client_configs: Configs<ClientConfig>,
}

#[derive(Debug)]
struct Seen {
    served: Vec<u8>,
    shown: Vec<u8>,
    was_resumed: bool,
}

impl Ends {
    /// They are shown to resume, and so would bypass the checks if a reload let them.
    fn with_session() -> Self {
        let ca = Authority::new("First CA");
        let end = || {
            let (stage, identity) = (Stage::without_events(), ca.issue());
            stage.put("keys", identity.pem());
            stage.put("trust", ca.pem());
            stage.put("lists", ca.revoke(&[], SystemTime::now() + DAY));
            (stage, identity)
        };
        let ((server, server_identity), (client, client_identity)) = (end(), end());
        let ends = Self {
            server_configs: tls::server(&register(&server)).build().unwrap(),
            client_configs: tls::client(&register(&client)).build().unwrap(),
            ca,
            server,
            client,
            server_identity,
            client_identity,
        };
        assert_eq!(
            ends.connect().unwrap().served,
            ends.server_identity.leaf_der
        );
        assert!(ends.connect().unwrap().was_resumed);
        ends
    }

    #[track_caller]
    fn assert_refused(&self, reason: &str) {
        let error = format!("{:?}", self.connect().unwrap_err());
        assert!(error.contains(reason), "{error}");
    }

    /// The server answers with the certificate that it was shown. An error is the client's.
    fn connect(&self) -> io::Result<Seen> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_io()
            .build();
        runtime.unwrap().block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            let socket = TcpStream::connect(listener.local_addr()?).await?;
            let (accepted, configs) = (listener.accept().await?.0, self.server_configs.clone());
            tokio::spawn(async move {
                let mut stream = recipe::accept(&configs, accepted).await?;
                let shown = stream.get_ref().1.peer_certificates().unwrap()[0].to_vec();
                stream.write_all(&shown).await?;
                stream.shutdown().await
            });
            let name = "localhost".try_into().unwrap();
            let mut stream = recipe::connect(&self.client_configs, name, socket).await?;
            let mut shown = Vec::new();
            stream.read_to_end(&mut shown).await?;
            let connection = stream.get_ref().1;
            Ok(Seen {
                served: connection.peer_certificates().unwrap()[0].to_vec(),
                shown,
                was_resumed: connection.handshake_kind() == Some(HandshakeKind::Resumed),
            })
        })
    }
}
