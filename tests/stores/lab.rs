//! A scratch folder with the tools run in it, and the assertions that every test shares.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use storewatch::{Bundle, BundleBuilder, Error, ErrorCode, Generation, Reloader, Result, Store};
use tempfile::TempDir;

use crate::pki::Identity;

pub const PASSWORD: &str = "changeit";
pub const STOREWATCH: &str = env!("CARGO_BIN_EXE_storewatch");

pub struct Lab(TempDir);

impl Lab {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Starts with `leaf.key`, `leaf.crt` and `ca.crt`.
    pub fn with_leaf() -> (Self, Identity, Identity) {
        let (lab, ca) = (Self::new(), Identity::authority("ca"));
        let leaf = ca.issue("leaf");
        lab.write("leaf.key", leaf.key_pem());
        lab.write("leaf.crt", leaf.pem());
        lab.write("ca.crt", ca.pem());
        (lab, leaf, ca)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Replaces the file by a rename, so that a reloader takes it at once.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path("new"), bytes).unwrap();
        fs::rename(self.path("new"), self.path(name)).unwrap();
        self.path(name)
    }

    /// Makes a folder with these files, and gives it as a store.
    pub fn folder(&self, name: &str, files: &[(&str, &dyn AsRef<[u8]>)]) -> Store {
        let _ = fs::remove_dir_all(self.path(name));
        fs::create_dir(self.path(name)).unwrap();
        for (file, content) in files {
            self.write(&format!("{name}/{file}"), content.as_ref());
        }
        self.store(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn store(&self, name: &str) -> Store {
        Store::at(self.path(name))
    }

    /// `arguments` are separated by spaces.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0);
        command.stdin(Stdio::null());
        command
    }

    /// Returns what the program printed.
    pub fn run(&self, program: &str, arguments: &str) -> Vec<u8> {
        let output = self.command(program, arguments).output().expect(program);
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success(),
            "{program} {arguments}: {complaint}"
        );
        output.stdout
    }

    pub fn openssl(&self, arguments: &str) -> Vec<u8> {
        self.run("openssl", arguments)
    }

    /// Exports the files of `with_leaf`. A later `-passout` among the options wins.
    pub fn pkcs12(&self, options: &str) -> Vec<u8> {
        self.openssl(&format!(
            "pkcs12 -export -inkey leaf.key -in leaf.crt -certfile ca.crt \
             -passout pass:{PASSWORD} {options}"
        ))
    }
}

pub fn keys(store: Store) -> Result<Generation> {
    storewatch::check(Some(store), None, None)
}

pub fn trust(store: Store) -> Result<Generation> {
    storewatch::check(None, Some(store), None)
}

pub fn bytes(content: impl AsRef<[u8]>) -> Store {
    Store::from_bytes(content.as_ref())
}

pub fn chain(generation: &Generation) -> Vec<&str> {
    assert_eq!(generation.keys().len(), 1);
    let chain = generation.keys()[0].chain().iter();
    chain.map(|certificate| certificate.subject()).collect()
}

pub fn trusted(generation: &Generation) -> Vec<&str> {
    let entries = generation.trusted().iter();
    entries.map(|entry| entry.certificate().subject()).collect()
}

/// The store holds the key and chain of `Lab::with_leaf`, and the key was seen to match.
#[track_caller]
pub fn assert_serves_leaf(store: Store, case: &str) {
    let generation = keys(store).unwrap_or_else(|error| panic!("{case}: {error}"));
    assert_eq!(chain(&generation), ["CN=leaf", "CN=ca"], "{case}");
    assert_eq!(generation.warnings(), [""; 0], "{case}");
}

#[track_caller]
pub fn assert_refused(result: Result<Generation>, code: ErrorCode, words: &str) -> Error {
    let error = result.expect_err(words);
    assert_eq!(error.code(), code, "{error}");
    assert!(error.to_string().contains(words), "{error}");
    error
}

#[track_caller]
pub fn assert_warns(generation: &Generation, words: &str) {
    let warnings = generation.warnings();
    assert!(warnings.iter().any(|it| it.contains(words)), "{warnings:?}");
}

/// A bundle in service, which reloads only when it is told to.
pub struct Served {
    reloader: Reloader,
    pub bundle: Bundle,
}

impl Served {
    pub fn new(stores: impl FnOnce(BundleBuilder) -> BundleBuilder) -> Self {
        let reloader = Reloader::builder().file_events(false).build().unwrap();
        let bundle = stores(reloader.bundle("test")).register().unwrap();
        Self { reloader, bundle }
    }

    pub fn reload(&self) -> Result<Generation> {
        let results = self.bundle.reload()?;
        let refusal = results.into_iter().find_map(|result| result.error);
        refusal.map_or_else(|| Ok(self.bundle.current()), Err)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.reloader.close();
    }
}

/// A running `storewatch watch`.
pub struct Watch {
    pub child: Child,
    lines: Receiver<String>,
}

impl Watch {
    pub fn command(lab: &Lab, options: &str) -> Command {
        lab.command(STOREWATCH, &format!("watch {options}"))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let piped = command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = piped.spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || output.try_for_each(|line| sender.send(line.ok()?).ok()));
        Self { child, lines }
    }

    /// Waits for the next line that has these words.
    #[track_caller]
    pub fn line_with(&self, words: &str) -> String {
        loop {
            let line = self
                .lines
                .recv_timeout(Duration::from_secs(60))
                .expect(words);
            if line.contains(words) {
                return line;
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
