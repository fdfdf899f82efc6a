//! A change of authority in one step, while nodes keep connecting to each other.

use std::time::Duration;

use rustls::{ClientConfig, Error, ServerConfig};
use storewatch::tls::{self, Configs};
use storewatch::{Bundle, HandoverStep, Level, Store};

use crate::peers::connect;
use crate::support::eventually;
use crate::support::files::replace;
use crate::support::pki::{Authority, trusts_exactly};
use crate::support::stage::Stage;

/// The files must all be replaced within half of it, even on a loaded machine.
const HANDOVER: Duration = Duration::from_secs(14);

struct Node {
    bundle: Bundle,
    server: Configs<ServerConfig>,
    client: Configs<ClientConfig>,
}

fn nodes(stage: &Stage, handover: Duration) -> [Node; 3] {
    ["a", "b", "c"].map(|name| {
        let keys = stage.put(&format!("{name}.keys"), stage.ca.issue().pem());
        let trust = stage.put(&format!("{name}.trust"), stage.ca.pem());
        let bundle = stage.reloader.bundle(name).handover(handover);
        let bundle = bundle
            .key_store(Store::at(keys))
            .trust_store(Store::at(trust));
        let bundle = bundle.register().unwrap();
        Node {
            server: tls::server(&bundle).build().unwrap(),
            client: tls::client(&bundle).build().unwrap(),
            bundle,
        }
    })
}

fn connect_all(nodes: &[Node]) -> Result<(), Error> {
    let mut pairs = nodes
        .iter()
        .flat_map(|from| nodes.iter().map(move |to| (from, to)));
    pairs.try_for_each(|(from, to)| connect(&from.client.current(), &to.server).map(drop))
}

/// Replaces the six files in a mixed order, and has every node connect to every other after each.
fn change_authority(stage: &Stage, nodes: &[Node], new: &Authority) -> Result<(), Error> {
    for file in [
        "a.keys", "b.trust", "a.trust", "c.keys", "b.keys", "c.trust",
    ] {
        match file.ends_with("keys") {
            true => replace(&stage.path(file), new.issue().pem()),
            false => replace(&stage.path(file), new.pem()),
        }
        stage.reloader.reload().unwrap();
        connect_all(nodes)?;
    }
    Ok(())
}

#[test]
fn no_handshake_fails_during_a_handover() {
    let (stage, new) = (Stage::without_events(), Authority::new("New CA"));
    let nodes = nodes(&stage, HANDOVER);
    change_authority(&stage, &nodes, &new).unwrap();
    assert_eq!(stage.logged(Level::Warn, "no longer trusted"), [""; 0]);

    let mut steps = Vec::new();
    eventually("the handover ends", || {
        connect_all(&nodes).unwrap();
        steps.push(nodes[0].bundle.status().handover.map(|it| it.next_step));
        nodes.iter().all(|it| it.bundle.status().in_sync)
    });
    steps.dedup();
    assert_eq!(
        steps[..2],
        [HandoverStep::ServeKey, HandoverStep::RemoveAuthority].map(Some)
    );
    connect_all(&nodes).unwrap();
    stage.await_log(Level::Warn, "CN=Test CA is no longer trusted");
    for Node { bundle, .. } in &nodes {
        let status = bundle.status();
        assert!(trusts_exactly(&bundle.current(), &[&new]));
        assert_eq!(
            (status.served.leaves[0].issuer(), status.failures),
            ("CN=New CA", 0)
        );
        let rows = status.peers.authorities.iter();
        let rows: Vec<_> = rows.map(|it| (&*it.subject, it.is_trusted)).collect();
        assert_eq!(rows, [("CN=New CA", true), ("CN=Test CA", false)]);
    }
}

#[test]
fn without_a_handover_the_same_change_breaks_handshakes() {
    let (stage, new) = (Stage::without_events(), Authority::new("New CA"));
    let nodes = nodes(&stage, Duration::ZERO);
    assert!(change_authority(&stage, &nodes, &new).is_err());
}
