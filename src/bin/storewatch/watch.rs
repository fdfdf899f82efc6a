//! `storewatch watch`: a real reloader, whose reloads and refusals are printed.

use std::io::{self, Write};
use std::sync::mpsc;
use std::time::SystemTime;

use storewatch::{Bundle, BundleBuilder, Error, ErrorCode, Generation, Level, Reloader};

use crate::json;
use crate::options::Options;
use crate::text::timestamp;

enum Event {
    Log(Level, String),
    Reload(Generation),
}

/// Runs until the process is interrupted, or its output is closed.
pub fn run(options: &Options) -> storewatch::Result<io::Result<()>> {
    let (logs, events) = mpsc::channel();
    let reloads = logs.clone();
    let reloader = Reloader::builder().logger(move |level, line| {
        let _ = logs.send(Event::Log(level, line.to_owned()));
    });
    let bundle = reloader.build()?.bundle("watch").strict(options.strict);
    let bundle = bundle.strict_revocation(options.strict_revocation);
    let bundle = (options.key_store().into_iter()).fold(bundle, BundleBuilder::key_store);
    let bundle = (options.trust_store().into_iter()).fold(bundle, BundleBuilder::trust_store);
    let bundle =
        (options.revocation_list().into_iter()).fold(bundle, BundleBuilder::revocation_list);
    let bundle = bundle
        .on_reload(move |generation| Ok(reloads.send(Event::Reload(generation.clone()))?))
        .register()?;

    Ok(events.iter().try_for_each(|event| {
        if options.json {
            print_json(&event, &bundle)
        } else {
            print_text(&event)
        }
    }))
}

fn print_text(event: &Event) -> io::Result<()> {
    match event {
        Event::Log(level, line) => writeln!(io::stdout(), "{} {level:<5} {line}", now()),
        // The log has a line for each store that changed.
        Event::Reload(_) => Ok(()),
    }
}

fn print_json(event: &Event, bundle: &Bundle) -> io::Result<()> {
    let mut object = match event {
        Event::Reload(generation) => {
            let mut object = json::accepted(generation);
            object["generation"] = generation.number().into();
            object
        }
        Event::Log(Level::Error, line) => json::refused(code_of(line, bundle), line),
        Event::Log(level, line) => return writeln!(io::stderr(), "{} {level:<5} {line}", now()),
    };
    object["time"] = now().into();
    json::write(&mut io::stdout(), &object)
}

/// A log line carries no code, so this looks for the error that it quotes.
fn code_of(line: &str, bundle: &Bundle) -> Option<ErrorCode> {
    let is_quoted = |error: &Error| line.contains(&error.to_string());
    // The status has only one error, though several stores can fail together.
    let of_each_store = || {
        let results = bundle.reload().ok()?.into_iter();
        results.filter_map(|result| result.error).find(is_quoted)
    };
    let error = bundle.status().last_error.filter(is_quoted);
    error.or_else(of_each_store).map(|error| error.code())
}

fn now() -> String {
    timestamp(SystemTime::now())
}
