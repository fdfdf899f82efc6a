//! Handovers and held changes, at exact times.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::node::{KEYS, Node, TRUST, Validator};
use crate::engine::protocol::{Event, Goal};
use crate::engine::status::HandoverStep::{self, RemoveAuthority, ServeKey};
use crate::error::{Error, ErrorCode};
use crate::material::formats::Certificate;
use crate::material::generation::Generation;
use crate::material::tests::pki::{Identity, day, params};

const PERIOD: u64 = 600;

/// An authority, and a key that it has issued.
struct Era {
    authority: Identity,
    key: Identity,
}

impl Era {
    fn new(name: &str) -> Self {
        let authority = Identity::authority(name);
        let key = authority.issue("node");
        Self { authority, key }
    }

    fn start(&self, period: u64) -> Node {
        Node::new(period, &self.key.key_and_pem(), &self.authority.pem())
    }

    fn deliver(&self, node: &mut Node) {
        let (keys, trust) = (self.key.key_and_pem(), self.authority.pem());
        node.replace(&[(KEYS, &keys), (TRUST, &trust)]);
    }
}

fn eras() -> (Era, Era) {
    (Era::new("Old"), Era::new("New"))
}

fn state(key: &Identity, trusted: &[&str]) -> (String, BTreeSet<String>) {
    let leaf = Certificate::from_der(key.certificate.der()).unwrap();
    let trusted = trusted.iter().map(|name| format!("CN={name}"));
    (leaf.serial(), trusted.collect())
}

/// The next step, and its time in seconds after the start.
fn next_step(node: &Node) -> Option<(HandoverStep, u64)> {
    let handover = node.status().handover?;
    let due = handover.due.duration_since(node.start.wall).unwrap();
    Some((handover.next_step, due.as_secs()))
}

fn holding(reason: &'static str, is_held: fn(&Generation, &Generation) -> bool) -> Validator {
    Box::new(move |served, candidate| match is_held(served, candidate) {
        true => Err(Error::new(ErrorCode::Held, reason)),
        false => Ok(()),
    })
}

fn changes_the_key(served: &Generation, candidate: &Generation) -> bool {
    served.keys()[0].leaf() != candidate.keys()[0].leaf()
}

fn drops_the_old(_: &Generation, candidate: &Generation) -> bool {
    let mut trusted = candidate.trusted().iter();
    !trusted.any(|it| it.certificate().subject() == "CN=Old")
}

#[test]
fn one_replacement_goes_in_as_three_generations() {
    let (old, new) = eras();
    let mut node = old.start(PERIOD);
    new.deliver(&mut node);
    node.pass_to(299);
    assert_eq!(node.state(), state(&old.key, &["Old", "New"]));
    assert_eq!(next_step(&node), Some((ServeKey, 300)));
    let status = node.status();
    assert_eq!((status.in_sync, status.last_error), (false, None));
    let on_disk = status.on_disk.unwrap();
    assert_eq!(on_disk.leaves[0].issuer(), "CN=New");
    assert_eq!(on_disk.authorities.len(), 1);

    node.pass_to(300);
    assert_eq!(node.state(), state(&new.key, &["Old", "New"]));
    node.pass_to(599);
    assert_eq!(next_step(&node), Some((RemoveAuthority, 600)));
    assert!(!node.status().in_sync);

    node.pass_to(600);
    assert_eq!(node.state(), state(&new.key, &["New"]));
    let status = node.status();
    assert_eq!((status.handover, status.on_disk), (None, None));
    assert_eq!((status.generation, status.in_sync), (4, true));
    assert_eq!(status.failures, 0);
    assert_eq!(node.logged("waits for the handover"), 1);
}

#[test]
fn a_renewal_by_the_same_authority_does_not_wait() {
    let old = Era::new("Old");
    let mut node = old.start(PERIOD);
    let intermediate = old.authority.issue_authority("Issuing");
    let below = intermediate.issue("node");
    let renewed = old.authority.issue("node");
    for (key, chain) in [
        (&below, intermediate.pem()),
        (&renewed, old.authority.pem()),
    ] {
        node.replace(&[(KEYS, &(key.key_and_pem() + &chain))]);
        assert_eq!(node.state(), state(key, &["Old"]));
        assert!(node.status().in_sync);
    }
}

