//! The ways in which deployment tools put files in place.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

/// Writes in place, making the folders above.
pub fn put(path: &Path, content: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    path.to_owned()
}

/// Writes beside the path and renames over it.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) {
    let staged = put(&path.with_added_extension("staged"), content);
    fs::rename(staged, path).unwrap();
}

/// Points a link somewhere new in one step.
pub fn relink(link: &Path, target: impl AsRef<Path>) {
    let staged = link.with_added_extension("staged");
    symlink(target, &staged).unwrap();
    fs::rename(staged, link).unwrap();
}

pub fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}
