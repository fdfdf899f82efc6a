//! The tests of rotation, on the back end for other systems.

#[path = "../reloader/deciding.rs"]
mod deciding;
#[path = "../reloader/folders.rs"]
mod folders;
#[path = "../reloader/layouts.rs"]
mod layouts;
#[path = "../reloader/paths.rs"]
mod paths;
#[path = "../reloader/random_operations.rs"]
mod random_operations;
#[path = "../reloader/sources.rs"]
mod sources;
