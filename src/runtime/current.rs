//! The generation in service. Taking it needs no lock.

use std::sync::Arc;

use arc_swap::ArcSwap;

use crate::material::generation::Generation;

pub(crate) struct Current(ArcSwap<Generation>);

impl Current {
    pub fn new() -> Self {
        Self(ArcSwap::from_pointee(Generation::empty()))
    }

    pub fn get(&self) -> Generation {
        Generation::clone(&self.0.load())
    }

    pub fn set(&self, generation: &Generation) {
        self.0.store(Arc::new(generation.clone()));
    }
}
