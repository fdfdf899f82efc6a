//! Runs shell commands, and takes the signals of the process.
//!
//! Process 1 of a container gets only the signals that it handles, and inherits every orphan. So
//! one thread handles the signals that end the process, and waits for all children.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process_group, wait};
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// How long a command has to end by itself when the process is told to end.
const STOP_PATIENCE: Duration = Duration::from_secs(2);
const STOP_POLL: Duration = Duration::from_millis(10);

pub struct Shell {
    /// The command that runs. It leads a process group, so that a signal reaches all that it started.
    running: Arc<Mutex<Option<Pid>>>,
}

impl Shell {
    /// From now on SIGTERM and SIGINT end the process, whatever its other threads wait for.
    pub fn new(on_end: impl Fn(ExitStatus) + Send + 'static) -> io::Result<Self> {
        let mut signals = Signals::new([SIGCHLD, SIGINT, SIGTERM])?;
        let running = Arc::new(Mutex::new(None));
        let shared = Arc::clone(&running);
        thread::Builder::new().spawn(move || {
            for signal in &mut signals {
                let mut running = shared.lock();
                if signal != SIGCHLD {
                    stop(&mut running);
                    exit(signal);
                }
                reap(&mut running).into_iter().for_each(&on_end);
            }
        })?;
        Ok(Self { running })
    }

    /// What it prints goes to standard error, so that it cannot pass for a line of ours.
    pub fn start(&self, script: &str, generation: u64) -> io::Result<()> {
        let mut running = self.running.lock();
        let child = Command::new("/bin/sh")
            .args(["-c", script])
            .env("STOREWATCH_GENERATION", generation.to_string())
            .stdin(Stdio::null())
            .stdout(io::stderr())
            .process_group(0)
            .spawn()?;
        *running = Some(Pid::from_child(&child));
        Ok(())
    }

    pub fn kill(&self) {
        send(*self.running.lock(), Signal::KILL);
    }
}

/// Waits for every child that has ended. Gives the command's status if it is among them.
fn reap(running: &mut Option<Pid>) -> Option<ExitStatus> {
    let mut found = None;
    while let Ok(Some((child, status))) = wait(WaitOptions::NOHANG) {
        if running.take_if(|command| *command == child).is_some() {
            found = Some(ExitStatus::from_raw(status.as_raw()));
        }
    }
    found
}

fn stop(running: &mut Option<Pid>) {
    send(*running, Signal::TERM);
    let deadline = Instant::now() + STOP_PATIENCE;
    while running.is_some() && Instant::now() < deadline {
        thread::sleep(STOP_POLL);
        reap(running);
    }
    send(*running, Signal::KILL);
}

fn send(group: Option<Pid>, signal: Signal) {
    if let Some(group) = group {
        // It may have ended just now.
        let _ = kill_process_group(group, signal);
    }
}

/// A shell tells an interrupted program by its dying of the signal, which process 1 cannot do.
fn exit(signal: i32) -> ! {
    if !getpid().is_init() {
        let _ = emulate_default_handler(signal);
    }
    process::exit(0)
}
