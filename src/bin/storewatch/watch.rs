//! `storewatch watch`: a real reloader, whose reloads and refusals are printed and acted on.

use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use storewatch::{Bundle, Error, ErrorCode, Generation, Level, Reloader};

use crate::exec::{Exec, Report};
use crate::metrics::{BUNDLE, MetricsFile};
use crate::options::WatchOptions;
use crate::printer::Printer;
use crate::shell::Shell;

/// How often `--wait` tries to load the files.
const START_RETRY: Duration = Duration::from_millis(500);
/// No event tells that the disk has left or regained sync, so the status is read this often: while a
/// server may be reading the files, while something waits for sync, and otherwise.
const CLOSE_POLL: Duration = Duration::from_millis(10);
const WAITING_POLL: Duration = Duration::from_millis(50);
const IDLE_POLL: Duration = Duration::from_secs(5);

enum Event {
    Log(Level, String),
    Reload(Generation),
    CommandEnded(ExitStatus),
}

/// Runs until the process is told to end, or its output is closed. Says whether it could start.
pub fn run(options: &WatchOptions) -> (bool, io::Result<()>) {
    let (sender, events) = mpsc::channel();
    let (ends, logs) = (sender.clone(), sender.clone());
    let shell = match Shell::new(move |status| _ = ends.send(Event::CommandEnded(status))) {
        Ok(shell) => shell,
        Err(cause) => return (false, Err(cause)),
    };
    let mut printer = Printer::new(options.json);
    let reloader = Reloader::builder()
        .logger(move |level, line| _ = logs.send(Event::Log(level, line.to_owned())));
    let reloader = match reloader.build() {
        Ok(reloader) => reloader,
        Err(error) => return (false, printer.failed_start(&error)),
    };

    let mut reported = None;
    let bundle = loop {
        if let Some(file) = &options.metrics_file
            && let Err(cause) = file.write(&reloader, false, None)
        {
            return (false, Err(cause));
        }
        let error = match register(&reloader, options, sender.clone()) {
            Ok(bundle) => break bundle,
            Err(error) => error,
        };
        if !options.wait || error.code() == ErrorCode::InvalidArgument {
            return (false, printer.failed_start(&error));
        }
        if reported.as_ref() != Some(&error) {
            let message = format!("waiting for the files: {error}");
            if let Err(cause) = printer.error(Some(error.code()), &message, false) {
                return (false, Err(cause));
            }
            reported = Some(error);
        }
        thread::sleep(START_RETRY);
        // Each attempt logs the same warnings, which would pile up.
        events.try_iter().for_each(drop);
    };

    let exec = options.exec.as_deref();
    let exec = exec.map(|it| Exec::new(it, options.exec_timeout, options.stores.check(), shell));
    let metrics = options.metrics_file.as_ref().map(|file| Metrics {
        file,
        reloader,
        written: None,
        has_failed: false,
    });
    let mut watch = Watch {
        bundle,
        exec,
        metrics,
        printer,
    };
    (true, watch.follow(&events))
}

fn register(
    reloader: &Reloader,
    options: &WatchOptions,
    events: Sender<Event>,
) -> storewatch::Result<Bundle> {
    let check = options.stores.check();
    // From then on, each renewal is compared with the one before.
    if let Some(replaced) = options.stores.replaced() {
        check.clone().replaces(replaced).run()?;
    }
    (check.configure(reloader.bundle(BUNDLE)))
        .on_reload(move |generation| Ok(events.send(Event::Reload(generation.clone()))?))
        .register()
}

struct Watch<'a> {
    bundle: Bundle,
    exec: Option<Exec<'a>>,
    metrics: Option<Metrics<'a>>,
    printer: Printer,
}

struct Metrics<'a> {
    file: &'a MetricsFile,
    reloader: Reloader,
    /// When the file was last written, and whether it says that the disk is in sync.
    written: Option<(Instant, bool)>,
    has_failed: bool,
}

