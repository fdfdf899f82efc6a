//! What the public interface does not show: the work of a re-check, the limit, and the three stacks.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rcgen::KeyPair;

use super::connection::Peer;
use super::record::Record;
use super::report;
use crate::engine::peers::Peers;
use crate::material::admission::{RefusalReason, Stack};
use crate::material::formats::StoreKind::{KeyStore, RevocationList, TrustStore};
use crate::material::formats::{StoreKind, VERIFICATIONS};
use crate::material::tests::pki::{Identity, authority_params, day, params};
use crate::material::tests::support::{on_day, start};

fn record_of(limit: usize, stores: &[(StoreKind, &str)]) -> Arc<Record> {
    let record = Arc::new(Record::with_limit(limit));
    serve(&record, stores);
    record
}

fn serve(record: &Record, stores: &[(StoreKind, &str)]) {
    record.serve(start(stores).trust(), SystemTime::now());
}

fn der<'a>(chain: &[&'a Identity]) -> Vec<&'a [u8]> {
    chain.iter().map(|it| &**it.certificate.der()).collect()
}

fn connect(record: &Arc<Record>, chain: &[&Identity]) -> Peer {
    Peer::open(record, &der(chain), Stack::Jvm)
}

fn refusal(peer: &Peer) -> Option<RefusalReason> {
    peer.check().err().map(|it| it.reason())
}

fn status(record: &Record) -> Peers {
    report::peers(record, SystemTime::now())
}

fn verifications(work: impl FnOnce()) -> usize {
    let before = VERIFICATIONS.get();
    work();
    VERIFICATIONS.get() - before
}

fn renewed(authority: &Identity, name: &str) -> String {
    let renewed = authority_params(name).self_signed(&authority.key);
    renewed.unwrap().pem()
}

#[test]
fn ten_thousand_connections_take_one_verification_for_each_distinct_chain() {
    let root = Identity::authority("Root");
    let record = record_of(10_000, &[(TrustStore, &root.pem())]);
    // More than the latest signatures that are remembered anyway.
    let leaves: Vec<_> = (0..200).map(|_| root.issue("client")).collect();
    let mut peers = Vec::new();
    let connections = leaves.iter().cycle().take(10_000);
    let open_all = || peers.extend(connections.map(|leaf| connect(&record, &[leaf])));
    assert_eq!(verifications(open_all), 200);
    let check_all = || assert!(peers.iter().all(|it| it.check().is_ok()));

    let more = root.pem() + &Identity::authority("Other").pem();
    serve(&record, &[(TrustStore, &more)]);
    assert_eq!(verifications(check_all), 0, "their paths still stand");

    // The root's own signature is checked once, to see that the path ends there.
    serve(&record, &[(TrustStore, &renewed(&root, "Root"))]);
    assert!((200..=201).contains(&verifications(check_all)));
    assert_eq!(verifications(check_all), 0);
    assert_eq!(status(&record).authorities[0].open_connections, 10_000);
}

#[test]
fn past_the_limit_no_authority_and_no_open_connection_is_lost() {
    let (old, new) = (Identity::authority("Old"), Identity::authority("New"));
    let team = old.issue_authority("Team");
    let record = record_of(20, &[(TrustStore, &(old.pem() + &new.pem()))]);
    drop(connect(&record, &[&team.issue("rare"), &team]));
    let seen = status(&record).authorities[0].last_seen;

    let open: Vec<_> = (0..30)
        .map(|_| connect(&record, &[&new.issue("open")]))
        .collect();
    (0..100).for_each(|_| drop(connect(&record, &[&new.issue("brief")])));
    let peers = status(&record);
    let [of_new, of_old] = &peers.authorities[..] else {
        panic!("{peers:?}");
    };
    assert_eq!(
        (of_new.open_connections, of_new.certificates.len()),
        (30, 30)
    );
    assert_eq!(
        (of_new.unlisted, of_old.unlisted, peers.overflowed),
        (100, 1, None)
    );
    assert_eq!(
        (of_old.last_seen, of_old.unlisted_last_seen),
        (seen, Some(seen))
    );
    assert_eq!(of_old.intermediates[0].subject(), "CN=Team");

    let without_old = start(&[(TrustStore, &new.pem())]).trust();
    let warnings = report::removal_warnings(&record, &without_old, SystemTime::now());
    assert!(warnings[0].contains("CN=Old") && warnings[0].contains("up to 1 others"));
    drop(open);
    assert!(status(&record).authorities[0].certificates.len() <= 20);
}

