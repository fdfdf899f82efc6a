//! The commands and their flags.

#[path = "../../key_text.rs"]
mod key_text;

use std::env;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand};
use storewatch::Store;

/// Exits on bad usage.
pub fn parse() -> Command {
    let refusal = match Arguments::try_parse() {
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
#[command(after_help = "Exit status: 0 accepted, 1 refused, 2 bad usage.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Say whether a broker would reload these files, and list what they hold
    Check(Options),
    /// Follow these files, and print each reload and refusal until interrupted
    Watch(Options),
}

#[derive(Args)]
#[command(group(ArgGroup::new("stores").required(true).multiple(true)))]
pub struct Options {
    /// Private keys and their certificates: PEM, DER, PKCS12 or JKS, or a folder
    #[arg(long, value_name = "PATH", group = "stores")]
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
    /// Trusted certificates: PEM, DER, PKCS#7, PKCS12 or JKS, or a folder. It may be repeated
    #[arg(long, value_name = "PATH", group = "stores")]
    trust_store: Vec<PathBuf>,
    /// Trust the operating system's authorities too
    #[arg(long, group = "stores")]
    system_roots: bool,
    /// A file with the password of the trust stores
    #[arg(long, value_name = "FILE", requires = "trust_store")]
    trust_password_file: Option<PathBuf>,
    /// Revocation lists, signed by authorities in the other stores: PEM or DER, or a folder. It may be repeated
    #[arg(long, value_name = "PATH")]
    crl: Vec<PathBuf>,
    /// Print JSON, one object a line
    #[arg(long)]
    pub json: bool,
}

impl Options {
    pub fn key_store(&self) -> Option<Store> {
        let store = Store::at(self.key_store.as_ref()?);
        let store = (self.key_file.iter()).fold(store, Store::key_file);
        let store = (self.password_file.iter()).fold(store, Store::password_file);
        let store = (self.key_password_file.iter()).fold(store, Store::key_password_file);
        Some(self.alias.as_deref().into_iter().fold(store, Store::alias))
    }

    pub fn trust_store(&self) -> Option<Store> {
        let stores = self.trust_store.iter().map(Store::at);
        let stores =
            stores.map(|it| (self.trust_password_file.iter()).fold(it, Store::password_file));
        let system = self.system_roots.then(Store::system);
        stores.chain(system).reduce(Store::and)
    }

    pub fn revocation_list(&self) -> Option<Store> {
        self.crl.iter().map(Store::at).reduce(Store::and)
    }
}
