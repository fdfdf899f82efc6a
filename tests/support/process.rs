//! For tests that change or measure the whole process, and so need one to themselves.

use std::process::{Command, Stdio};
use std::{env, fs, thread};

const MARK: &str = "STOREWATCH_TEST_ALONE";
const USER_NAMESPACE: [&str; 3] = ["--user", "--map-root-user", "--mount"];

/// Runs the calling test again as the only one in a new process, and there runs `body`.
pub fn alone(body: impl FnOnce()) {
    rerun(Command::new(env::current_exe().unwrap()), body);
}

/// As [`alone`], in namespaces of its own: its inotify limits and mounts touch nobody else.
pub fn in_namespace(body: impl FnOnce()) {
    let probe = || {
        Command::new("unshare")
            .args(USER_NAMESPACE)
            .arg("true")
            .stderr(Stdio::null())
            .status()
    };
    if env::var_os(MARK).is_none() && !probe().is_ok_and(|status| status.success()) {
        return pass_over("this machine allows no user namespace");
    }
    let mut command = Command::new("unshare");
    command
        .args(USER_NAMESPACE)
        .arg(env::current_exe().unwrap());
    rerun(command, body);
}

/// For a test that the machine cannot run. That is a failure where every test is required, as in CI.
pub fn pass_over(reason: &str) {
    let is_required = env::var_os("REQUIRE_TOOLS").is_some_and(|value| !value.is_empty());
    assert!(!is_required, "REQUIRE_TOOLS is set, but {reason}");
    eprintln!("not run: {reason}");
}

fn rerun(mut command: Command, body: impl FnOnce()) {
    if env::var_os(MARK).is_some() {
        return body();
    }
    let test = thread::current().name().unwrap().to_owned();
    let output = command
        .args([&test, "--exact", "--nocapture"])
        .env(MARK, "1")
        .output()
        .unwrap();
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(stdout.contains("ok. 1 passed"), "{stdout}{stderr}");
}

/// Gives up root's right to read everything, for this thread and the threads that it starts.
pub fn become_unprivileged() {
    if rustix::process::geteuid().is_root() {
        let nobody = rustix::process::Uid::from_raw(65534);
        rustix::thread::set_thread_res_uid(nobody, nobody, nobody).unwrap();
    }
}

/// What this process holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    pub threads: usize,
    pub descriptors: usize,
    pub inotify_instances: usize,
    pub watches: usize,
}

impl Resources {
    pub fn now() -> Self {
        let list = |folder| fs::read_dir(folder).unwrap().flatten().collect::<Vec<_>>();
        let descriptors = list("/proc/self/fd");
        let is_inotify = |entry: &&fs::DirEntry| {
            fs::read_link(entry.path())
                .is_ok_and(|target| target.as_os_str() == "anon_inode:inotify")
        };
        let details = list("/proc/self/fdinfo")
            .into_iter()
            .flat_map(|entry| fs::read_to_string(entry.path()));
        Self {
            threads: list("/proc/self/task").len(),
            descriptors: descriptors.len(),
            inotify_instances: descriptors.iter().filter(is_inotify).count(),
            watches: details
                .map(|text| text.matches("inotify wd:").count())
                .sum(),
        }
    }
}
