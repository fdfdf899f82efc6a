//! Plays the runtime's part, one millisecond after another.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::file::{Content, File, wall_clock};
use super::host::{Hook, Host, INSTALLER, PRIMARY_ONLY};
use crate::engine::machine::Engine;
use crate::engine::protocol::{
    Action, EntryId, Event, Goal, HookId, HookKind, Now, Outcome, Report, RequestId, Step, Work,
};
use crate::engine::status::{ReloadResult, Role, Status};
use crate::error::Result;
use crate::sys::disk::Inode;
use crate::sys::watch::Change;

pub const TIMEOUT: u64 = 30_000;

pub struct World {
    pub engine: Engine,
    pub host: Host,
    /// By their entries' ids.
    pub files: Vec<File>,
    /// The file that the operations are on.
    pub at: usize,
    pub has_events: bool,
    /// Whether the files that are registered from now on keep a last good copy.
    pub keeps_copies: bool,
    /// Whether anybody runs the driver.
    pub is_driven: bool,
    /// Milliseconds since the start.
    pub time: u64,
    pub answers: BTreeMap<RequestId, (u64, Result<Vec<ReloadResult>>)>,
    start: Instant,
    /// What threads will report, by the time and then in order.
    coming: BTreeMap<(u64, u64), Event>,
    waiting: BTreeMap<RequestId, u64>,
    promises: BTreeMap<RequestId, (u64, Promise)>,
    last_id: u64,
}

/// What must hold when a request succeeds.
#[derive(Clone, Copy, PartialEq)]
enum Promise {
    None,
    Driven,
    Promoted,
    Demoted,
    Quiet(Option<EntryId>),
}

impl World {
    /// Starts with `Good(0)` in service, and nothing on record.
    pub fn new() -> Self {
        let start = Instant::now();
        let now = Now {
            instant: start,
            wall: wall_clock(0),
        };
        let (window, timeout) = (Duration::from_secs(300), Duration::from_millis(TIMEOUT));
        let mut world = Self {
            engine: Engine::new(window, timeout, now),
            host: Host::default(),
            files: Vec::new(),
            at: 0,
            has_events: true,
            keeps_copies: false,
            is_driven: true,
            time: 0,
            answers: BTreeMap::new(),
            start,
            coming: BTreeMap::new(),
            waiting: BTreeMap::new(),
            promises: BTreeMap::new(),
            last_id: 0,
        };
        world.send(Event::DriverStarted);
        world.register(&[]);
        world.pass(0);
        world.file().served.clear();
        world.file().scans.clear();
        world
    }

    pub fn file(&mut self) -> &mut File {
        &mut self.files[self.at]
    }

    pub fn hook(&mut self, id: HookId) -> &mut Hook {
        self.host.hooks.get_mut(&id).unwrap()
    }

    pub fn status(&self) -> Status {
        self.engine.status(self.at as u64).unwrap()
    }

    /// Begins to register another file, which the operations are then on.
    pub fn register(&mut self, kinds: &[HookKind]) -> (RequestId, Vec<HookId>) {
        self.at = self.files.len();
        self.files
            .push(File::new(self.at as u64, self.keeps_copies));
        let ids: Vec<_> = kinds.iter().map(|it| self.new_hook(Some(*it))).collect();
        let hooks = ids.iter().copied().zip(kinds.iter().copied()).collect();
        let plan = self.file().plan.clone();
        self.file().registration = self.begin(Goal::Register(plan, hooks));
        (self.file().registration, ids)
    }

    /// Makes a hook for the file, or with no kind a role hook. The engine does not know it yet.
    pub fn new_hook(&mut self, kind: Option<HookKind>) -> HookId {
        let (id, owner) = (self.next_id(), kind.map(|kind| (self.at as u64, kind)));
        let is_late = kind.is_some() && self.file().generation.number() > 0;
        self.host.hooks.insert(
            id,
            Hook {
                owner,
                is_late,
                ..Hook::default()
            },
        );
        id
    }

