#[path = "../reloader/callbacks.rs"]
mod callbacks;
#[path = "../reloader/deciding.rs"]
mod deciding;
#[path = "../reloader/expiry.rs"]
mod expiry;
#[path = "../reloader/faults.rs"]
mod faults;
#[path = "../reloader/folders.rs"]
mod folders;
#[path = "../reloader/handovers.rs"]
mod handovers;
#[path = "../reloader/last_good.rs"]
mod last_good;
#[path = "../reloader/layouts.rs"]
mod layouts;
#[path = "../reloader/lifecycle.rs"]
mod lifecycle;
#[path = "../reloader/paths.rs"]
mod paths;
#[path = "../reloader/random_operations.rs"]
mod random_operations;
#[path = "../reloader/roles.rs"]
mod roles;
#[path = "../reloader/sources.rs"]
mod sources;
#[path = "../reloader/telling.rs"]
mod telling;
#[path = "../reloader/timing.rs"]
mod timing;
#[path = "../reloader/writers.rs"]
mod writers;
