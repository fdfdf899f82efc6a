//! A FUSE mount that answers only when the test tells it to, and so can hang at any request.
//!
//! Every name in it is a folder, and the kernel may cache nothing.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

const DEVICE: &str = "/dev/fuse";

// The numbers and layouts are those of <linux/fuse.h>, version 7.22.
const LOOKUP: u32 = 1;
const FORGET: u32 = 2;
const GETATTR: u32 = 3;
const INIT: u32 = 26;
const BATCH_FORGET: u32 = 42;

/// Some machines keep the device for root, so only root is required to have it.
pub fn is_available() -> bool {
    let Err(cause) = File::options().write(true).open(DEVICE) else {
        return true;
    };
    let reason = format!("{DEVICE} does not open: {cause}");
    match rustix::process::geteuid().is_root() {
        true => super::process::pass_over(&reason),
        false => eprintln!("not run: {reason}"),
    }
    false
}

/// Dropping it fails the requests that wait.
pub struct Mount {
    device: Option<File>,
    path: PathBuf,
}

impl Mount {
    pub fn at(path: &Path) -> Self {
        std::fs::create_dir_all(path).unwrap();
        let device = File::options().read(true).write(true).open(DEVICE).unwrap();
        let options = "fd=0,rootmode=40000,user_id=0,group_id=0";
        let mut mount = Command::new("mount");
        mount.args(["-inc", "-t", "fuse", "-o", options, "test"]);
        mount.arg(path).stdin(device.try_clone().unwrap());
        assert!(mount.status().unwrap().success());
        let mount = Self {
            device: Some(device),
            path: path.to_owned(),
        };
        mount.answer();
        mount
    }

    pub fn has_request(&self) -> bool {
        let mut device = [PollFd::new(self.device.as_ref().unwrap(), PollFlags::IN)];
        poll(&mut device, Some(&Timespec::default())) == Ok(1)
    }

    pub fn answer(&self) {
        let mut device = self.device.as_ref().unwrap();
        let mut request = vec![0; 64 << 10];
        assert!(device.read(&mut request).unwrap() >= 24);
        let operation = u32::from_ne_bytes(request[4..8].try_into().unwrap());
        let node = u64::from_ne_bytes(request[16..24].try_into().unwrap());
        let (error, body) = match operation {
            FORGET | BATCH_FORGET => return,
            INIT => (0, words(&[7, 22, 0, 0, 0, 4096])),
            GETATTR => (0, [vec![0; 16], folder(node)].concat()),
            LOOKUP => {
                let child = (node + 1).to_ne_bytes().to_vec();
                (0, [child, vec![0; 32], folder(node + 1)].concat())
            }
            _ => (-Errno::NOSYS.raw_os_error(), Vec::new()),
        };
        let header = words(&[16 + body.len() as u32, error as u32]);
        let reply = [&header, &request[8..16], &body].concat();
        device.write_all(&reply).unwrap();
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        self.device = None;
        let _ = Command::new("umount").arg("-lc").arg(&self.path).status();
    }
}

fn folder(node: u64) -> Vec<u8> {
    let mode_and_links = words(&[0o40755, 2]);
    [&node.to_ne_bytes()[..], &[0; 52], &mode_and_links, &[0; 20]].concat()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}
