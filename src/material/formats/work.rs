//! Bounds the work that a store can ask for, and runs its key derivations side by side.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::error::{Error, ErrorCode, Result};

// A fuzzer's time should go to the parsers.
const MAX_ITERATIONS: u64 = if cfg!(fuzzing) { 16 } else { 5_000_000 };
const MAX_TOTAL_ITERATIONS: u64 = 4 * MAX_ITERATIONS;
const MAX_SCRYPT_BYTES: u64 = 256 << 20;
/// More than fit in the largest file, unless they are too small to be real. Each takes memory.
const MAX_ITEMS: usize = 250_000;

/// Enough for the three derivations of an ordinary PKCS12 store.
const MAX_THREADS: usize = 3;
/// Below this, starting a thread takes longer than the work that it would take over.
const ITERATIONS_WORTH_A_THREAD: u64 = 2_000;

pub(super) type Job<'a> = Box<dyn Fn() + Sync + 'a>;

/// The work that a store asks for. It is added up while parsing, before any of it is done.
#[derive(Clone, Default)]
pub(super) struct Budget {
    items: usize,
    iterations: u64,
    needs_much_memory: bool,
}

impl Budget {
    /// Counts a key, a certificate, a list or a container of those.
    pub fn item(&mut self) -> Result<()> {
        self.items += 1;
        if self.items > MAX_ITEMS {
            return Err(Error::new(
                ErrorCode::LimitExceeded,
                "it holds more than the limit of 250,000 keys, certificates and lists. Remove some.",
            ));
        }
        Ok(())
    }

    pub fn iterations(&mut self, count: u64) -> Result<NonZeroU32> {
        if count > MAX_ITERATIONS {
            return Err(over("a key derivation takes", "5,000,000 iterations"));
        }
        self.iterations += count;
        if self.iterations > MAX_TOTAL_ITERATIONS {
            return Err(over(
                "its key derivations add up to",
                "20,000,000 iterations",
            ));
        }
        NonZeroU32::new(count as u32)
            .ok_or_else(|| super::damaged("a key derivation has no iterations"))
    }

    pub fn scrypt(&mut self, cost: u64, block_size: u64, lanes: u64) -> Result<()> {
        let blocks = cost.max(lanes).saturating_mul(block_size);
        if blocks.saturating_mul(128) > MAX_SCRYPT_BYTES {
            return Err(over("its scrypt derivation needs", "256 MiB"));
        }
        self.needs_much_memory = true;
        // Mixing one block takes about as long as one iteration of the other derivations.
        self.iterations(cost.saturating_mul(block_size).saturating_mul(lanes))?;
        Ok(())
    }

    /// Runs every job. The calling thread does the share of any thread that cannot be started.
    pub fn run(&self, jobs: &[Job<'_>]) {
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                job();
            }
        };
        if self.needs_much_memory || self.iterations < ITERATIONS_WORTH_A_THREAD {
            return work();
        }
        thread::scope(|scope| {
            for _ in 1..jobs.len().min(MAX_THREADS) {
                let helper = thread::Builder::new().name("storewatch-kdf".into());
                let _ = helper.spawn_scoped(scope, work);
            }
            work();
        });
    }
}

fn over(cause: &str, limit: &str) -> Error {
    Error::new(
        ErrorCode::LimitExceeded,
        format_args!("{cause} more than the limit of {limit}. Export it again with a lower cost."),
    )
}
