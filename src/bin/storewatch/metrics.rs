//! `watch --metrics-file`: Prometheus text, for the textfile collector of the node exporter.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use storewatch::Reloader;

use crate::exec::Tally;

pub const BUNDLE: &str = "watch";
const IN_SYNC: &str = "storewatch_bundle_in_sync";

#[derive(Clone)]
pub struct MetricsFile {
    pub path: PathBuf,
    /// The label `reloader`. The collector merges its files, so every series must have it.
    name: String,
}

impl MetricsFile {
    /// The collector asks for the ending, which also keeps a slip from overwriting a store.
    pub fn at(path: PathBuf) -> Result<Self, &'static str> {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "._-".contains(it);
        let name = path.file_name().and_then(|it| it.to_str());
        let name = name.and_then(|it| it.strip_suffix(".prom"));
        let name = name.filter(|it| !it.is_empty() && it.chars().all(is_plain));
        let name = name.ok_or("name it like nginx.prom, with letters, digits, '.', '_' and '-'")?;
        let name = name.to_owned();
        Ok(Self { path, name })
    }

    /// Replaces the file in one step.
    pub fn write(&self, reloader: &Reloader, in_sync: bool, exec: Option<Tally>) -> io::Result<()> {
        let temporary = self.path.with_extension("prom.tmp");
        let _ = fs::remove_file(&temporary);
        let text = self.text(reloader, in_sync, exec);
        let written = File::create_new(&temporary).and_then(|mut it| it.write_all(text.as_bytes()));
        (written.and_then(|()| fs::rename(&temporary, &self.path))).map_err(|cause| {
            let path = self.path.display();
            io::Error::other(format!(
                "{path}: {cause}. Give this user a folder that it may write to."
            ))
        })
    }

    fn text(&self, reloader: &Reloader, in_sync: bool, exec: Option<Tally>) -> String {
        let label = format!("reloader=\"{}\"", self.name);
        let mut text = String::new();
        // The reloader knows neither of a failing command, nor of files that are waited for.
        let of_reloader = reloader.prometheus_text(&self.name);
        for line in of_reloader
            .lines()
            .filter(|it| metric_of(it) != Some(IN_SYNC))
        {
            text += &match line.contains(&label) {
                true => line.to_owned(),
                false => line.replacen('{', &format!("{{{label},"), 1),
            };
            text.push('\n');
        }

        let mut add = |name: &str, kind: &str, help: &str, labels: &str, value: u64| {
            text += &format!(
                "# HELP {name} {help}\n# TYPE {name} {kind}\n{name}{{{labels}}} {value}\n"
            );
        };
        let (help, labels) = (
            "1 if what is on disk is what is served",
            format!("{label},bundle=\"{BUNDLE}\""),
        );
        add(IN_SYNC, "gauge", help, &labels, in_sync.into());
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let help = "When this file was written";
        add(
            "storewatch_watch_timestamp_seconds",
            "gauge",
            help,
            &label,
            now,
        );
        if let Some(tally) = exec {
            let help = "Runs of the command that succeeded";
            add(
                "storewatch_exec_successes_total",
                "counter",
                help,
                &label,
                tally.successes,
            );
            let help = "Runs of the command that failed";
            add(
                "storewatch_exec_failures_total",
                "counter",
                help,
                &label,
                tally.failures,
            );
        }
        text
    }
}

/// The name that a sample, or a line of its heading, is about.
fn metric_of(line: &str) -> Option<&str> {
    let name_at = if line.starts_with('#') { 2 } else { 0 };
    line.split([' ', '{']).nth(name_at)
}
