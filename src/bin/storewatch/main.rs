//! The `storewatch` command: checks stores before they are deployed, watches them after, and asks
//! servers what they serve.

mod exec;
mod handshake;
mod json;
mod metrics;
mod options;
mod printer;
mod probe;
mod shell;
mod store_flags;
mod table;
mod text;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use storewatch::{Check, Error};

use crate::options::{CheckOptions, Command};

const REFUSED: u8 = 1;
const BAD_USAGE: u8 = 2;

fn main() -> ExitCode {
    let (has_passed, written) = match options::parse() {
        Command::Check(options) => check(&options).unwrap_or_else(|it| refuse(&it, options.json)),
        Command::Probe(options) => {
            probe::run(&options).unwrap_or_else(|it| refuse(&it, options.json))
        }
        Command::Watch(options) => watch::run(&options),
    };
    match written {
        // A reader that has seen enough, such as `head`, does not change the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
            BAD_USAGE.into()
        }
        _ if has_passed => ExitCode::SUCCESS,
        _ => REFUSED.into(),
    }
}

/// Each command gives its verdict, and how printing went.
fn check(options: &CheckOptions) -> storewatch::Result<(bool, io::Result<()>)> {
    let check = options.stores.check().allow_pipes();
    let replaced = options.stores.replaced();
    let generation = replaced.into_iter().fold(check, Check::replaces).run()?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = if options.json {
        json::write(&mut out, &json::accepted(&generation))
    } else {
        table::write(&mut out, &generation)
    };
    Ok((true, written.and_then(|()| out.flush())))
}

fn refuse(error: &Error, as_json: bool) -> (bool, io::Result<()>) {
    let written = if as_json {
        let refused = json::refused(Some(error.code()), &error.to_string());
        json::write(&mut io::stdout(), &refused)
    } else {
        table::write_refusal(error)
    };
    (false, written)
}