#[test]
fn a_padded_chain_counts_as_several() {
    let root = Identity::authority("Root");
    let record = record_of(20, &[(TrustStore, &root.pem())]);
    let padding = Identity::authority(&"x".repeat(19_000));
    (0..20).for_each(|_| drop(connect(&record, &[&root.issue("client"), &padding])));
    let row = status(&record).authorities.remove(0);
    assert_eq!((row.certificates.len(), row.unlisted), (4, 16));
}

#[test]
fn the_leaf_of_a_resumed_openssl_session_gets_its_issuers_back() {
    let root = Identity::authority("Root");
    let teams = [root.issue_authority("Team"), root.issue_authority("Team")];
    let leaves = teams.each_ref().map(|team| team.issue("client"));
    for others in [0, 30] {
        let record = record_of(20, &[(TrustStore, &root.pem())]);
        let open = |chain: &[&Identity]| Peer::open(&record, &der(chain), Stack::OpenSsl);
        (leaves.iter().zip(&teams)).for_each(|(leaf, team)| drop(open(&[leaf, team, &root])));
        (0..others).for_each(|_| drop(open(&[&root.issue("other"), &root])));

        let resumed = leaves.each_ref().map(|leaf| open(&[leaf]));
        serve(&record, &[(TrustStore, &teams[0].pem())]);
        let refusals = resumed.each_ref().map(refusal);
        assert_eq!(refusals, [None, Some(RefusalReason::Untrusted)], "{others}");
    }
}

#[test]
fn a_record_that_loses_an_issuer_says_so() {
    let root = Identity::authority("Root");
    let record = record_of(20, &[(TrustStore, &root.pem())]);
    let before = SystemTime::now() - Duration::from_millis(1);
    for number in 0..30 {
        let team = root.issue_authority(&format!("Team {number}"));
        drop(connect(&record, &[&team.issue("client"), &team]));
    }
    assert!(status(&record).overflowed > Some(before));
}

#[test]
fn only_peers_of_the_last_day_are_named_at_a_removal() {
    let (old, new) = (Identity::authority("Old"), Identity::authority("New"));
    let record = record_of(20, &[(TrustStore, &old.pem())]);
    drop(connect(&record, &[&old.issue("gone")]));
    let _open = connect(&record, &[&old.issue("here")]);

    let other = start(&[(TrustStore, &new.pem())]).trust();
    let warning = |day| report::removal_warnings(&record, &other, on_day(day)).remove(0);
    assert!(warning(0).contains("CN=gone") && warning(0).contains("CN=here"));
    assert!(!warning(2).contains("CN=gone") && warning(2).contains("CN=here"));

    let same_key = start(&[(TrustStore, &renewed(&old, "Old"))]).trust();
    assert!(report::removal_warnings(&record, &same_key, on_day(0)).is_empty());
}

#[test]
fn a_handshake_that_ends_after_its_authority_was_removed_is_not_admitted() {
    let (old, new) = (Identity::authority("Old"), Identity::authority("New"));
    let record = record_of(20, &[(TrustStore, &old.pem())]);
    serve(&record, &[(TrustStore, &new.pem())]);
    serve(&record, &[(TrustStore, &renewed(&new, "New"))]);

    let late = connect(&record, &[&old.issue("late")]);
    assert_eq!(refusal(&late), Some(RefusalReason::Untrusted));
    let row = status(&record).authorities.remove(0);
    assert_eq!(
        (row.certificate.unwrap().der(), row.is_trusted),
        (der(&[&old])[0], false)
    );

    serve(&record, &[(TrustStore, &old.pem())]);
    assert_eq!((refusal(&late), late.cut_off_time()), (None, None));
}

#[test]
fn no_reload_refuses_a_peer_that_the_host_admitted_on_other_grounds() {
    let (ours, foreign) = (Identity::authority("Ours"), Identity::authority("Foreign"));
    let record = record_of(20, &[(TrustStore, &ours.pem())]);
    let peers = [foreign.issue("guest"), foreign.issue_for("expired", -9, -2)];
    let peers = peers.map(|leaf| connect(&record, &[&leaf]));
    serve(&record, &[(TrustStore, &Identity::authority("Next").pem())]);
    assert_eq!(peers.each_ref().map(refusal), [None, None]);
}

#[test]
fn without_a_trust_store_peers_are_listed_under_the_highest_issuer_in_sight() {
    let root = Identity::authority("Root");
    let team = root.issue_authority("Team");
    let record = record_of(20, &[(KeyStore, &root.issue("us").key_and_pem())]);
    let bare = connect(&record, &[&root.issue("bare")]);
    let chained = connect(&record, &[&team.issue("chained"), &team]);
    assert_eq!([&bare, &chained].map(refusal), [None, None]);

    let rows = status(&record).authorities;
    let rows: Vec<_> = (rows.iter())
        .map(|it| (&*it.subject, it.certificate.is_some(), it.open_connections))
        .collect();
    assert_eq!(rows, [("CN=Root", false, 1), ("CN=Team", true, 1)]);
}

