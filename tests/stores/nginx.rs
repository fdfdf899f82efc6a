//! A real nginx beside `watch --exec`, with `probe` as its client.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::lab::*;
use crate::pki::{Identity, params};
use crate::servers::{Running, eventually, nginx, object_with, probe, text, works};

const DIRECTIVES: &str = "ssl_certificate tls.crt; ssl_certificate_key tls.key; \
                          ssl_client_certificate ca.crt; ssl_verify_client optional;";
const FLAGS: &str = "--json --key-store tls.crt --key-file tls.key --trust-store ca.crt \
                     --host localhost --exec";
const RELOAD: &str = "nginx -e nginx.log -p . -c nginx.conf -s reload";

struct Site {
    watch: Watch,
    _nginx: Running,
    address: String,
    ca: Identity,
    lab: Lab,
    /// What has been written numbers the next leaf or authority.
    count: u32,
}

impl Site {
    fn start() -> Self {
        let (lab, leaf, ca) = Lab::with_leaf();
        lab.write("tls.crt", leaf.pem());
        lab.write("tls.key", leaf.key_pem());
        let (_nginx, address) = nginx(&lab, DIRECTIVES);
        let watch = Watch::spawn(Watch::command(&lab, FLAGS).arg(RELOAD));
        let site = Self {
            watch,
            _nginx,
            address,
            ca,
            lab,
            count: 0,
        };
        site.await_reload(1);
        site
    }

    fn write_pair(&self, certificate: &Identity, key: &Identity) {
        self.lab.write("tls.crt", certificate.pem());
        self.lab.write("tls.key", key.key_pem());
    }

    fn next_name(&mut self, kind: &str) -> String {
        self.count += 1;
        format!("{kind}-{}.", self.count)
    }

    /// Gives the new generation, and the subject.
    fn renew(&mut self) -> (u64, String) {
        let name = self.next_name("good");
        let leaf = self.ca.issue(&name);
        self.write_pair(&leaf, &leaf);
        (self.await_accepted(&name), format!("CN={name}"))
    }

    fn change_trust(&mut self) -> (u64, String) {
        let name = self.next_name("partner");
        self.lab
            .write("ca.crt", self.ca.pem() + &Identity::authority(&name).pem());
        (self.await_accepted(&name), name)
    }

    /// nginx itself would take all but the last.
    fn spoil_keys(&self, how: u8) {
        let mut misnamed = params("bad");
        misnamed.subject_alt_names.remove(0);
        let leaf = match how {
            0 => self.ca.issue_for("bad", -9, -1),
            1 => self.ca.issue_for("bad", 1, 9),
            2 => self.ca.sign(misnamed, self.ca.same_key()),
            _ => return self.write_pair(&self.ca.issue("bad"), &self.ca),
        };
        self.write_pair(&leaf, &leaf);
    }

    fn await_accepted(&self, name: &str) -> u64 {
        let line = object_with(&self.watch, &format!("\"subject\":\"CN={name}\""));
        line["generation"].as_u64().unwrap()
    }

    /// Waits until nginx has read the files, which is after the command has ended.
    fn await_reload(&self, generation: u64) {
        let line = object_with(
            &self.watch,
            &format!("\"failures\":0,\"generation\":{generation},"),
        );
        let runs = line["exec"]["successes"].as_u64().unwrap() as usize;
        eventually("nginx has replaced its worker", || {
            text(&self.lab, "nginx.log")
                .matches("exited with code 0")
                .count()
                >= runs
        });
    }

    fn served(&self) -> String {
        let finding = probe(&self.lab, &self.address);
        let subject = finding["certificate"]["subject"].as_str();
        subject.unwrap_or_else(|| panic!("{finding}")).to_owned()
    }

    /// Goes by the authorities that it names when it asks for a client's certificate.
    fn trusts(&self, name: &str) -> bool {
        let output = self
            .lab
            .openssl(&format!("s_client -connect {}", self.address));
        String::from_utf8_lossy(&output).contains(name)
    }

    /// Asks for longer than the command would take to run, if it did.
    fn served_for_a_while(&self) -> BTreeSet<String> {
        let ask = |_| {
            thread::sleep(Duration::from_millis(100));
            self.served()
        };
        (0..4).map(ask).collect()
    }
}

#[test]
fn a_good_change_of_trust_does_not_put_an_expired_certificate_live() {
    if !works("nginx -v") {
        return;
    }
    let mut site = Site::start();
    let old = ["tls.crt", "tls.key"].map(|name| (name, site.lab.read(name)));
    site.spoil_keys(0);
    site.watch.line_with("EXPIRED");
    let (generation, partner) = site.change_trust();
    assert_eq!(site.served_for_a_while(), ["CN=leaf".into()].into());
    assert!(!site.trusts(&partner));
    let on_disk = probe(&site.lab, &format!("{} --key-store tls.crt", site.address));
    assert_eq!(on_disk["error"]["code"], "NOT_SERVED");

    for (name, content) in old {
        site.lab.write(name, content);
    }
    site.await_reload(generation);
    assert!(site.trusts(&partner));

    // Nothing but the command's waiting kept the certificate out.
    site.spoil_keys(0);
    site.lab.run("nginx", RELOAD.trim_start_matches("nginx"));
    eventually("nginx takes it", || site.served() == "CN=bad");
}

#[test]
fn it_serves_every_good_store_and_no_bad_one_of_a_random_series() {
    if !works("nginx -v") {
        return;
    }
    let mut site = Site::start();
    let steps = prop::collection::vec((0..6u8, 0..4u8), 16);
    let steps = steps.new_tree(&mut TestRunner::deterministic()).unwrap();
    // The last two steps leave every file good.
    let steps = steps.current().into_iter().chain([(0, 0), (2, 0)]);

    let (mut has_good_keys, mut has_good_trust) = (true, true);
    let (mut leaf, mut authority) = ("CN=leaf".to_owned(), "CN = ca".to_owned());
    let (mut served, mut held_back) = (leaf.clone(), 0);
    for (step, how) in steps {
        let mut generation = 0;
        match step {
            0 | 1 => ((generation, leaf), has_good_keys) = (site.renew(), true),
            2 | 3 => ((generation, authority), has_good_trust) = (site.change_trust(), true),
            4 => {
                site.spoil_keys(how);
                has_good_keys = false;
            }
            _ => {
                site.lab
                    .write("ca.crt", &site.ca.pem()[..100 * usize::from(how)]);
                has_good_trust = false;
            }
        }
        if has_good_keys && has_good_trust {
            site.await_reload(generation);
            assert_eq!(site.served(), leaf);
            assert!(site.trusts(&authority));
            served.clone_from(&leaf);
        } else {
            assert_eq!(site.served_for_a_while(), [served.clone()].into());
            held_back += u32::from(generation > 0);
        }
    }
    assert!(
        held_back > 0,
        "the series has no good change beside a bad file"
    );
}
