//! The lines of `watch`, for people or as JSON.

use std::io::{self, Result, Write};
use std::time::SystemTime;

use serde_json::{Value, json};
use storewatch::{Error, ErrorCode, Generation, Level};

use crate::exec::{Report, Tally};
use crate::text::timestamp;
use crate::{json, table};

pub struct Printer {
    pub as_json: bool,
    /// The number of the last accepted line.
    generation: u64,
    /// A line has said that the disk is out of sync, and no accepted line has taken that back.
    pub owes_recovery: bool,
}

impl Printer {
    pub fn new(as_json: bool) -> Self {
        Self {
            as_json,
            generation: 0,
            owes_recovery: false,
        }
    }

    pub fn failed_start(&mut self, error: &Error) -> Result<()> {
        match self.as_json {
            true => self.error(Some(error.code()), &error.to_string(), false),
            false => table::write_refusal(error),
        }
    }

    /// People get nothing here, since the log has a line for each store that changed.
    pub fn accepted(&mut self, generation: &Generation, in_sync: bool) -> Result<()> {
        if !self.as_json {
            return Ok(());
        }
        (self.generation, self.owes_recovery) = (generation.number(), false);
        let mut object = json::accepted(generation);
        object["generation"] = generation.number().into();
        self.object(object, in_sync)
    }

    /// Putting an old file back makes no new generation, but a reader waits to hear of it.
    pub fn in_sync_on(&mut self, generation: &Generation) -> Result<()> {
        match self.owes_recovery && generation.number() == self.generation {
            true => self.accepted(generation, true),
            false => Ok(()),
        }
    }

    pub fn error(&mut self, code: Option<ErrorCode>, message: &str, in_sync: bool) -> Result<()> {
        match self.as_json {
            true => self.object(json::refused(code, message), in_sync),
            false => self.log(Level::Error, message),
        }
    }

    pub fn exec(&mut self, report: Report, tally: Tally, in_sync: bool) -> Result<()> {
        let Tally {
            generation,
            successes,
            failures,
            ..
        } = tally;
        let mut object = match (report, self.as_json) {
            (Report::Waiting(reason), _) => return self.log(Level::Warn, reason),
            (Report::Refused(error), _) => {
                let message = format!("the command waits until the files pass the check: {error}");
                return self.error(Some(error.code()), &message, in_sync);
            }
            (Report::Succeeded, false) => {
                let message = format!("the command succeeded on generation {generation}");
                return self.log(Level::Info, &message);
            }
            (Report::Failed(message), false) => return self.log(Level::Error, &message),
            (Report::Succeeded, true) => json!({}),
            (Report::Failed(message), true) => {
                json::refused(Some(ErrorCode::CallbackFailed), &message)
            }
        };
        object["exec"] = json!({
            "generation": generation,
            "successes": successes,
            "failures": failures,
        });
        self.object(object, in_sync)
    }

    pub fn log(&self, level: Level, message: &str) -> Result<()> {
        // Written in one piece, since a running command shares standard error.
        let line = format!("{} {level:<5} {message}\n", now());
        match self.as_json {
            true => io::stderr().write_all(line.as_bytes()),
            false => io::stdout().write_all(line.as_bytes()),
        }
    }

    fn object(&mut self, mut object: Value, in_sync: bool) -> Result<()> {
        self.owes_recovery |= !in_sync;
        object["in_sync"] = in_sync.into();
        object["time"] = now().into();
        json::write(&mut io::stdout(), &object)
    }
}

fn now() -> String {
    timestamp(SystemTime::now())
}
