//! The bytes of one store at one moment. What is checked and served comes from here alone.

use std::path::Path;

use super::copy_format::{Record, place};
use super::reading::PathReading;
use super::source::{HostReader, Origin, Part, Secret, StoreSource};
use crate::engine::settling::Sighting;
use crate::material::digest::Digest;
use crate::material::formats::{self, Contents, Input, Password, Source, StoreKind, Stored};
use crate::sys::disk::{self, FileContent};
use crate::{Error, ErrorCode, Result, guard};

/// One read of each path of a store, for each of its sources in turn.
pub(crate) struct Snapshot {
    kind: StoreKind,
    sources: Vec<Vec<PathReading>>,
}

impl Snapshot {
    pub fn take(kind: StoreKind, store: &StoreSource) -> Self {
        Self::take_with(kind, store, &mut disk::read)
    }

    /// `read` gets each path that the store names.
    pub fn take_with(
        kind: StoreKind,
        store: &StoreSource,
        read: &mut dyn FnMut(&Path) -> Result<FileContent>,
    ) -> Self {
        let take = |source: &StoreSource| {
            let paths = source.files_to_read();
            let readings =
                paths.map(|(part, path)| PathReading::take(kind, source, part, path, read(path)));
            readings.collect()
        };
        let sources = store.sources().map(take).collect();
        Self { kind, sources }
    }

    /// The snapshot whose [`records`](Self::records) are among these. It has the same digest,
    /// unless a provider reads the store, for which the modification time counts too.
    pub(super) fn restore(kind: StoreKind, store: &StoreSource, records: &[Record<'_>]) -> Self {
        let restore = |(at, source): (usize, &StoreSource)| {
            let readings = source.own_files().map(|(part, path)| {
                let place = place(kind, at, part);
                let own = records.iter().filter(|it| it.place == place);
                PathReading::restore(part, path, own.map(|it| (it.name, it.content)))
            });
            readings.collect()
        };
        let sources = store.sources().enumerate().map(restore).collect();
        Self { kind, sources }
    }

    pub(super) fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let sources = self.sources.iter().enumerate();
        let readings = sources.flat_map(|(at, readings)| readings.iter().map(move |it| (at, it)));
        readings.flat_map(move |(source, reading)| {
            reading.saved().map(move |(name, content)| Record {
                place: place(self.kind, source, reading.part),
                name,
                content,
            })
        })
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.readings().map(|it| it.digest.as_bytes()))
    }

    /// What the schedule needs to know of each file.
    pub fn sightings(&self) -> Vec<Sighting> {
        let readings = self.readings();
        readings.flat_map(|it| it.sightings(self.kind)).collect()
    }

    /// Whether every file could be read, so that there is something to parse.
    pub fn is_readable(&self) -> bool {
        self.readings().all(PathReading::is_readable)
    }

    /// The host's reader, if one may be asked about these bytes. None reads a folder.
    pub fn host_reader<'a>(&self, store: &'a StoreSource) -> Option<&'a HostReader> {
        let sources = store.sources().zip(&self.sources);
        let files = sources.filter(|(_, readings)| !readings.iter().any(PathReading::is_folder));
        let readers = files.filter_map(|(source, _)| source.host_reader.as_ref());
        (readers.max_by_key(|reader| reader.always)).filter(|_| self.is_readable())
    }

    /// Parses these bytes with the core's readers.
    pub fn parse(&self, store: &StoreSource) -> Result<Contents> {
        match self.parse_sources(store, |_, _| None) {
            Err(error) if store.may_lack_keys && error.code() == ErrorCode::NoKey => {
                self.parse_sources(store, |_, input| Some(formats::read_without_keys(input)))
            }
            parsed => parsed,
        }
    }

    /// Parses them with the host's reader. Of several sources, it gets those that need it.
    pub fn parse_in_host(&self, store: &StoreSource) -> Result<Contents> {
        self.parse_sources(store, |source, input| {
            let reader = input.store.file().and(source.host_reader.as_ref())?;
            let is_unsupported = |error: Error| error.code() == ErrorCode::Unsupported;
            let is_needed = reader.always
                || self.sources.len() == 1
                || formats::read(self.kind, input).is_err_and(is_unsupported);
            is_needed.then(|| (reader.read)(self.kind, input))
        })
    }

    fn parse_sources(
        &self,
        store: &StoreSource,
        host: impl Fn(&StoreSource, &Input<'_>) -> Option<Result<Contents>>,
    ) -> Result<Contents> {
        let sources: Vec<_> = store.sources().collect();
        let mut members = Vec::new();
        for (source, readings) in sources.iter().zip(&self.sources) {
            let found = find(readings, Part::Store).map_or(Ok(None), PathReading::members);
            members.push(found.map_err(|error| self.about(source, error))?);
        }
        let inputs = sources.iter().enumerate().map(|(at, source)| {
            input(source, &self.sources[at], members[at].as_deref())
                .map_err(|error| self.about(source, error))
        });
        let inputs = inputs.collect::<Result<Vec<_>>>()?;

        let host = |at: usize, input: &Input<'_>| host(sources[at], input);
        let parsed = guard::internal(|| formats::read_all_with(self.kind, &inputs, host));
        let mut broken_links = self.readings().filter_map(PathReading::broken_links);
        let mut contents = parsed.map_err(|error| match broken_links.next() {
            Some(hint) => error.recast(error.code(), format_args!("{error} The {hint}")),
            None => error,
        })?;
        let broken_links = broken_links.map(|hint| format!("the {hint}"));
        let mounts = self.readings().flat_map(PathReading::mount_warnings);
        contents.warnings.extend(broken_links.chain(mounts));
        Ok(contents)
    }

    /// The store's label names a lone source already.
    fn about(&self, source: &StoreSource, error: Error) -> Error {
        match self.sources.len() {
            1 => error,
            _ => error.about(source.name()),
        }
    }

    fn readings(&self) -> impl Iterator<Item = &PathReading> {
        self.sources.iter().flatten()
    }
}

fn input<'a>(
    source: &'a StoreSource,
    readings: &'a [PathReading],
    members: Option<&'a [Source<'a>]>,
) -> Result<Input<'a>> {
    let file = |part| find(readings, part).map(PathReading::file).transpose();
    let password = |secret: &'a Option<Secret>, part| match secret {
        Some(Secret::Value(text)) => Ok(Some(Password::Value(text))),
        _ => Ok::<_, Error>(file(part)?.map(Password::File)),
    };
    let store = match (&source.origin, members) {
        (Origin::Bytes(bytes), _) => Stored::File(Source {
            name: "in memory",
            bytes,
        }),
        // A source's own path is the first that it reads.
        (Origin::Path(_), None) => Stored::File(readings[0].file()?),
        (Origin::Path(_), Some(files)) => Stored::Folder {
            name: &readings[0].name,
            files,
        },
    };
    Ok(Input {
        store,
        key_file: file(Part::Key)?,
        password: password(&source.password, Part::Password)?,
        key_password: password(&source.key_password, Part::KeyPassword)?,
        alias: source.alias.as_deref(),
    })
}

fn find(readings: &[PathReading], part: Part) -> Option<&PathReading> {
    readings.iter().find(|reading| reading.part == part)
}
