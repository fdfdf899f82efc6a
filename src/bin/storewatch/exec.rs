//! `watch --exec`: decides when the command runs.
//!
//! The server that it signals reads the disk, and not what `watch` has loaded. So it runs only when
//! the two are the same, and would pass a fresh check.

use std::mem;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use storewatch::{Bundle, Check, Error, Status};

use crate::shell::Shell;

/// Files that are replaced within this time of each other are one change.
const QUIET: Duration = Duration::from_millis(250);
/// A server gets its signal at once, but may read the files this long after the command has ended.
const READING_TIME: Duration = Duration::from_secs(2);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

pub enum Report {
    Succeeded,
    /// Why it failed, and what happens next.
    Failed(String),
    /// The files are in service, but `check` refuses them.
    Refused(Error),
    /// Why it does not run yet.
    Waiting(&'static str),
}

pub struct Exec<'a> {
    script: &'a str,
    timeout: Duration,
    check: Check,
    shell: Shell,
    /// The newest generation that has been seen.
    generation: u64,
    /// When to try next, while a run is owed.
    due: Option<Instant>,
    retry_delay: Duration,
    run: Run,
    /// The files left what is in service while the server may have been reading them.
    was_overtaken: bool,
    has_reported_wait: bool,
    /// The last verdict of `check`, and how often in a row it has been given.
    refusal: Option<(Error, u32)>,
    pub tally: Tally,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub successes: u64,
    pub failures: u64,
    /// The generation that the last run was for.
    pub generation: u64,
    /// Since the last good run, one has failed or `check` has held one back.
    pub is_failing: bool,
}

#[derive(Clone, Copy)]
enum Run {
    None,
    Running { deadline: Instant },
    Killed,
    Ended(Instant),
}

impl<'a> Exec<'a> {
    pub fn new(script: &'a str, timeout: Duration, check: Check, shell: Shell) -> Self {
        Self {
            script,
            timeout,
            check,
            shell,
            generation: 0,
            due: None,
            retry_delay: FIRST_RETRY,
            run: Run::None,
            was_overtaken: false,
            has_reported_wait: false,
            refusal: None,
            tally: Tally::default(),
        }
    }

    pub fn is_owed(&self) -> bool {
        self.due.is_some()
    }

    pub fn server_may_be_reading(&self) -> bool {
        match self.run {
            Run::None => false,
            Run::Running { .. } | Run::Killed => true,
            Run::Ended(at) => at.elapsed() < READING_TIME,
        }
    }

    /// Does what the state of the bundle and the time call for.
    pub fn advance(&mut self, bundle: &Bundle) -> Option<Report> {
        let (status, now) = (bundle.status(), Instant::now());
        self.note_changes(&status, now);
        match self.run {
            Run::Running { deadline } if now >= deadline => {
                self.shell.kill();
                self.run = Run::Killed;
                let timeout = humantime::format_duration(self.timeout);
                Some(self.fail(format!("it took longer than {timeout}, and was killed")))
            }
            Run::Running { .. } | Run::Killed => None,
            _ if status.last_error.is_some() && self.is_owed() => self.report_wait(),
            _ if self.due.is_some_and(|due| due <= now) => self.start(bundle),
            _ => None,
        }
    }

    pub fn on_end(&mut self, status: ExitStatus) -> Option<Report> {
        if let Run::Killed = mem::replace(&mut self.run, Run::Ended(Instant::now())) {
            return None;
        }
        if !status.success() {
            return Some(self.fail(status.to_string()));
        }
        self.tally.successes += 1;
        self.tally.is_failing = false;
        Some(Report::Succeeded)
    }

    fn note_changes(&mut self, status: &Status, now: Instant) {
        let is_new = mem::replace(&mut self.generation, status.generation) != status.generation;
        // Putting the old file back makes no new generation, but the server may have the bad one.
        let is_overtaken = !status.in_sync && self.server_may_be_reading();
        self.was_overtaken |= is_overtaken;
        if is_new || is_overtaken || (!status.in_sync && self.is_owed()) {
            self.due = Some(now + QUIET);
            self.retry_delay = FIRST_RETRY;
        }
    }

    fn report_wait(&mut self) -> Option<Report> {
        let reason = match self.was_overtaken {
            true => {
                "a file went bad while the server may have been reading it. \
                 Repair the file, and the command runs again."
            }
            false => "the command waits until every file on disk is in service.",
        };
        (!mem::replace(&mut self.has_reported_wait, true)).then_some(Report::Waiting(reason))
    }

    fn start(&mut self, bundle: &Bundle) -> Option<Report> {
        if let Err(error) = self.check.run() {
            return self.refuse(error);
        }
        self.refusal = None;
        // This comes last, since it takes no key derivation and waits for a writer to finish.
        let was_read = bundle
            .reload()
            .is_ok_and(|all| all.iter().all(|it| it.error.is_none()));
        let status = bundle.status();
        if !(was_read && status.in_sync && status.generation == self.generation) {
            self.due = Some(Instant::now() + QUIET);
            return None;
        }

        (self.due, self.was_overtaken, self.has_reported_wait) = (None, false, false);
        self.tally.generation = self.generation;
        if let Err(cause) = self.shell.start(self.script, self.generation) {
            return Some(self.fail(format!("/bin/sh did not start: {cause}")));
        }
        let deadline = Instant::now() + self.timeout;
        self.run = Run::Running { deadline };
        None
    }

    /// The check may have caught a change halfway, so only a refusal that repeats is reported.
    fn refuse(&mut self, error: Error) -> Option<Report> {
        let earlier = self.refusal.take().filter(|(known, _)| *known == error);
        let count = earlier.map_or(1, |(_, count)| count.saturating_add(1));
        self.refusal = Some((error.clone(), count));
        self.retry_later();
        self.tally.is_failing |= count > 1;
        (count == 2).then_some(Report::Refused(error))
    }

    fn fail(&mut self, cause: String) -> Report {
        self.tally.failures += 1;
        self.tally.is_failing = true;
        let next = match self.is_owed() {
            true => "for the newer files".to_owned(),
            false => format!("in {}", humantime::format_duration(self.retry_later())),
        };
        let generation = self.tally.generation;
        Report::Failed(format!(
            "the command failed on generation {generation} ({cause}). It is tried again {next}."
        ))
    }

    fn retry_later(&mut self) -> Duration {
        let delay = self.retry_delay;
        self.retry_delay = LONGEST_RETRY.min(delay * 2);
        self.due = Some(Instant::now() + delay);
        delay
    }
}
