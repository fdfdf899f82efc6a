//! One bad state of a store: when to report it, and when to try it again.

use std::time::{Duration, Instant};

use crate::error::{Error, ErrorCode};
use crate::material::digest::Digest;

/// A bad state that heals sooner than this is an ordinary rotation caught halfway.
const GRACE: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Retry {
    pub digest: Digest,
    pub is_reported: bool,
    since: Instant,
    at: Instant,
    delay: Duration,
}

impl Retry {
    pub fn new(digest: Digest, now: Instant) -> Self {
        Self {
            digest,
            is_reported: false,
            since: now,
            at: now + FIRST_RETRY,
            delay: FIRST_RETRY,
        }
    }

    /// Takes one more refusal of this state, from a scan that `started` then.
    /// Gives the time of the next scan that it needs.
    pub fn on_refusal(&mut self, error: &Error, started: Instant, now: Instant) -> Option<Instant> {
        let confirm_at = self.since + GRACE;
        // A fault of the host is no rotation caught halfway.
        self.is_reported |= started >= confirm_at || error.code() == ErrorCode::CallbackFailed;
        if started >= self.at {
            self.delay = LONGEST_RETRY.min(self.delay * 2);
            self.at = now + self.delay;
        }
        let confirmation = (!self.is_reported).then_some(confirm_at);
        let retry = may_heal_unseen(error).then_some(self.at);
        confirmation.into_iter().chain(retry).min()
    }
}

/// Whether the cause can go away with no event and no change of content.
fn may_heal_unseen(error: &Error) -> bool {
    use ErrorCode::{
        CallbackFailed, NotARegularFile, NotFound, PermissionDenied, ReadFailed, Unavailable,
    };
    matches!(
        error.code(),
        NotFound | PermissionDenied | NotARegularFile | ReadFailed | CallbackFailed | Unavailable
    )
}
