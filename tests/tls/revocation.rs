//! Who is turned away by a revocation list, and who is not.

use std::time::SystemTime;

use rustls::version::TLS13;
use rustls::{ALL_VERSIONS, CertificateError, Error};
use storewatch::{Store, tls};

use crate::peers::{
    Established, client, client_of, connect, connect_to, describe, install, openssl, register,
    server,
};
use crate::support::pki::{Authority, DAY};
use crate::support::stage::Stage;

fn list(issuer: &Authority, certificates: &[&[u8]]) -> String {
    issuer.revoke(certificates, SystemTime::now() + DAY)
}

/// Writes the file `lists`, signed with the file `ca.key`.
fn revoke_with_openssl(stage: &Stage, issuer: &str, revoked: &str) {
    stage.put("index", "");
    stage.put("ca.cnf", "[ca]\ndatabase=index\ndefault_md=sha256\n");
    let ca = format!("ca -config ca.cnf -name ca -cert {issuer} -keyfile ca.key");
    let run = |action: &str| openssl(&stage.path(""), &format!("{ca} {action}"));
    run(&format!("-revoke {revoked}"));
    run("-gencrl -crldays 1 -out lists");
}

#[track_caller]
fn assert_revoked(connection: Result<Established, Error>) {
    assert_eq!(connection.unwrap_err(), CertificateError::Revoked.into());
}

#[test]
fn a_listed_client_can_neither_connect_nor_resume() {
    for version in ALL_VERSIONS {
        let stage = Stage::without_events();
        stage.put("trust", stage.ca.pem());
        stage.put("lists", list(&stage.ca, &[]));
        let (server, leaver) = (server(&stage), stage.ca.issue());
        let new_client = || client_of(&stage, Some(&leaver.pem()), version);
        let resuming = new_client();
        connect(&resuming, &server).unwrap();
        assert!(connect(&resuming, &server).unwrap().was_resumed());

        let revoking = list(&stage.ca, &[&leaver.leaf_der]);
        assert_eq!(install(&stage, "lists", revoking), None);
        assert_revoked(connect(&resuming, &server));
        assert_revoked(connect(&new_client(), &server));
        connect(&client(&stage, Some(&stage.ca.issue())), &server).unwrap();
    }
}

#[test]
fn an_issuer_with_no_list_locks_nobody_out() {
    let stage = Stage::without_events();
    let (unlisted, namesake) = (Authority::new("Other"), Authority::new("Test CA"));
    stage.put("trust", stage.ca.pem() + &unlisted.pem() + &namesake.pem());
    stage.put("lists", list(&stage.ca, &[&stage.ca.issue().leaf_der]));
    let server = server(&stage);
    for issuer in [unlisted, namesake] {
        connect(&client(&stage, Some(&issuer.issue())), &server).unwrap();
    }
}

#[test]
fn a_lapsed_list_turns_away_only_those_that_it_names() {
    let stage = Stage::without_events();
    let (leaver, yesterday) = (stage.ca.issue(), SystemTime::now() - DAY);
    stage.put("trust", stage.ca.pem());
    stage.put("lists", stage.ca.revoke(&[&leaver.leaf_der], yesterday));
    let server = server(&stage);
    connect(&client(&stage, Some(&stage.ca.issue())), &server).unwrap();
    assert_revoked(connect(&client(&stage, Some(&leaver)), &server));
}

#[test]
fn a_listed_intermediate_takes_its_clients_with_it() {
    for (trusts_root, trusts_intermediate) in [(true, false), (true, true), (false, true)] {
        let stage = Stage::without_events();
        let intermediate = stage.ca.intermediate("Team");
        let trusted = [
            (trusts_root, &stage.ca),
            (trusts_intermediate, &intermediate),
        ];
        let trusted = trusted.iter().filter(|(is_trusted, _)| *is_trusted);
        stage.put("trust", trusted.map(|(_, it)| it.pem()).collect::<String>());
        stage.put("lists", list(&stage.ca, &[]));
        let server = server(&stage);
        let with_chain = intermediate.issue().pem();
        let leaf_only = with_chain.replace(&intermediate.pem(), "");
        let is_admitted =
            |pem: &str| connect(&client_of(&stage, Some(pem), &TLS13), &server).is_ok();
        assert!(is_admitted(&with_chain));
        assert_eq!(is_admitted(&leaf_only), trusts_intermediate);

        let revoking = list(&stage.ca, &[intermediate.der()]);
        assert_eq!(install(&stage, "lists", revoking), None);
        assert!(!is_admitted(&with_chain) && !is_admitted(&leaf_only));
    }
}

