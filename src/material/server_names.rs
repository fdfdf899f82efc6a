//! Which keys are for the name that a client asks for. Every TLS stack goes by this.

use super::formats::KeyEntry;
use super::group::{Groups, group};

/// Each host name of each leaf, with the index of its key.
pub(super) struct ServerNames(Groups<String, (String, usize)>);

impl ServerNames {
    pub fn of(keys: &[KeyEntry]) -> Self {
        let names = keys.iter().enumerate().flat_map(|(index, key)| {
            let names = key.leaf().host_names().into_iter();
            names.map(move |name| (normalized(&name), index))
        });
        Self(group(names, |(name, _)| name.clone()))
    }

    /// Those that have the very name come first. A wildcard stands for one whole label.
    pub fn keys_for(&self, server_name: &str) -> Vec<usize> {
        let name = normalized(server_name);
        let parent = name.split_once('.').filter(|(label, _)| !label.is_empty());
        let wildcard = parent.map(|(_, parent)| format!("*.{parent}"));
        let mut keys = Vec::new();
        for (_, index) in [Some(name), wildcard]
            .iter()
            .flatten()
            .flat_map(|it| self.0.get(it))
        {
            if !keys.contains(index) {
                keys.push(*index);
            }
        }
        keys
    }
}

fn normalized(name: &str) -> String {
    name.strip_suffix('.').unwrap_or(name).to_ascii_lowercase()
}
