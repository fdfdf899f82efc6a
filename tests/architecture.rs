//! The shape of `src/`: each floor uses only those below it, and no files form a circle.
//!
//! A file uses another when it names one of its items, in a `use` or in a path. Re-exports are
//! followed to the file that defines the item, and inline test modules do not count.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// From the top down. The modules of one floor may use each other.
const FLOORS: &[&[&str]] = &[
    &["lib", "bin"],
    &["tls", "ffi", "jni", "fuzzing"],
    &["api"],
    &["runtime"],
    &["engine"],
    &["material"],
    &["sys"],
    &["error", "guard", "key_text", "text"],
];

#[test]
fn no_floor_uses_one_above_it() {
    let found = upward_uses(&uses(&read_sources()));
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    let found = circles(&uses(&read_sources()));
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn both_faults_are_found_through_groups_paths_and_re_exports() {
    let sources = [
        ("lib.rs", "pub use api::{one::One as Public};"),
        ("api/mod.rs", "pub mod one; fn shared() { one::run() }"),
        ("api/one.rs", "use super::{shared, two::*}; struct One;"),
        (
            "api/two.rs",
            "mod tests { use crate::Public; } // crate::Public",
        ),
        ("sys.rs", "fn wrong(_: Vec<crate::Public>) {}"),
    ];
    let uses = uses(&sources.map(|(file, text)| (file.into(), text.into())));
    assert_eq!(upward_uses(&uses), ["sys.rs uses api/one.rs"]);
    assert_eq!(circles(&uses), ["api/mod.rs > api/one.rs > api/mod.rs"]);
}

/// For each file, the files that it uses.
type Uses = BTreeMap<String, BTreeSet<String>>;

fn upward_uses(uses: &Uses) -> Vec<String> {
    let floor = |file: &str| {
        let module = file.split(['/', '.']).next().unwrap();
        let floor = FLOORS.iter().position(|floor| floor.contains(&module));
        floor.unwrap_or_else(|| panic!("add {module} to FLOORS"))
    };
    let mut found = Vec::new();
    for (file, used) in uses {
        let above = used.iter().filter(|other| floor(other) < floor(file));
        found.extend(above.map(|other| format!("{file} uses {other}")));
    }
    found
}

fn circles(uses: &Uses) -> Vec<String> {
    fn visit<'a>(
        uses: &'a Uses,
        trail: &[&'a str],
        seen: &mut BTreeSet<&'a str>,
        found: &mut Vec<String>,
    ) {
        let (file, before) = trail.split_last().unwrap();
        if let Some(start) = before.iter().position(|earlier| earlier == file) {
            found.push(trail[start..].join(" > "));
        } else if seen.insert(file) {
            for next in &uses[*file] {
                visit(uses, &[trail, &[next]].concat(), seen, found);
            }
        }
    }
    let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
    for file in uses.keys() {
        visit(uses, &[file], &mut seen, &mut found);
    }
    found
}

fn read_sources() -> Vec<(String, String)> {
    let (mut unread, mut sources) = (vec![PathBuf::from("src")], Vec::new());
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            unread.extend(fs::read_dir(path).unwrap().map(|it| it.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let file = path.strip_prefix("src").unwrap().display().to_string();
            sources.push((file, fs::read_to_string(path).unwrap()));
        }
    }
    assert!(!sources.is_empty());
    sources
}

fn uses(sources: &[(String, String)]) -> Uses {
    let mut modules = Modules::new();
    for (file, text) in sources {
        let mut module = Module {
            file: file.clone(),
            ..Module::default()
        };
        module.scan(text.parse().unwrap());
        modules.insert(module_path(file), module);
    }
    let uses = modules.iter().map(|(place, module)| {
        let used = module.paths.iter();
        let used = used.filter_map(|path| resolve(&modules, place, path));
        let others = used.filter(|other| **other != module.file).cloned();
        (module.file.clone(), others.collect())
    });
    uses.collect()
}

/// The segments of a path. A module's own starts with the name of its crate.
type Segments = Vec<String>;
type Modules = BTreeMap<Segments, Module>;

fn module_path(file: &str) -> Segments {
    let file = Path::new(file).with_extension("");
    let (root, rest) = match file.strip_prefix("bin/storewatch") {
        Ok(rest) => ("command", rest),
        Err(_) => ("library", &*file),
    };
    let names = rest.iter().map(|name| name.to_str().unwrap());
    let names = names.filter(|name| !["lib", "main", "mod"].contains(name));
    [root].into_iter().chain(names).map(String::from).collect()
}

/// The file that defines what `path` names in the module at `place`, unless another crate does.
fn resolve<'a>(modules: &'a Modules, place: &[String], path: &[String]) -> Option<&'a String> {
    let mut place = place.to_vec();
    for (index, name) in path.iter().enumerate() {
        let child = [&place[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => place.truncate(1),
            "super" => _ = place.pop(),
            "self" => {}
            _ if modules.contains_key(&child) => place = child,
            _ => {
                let module = modules.get(&place)?;
                let import = module.imports.get(name).filter(|it| it[0] != *name);
                return match import {
                    Some(it) => resolve(modules, &place, &[it, &path[index + 1..]].concat()),
                    None => (index > 0).then_some(&module.file),
                };
            }
        }
    }
    // Importing a module is no use of it yet.
    None
}

#[derive(Default)]
struct Module {
    file: String,
    paths: Vec<Segments>,
    /// What each name that a `use` brings in stands for.
    imports: BTreeMap<String, Segments>,
}

impl Module {
    fn scan(&mut self, code: TokenStream) {
        let tokens: Vec<_> = code.into_iter().collect();
        let mut rest = &tokens[..];
        while let Some(first) = rest.first() {
            rest = match (first, &rest[1..]) {
                (TokenTree::Ident(word), [name, _, after @ ..])
                    if word == "mod" && name.to_string() == "tests" =>
                {
                    after
                }
                (TokenTree::Ident(word), after) if word == "use" => self.path(&[], after, true),
                (TokenTree::Ident(_), after) if after_colons(after).is_some() => {
                    self.path(&[], rest, false)
                }
                (TokenTree::Group(group), after) => {
                    self.scan(group.stream());
                    after
                }
                (_, after) => after,
            };
        }
    }

    /// Notes the path that `tokens` start with, and gives what follows it.
    fn path<'a>(
        &mut self,
        prefix: &[String],
        tokens: &'a [TokenTree],
        is_import: bool,
    ) -> &'a [TokenTree] {
        let [first, rest @ ..] = tokens else {
            return tokens;
        };
        if let TokenTree::Group(group) = first
            && group.delimiter() == Delimiter::Brace
        {
            let inside: Vec<_> = group.stream().into_iter().collect();
            for branch in inside.split(|token| token.to_string() == ",") {
                self.path(prefix, branch, is_import);
            }
            return rest;
        }
        let path = [prefix, &[first.to_string()]].concat();
        if let Some(more) = after_colons(rest) {
            return self.path(&path, more, is_import);
        }
        if is_import {
            let name = match rest {
                [word, alias, ..] if word.to_string() == "as" => alias.to_string(),
                _ => path.iter().rfind(|it| *it != "self").unwrap().clone(),
            };
            if name != "*" {
                self.imports.insert(name, path.clone());
            }
        }
        self.paths.push(path);
        rest
    }
}

fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [TokenTree::Punct(a), TokenTree::Punct(b), rest @ ..]
            if [a.as_char(), b.as_char()] == [':', ':'] =>
        {
            Some(rest)
        }
        _ => None,
    }
}
