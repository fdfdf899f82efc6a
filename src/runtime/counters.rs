//! The reload meters of the process, and the history that counts one rotation once.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::engine::protocol::Outcome;
use crate::material::digest::Digest;
use crate::material::formats::StoreKind;
use crate::runtime::source::StoreSource;

/// The totals of this process for one kind of store, over all its reloaders.
///
/// Revocation lists count as trust stores. Bundles that follow the same files count a change once.
pub fn counters(kind: StoreKind) -> Counters {
    let mut totals = TOTALS.lock();
    let now = Instant::now();
    Counters {
        success: totals.meter(kind, Outcome::Success).read(now),
        failure: totals.meter(kind, Outcome::Failure).read(now),
    }
}

/// How often reloads went in, and how often they failed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counters {
    /// New content that went into service. The first load is not counted.
    pub success: Meter,
    /// Bad states that lasted a second, and reload callbacks that failed.
    pub failure: Meter,
}

/// A count with its rates in events a second, computed as Kafka's meters do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Meter {
    /// Events since the first reloader was built.
    pub count: u64,
    /// The count over that time.
    pub mean_rate: f64,
    /// The exponentially weighted average over one minute.
    pub one_minute_rate: f64,
    /// The same over five minutes.
    pub five_minute_rate: f64,
    /// The same over fifteen minutes.
    pub fifteen_minute_rate: f64,
}

/// Starts the clock of the mean rates.
pub(crate) fn start() {
    Lazy::force(&TOTALS);
}

/// One bundle's way to count what happens to one of its stores.
pub(crate) struct Tally {
    identity: Identity,
    /// The last record in the history that this bundle wrote or met.
    position: u64,
}

impl Tally {
    pub fn new(kind: StoreKind, store: &StoreSource) -> Self {
        let files = store
            .files()
            .map(|(_, path)| Path::to_owned(path))
            .collect();
        let identity = Identity {
            kind,
            files,
            alias: store.alias.clone(),
        };
        let mut totals = TOTALS.lock();
        let history = totals.histories.entry(identity.clone()).or_default();
        history.followers += 1;
        Self {
            identity,
            position: history.length,
        }
    }

    /// Counts the outcome, unless another follower of the same files got there first.
    pub fn count(&mut self, outcome: Outcome, digest: Digest) {
        let mut totals = TOTALS.lock();
        let history = totals.histories.entry(self.identity.clone()).or_default();
        let mut unmet = history
            .recent
            .iter()
            .zip((self.position + 1..=history.length).rev());
        if let Some((_, position)) = unmet.find(|(record, _)| **record == (outcome, digest)) {
            self.position = position;
            return;
        }
        history.recent.truncate(HISTORY_LENGTH - 1);
        history.recent.push_front((outcome, digest));
        history.length += 1;
        self.position = history.length;
        totals
            .meter(self.identity.kind, outcome)
            .mark(Instant::now());
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let histories = &mut TOTALS.lock().histories;
        match histories.get_mut(&self.identity) {
            Some(history) if history.followers > 1 => history.followers -= 1,
            _ => drop(histories.remove(&self.identity)),
        }
    }
}

/// How many changes one follower of a file may lag behind another without counting them again.
const HISTORY_LENGTH: usize = 16;

static TOTALS: Lazy<Mutex<Totals>> = Lazy::new(|| {
    let meters = [[Rates::new(Instant::now()); 2]; 3];
    Mutex::new(Totals {
        meters,
        histories: HashMap::new(),
    })
});

struct Totals {
    meters: [[Rates; 2]; 3],
    histories: HashMap<Identity, History>,
}

