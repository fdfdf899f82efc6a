//! Reads pipes and standard input too, for a check that a script feeds.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use zeroize::Zeroizing;

use super::disk::{self, FileContent, Inode, MAX_BYTES, admit_length, explain};
use crate::Result;

/// Remembers what each pipe held, since it can be read only once and several settings may name it.
#[derive(Default)]
pub(crate) struct Pipes(HashMap<PathBuf, Zeroizing<Vec<u8>>>);

impl Pipes {
    /// As [`disk::read`], but a pipe is read to its end.
    pub fn read(&mut self, path: &Path) -> Result<FileContent> {
        if !self.0.contains_key(path) {
            let pipe = if path == Path::new("/dev/stdin") {
                // It may be a socket, which cannot be opened by its path.
                io::stdin().as_fd().try_clone_to_owned().map(File::from)
            } else if fs::metadata(path).is_ok_and(|it| it.file_type().is_fifo()) {
                File::open(path)
            } else {
                return disk::read(path);
            };
            let bytes = pipe.and_then(read_to_limit).map_err(explain)?;
            admit_length(bytes.len() as u64)?;
            self.0.insert(path.to_owned(), bytes);
        }
        Ok(FileContent {
            bytes: self.0[path].clone(),
            inode: Inode(0),
            modified: SystemTime::now(),
            is_mount: false,
        })
    }
}

fn read_to_limit(pipe: File) -> io::Result<Zeroizing<Vec<u8>>> {
    // Room for all of it at once, because a buffer that grows leaves unwiped copies behind.
    let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_BYTES as usize + 1));
    pipe.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes.to_vec().into())
}
