//! The `storewatch` command: checks stores before they are deployed, and watches them after.

mod json;
mod options;
mod table;
mod text;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use storewatch::Error;

use crate::options::{CheckOptions, Command};

const REFUSED: u8 = 1;
const BAD_USAGE: u8 = 2;

fn main() -> ExitCode {
    let (as_json, outcome) = match options::parse() {
        Command::Check(options) => (options.shared.json, check(&options)),
        Command::Watch(options) => (options.json, watch::run(&options)),
    };
    let (status, written) = match outcome {
        Ok(written) => (ExitCode::SUCCESS, written),
        Err(refusal) => (REFUSED.into(), print_refusal(&refusal, as_json)),
    };
    match written {
        // A reader that has seen enough, such as `head`, does not change the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
            BAD_USAGE.into()
        }
        _ => status,
    }
}

/// Gives the verdict on the stores and, when they were accepted, how printing went.
fn check(options: &CheckOptions) -> storewatch::Result<io::Result<()>> {
    let generation = options.check().run()?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = if options.shared.json {
        json::write(&mut out, &json::accepted(&generation))
    } else {
        table::write(&mut out, &generation)
    };
    Ok(written.and_then(|()| out.flush()))
}

fn print_refusal(error: &Error, as_json: bool) -> io::Result<()> {
    if as_json {
        let refused = json::refused(Some(error.code()), &error.to_string());
        json::write(&mut io::stdout(), &refused)
    } else {
        writeln!(io::stderr(), "error {}: {error}", error.code())
    }
}
