//! Who follows which path, and which watches are believed to be set.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::Follower;
use crate::sys::disk::Inode;

#[derive(Default)]
pub(super) struct Table {
    /// By the path that events name.
    followers: HashMap<PathBuf, HashSet<Follower>>,
    /// For each follower, those paths and the watch that reports on each.
    routes: HashMap<Follower, HashMap<PathBuf, PathBuf>>,
    /// How many routes need each watch.
    needed: HashMap<PathBuf, usize>,
    armed: BTreeMap<PathBuf, Inode>,
}

impl Table {
    /// Sends events about `path`, which a watch on `watched` reports, to the follower.
    pub fn route(&mut self, follower: &Follower, path: &Path, watched: &Path) {
        let routes = self.routes.entry(follower.clone()).or_default();
        if !routes.contains_key(path) {
            routes.insert(path.to_owned(), watched.to_owned());
            self.followers
                .entry(path.to_owned())
                .or_default()
                .insert(follower.clone());
            *self.needed.entry(watched.to_owned()).or_default() += 1;
        }
    }

    /// Ends the follower's routes except for `kept`. Gives the watches that nobody needs now.
    pub fn retain(&mut self, follower: &Follower, kept: &[PathBuf]) -> Vec<PathBuf> {
        let mut routes = self.routes.remove(follower).unwrap_or_default();
        let mut unneeded = Vec::new();
        for (path, watched) in routes.extract_if(|path, _| !kept.contains(path)) {
            if let Some(followers) = self.followers.get_mut(&path) {
                followers.remove(follower);
                if followers.is_empty() {
                    self.followers.remove(&path);
                }
            }
            match self.needed.get_mut(&watched) {
                Some(count) if *count > 1 => *count -= 1,
                _ => {
                    self.needed.remove(&watched);
                    self.armed.remove(&watched);
                    unneeded.push(watched);
                }
            }
        }
        if !routes.is_empty() {
            self.routes.insert(follower.clone(), routes);
        }
        unneeded
    }

    pub fn followers_of(&self, path: &Path) -> Option<Vec<Follower>> {
        Some(self.followers.get(path)?.iter().cloned().collect())
    }

    pub fn all_followers(&self) -> Vec<Follower> {
        self.routes.keys().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.routes.is_empty()
    }

    /// Notes a watch on this inode. Says whether it still has to be set.
    pub fn arm(&mut self, watched: &Path, inode: Inode) -> bool {
        if self.armed.get(watched) == Some(&inode) {
            return false;
        }
        self.armed.insert(watched.to_owned(), inode);
        true
    }

    pub fn disarm(&mut self, watched: &Path) {
        self.armed.remove(watched);
    }

    /// notify drops the watches at and below a name that is moved or removed, and does not say so.
    pub fn disarm_tree(&mut self, root: &Path) {
        let from_root = self
            .armed
            .range::<Path, _>((Bound::Included(root), Bound::Unbounded));
        let paths = from_root.map(|(path, _)| path);
        let below: Vec<_> = paths
            .take_while(|path| path.starts_with(root))
            .cloned()
            .collect();
        below.iter().for_each(|path| self.disarm(path));
    }
}
