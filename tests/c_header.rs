//! The committed C header, against the source that it is written from.

#![cfg(feature = "c-api")]

use storewatch::ErrorCode;

const COMMITTED: &str = include_str!("../include/storewatch.h");

#[test]
fn the_header_is_current() {
    let written = include_str!(concat!(env!("OUT_DIR"), "/storewatch.h"));
    assert!(COMMITTED == written, "run `make header`");
}

#[test]
fn the_error_numbers_are_those_of_every_other_language() {
    let lines = COMMITTED.lines();
    let defined = lines.filter_map(|line| line.strip_prefix("#define STOREWATCH_ERROR_"));
    let codes = ErrorCode::ALL.iter();
    let expected = codes.map(|code| format!("{} {}", code.name(), code.number()));
    assert_eq!(defined.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn every_function_states_ownership_and_threads() {
    let (_, functions) = COMMITTED.split_once("extern \"C\" {").unwrap();
    let declarations = functions.split("\n\n").filter(|it| it.ends_with(");"));
    let (documented, silent): (Vec<_>, Vec<_>) =
        declarations.partition(|it| it.contains("Ownership:") && it.contains("Threads:"));
    assert!(!documented.is_empty() && silent.is_empty(), "{silent:#?}");
}
