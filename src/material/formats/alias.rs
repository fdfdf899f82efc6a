//! Choosing an entry by its alias, and keeping aliases unique.

use std::collections::{HashMap, HashSet};

use super::{Contents, listing};
use crate::error::{Error, ErrorCode, Result};

/// Aliases ignore case, as in the JVM.
pub(super) fn same_alias(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

/// Keeps the entry of the chosen alias, or all of them when none is chosen.
pub(super) fn choose<T>(
    mut entries: Vec<T>,
    chosen: Option<&str>,
    alias_of: impl Fn(&T) -> &str,
) -> Result<Vec<T>> {
    let Some(chosen) = chosen.filter(|_| !entries.is_empty()) else {
        return Ok(entries);
    };
    let mut aliases: Vec<_> = entries.iter().map(alias_of).map(String::from).collect();
    number_copies(&mut aliases);
    if let Some(index) = aliases.iter().position(|alias| same_alias(alias, chosen)) {
        return Ok(vec![entries.swap_remove(index)]);
    }
    let aliases = listing(aliases.iter().map(|alias| format!("\"{alias}\"")));
    Err(Error::new(
        ErrorCode::AliasNotFound,
        format_args!("it has no entry \"{chosen}\" of this kind. Choose one of: {aliases}."),
    ))
}

/// A host that files entries by alias would silently lose one of two that share it.
pub(crate) fn make_aliases_unique(contents: &mut Contents) {
    let keys = contents.keys.iter_mut().map(|entry| &mut entry.alias);
    let trusted = contents.trusted.iter_mut().map(|entry| &mut entry.alias);
    number_copies(keys.chain(trusted));
}

fn number_copies<'a>(aliases: impl IntoIterator<Item = &'a mut String>) {
    let mut taken = HashSet::new();
    let mut copies = HashMap::new();
    for alias in aliases {
        let original = alias.clone();
        while !taken.insert(alias.to_lowercase()) {
            let copy: &mut usize = copies.entry(original.to_lowercase()).or_insert(1);
            *copy += 1;
            *alias = format!("{original}-{copy}");
        }
    }
}
