//! The `storewatch` command: checks stores before they are deployed, and watches them after.

mod json;
mod table;
mod text;
mod watch;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args, Parser, Subcommand};
use storewatch::{Error, Store};

const REFUSED: u8 = 1;
const BAD_USAGE: u8 = 2;

/// Checks and watches TLS key stores and trust stores, by the rules that a running broker applies.
#[derive(Parser)]
#[command(version, propagate_version = true)]
#[command(after_help = "Exit status: 0 accepted, 1 refused, 2 bad usage.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Say whether a broker would reload these files, and list what they hold
    Check(Options),
    /// Follow these files, and print each reload and refusal until interrupted
    Watch(Options),
}

#[derive(Args)]
#[command(group(ArgGroup::new("stores").required(true).multiple(true)))]
struct Options {
    /// Private keys and their certificates: PEM, DER, PKCS12 or JKS
    #[arg(long, value_name = "FILE", group = "stores")]
    key_store: Option<PathBuf>,
    /// The private key, when the key store holds only certificates
    #[arg(long, value_name = "FILE", requires = "key_store")]
    key_file: Option<PathBuf>,
    /// A file with the key store's password
    #[arg(long, value_name = "FILE", requires = "key_store")]
    password_file: Option<PathBuf>,
    /// A file with the password of the keys, when it is not the store's
    #[arg(long, value_name = "FILE", requires = "key_store")]
    key_password_file: Option<PathBuf>,
    /// Use only this entry of the key store
    #[arg(long, requires = "key_store")]
    alias: Option<String>,
    /// Trusted certificates: PEM, DER, PKCS#7, PKCS12 or JKS
    #[arg(long, value_name = "FILE", group = "stores")]
    trust_store: Option<PathBuf>,
    /// A file with the trust store's password
    #[arg(long, value_name = "FILE", requires = "trust_store")]
    trust_password_file: Option<PathBuf>,
    /// Revocation lists, signed by authorities in the other stores: PEM or DER
    #[arg(long, value_name = "FILE")]
    crl: Option<PathBuf>,
    /// Print JSON, one object a line
    #[arg(long)]
    json: bool,
}

impl Options {
    fn key_store(&self) -> Option<Store> {
        let store = Store::at(self.key_store.as_ref()?);
        let store = (self.key_file.iter()).fold(store, Store::key_file);
        let store = (self.password_file.iter()).fold(store, Store::password_file);
        let store = (self.key_password_file.iter()).fold(store, Store::key_password_file);
        Some(self.alias.as_deref().into_iter().fold(store, Store::alias))
    }

    fn trust_store(&self) -> Option<Store> {
        let store = Store::at(self.trust_store.as_ref()?);
        Some((self.trust_password_file.iter()).fold(store, Store::password_file))
    }

    fn revocation_list(&self) -> Option<Store> {
        self.crl.as_ref().map(Store::at)
    }
}

fn main() -> ExitCode {
    let (as_json, outcome) = match Arguments::parse().command {
        Command::Check(options) => (options.json, check(&options)),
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

/// The verdict on the stores and, when they were accepted, how printing went.
type Outcome = storewatch::Result<io::Result<()>>;

fn check(options: &Options) -> Outcome {
    let generation = storewatch::check(
        options.key_store(),
        options.trust_store(),
        options.revocation_list(),
    )?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = if options.json {
        writeln!(out, "{}", json::accepted(&generation))
    } else {
        table::write(&mut out, &generation)
    };
    Ok(written.and_then(|()| out.flush()))
}

fn print_refusal(error: &Error, as_json: bool) -> io::Result<()> {
    if as_json {
        let refused = json::refused(Some(error.code()), &error.to_string());
        writeln!(io::stdout(), "{refused}")
    } else {
        writeln!(io::stderr(), "error {}: {error}", error.code())
    }
}
