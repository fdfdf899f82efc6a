//! A file that its writer has not finished is not served, whatever else happens to it.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use storewatch::{Bundle, Level, Reloader, Store};

use crate::support::eventually;
use crate::support::files::chmod;
use crate::support::pki::{Authority, trusts_exactly};
use crate::support::process::{alone, become_unprivileged};
use crate::support::stage::{Stage, await_served, codes};

/// A bundle that trusts two authorities, whose file is about to be rewritten with three.
struct Rewrite {
    stage: Stage,
    bundle: Bundle,
    path: PathBuf,
}

impl Rewrite {
    fn on(stage: Stage) -> Self {
        let path = stage.put("ca.pem", stage.ca.pem() + &Authority::new("Second").pem());
        let bundle = stage.pem_bundle("keys").0.trust_store(Store::at(&path));
        let bundle = bundle.register().unwrap();
        Self {
            stage,
            bundle,
            path,
        }
    }

    fn write_half(&self, mut writer: File) -> File {
        writer.write_all(self.stage.ca.pem().as_bytes()).unwrap();
        writer
    }

    /// The key store is written later, is read at the same times, and has to settle too.
    /// So once it is served, a trust store that counted as finished would be as well.
    #[track_caller]
    fn assert_half_is_not_served(&self, case: &str) {
        let identity = self.stage.ca.issue();
        self.stage.put("keys", identity.pem());
        await_served(&self.bundle, &identity);
        assert_eq!(self.bundle.current().trusted().len(), 2, "{case}");
        assert!(!self.bundle.status().in_sync, "{case}");
    }

    fn finish(&self, mut writer: File) {
        let rest = ["Second", "Third"].map(|name| Authority::new(name).pem());
        writer.write_all(rest.concat().as_bytes()).unwrap();
        drop(writer);
        assert_eq!(codes(self.bundle.reload()), [None, None]);
        assert_eq!(self.bundle.current().trusted().len(), 3);
    }
}

#[test]
fn a_half_written_bundle_waits_for_its_writer_whatever_prompts_the_look() {
    for recreate in [false, true] {
        let window = Duration::from_millis(100);
        let rewrite = Rewrite::on(Stage::with(Reloader::builder().refresh_window(window)));
        if recreate {
            fs::remove_file(&rewrite.path).unwrap();
        }
        let writer = rewrite.write_half(File::create(&rewrite.path).unwrap());
        rewrite.bundle.request_reload();
        rewrite.assert_half_is_not_served("after a request");
        rewrite.finish(writer);
    }
}

#[test]
fn another_program_that_closes_the_file_does_not_end_the_write() {
    let survives = |command, recreate| {
        // The last reload gives up before an open writer would count as finished.
        let timeout = Duration::from_secs(8);
        let rewrite = Rewrite::on(Stage::with(Reloader::builder().timeout(timeout)));
        if recreate {
            fs::remove_file(&rewrite.path).unwrap();
        }
        let writer = rewrite.write_half(File::create(&rewrite.path).unwrap());
        eventually("the write is noticed", || !rewrite.bundle.status().in_sync);
        let mut shell = Command::new("sh");
        shell
            .args(["-c", command])
            .current_dir(rewrite.stage.path(""));
        assert!(shell.output().unwrap().status.success());
        rewrite.assert_half_is_not_served(&format!("{command}, in a new file: {recreate}"));
        rewrite.finish(writer);
    };
    // A process that another test starts would hold these files open for a moment too.
    alone(|| {
        for command in [
            "touch ca.pem",
            "touch -m ca.pem",
            ": >> ca.pem",
            "cat ca.pem && touch ca.pem",
        ] {
            survives(command, false);
            survives(command, true);
        }
    });
}

#[test]
fn a_writer_is_waited_for_though_its_file_could_not_be_read_at_first() {
    alone(|| {
        become_unprivileged();
        let rewrite = Rewrite::on(Stage::new());
        fs::remove_file(&rewrite.path).unwrap();
        let mut options = File::options();
        options.write(true).create_new(true).mode(0o200);
        let writer = rewrite.write_half(options.open(&rewrite.path).unwrap());
        rewrite.stage.await_log(Level::Error, "no permission");
        chmod(&rewrite.path, 0o600);
        rewrite.assert_half_is_not_served("once it can be read");
        rewrite.finish(writer);
    });
}

#[test]
fn a_reader_that_keeps_the_file_open_is_not_waited_for() {
    // The reload gives up well before an open writer would count as finished.
    let stage = Stage::with(Reloader::builder().timeout(Duration::from_secs(5)));
    let path = stage.put("users", "first");
    let file = stage.reloader.file("users", &path).register().unwrap();
    // No truncation: older kernels report it ahead of its open, and the reader passes for the writer.
    let mut options = File::options();
    let _reader = File::open(&path).unwrap();
    for content in ["second", "third!"] {
        let mut writer = options.write(true).open(&path).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
        eventually("the write is noticed", || !file.status().in_sync);
        drop(writer);
        assert_eq!(codes(file.reload()), [None]);
        assert_eq!(file.current(), content.as_bytes());
    }
}

#[test]
fn a_file_that_is_still_being_written_holds_its_folder_back() {
    for (name, written) in [("new.pem", 1), ("ca.pem", 1), ("unnamed", 0)] {
        let stage = Stage::new();
        let [kept, first, second] = ["Kept", "First", "Second"].map(Authority::new);
        stage.put("trust/ca.pem", stage.ca.pem());
        stage.put("trust/unnamed", kept.pem());
        let bundle = stage.pem_bundle("keys").0;
        let bundle = bundle.trust_store(Store::at(stage.path("trust")));
        let bundle = bundle.register().unwrap();

        let blocks = [first.pem(), second.pem()];
        let mut writer = File::create(stage.path("trust").join(name)).unwrap();
        writer
            .write_all(blocks[..written].concat().as_bytes())
            .unwrap();
        // Written later and read at the same times, so a finished trust store would go in with it.
        let witness = stage.ca.issue();
        stage.put("keys", witness.pem());
        await_served(&bundle, &witness);
        assert!(
            trusts_exactly(&bundle.current(), &[&stage.ca, &kept]),
            "{name}"
        );

        writer
            .write_all(blocks[written..].concat().as_bytes())
            .unwrap();
        drop(writer);
        eventually("the whole file is served", || {
            (bundle.current().trusted().iter()).any(|it| it.certificate().der() == second.der())
        });
    }
}
