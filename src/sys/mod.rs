//! The only code that knows the operating system.

pub(crate) mod disk;
pub(crate) mod folder;
pub(crate) mod pipes;
pub(crate) mod private_file;
pub(crate) mod roots;
pub(crate) mod thread;
pub(crate) mod waker;
pub(crate) mod watch;
