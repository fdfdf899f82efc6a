//! One open connection of a peer.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use super::chain::KnownChain;
use super::record::Record;
use crate::material::admission::{PeerRefusal, RefusalReason, Stack, never};

/// Leaves the host a second to close the last connection within ten.
const SPREAD_MILLIS: u64 = 9_000;
/// The golden section of the spread, so that any run of connections covers it evenly.
const STRIDE_MILLIS: u64 = 5_563;

/// The other end of one connection. It counts as open until this is dropped.
///
/// It keeps neither a generation nor the reloader alive.
#[must_use = "the connection counts as open only while this is kept"]
pub struct Peer {
    record: Arc<Record>,
    /// None if the peer showed no certificate that can be read.
    chain: Option<Arc<KnownChain>>,
    delay: Duration,
    is_cut_off: AtomicBool,
}

impl Peer {
    pub(crate) fn open(record: &Arc<Record>, chain: &[impl AsRef<[u8]>], stack: Stack) -> Self {
        let number = record.opened.fetch_add(1, Ordering::Relaxed) % SPREAD_MILLIS;
        Self {
            record: Arc::clone(record),
            chain: record.open(chain, stack),
            delay: Duration::from_millis(number * STRIDE_MILLIS % SPREAD_MILLIS),
            is_cut_off: AtomicBool::new(false),
        }
    }

    /// Whether the generation in service would still admit the peer, and if so, until when.
    ///
    /// Connections with the same chain share one answer, so this is cheap. A peer without a
    /// certificate is always admitted.
    ///
    /// # Errors
    ///
    /// When its authority has been removed, or it is revoked or has expired.
    pub fn check(&self) -> Result<SystemTime, PeerRefusal> {
        let Some(chain) = &self.chain else {
            return Ok(never());
        };
        let judged = chain.judged(&self.record.served.load(), SystemTime::now());
        let refusal = judged.verdict.refusal.clone();
        refusal.map_or(Ok(judged.verdict.until), Err)
    }

    /// Whether to close the connection now. Ask before handling what was read, and before writing.
    ///
    /// It is always false unless the bundle has the option
    /// [`disconnect`](crate::BundleBuilder::disconnect). It turns true at once for a revoked peer,
    /// and within 10 seconds for any other that is no longer admitted, so that they do not all
    /// reconnect together. The first true answer is logged and counted, and is final.
    pub fn must_close(&self) -> bool {
        let is_due = |time| time <= SystemTime::now();
        if self.record.disconnects.load(Ordering::Relaxed)
            && self.cut_off_time().is_some_and(is_due)
        {
            self.report_cut_off();
        }
        self.is_cut_off.load(Ordering::Relaxed)
    }

    /// The JVM can ask online about a peer whose issuer has no list, and its answer counts.
    #[cfg(feature = "jni")]
    pub(crate) fn note_admission(&self) {
        if let Some(chain) = &self.chain {
            (chain.judged(&self.record.served.load(), SystemTime::now())).note_admission();
        }
    }

    /// When to close the connection, whatever the option. None while the peer is admitted.
    pub(crate) fn cut_off_time(&self) -> Option<SystemTime> {
        let chain = self.chain.as_ref()?;
        let judged = chain.judged(&self.record.served.load(), SystemTime::now());
        let since = judged.refused_since?;
        match judged.verdict.refusal.as_ref()?.reason() {
            RefusalReason::Revoked => Some(since),
            _ => Some(since + self.delay),
        }
    }

    /// Logs and counts that the host closes the connection. Only the first call does.
    pub(crate) fn report_cut_off(&self) {
        if self.is_cut_off.swap(true, Ordering::Relaxed) {
            return;
        }
        self.record.disconnected.fetch_add(1, Ordering::Relaxed);
        if let Some(log) = self.record.log.get() {
            log(match self.check() {
                Err(refusal) => format!("a connection is cut off: {refusal}"),
                Ok(_) => {
                    "a connection is cut off, whose peer has been admitted again since.".into()
                }
            });
        }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        if let Some(chain) = &self.chain {
            chain.close(SystemTime::now());
        }
    }
}

impl fmt::Debug for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let leaf = self.chain.as_ref().map(|it| &it.certificates[0]);
        f.debug_tuple("Peer").field(&leaf).finish()
    }
}
