//! Whether each file of a store has settled. A folder's files come and go, so all is kept by path.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::settling::{Settling, Sighting};
use crate::sys::watch::Change;

#[derive(Default)]
pub(super) struct Files {
    /// The paths that the store names.
    named: HashMap<Arc<Path>, Settling>,
    /// The files in those that are folders, while there is something to remember of them.
    members: HashMap<Arc<Path>, Settling>,
    has_been_read: bool,
}

impl Files {
    pub fn new(paths: &[Arc<Path>]) -> Self {
        let file = |path| (Arc::clone(path), Settling::default());
        Self {
            named: paths.iter().map(file).collect(),
            ..Self::default()
        }
    }

    pub fn on_event(&mut self, path: &Path, change: Change) {
        if let Some(file) = self.named.get_mut(path) {
            file.on_event(change);
        }
        if path.parent().is_some_and(|it| self.named.contains_key(it)) {
            self.member(path.into()).on_event(change);
        }
    }

    pub fn begin_scan(&mut self) {
        let files = self.named.values_mut().chain(self.members.values_mut());
        files.for_each(Settling::begin_scan);
    }

    /// Takes a read made between `started` and `now`. Gives the time to read again, if it must be.
    pub fn on_read(
        &mut self,
        seen: &[Sighting],
        started: Instant,
        now: Instant,
    ) -> Option<Instant> {
        let present = seen.iter().filter(|it| it.is_member).map(|it| &it.path);
        let present: HashSet<_> = present.collect();
        // A removal waits like a write, since many tools replace a file by removing it first.
        let gone = self.members.keys().filter(|path| !present.contains(path));
        let gone: Vec<_> = gone.cloned().map(Sighting::absent_member).collect();

        let again_at = seen.iter().chain(&gone).filter_map(|seen| {
            let path = Arc::clone(&seen.path);
            if !seen.is_member {
                let file = self.named.entry(path).or_default();
                return file.on_read(seen, None, started, now);
            }
            let folder = path.parent().and_then(|folder| self.named.get(folder));
            let folder_swapped_at = folder.and_then(Settling::swapped_at);
            (self.member(path)).on_read(seen, folder_swapped_at, started, now)
        });
        let again_at = again_at.min();
        (self.members).retain(|path, file| present.contains(path) || !file.is_at_rest());
        self.has_been_read = true;
        again_at
    }

    fn member(&mut self, path: Arc<Path>) -> &mut Settling {
        let new = match self.has_been_read {
            true => Settling::of_absent_member,
            false => Settling::default,
        };
        self.members.entry(path).or_insert_with(new)
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;
    use crate::material::digest::Digest;
    use crate::sys::disk::Inode;

    const FOLDER: &str = "/authorities";
    const SWAPPED: Change = Change::Swapped(SystemTime::UNIX_EPOCH);

    /// A folder that held `a` and `b` when it was first read, on a virtual clock.
    struct Folder(Files, Instant);

    impl Folder {
        fn new() -> Self {
            let mut folder = Self(Files::new(&[Path::new(FOLDER).into()]), Instant::now());
            assert_eq!(folder.read("ab"), 0);
            folder
        }

        fn hear(&mut self, name: &str, change: Change) {
            self.0.on_event(&Path::new(FOLDER).join(name), change);
        }

        /// Finds a file for each letter. Lets the wait that this asks for pass, and gives it in ms.
        fn read(&mut self, names: &str) -> u128 {
            let file = |name: char| Sighting {
                digest: Digest::of([&[name as u8][..]]),
                inode: Some(Inode(name.into())),
                ..Sighting::absent_member(Path::new(FOLDER).join(name.to_string()).into())
            };
            let seen: Vec<_> = names.chars().map(file).collect();
            self.0.begin_scan();
            let again_at = self.0.on_read(&seen, self.1, self.1);
            let wait = again_at.map_or(Duration::ZERO, |at| at - self.1);
            self.1 += wait;
            wait.as_millis()
        }
    }

    #[test]
    fn a_new_file_waits_unless_it_was_renamed_in() {
        let mut folder = Folder::new();
        assert_eq!([folder.read("abc"), folder.read("abc")], [100, 0]);
        folder.hear("d", SWAPPED);
        assert_eq!(folder.read("abcd"), 0);
        folder.hear("e", Change::Created(Inode('e'.into())));
        assert_eq!(folder.read("abcde"), 10_000);
    }

    #[test]
    fn a_removal_waits_though_another_file_is_renamed_in() {
        let mut folder = Folder::new();
        folder.hear("b", Change::Touched);
        folder.hear("c", SWAPPED);
        assert_eq!([folder.read("ac"), folder.read("ac")], [100, 0]);
        assert_eq!(folder.0.members.len(), 2);
    }

    #[test]
    fn a_swap_of_the_folder_covers_all_that_came_and_went() {
        let mut folder = Folder::new();
        folder.hear("", SWAPPED);
        assert_eq!(folder.read("bcd"), 0);
    }

    #[test]
    fn a_file_that_came_and_went_unread_is_no_change_and_is_forgotten() {
        let mut folder = Folder::new();
        folder.hear("x", Change::Created(Inode(1)));
        assert_eq!(folder.read("ab"), 0);
        assert_eq!(folder.0.members.len(), 2);
    }
}
