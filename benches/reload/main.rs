//! The Rust rows of `make bench`. Arguments choose among the parts; by default all run.

#[path = "../../tests/support/mod.rs"]
mod support;

mod folder;
mod idle;
mod pem;
mod rotation;
mod scale;
mod table;

const PARTS: [(&str, fn()); 4] = [
    ("folder", folder::run),
    ("pem", pem::run),
    ("idle", idle::run),
    ("scale", scale::run),
];

fn main() {
    let chosen: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|part| part == name) {
            run();
        }
    }
}