#[test]
fn an_authority_with_the_same_name_and_a_new_key_is_another() {
    let (old, new) = (Era::new("Same"), Era::new("Same"));
    let mut node = old.start(PERIOD);
    node.replace(&[(KEYS, &new.key.key_and_pem())]);
    assert_eq!(next_step(&node), Some((ServeKey, 300)));
    new.deliver(&mut node);
    assert_eq!(node.status().served.authorities.len(), 2);
}

#[test]
fn a_bad_key_of_the_new_authority_is_refused_at_once() {
    let (old, new) = eras();
    let mut node = old.start(PERIOD);
    node.replace(&[(KEYS, &(old.key.key_pem() + &new.key.pem()))]);
    node.pass_to(1);
    let status = node.status();
    assert_eq!(status.last_error.unwrap().code(), ErrorCode::KeyMismatch);
    assert_eq!((status.failures, status.handover), (1, None));
}

#[test]
fn only_yet_another_authority_sets_the_key_back() {
    let (old, new) = eras();
    let mut node = old.start(PERIOD);
    new.deliver(&mut node);
    node.pass_to(100);
    node.replace(&[(KEYS, "junk")]);
    node.pass_to(150);
    node.replace(&[(KEYS, &new.authority.issue("node").key_and_pem())]);
    assert_eq!(next_step(&node), Some((ServeKey, 300)));
    assert_eq!(node.status().last_error, None);

    Era::new("Third").deliver(&mut node);
    assert_eq!(next_step(&node), Some((ServeKey, 450)));
    node.pass_to(600);
    assert_eq!(node.state().1, state(&old.key, &["New", "Third"]).1);
    assert_eq!(next_step(&node), Some((RemoveAuthority, 750)));
}

#[test]
fn putting_the_old_files_back_undoes_it() {
    let (old, new) = eras();
    let mut node = old.start(PERIOD);
    new.deliver(&mut node);
    node.pass_to(100);
    old.deliver(&mut node);
    node.pass_to(700);
    assert_eq!(node.state(), state(&old.key, &["Old"]));
    assert!(node.status().in_sync);
}

#[test]
fn a_forced_reload_ends_it() {
    let (old, new) = eras();
    let mut node = old.start(PERIOD);
    new.deliver(&mut node);
    node.begin(Goal::Reload(None));
    let answer = node.answer.take().unwrap();
    assert!(answer.iter().all(|it| it.error.is_none()));
    assert_eq!(node.state(), state(&old.key, &["Old", "New"]));

    node.begin(Goal::ForceReload(None));
    assert_eq!(node.state(), state(&new.key, &["New"]));
    assert!(node.status().in_sync);
}

#[test]
fn the_old_authority_goes_on_time_though_the_file_has_gone_bad() {
    let (old, new) = eras();
    let mut node = old.start(PERIOD);
    new.deliver(&mut node);
    node.pass_to(400);
    node.replace(&[(TRUST, "junk")]);
    node.pass_to(600);
    assert_eq!(node.state(), state(&new.key, &["New"]));
    node.pass_to(5_000);
    let status = node.status();
    assert_eq!((status.in_sync, status.failures), (false, 1));
    assert_eq!(status.last_error.unwrap().code(), ErrorCode::Malformed);
}

#[test]
fn the_key_does_not_wait_past_the_end_of_the_served_one() {
    let (mut old, new) = eras();
    let mut short = params("node");
    short.not_after = day(0) + Duration::from_secs(100);
    old.key = old.authority.sign(short, old.key.same_key());
    let mut node = old.start(PERIOD);
    new.deliver(&mut node);
    assert_eq!(node.state(), state(&old.key, &["Old", "New"]));
    node.pass_to(100);
    assert_eq!(node.state(), state(&new.key, &["Old", "New"]));
}

#[test]
fn a_revocation_goes_in_at_once_and_ends_the_wait_of_a_revoked_key() {
    let (old, new) = eras();
    let mut node = old.start(PERIOD);
    new.deliver(&mut node);
    let list = old.authority.list(1, -1, 7, &[&old.key]);
    node.replace(&[(TRUST, &(new.authority.pem() + &list))]);
    assert_eq!(node.served.revocation_lists().len(), 1);
    assert_eq!(node.state(), state(&new.key, &["Old", "New"]));
}

