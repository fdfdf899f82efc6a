//! One bad state of a store: when to report it, and when to try it again.

use std::time::{Duration, Instant};

use super::{DAY, Look};
use crate::material::digest::Digest;
use crate::{Error, ErrorCode};

/// A bad state that heals sooner than this is an ordinary rotation caught halfway.
pub(super) const GRACE: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_secs(1);

pub(super) struct Trouble {
    pub digest: Digest,
    pub reported: bool,
    since: Instant,
    retry_at: Instant,
    retry_delay: Duration,
}

impl Trouble {
    pub fn new(digest: Digest, now: Instant) -> Self {
        Self {
            digest,
            reported: false,
            since: now,
            retry_at: now + FIRST_RETRY,
            retry_delay: FIRST_RETRY,
        }
    }

    /// Takes one more refusal of this state. Gives the time of the next look that it needs.
    pub fn on_refusal(&mut self, error: &Error, look: &Look, now: Instant) -> Option<Instant> {
        let confirm_at = self.since + GRACE;
        self.reported |= look.is_explicit || look.started >= confirm_at;
        if look.started >= self.retry_at {
            self.retry_delay = DAY.min(self.retry_delay * 2);
            self.retry_at = now + self.retry_delay;
        }
        let confirmation = (!self.reported).then_some(confirm_at);
        let retry = may_heal_unseen(error).then_some(self.retry_at);
        confirmation.into_iter().chain(retry).min()
    }
}

/// Whether the cause can go away with no event and no change of content.
fn may_heal_unseen(error: &Error) -> bool {
    use ErrorCode::{NotARegularFile, NotFound, PermissionDenied, ReadFailed};
    matches!(
        error.code(),
        NotFound | PermissionDenied | NotARegularFile | ReadFailed
    )
}