#[test]
fn each_stack_is_held_only_to_the_dates_that_it_checks() {
    let lasting = |mut params: rcgen::CertificateParams, days| {
        params.not_after = day(days);
        params
    };
    let root = Identity::self_signed(lasting(authority_params("Root"), 5));
    let team = lasting(authority_params("Team"), 10);
    let team = root.sign(team, KeyPair::generate().unwrap());
    let (leaf, pinned) = (
        team.issue("leaf"),
        Identity::self_signed(lasting(params("pinned"), 5)),
    );
    let trust = start(&[(TrustStore, &(root.pem() + &pinned.pem()))]).trust();
    let admitted = |chain: &[&Identity], day| {
        let stacks = [Stack::Jvm, Stack::Rustls, Stack::OpenSsl];
        stacks.map(|stack| trust.check_der(&der(chain), stack, on_day(day)).is_ok())
    };
    assert_eq!(admitted(&[&leaf, &team], 1), [true; 3]);
    assert_eq!(admitted(&[&leaf, &team], 7), [true, true, false]);
    assert_eq!(admitted(&[&leaf, &team], 12), [false; 3]);
    assert_eq!(admitted(&[&pinned], 7), [true, false, false]);

    let until = trust.check_der(&der(&[&leaf, &team]), Stack::Jvm, on_day(0));
    let end = team.params.not_after.replace_nanosecond(0).unwrap();
    assert_eq!(until, Ok(end.into()));
}

#[test]
fn a_cross_signed_chain_outlives_its_first_root_unless_a_leaf_signed_it() {
    let (old, new) = (Identity::authority("Old"), Identity::authority("New"));
    let (leaf, insider) = (old.issue("leaf"), new.issue("insider"));
    let cross = |signer: &Identity| signer.sign(authority_params("Old"), old.same_key());
    let record = record_of(20, &[(TrustStore, &old.pem())]);
    let honest = connect(&record, &[&leaf, &cross(&new)]);
    let forged = connect(&record, &[&leaf, &cross(&insider), &insider]);

    serve(&record, &[(TrustStore, &new.pem())]);
    assert_eq!(
        [&honest, &forged].map(refusal),
        [None, Some(RefusalReason::Untrusted)]
    );
}

#[test]
fn revoked_peers_are_due_at_once_and_the_rest_within_ten_seconds() {
    let (old, new) = (Identity::authority("Old"), Identity::authority("New"));
    let (stale, leaked) = (old.issue("stale"), new.issue("leaked"));
    let record = record_of(20, &[(TrustStore, &(old.pem() + &new.pem()))]);
    let peers = |leaf| {
        (0..100)
            .map(|_| connect(&record, &[leaf]))
            .collect::<Vec<_>>()
    };
    let (stale_peers, leaked_peers) = (peers(&stale), peers(&leaked));

    let list = new.list(1, -1, 5, &[&leaked]);
    let next = start(&[(TrustStore, &new.pem()), (RevocationList, &list)]);
    let swap = SystemTime::now();
    record.serve(next.trust(), swap);
    let seconds = |peer: &Peer| peer.cut_off_time().unwrap().duration_since(swap).unwrap();
    assert!(leaked_peers.iter().all(|it| seconds(it).is_zero()));
    let mut in_each_second = [0; 9];
    (stale_peers.iter()).for_each(|it| in_each_second[seconds(it).as_secs() as usize] += 1);
    assert!(
        in_each_second.iter().all(|it| (9..=13).contains(it)),
        "{in_each_second:?}"
    );
}

#[cfg(feature = "jni")]
#[test]
fn an_authority_that_only_the_former_bundle_has_counts_as_removed() {
    let (kept, left_out) = (Identity::authority("Kept"), Identity::authority("Left out"));
    let others = (0..1_000).map(|n| Identity::authority(&format!("Other {n}")).pem());
    let all = kept.pem() + &others.collect::<String>() + &left_out.pem();
    let former = record_of(10, &[(TrustStore, &all)]);
    let heir = record_of(10, &[(TrustStore, &kept.pem())]);
    let trusting_by_default = record_of(10, &[(KeyStore, &kept.issue("server").key_and_pem())]);

    heir.succeed(&former);
    trusting_by_default.succeed(&former);

    let (staying, leaving) = (kept.issue("staying"), left_out.issue("leaving"));
    assert_eq!(refusal(&connect(&heir, &[&staying])), None);
    assert_eq!(
        refusal(&connect(&heir, &[&leaving])),
        Some(RefusalReason::Untrusted)
    );
    assert_eq!(refusal(&connect(&trusting_by_default, &[&leaving])), None);
}
