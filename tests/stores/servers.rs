//! Servers on loopback for the command to talk to, and the waits that its tests share.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::lab::{Lab, STOREWATCH, Watch};

#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Whether this command works here. It must where every test is required, as in CI.
pub fn works(command: &str) -> bool {
    let output = Command::new("sh").args(["-c", command]).output();
    let works = output.unwrap().status.success();
    if !works {
        let is_required = env::var_os("REQUIRE_TOOLS").is_some_and(|it| !it.is_empty());
        assert!(!is_required, "REQUIRE_TOOLS is set, but `{command}` fails");
        eprintln!("not run: `{command}` fails");
    }
    works
}

/// The file's text, or none of it while there is no such file.
pub fn text(lab: &Lab, name: &str) -> String {
    fs::read_to_string(lab.path(name)).unwrap_or_default()
}

#[track_caller]
pub fn object_with(watch: &Watch, words: &str) -> Value {
    serde_json::from_str(&watch.line_with(words)).unwrap()
}

/// Runs `probe --json`, and holds the exit status against the findings.
#[track_caller]
pub fn probe_all(lab: &Lab, arguments: &str) -> Vec<Value> {
    let mut command = lab.command(STOREWATCH, &format!("probe --json {arguments}"));
    let output = command.output().unwrap();
    let parse = |line: io::Result<String>| serde_json::from_str(&line.unwrap()).unwrap();
    let findings: Vec<Value> = output.stdout.lines().map(parse).collect();
    let has_failed = findings.iter().any(|it| it.get("error").is_some());
    assert_eq!(output.status.code(), Some(has_failed.into()), "{output:?}");
    findings
}

#[track_caller]
pub fn probe(lab: &Lab, arguments: &str) -> Value {
    probe_all(lab, arguments).remove(0)
}

/// A process that is told to end when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
            let _ = self.0.wait();
        }
    }
}

/// `openssl s_server` on a free port, and its address. A later `-accept` among the options wins.
pub fn openssl_server(lab: &Lab, options: &str) -> (Running, String) {
    let arguments = format!("s_server -www -accept 127.0.0.1:0 {options}");
    let mut command = lab.command("openssl", &arguments);
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = Running(piped.spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines();
    let address = lines.find_map(|it| Some(it.unwrap().strip_prefix("ACCEPT ")?.to_owned()));
    (server, address.expect(options))
}

/// An nginx with these directives in its one server, and its address.
///
/// `nginx -p . -c nginx.conf` in the lab's folder reaches it.
pub fn nginx(lab: &Lab, directives: &str) -> (Running, String) {
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let folders = folders.map(|it| format!("{it}_temp_path {it};")).concat();
    // Another test may take the port before nginx does.
    for _ in 0..5 {
        let address = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr());
        let address = address.unwrap().to_string();
        let config = format!(
            "daemon off; pid nginx.pid; error_log nginx.log notice; events {{}}
             http {{ access_log off; {folders} server {{ listen {address} ssl; {directives} }} }}"
        );
        lab.write("nginx.conf", config);
        let mut command = lab.command("nginx", "-e nginx.log -p . -c nginx.conf");
        let mut server = Running(command.spawn().unwrap());
        let mut is_up = false;
        eventually("nginx starts or ends", || {
            is_up = lab.path("nginx.pid").exists() && TcpStream::connect(&address).is_ok();
            is_up || server.0.try_wait().unwrap().is_some()
        });
        if is_up {
            return (server, address);
        }
    }
    panic!("nginx did not start: {}", text(lab, "nginx.log"));
}