    pub fn begin(&mut self, goal: Goal) -> RequestId {
        let promise = match goal {
            Goal::Drive => Promise::Driven,
            Goal::Promote => Promise::Promoted,
            Goal::Demote => Promise::Demoted,
            Goal::AwaitCalls(entry) => Promise::Quiet(entry),
            _ => Promise::None,
        };
        let id = self.next_id();
        self.promises.insert(id, (self.time, promise));
        self.send(Event::Begin(id, goal));
        id
    }

    pub fn request(&mut self) -> RequestId {
        let plan = self.file().plan.clone();
        self.begin(Goal::Reload(Some(plan)))
    }

    pub fn close_entry(&mut self, entry: Option<EntryId>) -> RequestId {
        self.send(Event::Close(entry));
        self.begin(Goal::AwaitCalls(entry))
    }

    pub fn is_all_answered(&self) -> bool {
        self.promises.is_empty()
    }

    pub fn set_window(&mut self, window: Duration) {
        self.send(Event::SetWindow(window));
    }

    pub fn rename(&mut self, content: Content) {
        // File systems hand out the number of a removed file again at once.
        self.file().inode = Inode(self.file().inode.0 % 2 + 1);
        self.put(content);
        self.hear(Change::Swapped(wall_clock(self.time)));
    }

    pub fn remove(&mut self) {
        self.put(Content::Missing);
        self.hear(Change::Touched);
    }

    /// Writes in place, making the file if need be, and leaves it open.
    pub fn write(&mut self, content: Content) {
        let (is_new, inode) = (self.file().on_disk == Content::Missing, self.file().inode);
        self.put(content);
        // A new file is not watched yet, so only its folder tells of it.
        self.hear(match is_new {
            true => Change::Created(inode),
            false => Change::Written(inode),
        });
    }

    pub fn close(&mut self) {
        self.hear(Change::Closed);
        self.hear(Change::ClosedInFolder);
    }

    /// Changes the content before any event has arrived.
    pub fn put(&mut self, content: Content) {
        self.file().on_disk = content;
        self.file().modified = wall_clock(self.time);
    }

    pub fn hear(&mut self, change: Change) {
        if self.has_events {
            let path = self.file().path();
            self.send(Event::Changed(self.at as u64, path, change));
        }
    }

    /// Lets time pass, and has every thread do what falls into it.
    pub fn pass(&mut self, milliseconds: u64) {
        let end = self.time + milliseconds;
        for _ in 0..1_000_000 {
            let is_driving = self.promises.values().any(|it| it.1 == Promise::Driven);
            if self.is_driven && !is_driving && self.engine.has_calls_due() {
                self.begin(Goal::Drive);
                continue;
            }
            let report = self.coming.keys().next().map(|(time, _)| *time);
            let timer = self.engine.next_timer().map(|it| self.milliseconds(it));
            let waiter = self.waiting.iter().map(|(id, time)| (*time, *id)).min();
            let times = [report, timer, waiter.map(|it| it.0)].into_iter().flatten();
            let next = times.fold(end + 1, u64::min).max(self.time);
            if next > self.time {
                self.assert_no_wakeup_is_lost();
            }
            if next > end {
                self.time = end;
                return;
            }
            self.time = next;
            let event = match waiter {
                _ if report.is_some_and(|it| it <= next) => self.coming.pop_first().unwrap().1,
                Some((time, id)) if time <= next => Event::Poll(id),
                _ => Event::Tick,
            };
            self.send(event);
        }
        panic!("the engine spins");
    }

    pub fn send(&mut self, event: Event) {
        let sender = match &event {
            Event::Begin(id, _)
            | Event::Poll(id)
            | Event::Returned(id, _)
            | Event::Worker(id, _) => *id,
            _ => 0,
        };
        if matches!(event, Event::Poll(_) | Event::Returned(..)) {
            self.waiting.remove(&sender);
            self.host.running.remove(&sender);
        }
        let instant = self.start + Duration::from_millis(self.time);
        let now = Now {
            instant,
            wall: wall_clock(self.time),
        };
        for action in self.engine.handle(event, now) {
            self.perform(action, sender);
        }
        self.assert_green_means_installed();
    }

