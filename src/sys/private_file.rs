//! Files that only this process's user may read, and that are replaced whole or not at all.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::OFlags;

/// Makes the folder if need be. A kill at any point leaves the old content or the new.
pub(crate) fn replace(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    // Processes take turns, so one temporary name will do, and kills cannot pile up leftovers.
    let lock = private().create(true).open(folder.join(".lock"))?;
    lock.lock()?;
    let temporary = folder.join(".tmp");
    let _ = fs::remove_file(&temporary);

    let write = || {
        let mut file = private().create_new(true).open(&temporary)?;
        file.write_all(content)?;
        file.sync_all()?;
        fs::rename(&temporary, folder.join(name))
    };
    write().inspect_err(|_| _ = fs::remove_file(&temporary))?;
    File::open(folder)?.sync_all()
}

/// Whether another user has put something there.
pub(crate) fn is_foreign(path: &Path) -> bool {
    let user = rustix::process::geteuid().as_raw();
    fs::symlink_metadata(path).is_ok_and(|found| found.uid() != user)
}

fn private() -> OpenOptions {
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let mut options = OpenOptions::new();
    options
        .write(true)
        .mode(0o600)
        .custom_flags(flags.bits().cast_signed());
    options
}
