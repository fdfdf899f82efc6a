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
    let staged = put(&path.with_added_extension("tmp"), content);
    fs::rename(staged, path).unwrap();
}

/// Points a link somewhere new in one step.
pub fn relink(link: &Path, target: impl AsRef<Path>) {
    let staged = link.with_added_extension("tmp");
    symlink(target, &staged).unwrap();
    fs::rename(staged, link).unwrap();
}

pub fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Updates a volume in the kubelet's order: the files in a new folder, the `..data` link, links
/// for the new names, and then the removal of the old names and the old folder.
pub fn project(volume: &Path, files: &[(&str, &[u8])]) {
    let old = fs::read_link(volume.join("..data")).ok();
    let number = old
        .as_ref()
        .map_or(0, |old| old.to_str().unwrap()[2..].parse().unwrap());
    let new = format!("..{}", number + 1u32);
    for (name, content) in files {
        put(&volume.join(&new).join(name), content);
    }
    relink(&volume.join("..data"), &new);

    let names = |folder: &Path| -> Vec<_> {
        let entries = fs::read_dir(volume.join(folder)).unwrap();
        entries.map(|entry| entry.unwrap().file_name()).collect()
    };
    let kept = names(new.as_ref());
    for name in &kept {
        let _ = symlink(Path::new("..data").join(name), volume.join(name));
    }
    if let Some(old) = old {
        for name in names(&old).iter().filter(|name| !kept.contains(name)) {
            fs::remove_file(volume.join(name)).unwrap();
        }
        fs::remove_dir_all(volume.join(old)).unwrap();
    }
}
