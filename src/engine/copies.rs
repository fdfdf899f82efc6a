//! When an entry's last good copy is written, and what is said when that fails.

use std::mem;

use log::Level;

use super::context::Context;
use super::protocol::{Action, Plan};
use crate::error::{Error, Result};

/// One write runs at a time, so a folder that hangs ties up one worker and delays no reload.
#[derive(Default)]
pub(super) struct Copies {
    is_saving: bool,
    is_due_again: bool,
    pub error: Option<Error>,
}

impl Copies {
    pub fn save(&mut self, plan: &Plan, context: &mut Context) {
        if !plan.keeps_copies {
            return;
        }
        self.is_due_again = mem::replace(&mut self.is_saving, true);
        if !self.is_due_again {
            context.act(Action::Save(plan.id));
        }
    }

    pub fn on_saved(&mut self, outcome: Result<()>, plan: &Plan, context: &mut Context) {
        let error = outcome.err();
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
        self.is_saving = false;
        if self.is_due_again {
            self.save(plan, context);
        }
    }
}
