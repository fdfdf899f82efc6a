//! The objects that Java holds by number. A number is never used again, so none can dangle.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use parking_lot::Mutex;

use super::connections::Connections;
use super::lists::Editions;
use crate::runtime::source::Errand;
use crate::{Bundle, Driver, Reloader, Subscription, WatchedFile};

static NEXT: AtomicI64 = AtomicI64::new(1);
static OBJECTS: Mutex<BTreeMap<i64, Arc<Object>>> = Mutex::new(BTreeMap::new());

pub(super) enum Object {
    Reloader(Reloader, Driver),
    Bundle(Bundle, Connections),
    File(WatchedFile),
    Subscription(Subscription),
    Editions(Arc<Editions>),
    Errand(Mutex<Option<Errand>>),
}

pub(super) fn add(object: Object) -> i64 {
    let handle = NEXT.fetch_add(1, Ordering::Relaxed);
    OBJECTS.lock().insert(handle, Arc::new(object));
    handle
}

/// The object stays alive for the caller, even if it is freed meanwhile.
pub(super) fn get(handle: i64) -> Option<Arc<Object>> {
    OBJECTS.lock().get(&handle).cloned()
}

pub(super) fn free(handle: i64) {
    // Bound to a name, so that it is dropped after the lock.
    let _object = OBJECTS.lock().remove(&handle);
}
