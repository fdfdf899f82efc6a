//! One bundle of real certificates on a virtual clock. Its workers and its host take no time.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::engine::machine::Engine;
use crate::engine::protocol::{
    Action, Call, Event, Goal, HookKind, Now, Plan, Reading, Report, Step, StorePlan, Work,
};
use crate::engine::settling::Sighting;
use crate::engine::status::{ReloadResult, Status};
use crate::error::Result;
use crate::material::digest::Digest;
use crate::material::formats::{self, StoreKind};
use crate::material::generation::{Generation, Loaded, Rules};
use crate::material::tests::support::input;
use crate::sys::disk::Inode;
use crate::sys::watch::Change;

pub const KEYS: usize = 0;
pub const TRUST: usize = 1;
const CALLER: u64 = 1;
const DRIVER: u64 = 2;

/// Is given what is served, and the candidate.
pub type Validator = Box<dyn Fn(&Generation, &Generation) -> Result<()>>;

pub struct Node {
    pub served: Generation,
    pub log: Vec<String>,
    pub validator: Validator,
    /// That of the last reload, once it has one.
    pub answer: Option<Vec<ReloadResult>>,
    pub start: Now,
    now: Now,
    engine: Engine,
    plan: Arc<Plan>,
    disk: [String; 2],
}

impl Node {
    pub fn new(handover_seconds: u64, keys: &str, trust: &str) -> Self {
        let stores = [StoreKind::KeyStore, StoreKind::TrustStore].map(|kind| StorePlan {
            kind,
            label: kind.to_string(),
            path: None,
            paths: vec![Path::new(kind.name()).into()],
        });
        let start = Now {
            instant: Instant::now(),
            wall: SystemTime::now(),
        };
        let mut node = Self {
            served: Generation::empty(),
            log: Vec::new(),
            validator: Box::new(|_, _| Ok(())),
            answer: None,
            start,
            now: start,
            engine: Engine::new(Duration::from_secs(86_400), Duration::from_secs(30), start),
            plan: Arc::new(Plan {
                id: 0,
                name: "node".to_owned(),
                label: "node".to_owned(),
                stores: stores.into(),
                rules: Rules::START,
                keeps_copies: false,
                handover: Duration::from_secs(handover_seconds),
            }),
            disk: [keys.to_owned(), trust.to_owned()],
        };
        let hooks = vec![(1, HookKind::Validator)];
        node.begin(Goal::Register(Arc::clone(&node.plan), hooks));
        assert!(node.status().in_sync);
        node
    }

    pub fn status(&self) -> Status {
        self.engine.status(0).unwrap()
    }

    pub fn logged(&self, part: &str) -> usize {
        self.log.iter().filter(|line| line.contains(part)).count()
    }

    /// The serial number of the served leaf, and the subjects of the trusted authorities.
    pub fn state(&self) -> (String, BTreeSet<String>) {
        let served = self.status().served;
        let trusted = served.authorities.iter().map(|it| it.subject().to_owned());
        (served.leaves[0].serial(), trusted.collect())
    }

    /// Renames new content over each of these stores, as one change.
    pub fn replace(&mut self, stores: &[(usize, &str)]) {
        let mut events = VecDeque::new();
        for &(store, content) in stores {
            self.disk[store] = content.to_owned();
            let path = Arc::clone(&self.plan.stores[store].paths[0]);
            events.push_back(Event::Changed(0, path, Change::Swapped(self.now.wall)));
        }
        self.run(events);
    }

    pub fn begin(&mut self, goal: Goal) {
        self.answer = None;
        self.send(Event::Begin(CALLER, goal));
    }

    pub fn send(&mut self, event: Event) {
        self.run([event].into());
    }

    /// Lets time pass, up to this many seconds after the start.
    pub fn pass_to(&mut self, seconds: u64) {
        let end = self.start.instant + Duration::from_secs(seconds);
        loop {
            let next = self.engine.next_timer().map_or(end, |it| it.min(end));
            self.now.instant = next.max(self.now.instant);
            self.now.wall = self.start.wall + (self.now.instant - self.start.instant);
            self.send(Event::Tick);
            if next == end {
                return;
            }
        }
    }

    fn run(&mut self, mut events: VecDeque<Event>) {
        let mut budget = 0..10_000;
        while let Some(event) = events.pop_front() {
            budget.next().expect("the engine spins");
            let request = match event {
                Event::Begin(id, _) | Event::Returned(id, _) => id,
                _ => CALLER,
            };
            for action in self.engine.handle(event, self.now) {
                match action {
                    Action::Queue(id) => events.push_back(Event::Worker(id, Report::Started)),
                    Action::Work(work) => events.push_back(Event::Worker(0, self.work(work))),
                    Action::Step(Step::Call(call)) => {
                        events.push_front(Event::Returned(request, self.call(call)));
                    }
                    Action::Step(Step::Answer(answer)) if request == CALLER => {
                        self.answer = Some(answer.unwrap());
                    }
                    Action::WakeRequests => events.push_back(Event::Poll(CALLER)),
                    Action::Publish(_, generation) => self.served = generation,
                    _ => {}
                }
            }
            if events.is_empty() && self.engine.has_calls_due() {
                events.push_back(Event::Begin(DRIVER, Goal::Drive));
            }
        }
    }

    fn call(&mut self, call: Call) -> Result<()> {
        match call {
            Call::Hook(_, _, candidate) => return (self.validator)(&self.served, &candidate),
            Call::Log(lines) => self.log.extend(lines.into_iter().map(|(_, line)| line)),
            Call::Role(..) => unreachable!("it has no role hook"),
        }
        Ok(())
    }

    fn work(&self, work: Work) -> Report {
        let digest = |store: usize| Digest::of([self.disk[store].as_bytes()]);
        match work {
            Work::Restore => unreachable!("it keeps no copy"),
            Work::Read(store) => Report::Read(Reading {
                digest: digest(store),
                files: vec![Sighting {
                    is_member: false,
                    path: Arc::clone(&self.plan.stores[store].paths[0]),
                    digest: digest(store),
                    inode: Some(Inode(1)),
                    modified: Some(self.start.wall),
                    needs_settling: false,
                    is_blank: false,
                }],
                unwatched: None,
            }),
            Work::Parse { store, .. } => {
                let StorePlan { kind, label, .. } = &self.plan.stores[store];
                let parsed = formats::read(*kind, &input(self.disk[store].as_bytes()));
                Report::Parsed(Loaded::new(*kind, label.clone(), digest(store), parsed))
            }
            Work::Check {
                served,
                changed,
                rules,
            } => {
                let changed: Vec<_> = changed.iter().collect();
                Report::Checked(served.propose(&changed, rules, self.now.wall))
            }
        }
    }
}
