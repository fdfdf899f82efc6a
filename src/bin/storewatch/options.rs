//! The commands and their flags.

#[path = "../../key_text.rs"]
mod key_text;

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand, ValueEnum};
use storewatch::{Check, Store, Usage};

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
    Check(Box<CheckOptions>),
    /// Follow these files, and print each reload and refusal until interrupted
    Watch(Box<Options>),
}

#[derive(Args)]
#[command(group(ArgGroup::new("stores").required(true).multiple(true)))]
#[command(group(ArgGroup::new("identity")), group(ArgGroup::new("trust").multiple(true)))]
pub struct Options {
    /// Private keys and their certificates: PEM, DER, PKCS12 or JKS, or a folder
    #[arg(long, value_name = "PATH", value_parser = path(), groups = ["stores", "identity"])]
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
    /// Use only this entry of the key store
    #[arg(long, requires = "key_store")]
    alias: Option<String>,
    /// Trusted certificates: PEM, DER, PKCS#7, PKCS12 or JKS, or a folder. It may be repeated
    #[arg(long, value_name = "PATH", value_parser = path(), groups = ["stores", "trust"])]
    trust_store: Vec<PathBuf>,
    /// Trust the operating system's authorities too
    #[arg(long, groups = ["stores", "trust"])]
    system_roots: bool,
    /// A file with the password of the trust stores
    #[arg(long, value_name = "FILE", value_parser = path(), requires = "trust_store")]
    trust_password_file: Option<PathBuf>,
    /// Revocation lists, signed by authorities in the other stores: PEM or DER, or a folder. It may be repeated
    #[arg(long, value_name = "PATH", value_parser = path())]
    crl: Vec<PathBuf>,
    /// Refuse a doubtful renewal, such as one that loses a name, instead of warning of it
    #[arg(long)]
    pub strict: bool,
    /// Turn away what an authority without a current revocation list has issued
    #[arg(long)]
    pub strict_revocation: bool,
    /// Print JSON, one object a line
    #[arg(long)]
    pub json: bool,
}

impl Options {
    pub fn key_store(&self) -> Option<Store> {
        let store = Store::at(self.key_store.as_ref()?);
        let store = (self.key_file.iter()).fold(store, Store::key_file);
        Some(self.with_alias(self.with_passwords(store)))
    }

    fn with_passwords(&self, store: Store) -> Store {
        let store = (self.password_file.iter()).fold(store, Store::password_file);
        (self.key_password_file.iter()).fold(store, Store::key_password_file)
    }

    fn with_alias(&self, store: Store) -> Store {
        self.alias.as_deref().into_iter().fold(store, Store::alias)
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

#[derive(Args)]
pub struct CheckOptions {
    #[command(flatten)]
    pub shared: Options,
    /// In place of a key store, a certificate and its chain whose key is elsewhere
    #[arg(long, value_name = "FILE", value_parser = path(), groups = ["stores", "identity"])]
    #[arg(conflicts_with_all = ["key_file", "password_file", "key_password_file", "alias"])]
    certificate: Option<PathBuf>,
    /// The certificate must be valid for this host name or IP address. It may be repeated
    #[arg(long, value_name = "NAME", requires = "identity")]
    host: Vec<String>,
    /// The certificate must allow this usage. It may be repeated
    #[arg(long, requires = "identity")]
    usage: Vec<Side>,
    /// The certificate and the issuers that it needs must last this long, such as 30d or 12h
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, requires = "identity")]
    valid_for: Option<Duration>,
    /// The chain must verify against the trust store
    #[arg(long, requires_all = ["identity", "trust"])]
    verify_chain: bool,
    /// It must pass as a renewal of this key store or certificate
    #[arg(long, value_name = "PATH", value_parser = path(), requires = "identity")]
    replaces: Option<PathBuf>,
    /// A file with the password of the store to replace, when it is not the new one's
    #[arg(long, value_name = "FILE", value_parser = path(), requires = "replaces")]
    replaces_password_file: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Side {
    Server,
    Client,
}

impl CheckOptions {
    pub fn check(&self) -> Check {
        let shared = &self.shared;
        let check = Check::new()
            .allow_pipes()
            .strict(shared.strict)
            .strict_revocation(shared.strict_revocation);
        let check = shared.key_store().into_iter().fold(check, Check::key_store);
        let check = self
            .certificate
            .iter()
            .map(Store::at)
            .fold(check, Check::certificate);
        let check = shared
            .trust_store()
            .into_iter()
            .fold(check, Check::trust_store);
        let check = shared
            .revocation_list()
            .into_iter()
            .fold(check, Check::revocation_list);
        let check = self.replaced().into_iter().fold(check, Check::replaces);
        let check = self
            .host
            .iter()
            .map(String::as_str)
            .fold(check, Check::require_name);
        let usages = self.usage.iter().map(|side| match side {
            Side::Server => Usage::Server,
            Side::Client => Usage::Client,
        });
        let check = usages.fold(check, Check::require_usage);
        let check = self
            .valid_for
            .into_iter()
            .fold(check, Check::require_valid_for);
        match self.verify_chain {
            true => check.require_verified_chain(),
            false => check,
        }
    }

    /// It is opened like the new key store, unless it has a password of its own.
    fn replaced(&self) -> Option<Store> {
        let store = Store::at(self.replaces.as_ref()?);
        Some(match &self.replaces_password_file {
            Some(file) => self.shared.with_alias(store.password_file(file)),
            None => self.shared.with_alias(self.shared.with_passwords(store)),
        })
    }
}

fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| match path.as_os_str() == "-" {
        true => "/dev/stdin".into(),
        false => path,
    })
}
