//! The system calls of inotify.

use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use crate::sys::watch::change::Unwatched;

const BUFFER_BYTES: usize = 16 << 10;

/// What a watch is set on, which decides what it reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// A folder that a path goes through. Only its names matter.
    Ancestor,
    /// The folder that holds the last name of a path. It also reports opens and closes, since a new
    /// file may be closed before it has a watch. Writes are left out, so a busy log raises nothing.
    Parent,
    /// A followed file, under whichever name it is written.
    File,
}

impl Target {
    fn mask(self) -> WatchFlags {
        let names =
            WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::ONLYDIR;
        let uses = WatchFlags::OPEN | WatchFlags::CLOSE;
        let own = match self {
            Self::Ancestor => names,
            Self::Parent => names | uses | WatchFlags::EXCL_UNLINK,
            Self::File => uses | WatchFlags::MODIFY,
        };
        // Without MASK_ADD, the kernel clears the mask of a watch for a moment when it is set again.
        own | WatchFlags::ATTRIB | WatchFlags::DONT_FOLLOW | WatchFlags::MASK_ADD
    }

    /// A folder can be an ancestor and a parent at once, and an instance has one watch for each inode.
    ///
    /// A file shares the instance of its parent. The kernel merges equal events that follow each
    /// other, and this way those of the two alternate, so that opens and closes can be counted.
    fn instance(self) -> usize {
        usize::from(self != Self::Ancestor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct WatchId {
    instance: usize,
    descriptor: i32,
}

pub(super) struct Event<'a> {
    pub watch: WatchId,
    pub flags: ReadFlags,
    /// None when the event is about the watched file or folder itself.
    pub name: Option<&'a OsStr>,
}

pub(super) struct Inotify {
    instances: [OwnedFd; 2],
    stop: OwnedFd,
}

impl Inotify {
    pub fn new() -> io::Result<Self> {
        let instance = || inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK);
        Ok(Self {
            instances: [instance()?, instance()?],
            stop: eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?,
        })
    }

    /// Sets a watch, or finds the one that is set. None if the path has gone meanwhile.
    /// It looks the path up, and so can hang.
    pub fn add(&self, path: &Path, target: Target) -> Result<Option<WatchId>, Unwatched> {
        let instance = target.instance();
        match inotify::add_watch(&self.instances[instance], path, target.mask()) {
            Ok(descriptor) => Ok(Some(WatchId {
                instance,
                descriptor,
            })),
            Err(Errno::NOENT | Errno::NOTDIR) => Ok(None),
            Err(Errno::NOSPC) => Err(Unwatched::NoWatches),
            Err(Errno::ACCESS | Errno::PERM) => Err(Unwatched::Forbidden(path.to_owned())),
            Err(cause) => Err(Unwatched::Other(format!("{}: {cause}", path.display()))),
        }
    }

    pub fn remove(&self, watch: WatchId) {
        // The watch has often gone already, together with its file.
        let _ = inotify::remove_watch(&self.instances[watch.instance], watch.descriptor);
    }

    /// Waits for events. Gives false once it has been stopped.
    pub fn wait(&self) -> bool {
        let [first, second] = &self.instances;
        let mut waited = [&self.stop, first, second].map(|fd| PollFd::new(fd, PollFlags::IN));
        // An interruption only means one more round.
        let _ = poll(&mut waited, None);
        waited[0].revents().is_empty()
    }

    /// Takes one buffer of events from each instance, so that neither starves the other.
    pub fn read(&self, mut take: impl FnMut(Event<'_>)) {
        let mut buffer = [MaybeUninit::uninit(); BUFFER_BYTES];
        for (instance, fd) in self.instances.iter().enumerate() {
            let mut reader = inotify::Reader::new(fd, &mut buffer);
            while let Ok(event) = reader.next() {
                take(Event {
                    watch: WatchId {
                        instance,
                        descriptor: event.wd(),
                    },
                    flags: event.events(),
                    name: event
                        .file_name()
                        .map(|name| OsStr::from_bytes(name.to_bytes())),
                });
                if reader.is_buffer_empty() {
                    break;
                }
            }
        }
    }

    pub fn stop(&self) {
        // It fails only when the counter is full, and then it is readable already.
        let _ = rustix::io::write(&self.stop, &1u64.to_ne_bytes());
    }
}
