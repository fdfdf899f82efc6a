//! The commands and their flags.

#[path = "../../key_text.rs"]
mod key_text;

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};
use rustls::pki_types::ServerName;
use storewatch::Store;

use crate::handshake::Server;
use crate::metrics::MetricsFile;
use crate::store_flags::{StoreFlags, key_store, path};

/// Exits on bad usage.
pub fn parse() -> Command {
    let refusal = match Arguments::try_parse() {
        Ok(Arguments {
            command: Command::Watch(options),
        }) if options.writes_to_a_store() => {
            let message = "the metrics file is in a folder that is watched. Keep it elsewhere.";
            Arguments::command().error(ErrorKind::ArgumentConflict, message)
        }
        Ok(arguments) => return arguments.command,
        Err(refusal) => refusal,
    };
    // PEM starts like a flag, and an unknown flag is quoted.
    if env::args_os().any(|argument| key_text::is_in(&argument)) {
        Arguments::command()
            .error(ErrorKind::InvalidValue, key_text::REMEDY)
            .exit();
    }
    refusal.exit()
}

/// Checks and watches TLS key stores and trust stores, by the rules that a running broker applies.
#[derive(Parser)]
#[command(version, propagate_version = true)]
#[command(after_help = "Exit status: 0 accepted, 1 refused or not served, 2 bad usage.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Say whether a broker would reload these files, and list what they hold
    Check(Box<CheckOptions>),
    /// Follow these files, print each reload and refusal, and tell a server of good changes
    Watch(Box<WatchOptions>),
    /// Show what running servers present, and say whether they serve a key store
    Probe(Box<ProbeOptions>),
}

#[derive(Args)]
pub struct CheckOptions {
    #[command(flatten)]
    pub stores: StoreFlags,
    /// Print JSON, one object a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct WatchOptions {
    #[command(flatten)]
    pub stores: StoreFlags,
    /// Run this shell command at the start and after each change, when every file is in service and passes `check`
    #[arg(long, value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    pub exec: Option<String>,
    /// Kill a command that takes longer than this, and try it again
    #[arg(long, value_name = "TIME", value_parser = timeout, default_value = "1m", requires = "exec")]
    pub exec_timeout: Duration,
    /// Wait for files that are missing or refused at the start, instead of exiting
    #[arg(long)]
    pub wait: bool,
    /// Keep Prometheus metrics in this file, for the node exporter's textfile collector
    #[arg(long, value_name = "NAME.prom", value_parser = path().try_map(MetricsFile::at))]
    pub metrics_file: Option<MetricsFile>,
    /// Print JSON, one object a line
    #[arg(long)]
    pub json: bool,
}

impl WatchOptions {
    fn writes_to_a_store(&self) -> bool {
        let file = self
            .metrics_file
            .as_ref()
            .and_then(|it| std::path::absolute(&it.path).ok());
        let folder = file.and_then(|it| it.parent()?.canonicalize().ok());
        let mut stores = self.stores.paths().flat_map(|it| it.canonicalize());
        folder.is_some_and(|folder| stores.any(|it| it == folder))
    }
}

#[derive(Args)]
pub struct ProbeOptions {
    /// The servers to ask, such as broker-1:9093, 10.0.0.11:443 or [::1]:8443
    #[arg(value_name = "HOST:PORT", required = true)]
    pub servers: Vec<Server>,
    /// Each server must serve this key store, or this certificate and its chain
    #[arg(long, value_name = "PATH", value_parser = path())]
    key_store: Option<PathBuf>,
    /// The private key, when the key store holds only certificates
    #[arg(long, value_name = "FILE", value_parser = path(), requires = "key_store")]
    key_file: Option<PathBuf>,
    /// A file with the key store's password
    #[arg(long, value_name = "FILE", value_parser = path(), requires = "key_store")]
    password_file: Option<PathBuf>,
    /// A file with the password of the keys, when it is not the store's
    #[arg(long, value_name = "FILE", value_parser = path(), requires = "key_store")]
    key_password_file: Option<PathBuf>,
    /// Each server must serve this entry of the key store, and not just any
    #[arg(long, requires = "key_store")]
    alias: Option<String>,
    /// Present a certificate of this key store to a server that asks for one
    #[arg(long, value_name = "PATH", value_parser = path())]
    client_key_store: Option<PathBuf>,
    /// The client's private key, when its key store holds only certificates
    #[arg(long, value_name = "FILE", value_parser = path(), requires = "client_key_store")]
    client_key_file: Option<PathBuf>,
    /// A file with the password of the client's key store
    #[arg(long, value_name = "FILE", value_parser = path(), requires = "client_key_store")]
    client_password_file: Option<PathBuf>,
    /// A file with the password of the client's keys, when it is not their store's
    #[arg(long, value_name = "FILE", value_parser = path(), requires = "client_key_store")]
    client_key_password_file: Option<PathBuf>,
    /// Present this entry of the client's key store
    #[arg(long, value_name = "ALIAS", requires = "client_key_store")]
    client_alias: Option<String>,
    /// Ask each server for the certificate of this name (SNI), instead of that of its HOST
    #[arg(long, value_name = "NAME", value_parser = |it: &str| ServerName::try_from(it.to_owned()))]
    pub server_name: Option<ServerName<'static>>,
    /// How long to wait for the servers, which are all asked at once
    #[arg(long, value_name = "TIME", value_parser = timeout, default_value = "10s")]
    pub timeout: Duration,
    /// Print JSON, one object a line
    #[arg(long)]
    pub json: bool,
}

impl ProbeOptions {
    pub fn key_store(&self) -> Option<Store> {
        let files = [&self.key_file, &self.password_file, &self.key_password_file];
        Some(key_store(self.key_store.as_ref()?, files, &self.alias))
    }

    pub fn client_key_store(&self) -> Option<Store> {
        let files = [
            &self.client_key_file,
            &self.client_password_file,
            &self.client_key_password_file,
        ];
        Some(key_store(
            self.client_key_store.as_ref()?,
            files,
            &self.client_alias,
        ))
    }
}

fn timeout(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_hours(24);
    let time = humantime::parse_duration(text).map_err(|cause| cause.to_string())?;
    match time.is_zero() || time > LONGEST {
        true => Err("give a time above zero and of at most a day, such as 30s".into()),
        false => Ok(time),
    }
}
