//! Hands each source of a store to the reader of its format, and joins what they give.

use std::collections::HashSet;

use zeroize::Zeroizing;

use super::chain::Pool;
use super::work::Budget;
use super::{
    Contents, Format, Input, KeyEntry, StoreKind, Stored, alias, folder, jks, pem_store, pkcs12,
    require_entries, revocation, try_passwords,
};
use crate::error::{Error, ErrorCode, Result};

/// Reads a store of one source. The format is told by the content.
pub(crate) fn read(kind: StoreKind, input: &Input<'_>) -> Result<Contents> {
    read_all_with(kind, std::slice::from_ref(input), |_, _| None)
}

/// Reads a store. The limits cover all of its sources together.
///
/// `host` may answer for the source at an index. With None the core reads it.
pub(crate) fn read_all_with(
    kind: StoreKind,
    inputs: &[Input<'_>],
    mut host: impl FnMut(usize, &Input<'_>) -> Option<Result<Contents>>,
) -> Result<Contents> {
    let mut budget = Budget::default();
    let mut contents = match inputs {
        [input] => match host(0, input) {
            Some(reading) => return reading,
            None => source(kind, input, &mut budget)?,
        },
        _ => several_sources(kind, inputs, |index, input| {
            host(index, input).unwrap_or_else(|| source(kind, input, &mut budget))
        })?,
    };
    if !matches!(inputs, [input] if input.store.file().is_some()) {
        remove_duplicates(&mut contents);
    }
    if let Some(warning) = revocation::keep_newest(&mut contents.lists) {
        contents.warn(warning);
    }
    require_entries(kind, &contents).map_err(|error| match inputs {
        [input] if input.store.file().is_none() => folder::explain_emptiness(&error),
        _ => error,
    })?;
    alias::make_aliases_unique(&mut contents);
    Ok(contents)
}

/// Reads the certificates of a key store whose keys are elsewhere, as a pipeline has them.
pub(crate) fn read_without_keys(input: &Input<'_>) -> Result<Contents> {
    let trusted = read(
        StoreKind::TrustStore,
        &Input {
            alias: None,
            ..*input
        },
    )?
    .trusted;
    let certificates: Vec<_> = trusted.iter().map(|it| it.certificate().clone()).collect();
    let keys = Pool::new(&certificates)
        .keeping_cross_signed()
        .entries_without_keys()?;
    // The alias is that of the key store which this certificate is compared with.
    let alias = input.alias.filter(|_| keys.len() > 1);
    Ok(Contents {
        keys: alias::choose(keys, alias, KeyEntry::alias)?,
        lacks_keys: true,
        ..Contents::default()
    })
}

fn several_sources(
    kind: StoreKind,
    inputs: &[Input<'_>],
    mut read: impl FnMut(usize, &Input<'_>) -> Result<Contents>,
) -> Result<Contents> {
    let mut all = Contents::default();
    for (index, input) in inputs.iter().enumerate() {
        let name = input.store.name();
        let mut part = read(index, input).map_err(|error| error.about(name))?;
        // A folder is where files come and go, but a file with nothing to give is a mistake.
        let has_only_lists = kind == StoreKind::TrustStore && !part.lists.is_empty();
        if input.store.file().is_some() && !has_only_lists {
            require_entries(kind, &part).map_err(|error| error.about(name))?;
        }
        all.keys.append(&mut part.keys);
        all.unsent_roots.append(&mut part.unsent_roots);
        all.trusted.append(&mut part.trusted);
        all.lists.append(&mut part.lists);
        for warning in &part.warnings {
            all.warn(format_args!("{name}: {warning}"));
        }
    }
    Ok(all)
}

fn source(kind: StoreKind, input: &Input<'_>, budget: &mut Budget) -> Result<Contents> {
    let before = budget.clone();
    try_passwords(input, |input| {
        budget.clone_from(&before);
        match input.store {
            Stored::File(file) if kind == StoreKind::File => Ok(Contents {
                plain: Zeroizing::new(file.bytes.to_vec()),
                ..Contents::default()
            }),
            Stored::File(file) => one_file(kind, file.bytes, input, budget),
            Stored::Folder { .. } if kind == StoreKind::File => Err(Error::new(
                ErrorCode::NotARegularFile,
                "it is a folder. Name a file.",
            )),
            Stored::Folder { files, .. } => folder::read(kind, files, input, budget),
        }
    })
}

fn one_file(
    kind: StoreKind,
    bytes: &[u8],
    input: &Input<'_>,
    budget: &mut Budget,
) -> Result<Contents> {
    let format = Format::of(bytes)?;
    let mut contents = match format {
        Format::Pem | Format::Der => pem_store::read(kind, bytes, input, budget)?,
        _ if kind == StoreKind::RevocationList => Contents::default(),
        _ if input.key_file.is_some() => {
            return Err(Error::new(
                ErrorCode::InvalidArgument,
                "a PKCS12 or JKS store holds its own keys, but a key file is set too. \
                 Remove that setting, or give the certificates as PEM.",
            ));
        }
        Format::Jks => jks::read(kind, bytes, input, budget)?,
        Format::Pkcs12 => pkcs12::read(kind, bytes, input, budget)?,
    };
    contents.is_jks = format == Format::Jks;
    Ok(contents)
}

fn remove_duplicates(contents: &mut Contents) {
    let mut seen = HashSet::new();
    // A key that differs under the same leaf stays, for the checks to refuse.
    contents.keys.retain(|entry| {
        entry.pairing() == super::Pairing::Differs || seen.insert(entry.leaf().der().to_vec())
    });
    contents
        .trusted
        .retain(|entry| seen.insert(entry.certificate().der().to_vec()));
}
