//! One distinct chain that peers have shown, and the latest verdict on it.

use std::cmp;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, MutexGuard};

use crate::material::admission::{PeerRefusal, RefusalReason, Stack, Trust, Verdict};
use crate::material::digest::Digest;
use crate::material::formats::Certificate;

/// The trust of the generation in service.
pub(crate) struct ServedTrust {
    pub trust: Trust,
    /// Goes up when the trust changes, which a renewal of the key store does not make it do.
    pub version: u64,
    pub since: SystemTime,
}

pub(crate) struct KnownChain {
    /// As the peer sent it. It is never empty.
    pub certificates: Vec<Certificate>,
    /// The same for all chains that have the same way up from their leaves.
    pub(super) issuers: Digest,
    stack: Stack,
    open: AtomicU64,
    /// In microseconds since 1970.
    last_seen: AtomicU64,
    judged: Mutex<Judged>,
}

pub(crate) struct Judged {
    pub verdict: Verdict,
    /// When it ceased to be admitted, if it has.
    pub refused_since: Option<SystemTime>,
    version: u64,
    /// The host has admitted it without a list, as on the word of an OCSP responder.
    needs_no_list: bool,
}

impl Judged {
    /// Says that the host has just admitted it in a full handshake.
    pub fn note_admission(&mut self) {
        if self.lacks_a_list() {
            self.needs_no_list = true;
            (self.verdict.refusal, self.refused_since) = (None, None);
        }
    }

    fn lacks_a_list(&self) -> bool {
        let reason = self.verdict.refusal.as_ref().map(PeerRefusal::reason);
        reason == Some(RefusalReason::NoRevocationList)
    }
}

impl KnownChain {
    /// Judges it at once, while its authority is still there to be found.
    pub(super) fn new(
        certificates: Vec<Certificate>,
        mut stack: Stack,
        served: &ServedTrust,
        watching_since: SystemTime,
        now: SystemTime,
    ) -> Self {
        let mut verdict = served.trust.judge(&certificates, None, stack, now);
        // No session is that old, so the host has admitted it in a full handshake as it is.
        if !verdict.is_anchored && certificates[0].not_after() < watching_since {
            stack = Stack::Undated;
            verdict = served.trust.judge(&certificates, None, stack, now);
        }
        let issuers = match &verdict.path[..] {
            [leaf] if verdict.authority().is_none() => Digest::of([leaf.issuer().as_bytes()]),
            [pinned] => Digest::of([pinned.der()]),
            path => Digest::of(path[1..].iter().map(Certificate::der)),
        };
        Self {
            certificates,
            issuers,
            stack,
            open: AtomicU64::new(0),
            last_seen: AtomicU64::new(0),
            judged: Mutex::new(Judged {
                refused_since: verdict.refusal.as_ref().map(|_| now),
                verdict,
                version: served.version,
                needs_no_list: false,
            }),
        }
    }

    pub(super) fn open(&self) {
        self.open.fetch_add(1, Ordering::SeqCst);
    }

    pub(super) fn close(&self, now: SystemTime) {
        let age = now.duration_since(SystemTime::UNIX_EPOCH);
        let micros = age.map_or(0, |it| it.as_micros() as u64);
        // First, so that whoever finds it closed also finds when.
        self.last_seen.fetch_max(micros, Ordering::SeqCst);
        self.open.fetch_sub(1, Ordering::SeqCst);
    }

    /// How many connections are open, and when one last was.
    pub(super) fn usage(&self, now: SystemTime) -> (u64, SystemTime) {
        match self.open.load(Ordering::SeqCst) {
            0 => {
                let age = Duration::from_micros(self.last_seen.load(Ordering::SeqCst));
                (0, SystemTime::UNIX_EPOCH + age)
            }
            open => (open, now),
        }
    }

    /// Decides once for each trust, however many connections ask, and again when the answer lapses.
    pub fn judged(&self, served: &ServedTrust, now: SystemTime) -> MutexGuard<'_, Judged> {
        let mut judged = self.judged.lock();
        let lapse = judged.verdict.until;
        // Nobody may have asked for a long time, so a refusal dates from its cause and not from now.
        let since = match judged.version.cmp(&served.version) {
            cmp::Ordering::Less => served.since.min(lapse),
            cmp::Ordering::Equal if now >= lapse => lapse,
            _ => return judged,
        };
        let earlier = Some(&judged.verdict);
        let verdict = (served.trust).judge(&self.certificates, earlier, self.stack, now);
        let since = judged.refused_since.unwrap_or(since);
        *judged = Judged {
            refused_since: verdict.refusal.as_ref().map(|_| since),
            verdict,
            version: served.version,
            needs_no_list: judged.needs_no_list,
        };
        if judged.needs_no_list {
            judged.note_admission();
        }
        judged
    }
}