impl Totals {
    fn meter(&mut self, kind: StoreKind, outcome: Outcome) -> &mut Rates {
        let row = match kind {
            StoreKind::KeyStore => 0,
            StoreKind::TrustStore | StoreKind::RevocationList => 1,
            StoreKind::File => 2,
        };
        &mut self.meters[row][outcome as usize]
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    kind: StoreKind,
    files: Vec<PathBuf>,
    alias: Option<String>,
}

#[derive(Default)]
struct History {
    followers: usize,
    length: u64,
    /// Newest first.
    recent: VecDeque<(Outcome, Digest)>,
}

/// Moving averages in steps of five seconds. Steps are made up for when asked, so no timer runs.
#[derive(Clone, Copy)]
struct Rates {
    started: Instant,
    steps: u64,
    count: u64,
    count_in_step: u64,
    averages: [f64; 3],
}

impl Rates {
    const STEP: Duration = Duration::from_secs(5);
    const PERIODS: [f64; 3] = [60.0, 300.0, 900.0];

    fn new(started: Instant) -> Self {
        Self {
            started,
            steps: 0,
            count: 0,
            count_in_step: 0,
            averages: [0.0; 3],
        }
    }

    fn mark(&mut self, now: Instant) {
        self.catch_up(now);
        self.count += 1;
        self.count_in_step += 1;
    }

    fn read(&mut self, now: Instant) -> Meter {
        self.catch_up(now);
        let [one_minute_rate, five_minute_rate, fifteen_minute_rate] = self.averages;
        let seconds = (now - self.started).as_secs_f64().max(f64::MIN_POSITIVE);
        let mean_rate = self.count as f64 / seconds;
        Meter {
            count: self.count,
            mean_rate,
            one_minute_rate,
            five_minute_rate,
            fifteen_minute_rate,
        }
    }

    fn catch_up(&mut self, now: Instant) {
        let steps = (now - self.started).as_secs() / Self::STEP.as_secs();
        if steps <= self.steps {
            return;
        }
        let step = Self::STEP.as_secs_f64();
        let empty_steps = (steps - self.steps - 1) as f64;
        let rate = self.count_in_step as f64 / step;
        for (average, period) in self.averages.iter_mut().zip(Self::PERIODS) {
            let decay = (-step / period).exp();
            *average = (*average * decay + rate * (1.0 - decay)) * decay.powf(empty_steps);
        }
        self.steps = steps;
        self.count_in_step = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::source::Origin;

    #[test]
    fn a_steady_rate_is_approached_and_then_decays() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut rates = Rates::new(start);
        (0..900).for_each(|second| rates.mark(at(second)));

        let busy = rates.read(at(900));
        assert_eq!((busy.count, busy.mean_rate), (900, 1.0));
        assert!((busy.one_minute_rate - 1.0).abs() < 1e-6);
        assert!((busy.five_minute_rate - (1.0 - (-3f64).exp())).abs() < 1e-6);
        assert!((busy.fifteen_minute_rate - (1.0 - (-1f64).exp())).abs() < 1e-6);

        assert!((rates.read(at(960)).one_minute_rate - (-1f64).exp()).abs() < 1e-6);
    }

    #[test]
    fn followers_of_one_file_count_each_change_once() {
        let store = StoreSource::new(Origin::Path("/followed/by/two".into()));
        let [mut first, mut second] = [(); 2].map(|()| Tally::new(StoreKind::KeyStore, &store));
        let [a, b] = [b"a", b"b"].map(|content| Digest::of([&content[..]]));
        let counted = |tally: &Tally| TOTALS.lock().histories[&tally.identity].length;

        first.count(Outcome::Success, a);
        first.count(Outcome::Success, b);
        second.count(Outcome::Success, a);
        second.count(Outcome::Success, b);
        assert_eq!(counted(&first), 2);

        second.count(Outcome::Success, a);
        first.count(Outcome::Success, a);
        assert_eq!(
            counted(&first),
            3,
            "going back to earlier content is a new rotation"
        );

        let identity = first.identity.clone();
        drop((first, second));
        assert!(!TOTALS.lock().histories.contains_key(&identity));
    }
}