    fn perform(&mut self, action: Action, sender: u64) {
        let time = self.time;
        match action {
            Action::Queue(entry) => self.after(0, Event::Worker(entry, Report::Started)),
            Action::Save(entry) => {
                let file = &mut self.files[entry as usize];
                let (takes, outcome) = (file.save_takes, file.save());
                self.after(takes, Event::Saved(entry, outcome));
            }
            Action::Work(work) => {
                let file = &mut self.files[sender as usize];
                let takes = file.read_takes * u64::from(matches!(work, Work::Read(_)));
                let report = file.work(work, time);
                self.after(takes, Event::Worker(sender, report));
            }
            Action::Step(Step::Call(call)) => {
                let (takes, outcome) = self.host.call(sender, call, self.engine.role(), time);
                self.after(takes, Event::Returned(sender, outcome));
            }
            Action::Step(Step::Wait(deadline)) => {
                let deadline = self.milliseconds(deadline);
                assert!((time + 1..=time + TIMEOUT).contains(&deadline));
                self.waiting.insert(sender, deadline);
            }
            Action::Step(Step::Answer(answer)) => {
                let (began, promise) = self.promises.remove(&sender).unwrap();
                if answer.is_ok() {
                    self.assert_kept(promise, began);
                }
                self.answers.insert(sender, (time, answer));
            }
            Action::WakeRequests => self.waiting.values_mut().for_each(|it| *it = time),
            Action::Publish(entry, generation) => {
                for (_, kind, hook) in self.host.hooks_of(entry) {
                    let must_have_it = matches!(kind, INSTALLER | HookKind::Validator);
                    assert!(!must_have_it || hook.has == generation.id());
                }
                let file = &mut self.files[entry as usize];
                assert_eq!(generation.number(), file.generation.number() + 1);
                file.served.push((time, file.content_of(&generation)));
                file.generation = generation;
            }
            Action::Count { entry, outcome, .. } => {
                let failures = &mut self.files[entry as usize].failures;
                failures.extend((outcome == Outcome::Failure).then_some(time));
            }
            Action::Release(hook) => self.hook(hook).is_released = true,
            Action::Closed(entry, _) => assert!(self.engine.status(entry).is_none()),
        }
    }

    fn assert_kept(&self, promise: Promise, began: u64) {
        let (host, role) = (&self.host, self.engine.role());
        match promise {
            Promise::None | Promise::Driven => {}
            Promise::Quiet(None) => assert!(host.running.is_empty()),
            Promise::Quiet(Some(closed)) => assert!(!host.is_running(|entry, _| entry == closed)),
            Promise::Demoted => {
                assert_eq!(role, Role::Standby);
                assert!(!host.is_running(|_, kind| kind == PRIMARY_ONLY));
            }
            Promise::Promoted => {
                assert_eq!(role, Role::Primary);
                let is_registered = |file: &&File| {
                    self.answers
                        .get(&file.registration)
                        .is_some_and(|it| it.0 < began)
                };
                for file in self.files.iter().filter(is_registered) {
                    for (id, kind, hook) in host.hooks_of(file.plan.id) {
                        let is_called = hook.calls.last().is_some_and(|time| *time >= began);
                        let is_owed = kind == PRIMARY_ONLY && !hook.is_late;
                        assert!(!is_owed || is_called, "the promotion left out hook {id}");
                    }
                }
            }
        }
    }

    fn assert_green_means_installed(&self) {
        for file in &self.files {
            let id = file.plan.id;
            if self.engine.status(id).is_some_and(|status| status.in_sync) {
                let mut installers = self.host.hooks_of(id).filter(|it| it.1 == INSTALLER);
                assert!(installers.all(|(.., hook)| hook.has == file.generation.id()));
            }
        }
    }

    /// Nothing is left to happen at this time, so no waiting request may be able to go on.
    fn assert_no_wakeup_is_lost(&mut self) {
        for (id, deadline) in self.waiting.clone() {
            self.send(Event::Poll(id));
            assert_eq!(self.waiting.get(&id), Some(&deadline));
        }
    }

    fn after(&mut self, milliseconds: u64, event: Event) {
        let place = (self.time + milliseconds, self.next_id());
        self.coming.insert(place, event);
    }

    fn milliseconds(&self, time: Instant) -> u64 {
        (time - self.start).as_millis() as u64
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}
