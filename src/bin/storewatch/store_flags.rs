//! The flags that `check` and `watch` share: which stores, and what they must be good for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{ArgGroup, Args, ValueEnum};
use storewatch::{Check, Store, Usage};

#[derive(Args)]
#[command(group(ArgGroup::new("stores").required(true).multiple(true)))]
#[command(group(ArgGroup::new("identity")), group(ArgGroup::new("trust").multiple(true)))]
pub struct StoreFlags {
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
    strict: bool,
    /// Turn away what an authority without a current revocation list has issued
    #[arg(long)]
    strict_revocation: bool,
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

impl StoreFlags {
    /// The check of the stores by themselves.
    pub fn check(&self) -> Check {
        let check = Check::new()
            .strict(self.strict)
            .strict_revocation(self.strict_revocation);
        let check = self.key_store().into_iter().fold(check, Check::key_store);
        let check = self
            .certificate
            .iter()
            .map(Store::at)
            .fold(check, Check::certificate);
        let check = self
            .trust_store()
            .into_iter()
            .fold(check, Check::trust_store);
        let check = self
            .revocation_list()
            .into_iter()
            .fold(check, Check::revocation_list);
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
    pub fn replaced(&self) -> Option<Store> {
        let files = match &self.replaces_password_file {
            None => [&None, &self.password_file, &self.key_password_file],
            own => [&None, own, &None],
        };
        Some(key_store(self.replaces.as_ref()?, files, &self.alias))
    }

    /// Those that may name a folder.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let identity = self.key_store.iter().chain(&self.certificate);
        identity.chain(&self.trust_store).chain(&self.crl)
    }

    fn key_store(&self) -> Option<Store> {
        let files = [&self.key_file, &self.password_file, &self.key_password_file];
        Some(key_store(self.key_store.as_ref()?, files, &self.alias))
    }

    fn trust_store(&self) -> Option<Store> {
        let stores = self.trust_store.iter().map(Store::at);
        let stores =
            stores.map(|it| (self.trust_password_file.iter()).fold(it, Store::password_file));
        let system = self.system_roots.then(Store::system);
        stores.chain(system).reduce(Store::and)
    }

    fn revocation_list(&self) -> Option<Store> {
        self.crl.iter().map(Store::at).reduce(Store::and)
    }
}

pub fn key_store(
    path: &Path,
    [key_file, password_file, key_password_file]: [&Option<PathBuf>; 3],
    alias: &Option<String>,
) -> Store {
    let store = key_file.iter().fold(Store::at(path), Store::key_file);
    let store = password_file.iter().fold(store, Store::password_file);
    let store = key_password_file
        .iter()
        .fold(store, Store::key_password_file);
    alias.as_deref().into_iter().fold(store, Store::alias)
}

pub fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| match path.as_os_str() == "-" {
        true => "/dev/stdin".into(),
        false => path,
    })
}