#[test]
fn a_listed_authority_takes_the_trusted_ones_below_it_with_it() {
    let stage = Stage::without_events();
    let (region, other) = (stage.ca.intermediate("Region"), stage.ca.intermediate("B"));
    let site = region.intermediate("Site");
    let team = site.intermediate("Team");
    let trusted = [&team, &other, &stage.ca, &site, &region];
    stage.put("trust", trusted.map(Authority::pem).concat());
    stage.put("lists", list(&stage.ca, &[]));
    let server = server(&stage);
    let admitted =
        || trusted.map(|it| connect(&client(&stage, Some(&it.issue())), &server).is_ok());
    assert_eq!(admitted(), [true; 5]);

    let revoking = list(&stage.ca, &[region.der()]);
    assert_eq!(install(&stage, "lists", revoking), None);
    assert_eq!(admitted(), [false, true, true, false, false]);

    assert_eq!(install(&stage, "lists", list(&stage.ca, &[])), None);
    assert_eq!(admitted(), [true; 5]);
}

#[test]
fn an_authority_that_is_certified_again_keeps_those_below_it() {
    let stage = Stage::without_events();
    let run = |arguments: &str| openssl(&stage.path(""), arguments);
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    run(&format!("{request} -subj /CN=Root -keyout ca.key -out ca"));
    let by_root = "-subj /CN=Region -CA ca -CAkey ca.key";
    run(&format!("{request} {by_root} -keyout region.key -out old"));
    let renewed = run(&format!("req -x509 {by_root} -key region.key"));
    let team = run(&format!(
        "{request} -subj /CN=Team -CA old -CAkey region.key -keyout team.key"
    ));
    revoke_with_openssl(&stage, "ca", "old");

    let trusts_team = |more: &str| {
        let trust = run("x509 -in ca") + &run("x509 -in old") + &team + more;
        let lists = Store::at(stage.path("lists"));
        let generation = storewatch::check(None, Some(Store::from_bytes(trust)), Some(lists));
        let generation = generation.unwrap();
        let mut trusted = generation.trusted().iter();
        trusted.any(|it| it.certificate().subject() == "CN=Team")
    };
    assert!(!trusts_team("") && trusts_team(&renewed));
}

#[test]
fn a_client_turns_away_a_listed_server() {
    let (ours, theirs) = (Stage::without_events(), Stage::without_events());
    let server = server(&theirs);
    ours.put("trust", theirs.ca.pem());
    ours.put("lists", list(&theirs.ca, &[]));
    let client = tls::client(&register(&ours)).build().unwrap();
    let connection = connect(&client.current(), &server).unwrap();

    let revoking = list(&theirs.ca, &[connection.served()]);
    assert_eq!(install(&ours, "lists", revoking), None);
    assert_revoked(connect(&client.current(), &server));
}

#[test]
fn a_version_1_list_from_openssl_is_enforced() {
    let stage = Stage::without_events();
    let run = |arguments: &str| openssl(&stage.path(""), arguments);
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    run(&format!("{request} -subj /CN=CA -keyout ca.key -out trust"));
    let leaver = run(&format!(
        "{request} -subj /CN=leaver -keyout - -CA trust -CAkey ca.key \
         -addext basicConstraints=CA:FALSE"
    ));
    stage.put("leaver", &leaver);
    revoke_with_openssl(&stage, "trust", "leaver");
    assert!(run("crl -in lists -noout -text").contains("Version 1"));

    let client = client_of(&stage, Some(&leaver), &TLS13);
    assert_revoked(connect(&client, &server(&stage)));
}

