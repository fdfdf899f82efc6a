//! Generations from text.

use std::process::Command;
use std::time::SystemTime;

use super::pki::{Identity, day};
use crate::error::Result;
use crate::material::digest::Digest;
use crate::material::formats::{self, Certificate, Input, Source, StoreKind, Stored};
use crate::material::generation::{Generation, Loaded, Rules};

pub(crate) fn input(bytes: &[u8]) -> Input<'_> {
    Input {
        store: Stored::File(Source {
            name: "store",
            bytes,
        }),
        key_file: None,
        password: None,
        key_password: None,
        alias: None,
    }
}

pub(crate) fn on_day(from_now: i64) -> SystemTime {
    day(from_now).into()
}

pub(super) fn propose(
    before: &Generation,
    stores: &[(StoreKind, &str)],
    rules: Rules,
    now: SystemTime,
) -> Result<Generation> {
    let loaded = stores.iter().map(|&(kind, text)| {
        let contents = formats::read(kind, &input(text.as_bytes()));
        Loaded::new(kind, kind.to_string(), Digest::default(), contents)
    });
    let loaded = loaded.collect::<Result<Vec<_>>>()?;
    let proposed = before.propose(&loaded.iter().collect::<Vec<_>>(), rules, now);
    proposed.map_err(|refusal| refusal.error)
}

pub(super) fn next(before: &Generation, stores: &[(StoreKind, &str)], rules: Rules) -> Generation {
    propose(before, stores, rules, on_day(0)).unwrap()
}

pub(crate) fn start(stores: &[(StoreKind, &str)]) -> Generation {
    next(&Generation::empty(), stores, Rules::START)
}

pub(super) fn certificates(chain: &[&Identity]) -> Vec<Certificate> {
    let parsed = chain
        .iter()
        .map(|it| Certificate::from_der(it.certificate.der()));
    parsed.collect::<Result<_>>().unwrap()
}

/// Returns what it printed. `arguments` are separated by spaces.
pub(super) fn openssl(arguments: &str) -> Vec<u8> {
    let mut command = Command::new("openssl");
    let output = command.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{arguments}");
    output.stdout
}
