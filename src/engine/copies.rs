//! When an entry's last good copy is written, and what is said when that fails.

use std::time::Instant;

use log::Level;

use super::context::Context;
use super::protocol::{Action, Plan};
use crate::error::{Error, ErrorCode, Result};

/// One write runs at a time, so a folder that hangs ties up one worker and delays no reload.
#[derive(Default)]
pub(super) struct Copies {
    saving_since: Option<Instant>,
    is_due_again: bool,
    pub error: Option<Error>,
}

impl Copies {
    pub fn save(&mut self, plan: &Plan, context: &mut Context) {
        let (now, timeout) = (context.now.instant, context.timeout);
        self.is_due_again = self.saving_since.is_some();
        match self.saving_since {
            None if plan.keeps_copies => {
                self.saving_since = Some(now);
                context.act(Action::Save(plan.id));
            }
            Some(since) if now >= since + timeout => {
                let message = format!(
                    "its last good copy was not written within {timeout:?}. Look for a hung mount."
                );
                self.report(
                    Some(Error::new(ErrorCode::TimedOut, message)),
                    plan,
                    context,
                );
            }
            _ => {}
        }
    }

    pub fn on_saved(&mut self, outcome: Result<()>, plan: &Plan, context: &mut Context) {
        self.report(outcome.err(), plan, context);
        self.saving_since = None;
        if self.is_due_again {
            self.save(plan, context);
        }
    }

    fn report(&mut self, error: Option<Error>, plan: &Plan, context: &mut Context) {
        match &error {
            _ if error == self.error => {}
            Some(error) => {
                let message =
                    format!("{error} Until then, a restart can only fall back on an older copy.");
                context.log(Level::Warn, &plan.label, message);
            }
            None => context.log(
                Level::Info,
                &plan.label,
                "its last good copy is up to date again",
            ),
        }
        self.error = error;
    }
}