#[test]
fn strict_revocation_requires_a_current_list() {
    let stage = Stage::without_events();
    let (unlisted, lapsed) = (Authority::new("Unlisted"), Authority::new("Lapsed"));
    let team = stage.ca.intermediate("Team");
    stage.put("keys", stage.ca.issue().pem());
    stage.put("trust", stage.ca.pem() + &unlisted.pem() + &lapsed.pem());
    let old = lapsed.revoke(&[], SystemTime::now() - DAY);
    stage.put("lists", list(&stage.ca, &[]) + &old);
    let bundle = describe(&stage).strict_revocation(true).register().unwrap();
    let server = tls::server(&bundle).build().unwrap();

    let refusal = |it: &Authority| connect(&client(&stage, Some(&it.issue())), &server).err();
    let unknown = Some(CertificateError::UnknownRevocationStatus.into());
    assert_eq!(refusal(&stage.ca), None);
    assert_eq!((&refusal(&unlisted), &refusal(&team)), (&unknown, &unknown));
    let expired = CertificateError::ExpiredRevocationList.into();
    assert_eq!(refusal(&lapsed), Some(expired));
}

#[test]
fn an_intermediates_list_is_followed_though_only_the_root_is_trusted() {
    let stage = Stage::without_events();
    let team = stage.ca.intermediate("Team");
    let (leaver, of_root) = (team.issue(), list(&stage.ca, &[]));
    stage.put("trust", stage.ca.pem());
    stage.put("lists", of_root.clone() + &list(&team, &[]));
    let server = server(&stage);
    connect(&client(&stage, Some(&leaver)), &server).unwrap();

    let revoking = of_root + &list(&team, &[&leaver.leaf_der]);
    assert_eq!(install(&stage, "lists", revoking), None);
    assert_revoked(connect(&client(&stage, Some(&leaver)), &server));
    connect(&client(&stage, Some(&team.issue())), &server).unwrap();

    let namesake_first = Authority::new("Team").pem() + &team.pem();
    let reordered = leaver.pem().replace(&team.pem(), &namesake_first);
    assert_revoked(connect(
        &client_of(&stage, Some(&reordered), &TLS13),
        &server,
    ));
}

#[test]
fn a_list_that_vanishes_stays_in_force() {
    let stage = Stage::without_events();
    let other = Authority::new("Other");
    let (leaver, ours) = (other.issue(), list(&stage.ca, &[]));
    stage.put("trust", stage.ca.pem() + &other.pem());
    stage.put("lists", list(&other, &[&leaver.leaf_der]) + &ours);
    let server = server(&stage);

    assert_eq!(install(&stage, "lists", ours), None);
    assert_revoked(connect(&client(&stage, Some(&leaver)), &server));
    connect(&client(&stage, Some(&other.issue())), &server).unwrap();
}

#[test]
fn a_root_is_not_revoked_by_the_serial_number_of_its_leaf() {
    let stage = Stage::without_events();
    let run = |arguments: &str| openssl(&stage.path(""), arguments);
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    run(&format!(
        "{request} -subj /CN=CA -set_serial 1 -keyout ca.key -out trust"
    ));
    let [leaver, stayer] = [1, 2].map(|serial| {
        run(&format!(
            "{request} -subj /CN=client -set_serial {serial} -keyout - -CA trust -CAkey ca.key \
             -addext basicConstraints=CA:FALSE"
        ))
    });
    stage.put("leaver", &leaver);
    revoke_with_openssl(&stage, "trust", "leaver");
    let server = server(&stage);

    assert_revoked(connect(&client_of(&stage, Some(&leaver), &TLS13), &server));
    connect(&client_of(&stage, Some(&stayer), &TLS13), &server).unwrap();
}

#[test]
fn a_config_from_before_a_reload_goes_by_the_newest_lists_that_cover_it() {
    let stage = Stage::without_events();
    let (issuer, next) = (Authority::new("Issuer"), Authority::new("Next"));
    let (leaver, stayer) = (issuer.issue(), issuer.issue());
    stage.put("trust", issuer.pem());
    stage.put("lists", list(&issuer, &[]));
    let kept = server(&stage);
    let config = kept.current();
    let visit = |who| connect_to("localhost", &client(&stage, Some(who)), config.clone());
    visit(&leaver).unwrap();

    assert_eq!(
        install(&stage, "lists", list(&issuer, &[&leaver.leaf_der])),
        None
    );
    assert_revoked(visit(&leaver));

    stage.put("trust", next.pem());
    assert_eq!(install(&stage, "lists", list(&next, &[])), None);
    assert_revoked(visit(&leaver));
    visit(&stayer).unwrap();
}
