//! Who is connected, who would still be admitted, and who is cut off.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustls::crypto::aws_lc_rs::Ticketer;
use rustls::version::{TLS12, TLS13};
use rustls::{CertificateError, ClientConfig, Error, ServerConfig};
use storewatch::tls::{self, Configs};
use storewatch::{Bundle, Level, Peer, RefusalReason, Store};

use crate::peers::{client, client_of, connect, connect_to, describe, install};
use crate::support::eventually;
use crate::support::pki::{Authority, DAY, Identity};
use crate::support::stage::Stage;

/// Enough for a few handshakes on a loaded machine.
const SHORT_LIFE: Duration = Duration::from_secs(8);

struct Server {
    bundle: Bundle,
    configs: Configs<ServerConfig>,
}

impl Server {
    fn new(stage: &Stage, trust: &str, disconnect: bool) -> Self {
        stage.put("keys", stage.ca.issue().pem());
        stage.put("trust", trust);
        let bundle = describe(stage).disconnect(disconnect).register().unwrap();
        let configs = tls::server(&bundle).build().unwrap();
        Self { bundle, configs }
    }

    /// Records the peer as a host does, and says whether the session was resumed.
    fn accept(&self, client: &Arc<ClientConfig>) -> (Peer, bool) {
        let both = connect(client, &self.configs).unwrap();
        let chain = both.server.peer_certificates().unwrap_or_default();
        (self.bundle.record_peer(chain), both.was_resumed())
    }
}

fn issue(authority: &Authority, name: &str, life: Duration) -> Identity {
    let now = SystemTime::now();
    authority.issue_as(name, now - DAY, now + life)
}

fn is_expiry<T>(outcome: Result<T, Error>) -> bool {
    matches!(
        outcome,
        Err(Error::InvalidCertificate(
            CertificateError::ExpiredContext { .. }
        ))
    )
}

#[test]
fn the_status_counts_connections_and_certificates_by_authority() {
    let (stage, partner) = (Stage::without_events(), Authority::new("Partner"));
    let (team, before) = (partner.intermediate("Team"), SystemTime::now());
    let server = Server::new(&stage, &(stage.ca.pem() + &partner.pem()), false);
    let billing = client(&stage, Some(&issue(&team, "billing", DAY)));
    let (first, second) = (server.accept(&billing), server.accept(&billing));
    assert_eq!((first.1, second.1), (false, true));
    drop(server.accept(&client(&stage, Some(&issue(&team, "audit", DAY)))));
    connect(&client(&stage, Some(&stage.ca.issue())), &server.configs).unwrap();

    let peers = server.bundle.status().peers;
    assert!(peers.watching_since >= Some(before));
    let [of_partner, unrecorded] = &peers.authorities[..] else {
        panic!("{peers:?}");
    };
    let root = of_partner.certificate.as_ref().unwrap();
    assert_eq!(
        (root.der(), &root.fingerprint()),
        (partner.der(), &of_partner.fingerprint)
    );
    assert_eq!(
        (
            of_partner.open_connections,
            of_partner.intermediates[0].der()
        ),
        (2, team.der())
    );
    let certificates: Vec<_> = (of_partner.certificates.iter())
        .map(|it| (it.leaf().subject(), it.open_connections, it.chain.len()))
        .collect();
    assert_eq!(certificates, [("CN=billing", 2, 3), ("CN=audit", 0, 3)]);
    assert_eq!(
        (unrecorded.open_connections, unrecorded.certificates.len()),
        (0, 1)
    );

    let closing = SystemTime::now() - Duration::from_micros(1);
    drop((first, second));
    let of_partner = server.bundle.status().peers.authorities.remove(0);
    assert!(of_partner.open_connections == 0 && of_partner.last_seen >= closing);
}

#[test]
fn removing_an_authority_names_its_peers_and_keeps_them_listed() {
    let (stage, old) = (Stage::without_events(), Authority::new("Old"));
    let idle = Authority::new("Idle").pem();
    let server = Server::new(&stage, &(stage.ca.pem() + &old.pem() + &idle), false);
    let producer = client(&stage, Some(&issue(&old, "producer\nERROR", DAY)));
    let (peer, _) = server.accept(&producer);
    let (_neighbour, _) = server.accept(&client(&stage, Some(&issue(&stage.ca, "other", DAY))));

    assert_eq!(install(&stage, "trust", stage.ca.pem()), None);
    let warning = stage.await_log(Level::Warn, "its peers were connected");
    assert!(
        warning.contains("CN=Old") && warning.contains(r"CN=producer\nERROR (serial "),
        "{warning}"
    );
    assert!(!warning.contains("other") && stage.logged(Level::Warn, "its peers").len() == 1);

    let peers = server.bundle.status().peers;
    let row = &peers.authorities[0];
    assert_eq!(
        (&*row.subject, row.is_trusted, row.open_connections),
        ("CN=Old", false, 1)
    );
    assert_eq!((peers.unadmitted_connections, peers.disconnected), (1, 0));
    assert_eq!(peer.check().unwrap_err().reason(), RefusalReason::Untrusted);
    assert!(!peer.must_close(), "the option is off");
    assert!(connect(&producer, &server.configs).is_err());
}

