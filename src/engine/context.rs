//! What every part of the engine reads, and where it leaves its actions and log lines.

use std::collections::VecDeque;
use std::fmt::Display;
use std::time::Duration;

use log::Level;

use super::protocol::{Action, Call, Now};
use super::status::Role;
use crate::text::one_line;

/// Bounds the memory lost to a host that has stopped running its driver.
const MAX_WAITING_LOGS: usize = 10_000;

pub(super) struct Context {
    pub now: Now,
    pub window: Duration,
    pub timeout: Duration,
    pub role: Role,
    /// The threads that do nothing but drive.
    pub drivers: usize,
    pub actions: Vec<Action>,
    logs: VecDeque<(Level, String)>,
}

impl Context {
    pub fn new(window: Duration, timeout: Duration, now: Now) -> Self {
        Self {
            now,
            window,
            timeout,
            role: Role::Primary,
            drivers: 0,
            actions: Vec::new(),
            logs: VecDeque::new(),
        }
    }

    pub fn act(&mut self, action: Action) {
        self.actions.push(action);
    }

    pub fn log(&mut self, level: Level, subject: &str, message: impl Display) {
        if self.logs.len() == MAX_WAITING_LOGS {
            self.logs.pop_front();
        }
        let line = one_line(&format!("{subject}: {message}"));
        self.logs.push_back((level, line));
    }

    pub fn has_logs(&self) -> bool {
        !self.logs.is_empty()
    }

    /// The call that writes out the waiting lines, if there are any.
    pub fn take_logs(&mut self) -> Option<Call> {
        let has_logs = self.has_logs();
        has_logs.then(|| Call::Log(self.logs.drain(..).collect()))
    }
}