#[test]
fn a_refused_step_is_one_failure_and_is_tried_again() {
    let (old, new) = eras();
    let mut node = old.start(PERIOD);
    node.validator = Box::new(|served, candidate| match drops_the_old(served, candidate) {
        true => Err(Error::new(ErrorCode::Rejected, "no.")),
        false => Ok(()),
    });
    new.deliver(&mut node);
    node.pass_to(200_000);
    assert_eq!(next_step(&node), Some((RemoveAuthority, 600)));
    let status = node.status();
    assert_eq!((status.failures, status.last_error.is_some()), (1, true));

    node.validator = Box::new(|_, _| Ok(()));
    node.send(Event::Reload(0));
    assert!(node.status().in_sync);
}

#[test]
fn a_held_key_is_no_failure_and_goes_in_by_itself() {
    let (old, new) = eras();
    let mut node = old.start(0);
    node.validator = holding("node 2 is behind.", changes_the_key);
    node.replace(&[(KEYS, &new.key.key_and_pem())]);
    node.pass_to(100);
    let status = node.status();
    assert_eq!((status.in_sync, status.failures), (false, 0));
    let reason = status.last_error.unwrap().to_string();
    assert_eq!(reason, "key store is held: node 2 is behind.");
    assert_eq!(node.logged("node 2"), 1);

    node.validator = Box::new(|_, _| Ok(()));
    node.pass_to(105);
    assert_eq!(node.state(), state(&new.key, &["Old"]));
    assert!(node.status().in_sync);
}

#[test]
fn a_reload_waits_for_a_validator_that_has_not_decided() {
    let (old, new) = eras();
    let mut node = old.start(0);
    node.validator = holding("", changes_the_key);
    node.replace(&[(KEYS, &new.key.key_and_pem())]);
    node.begin(Goal::Reload(None));
    node.pass_to(3);
    let status = node.status();
    assert_eq!((status.in_sync, status.last_error), (false, None));
    assert_eq!((node.answer.is_none(), node.logged("held")), (true, 0));

    node.validator = holding("node 2 is behind.", changes_the_key);
    node.send(Event::Reload(0));
    let error = node.answer.unwrap().remove(KEYS).error;
    assert_eq!(error.unwrap().code(), ErrorCode::Held);
}

#[test]
fn of_a_held_trust_store_only_the_removal_waits() {
    let (old, new) = eras();
    let mut node = old.start(0);
    node.validator = holding("node 2 is behind.", drops_the_old);
    let list = new.authority.list(1, -1, 7, &[]);
    node.replace(&[(TRUST, &(new.authority.pem() + &list))]);
    node.pass_to(100);
    assert_eq!(node.state(), state(&old.key, &["Old", "New"]));
    assert_eq!(node.served.revocation_lists().len(), 1);
    let status = node.status();
    assert_eq!(status.last_error.unwrap().code(), ErrorCode::Held);
    assert_eq!((status.generation, status.failures), (2, 0));
    assert_eq!((status.in_sync, status.handover), (false, None));
    assert_eq!(node.logged("node 2"), 1);

    node.validator = Box::new(|_, _| Ok(()));
    node.pass_to(105);
    assert_eq!(node.state(), state(&old.key, &["New"]));
    assert!(node.status().in_sync);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The second at which each store of each node is replaced.
    #[test]
    fn nodes_trust_each_other_throughout_in_any_order(arrivals in [[0..=10u64, 0..=10], [0..=10u64, 0..=10], [0..=10u64, 0..=10]]) {
        let (old, new) = eras();
        let stores = [new.key.key_and_pem(), new.authority.pem()];
        let mut nodes = [(); 3].map(|()| old.start(20));
        for second in 0..=30 {
            for (node, arrivals) in nodes.iter_mut().zip(arrivals) {
                node.pass_to(second);
                for store in [KEYS, TRUST].into_iter().filter(|it| arrivals[*it] == second) {
                    node.replace(&[(store, &stores[store])]);
                }
            }
            for (server, client) in nodes.iter().flat_map(|a| nodes.iter().map(move |b| (a, b))) {
                let chain = server.served.keys()[0].chain();
                prop_assert!(client.served.authority_of(chain).is_some(), "at {second} s");
            }
        }
        for node in nodes {
            prop_assert_eq!(node.state(), state(&new.key, &["New"]));
            prop_assert_eq!((node.status().in_sync, node.status().failures), (true, 0));
        }
    }
}
