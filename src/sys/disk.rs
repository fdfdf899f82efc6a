//! Reads one file whole, within the limits, without ever blocking on a pipe.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use zeroize::Zeroizing;

use crate::{Error, ErrorCode, Result};

/// The most links that the kernel follows in one path.
pub(crate) const MAX_LINKS: usize = 40;
pub(super) const MAX_MEBIBYTES: u64 = 64;
pub(super) const MAX_BYTES: u64 = MAX_MEBIBYTES << 20;

/// Tells a file from the one that replaces it under the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Inode(pub u64);

impl Inode {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.ino() ^ metadata.dev().rotate_left(32))
    }

    /// This needs no descriptor, and no permission to read the file.
    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }
}

pub(crate) struct FileContent {
    pub bytes: Zeroizing<Vec<u8>>,
    pub inode: Inode,
    pub modified: SystemTime,
    /// The file is a mount of its own, so a rename at its source never shows here.
    pub is_mount: bool,
}

pub(crate) fn read(path: &Path) -> Result<FileContent> {
    // Merely opening a device or a pipe has effects, so look first; the second look ends the race.
    admit(&fs::metadata(path).map_err(explain)?)?;
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let opened = rustix::fs::open(path, flags, Mode::empty());
    let file = File::from(opened.map_err(|errno| explain(errno.into()))?);
    let length = admit(&file.metadata().map_err(explain)?)?;

    // Room for all of it at once, because a buffer that grows leaves unwiped copies behind.
    let mut bytes = Zeroizing::new(Vec::new());
    let reserved = bytes.try_reserve_exact(length as usize + 1);
    reserved.map_err(|cause| explain(cause.into()))?;
    (&file)
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(explain)?;
    admit_length(bytes.len() as u64)?;

    let metadata = file.metadata().map_err(explain)?;
    Ok(FileContent {
        bytes,
        inode: Inode::of(&metadata),
        modified: metadata.modified().map_err(explain)?,
        is_mount: is_mount(&file),
    })
}

#[cfg(target_os = "linux")]
fn is_mount(file: &File) -> bool {
    use rustix::fs::{AtFlags, StatxAttributes, StatxFlags, statx};

    statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::empty())
        .is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

#[cfg(not(target_os = "linux"))]
fn is_mount(_: &File) -> bool {
    false
}

fn admit(metadata: &Metadata) -> Result<u64> {
    if !metadata.is_file() {
        return Err(Error::new(
            ErrorCode::NotARegularFile,
            "it is a folder, pipe, socket or device, and only a regular file is read. \
             Point the path at the file itself.",
        ));
    }
    admit_length(metadata.len())
}

pub(crate) fn admit_length(length: u64) -> Result<u64> {
    if length > MAX_BYTES {
        let message = format!(
            "it is larger than the limit of {MAX_MEBIBYTES} MiB. \
             Check that the path names the right file."
        );
        return Err(Error::new(ErrorCode::LimitExceeded, message));
    }
    Ok(length)
}

pub(super) fn explain(cause: io::Error) -> Error {
    match Errno::from_io_error(&cause) {
        Some(Errno::NOENT | Errno::NOTDIR) => Error::new(
            ErrorCode::NotFound,
            "there is no such file. Put it in place, or correct the path or the link.",
        ),
        Some(Errno::ACCESS | Errno::PERM) => Error::new(
            ErrorCode::PermissionDenied,
            "this process has no permission to read it. \
             Let its user read the file and enter every folder above it.",
        ),
        Some(Errno::LOOP) => Error::new(
            ErrorCode::LimitExceeded,
            format!(
                "its path goes through more than the limit of {MAX_LINKS} links. \
                 Look for a link that leads back to itself."
            ),
        ),
        _ => Error::new(
            ErrorCode::ReadFailed,
            format!("it cannot be read: {cause}. Check the disk and the limits of the process."),
        ),
    }
}
