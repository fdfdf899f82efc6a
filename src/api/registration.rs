//! A bundle or watched file as its builder describes it.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::handle::Handle;
use super::store::Store;
use crate::engine::protocol::{Event, HookKind, Plan, StorePlan};
use crate::error::{Error, ErrorCode, Result};
use crate::material::formats::StoreKind;
use crate::material::generation::Rules;
use crate::runtime::activity::Activity;
use crate::runtime::hook::Hook;
use crate::runtime::last_good::LastGood;
use crate::runtime::lifecycle;
use crate::runtime::shared::{Shared, next_id};
use crate::runtime::target::Target;

const MAX_HANDOVER: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub(super) struct Registration {
    shared: Arc<Shared>,
    pub plan: Plan,
    pub stores: BTreeMap<StoreKind, Store>,
    pub hooks: Vec<(HookKind, Hook)>,
    pub listeners: Vec<Hook>,
    pub primary_only: bool,
    pub activity: Arc<Activity>,
    pub last_good_dir: Option<PathBuf>,
}

impl Registration {
    pub fn new(shared: &Arc<Shared>, noun: &str, name: &str) -> Self {
        Self {
            shared: Arc::clone(shared),
            plan: Plan {
                id: 0,
                name: name.to_owned(),
                label: format!("{noun} {name:?}"),
                stores: Vec::new(),
                rules: Rules::START,
                keeps_copies: false,
                handover: Duration::ZERO,
            },
            stores: BTreeMap::new(),
            hooks: Vec::new(),
            listeners: Vec::new(),
            primary_only: false,
            activity: Arc::default(),
            last_good_dir: None,
        }
    }

    pub fn register(self) -> Result<Handle> {
        let label = self.plan.label.clone();
        self.load().map_err(|error| error.about(label))
    }

    fn load(mut self) -> Result<Handle> {
        if self.plan.handover > MAX_HANDOVER {
            let message = "the handover is longer than the limit of 365 days. Shorten it.";
            return Err(Error::new(ErrorCode::InvalidArgument, message));
        }
        let mut sources = Vec::new();
        for (kind, Store(source)) in self.stores {
            let source = source.anchored(kind)?;
            self.plan.stores.push(StorePlan {
                kind,
                label: source.label(kind),
                path: source.path().map(Path::to_owned),
                paths: source.watched_paths().map(Into::into).collect(),
            });
            sources.push(source);
        }
        let primary_only = self.primary_only;
        let listener = |hook| (HookKind::Listener { primary_only }, hook);
        self.hooks.extend(self.listeners.into_iter().map(listener));

        self.plan.id = next_id();
        let folder = self
            .last_good_dir
            .map(path::absolute)
            .transpose()
            .map_err(|cause| {
                let message = format!(
                    "the folder for last good copies is no usable path ({cause}). Name a folder."
                );
                Error::new(ErrorCode::InvalidArgument, message)
            })?;
        let last_good = folder.map(|folder| LastGood::new(folder, &self.plan, &sources));
        self.plan.keeps_copies = last_good.is_some();
        let target = Arc::new(Target::new(self.plan, sources, self.activity, last_good));
        let (shared, plan) = (Arc::downgrade(&self.shared), Arc::clone(&target.plan));
        target.activity.log_to(move |warning| {
            if let Some(shared) = shared.upgrade() {
                shared.send(Event::Log(Arc::clone(&plan), log::Level::Warn, warning));
            }
        });
        lifecycle::register(&self.shared, &target, self.hooks)?;
        let shared = self.shared;
        Ok(Handle { shared, target })
    }
}