#[test]
fn a_revoked_peer_is_cut_off_at_once_and_its_neighbour_is_not() {
    let stage = Stage::without_events();
    let until = SystemTime::now() + DAY;
    stage.put("lists", stage.ca.revoke(&[], until));
    let server = Server::new(&stage, &stage.ca.pem(), true);
    let [leaked, other] = ["leaked", "other"].map(|name| issue(&stage.ca, name, DAY));
    let [cut, kept] = [&leaked, &other].map(|it| server.accept(&client(&stage, Some(it))).0);
    let anonymous = server.bundle.record_peer(&[b""; 0]);
    let earlier = server.bundle.current();
    assert!(!cut.must_close());

    assert_eq!(
        install(&stage, "lists", stage.ca.revoke(&[&leaked.leaf_der], until)),
        None
    );
    assert!(cut.must_close() && cut.must_close());
    assert!(!kept.must_close() && !anonymous.must_close());
    assert!(
        stage
            .await_log(Level::Warn, "cut off")
            .contains("CN=leaked")
    );
    assert_eq!(server.bundle.status().peers.disconnected, 1);

    let (chain, now) = ([&leaked.leaf_der], SystemTime::now());
    assert!(earlier.check_peer(&chain, now).is_ok());
    let refusal = server.bundle.current().check_peer(&chain, now).unwrap_err();
    assert_eq!(refusal.reason(), RefusalReason::Revoked);
    assert!(earlier.check_peer(&[b"rubbish"], now).is_err());
}

#[test]
fn an_expired_client_is_cut_off_and_cannot_resume() {
    let stage = Stage::without_events();
    let server = Server::new(&stage, &stage.ca.pem(), true);
    let with_tickets =
        tls::server(&server.bundle).customize(|it| it.ticketer = Ticketer::new().unwrap());
    let servers = [server.configs.clone(), with_tickets.build().unwrap()];
    let brief = issue(&stage.ca, "brief", SHORT_LIFE);
    let (peer, _) = server.accept(&client(&stage, Some(&brief)));

    let mut returning = Vec::new();
    for (configs, version) in servers.iter().flat_map(|it| [(it, &TLS12), (it, &TLS13)]) {
        let client = client_of(&stage, Some(&brief.pem()), version);
        connect(&client, configs).unwrap();
        assert!(connect(&client, configs).unwrap().was_resumed());
        returning.push((client, configs, configs.current()));
    }
    let end = peer.check().unwrap();
    eventually("it is cut off", || peer.must_close());
    assert!(SystemTime::now() >= end);
    assert_eq!(peer.check().unwrap_err().reason(), RefusalReason::Expired);
    for (client, configs, kept) in returning {
        assert!(is_expiry(connect_to("localhost", &client, kept)));
        assert!(is_expiry(connect(&client, configs)));
    }

    let lasting = client(&stage, Some(&stage.ca.issue()));
    assert_eq!(
        (server.accept(&lasting).1, server.accept(&lasting).1),
        (false, true)
    );
}

#[test]
fn a_client_does_not_resume_with_an_expired_server() {
    let stage = Stage::without_events();
    let server_of = |name, identity: Identity| {
        let bundle = stage.reloader.bundle(name);
        let bundle = bundle.key_store(Store::from_bytes(identity.pem()));
        tls::server(&bundle.register().unwrap()).build().unwrap()
    };
    let bundle = stage.follow_trust(&stage.put("trust", stage.ca.pem()));
    let clients = [&TLS12, &TLS13].map(|version| {
        let mut provider = rustls::crypto::aws_lc_rs::default_provider();
        provider.cipher_suites.retain(|it| it.version() == version);
        tls::client(&bundle)
            .provider(provider.into())
            .build()
            .unwrap()
    });
    let brief = issue(&stage.ca, "brief", SHORT_LIFE);
    let server = server_of("brief", brief.clone());
    let kept = clients.each_ref().map(|client| {
        connect(&client.current(), &server).unwrap();
        assert!(connect(&client.current(), &server).unwrap().was_resumed());
        client.current()
    });

    let peer = bundle.record_peer(&[&brief.leaf_der]);
    eventually("the server has expired", || peer.check().is_err());
    let renewed = server_of("renewed", stage.ca.issue());
    for (client, kept) in clients.iter().zip(kept) {
        assert!(is_expiry(connect(&kept, &server)));
        assert!(is_expiry(connect(&client.current(), &server)));
        connect(&client.current(), &renewed).unwrap();
        assert!(connect(&client.current(), &renewed).unwrap().was_resumed());
    }
}