impl Watch<'_> {
    fn follow(&mut self, events: &Receiver<Event>) -> io::Result<()> {
        loop {
            let first = events.recv_timeout(self.poll_interval());
            let has_events = first.is_ok();
            for event in first.into_iter().chain(events.try_iter()) {
                self.on_event(event)?;
            }
            let report = self.exec.as_mut().and_then(|it| it.advance(&self.bundle));
            let has_news = has_events || report.is_some();
            self.print_report(report)?;
            let generation = self.bundle.current();
            let in_sync = self.is_in_sync(&generation);
            if in_sync {
                self.printer.in_sync_on(&generation)?;
            }
            self.write_metrics(in_sync, has_news)?;
        }
    }

    /// A full disk must not keep the server from its next certificate, so a failure only warns.
    fn write_metrics(&mut self, in_sync: bool, has_news: bool) -> io::Result<()> {
        let is_current = |(at, said): (Instant, bool)| said == in_sync && at.elapsed() < IDLE_POLL;
        let metrics = self.metrics.as_mut();
        let Some(metrics) = metrics.filter(|it| has_news || !it.written.is_some_and(is_current))
        else {
            return Ok(());
        };
        metrics.written = Some((Instant::now(), in_sync));
        let tally = self.exec.as_ref().map(|it| it.tally);
        let outcome = metrics.file.write(&metrics.reloader, in_sync, tally);
        let had_failed = mem::replace(&mut metrics.has_failed, outcome.is_err());
        match outcome {
            Err(cause) if !had_failed => {
                let message = format!("the metrics are not up to date: {cause}");
                self.printer.log(Level::Warn, &message)
            }
            _ => Ok(()),
        }
    }

    fn poll_interval(&self) -> Duration {
        match &self.exec {
            Some(exec) if exec.server_may_be_reading() => CLOSE_POLL,
            Some(exec) if exec.is_owed() => WAITING_POLL,
            _ if self.printer.owes_recovery => WAITING_POLL,
            _ => IDLE_POLL,
        }
    }

    fn on_event(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Reload(generation) => {
                let in_sync = self.is_in_sync(&generation);
                self.printer.accepted(&generation, in_sync)
            }
            Event::Log(Level::Error, line) if self.printer.as_json => {
                let code = self.code_of(&line);
                let in_sync = self.is_in_sync(&self.bundle.current());
                self.printer.error(code, &line, in_sync)
            }
            Event::Log(level, line) => self.printer.log(level, &line),
            Event::CommandEnded(status) => {
                let report = self.exec.as_mut().and_then(|exec| exec.on_end(status));
                self.print_report(report)
            }
        }
    }

    fn print_report(&mut self, report: Option<Report>) -> io::Result<()> {
        let Some((report, exec)) = report.zip(self.exec.as_ref()) else {
            return Ok(());
        };
        let in_sync = self.is_in_sync(&self.bundle.current());
        self.printer.exec(report, exec.tally, in_sync)
    }

    /// Whether the disk holds this generation. A failing command counts as a failing callback does.
    fn is_in_sync(&self, generation: &Generation) -> bool {
        let status = self.bundle.status();
        let is_failing = self.exec.as_ref().is_some_and(|it| it.tally.is_failing);
        status.in_sync && status.generation == generation.number() && !is_failing
    }

    /// A log line carries no code, so this looks for the error that it quotes.
    fn code_of(&self, line: &str) -> Option<ErrorCode> {
        let is_quoted = |error: &Error| line.contains(&error.to_string());
        // The status has only one error, though several stores can fail together.
        let of_each_store = || {
            let results = self.bundle.reload().ok()?.into_iter();
            results.filter_map(|result| result.error).find(is_quoted)
        };
        let error = self.bundle.status().last_error.filter(is_quoted);
        error.or_else(of_each_store).map(|error| error.code())
    }
}
