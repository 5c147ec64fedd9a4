//! A side as the planner sees it: its files, its layout and a sample.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::sample::Sample;
use crate::base::{Buffer, Side};
use crate::dialect::Dialect;
use crate::format::seqfile::{DATA, INDEX, Writable};
use crate::fs::{Listing, Location, SubFolders, list, list_all};
use crate::join::options::sided;
use crate::join::{Context, JoinSpec, Settings};
use crate::schema::{Schema, TableSpec};
use crate::source::{FileSource, Manifest, map_folders};
use crate::strategy::lookup;

pub struct Input {
    pub path: Location,
    pub listing: Listing,
    /// The class of the keys, if the files are MapFiles' data.
    pub map_keys: Option<Writable>,
    pub is_records: bool,
    pub schema: Schema,
    pub manifest: Option<Manifest>,
    pub sample: Sample,
    /// Whether it can be read only once.
    pub is_stream: bool,
    table: TableSpec,
    /// Open since it was sampled.
    source: Option<FileSource>,
}

impl Input {
    /// Samples the sides at once.
    pub fn open_all(
        sides: &[(&Location, &JoinSpec, Side)],
        context: &Context,
    ) -> Result<Vec<Self>> {
        let remote: Vec<_> = sides
            .iter()
            .map(|(path, ..)| (*path).clone())
            .filter(|path| path.system().is_some())
            .collect();
        let remote = &list_all(&remote, SubFolders::Read)?;
        std::thread::scope(|scope| {
            let opening = sides.iter().map(|&(path, spec, side)| {
                scope.spawn(move || {
                    Self::open(path, files_of(path, remote, spec)?, spec, side, context)
                })
            });
            opening
                .collect::<Vec<_>>()
                .into_iter()
                .map(|thread| thread.join().expect("no thread panicked"))
                .collect()
        })
    }

    fn open(
        path: &Location,
        (listing, is_map): (Listing, bool),
        spec: &JoinSpec,
        side: Side,
        context: &Context,
    ) -> Result<Self> {
        let table = spec.sides[side].table.clone();
        let mut source =
            FileSource::open(&path.to_string(), &listing.files, &table, context.block_bytes)?;
        let is_folder = |file: &Location| {
            file.path().parent().and_then(Path::file_name) == path.path().file_name()
        };
        if let Some(prepared) = source.manifest().and_then(|manifest| manifest.prepared.as_ref()) {
            ensure!(
                prepared.parts == listing.files.len() || !listing.files.iter().all(is_folder),
                "{path} was prepared with {} parts, and has {} files. Prepare it again.",
                prepared.parts,
                listing.files.len()
            );
        }
        let is_stream = listing.files.iter().any(Location::is_stream);
        Ok(Self {
            sample: Sample::take(&mut source, &listing, is_stream, spec, side, context)?,
            path: path.clone(),
            listing,
            map_keys: source.record_rows().filter(|_| is_map).map(|rows| rows.kinds[0]),
            is_records: source.record_rows().is_some(),
            schema: source.schema.clone(),
            manifest: source.manifest().cloned(),
            is_stream,
            table,
            source: Some(source),
        })
    }

    /// The output of an earlier stage, which will be at `path`.
    pub fn of_stage(path: Location, schema: Schema, before: &Sample) -> Self {
        let table = Manifest::of(&schema, None)
            .apply(&TableSpec { side: schema.side, ..TableSpec::default() });
        let sample = Sample::guessed(before.bytes, before.rows);
        let listing =
            Listing { files: vec![path.clone()], sizes: vec![before.bytes], stamps: vec![0] };
        Self {
            path,
            listing,
            map_keys: None,
            is_records: false,
            schema,
            manifest: None,
            sample,
            is_stream: false,
            table,
            source: None,
        }
    }

    /// A side without any file.
    pub fn nothing(spec: &JoinSpec, context: &Context) -> Result<Self> {
        Self::open(
            &Location::Local("nothing".into()),
            (Listing::default(), false),
            spec,
            Side::Right,
            context,
        )
    }

    /// For plans that ask what would be.
    pub fn pretend_size(&mut self, bytes: u64) {
        self.sample.scale_to(bytes);
        self.listing
            .sizes
            .iter_mut()
            .enumerate()
            .for_each(|(number, size)| *size = if number == 0 { bytes } else { 0 });
    }

    /// Its rows from the start.
    pub fn source(&mut self, context: &Context) -> Result<FileSource> {
        match self.source.take() {
            Some(source) => Ok(source),
            None if self.is_stream => anyhow::bail!("{} cannot be read a second time", self.path),
            None => FileSource::open(
                &self.path.to_string(),
                &self.listing.files,
                &self.table,
                context.block_bytes,
            ),
        }
    }

    /// Takes back a source from which no block was read.
    pub fn keep(&mut self, source: FileSource) {
        self.source = Some(source);
    }

    /// Lets go of the open file.
    pub fn close(&mut self) {
        self.source = None;
    }

    pub fn part(&self, file: &Location, context: &Context) -> Result<FileSource> {
        FileSource::part(file, &self.schema, &self.table, context.block_bytes)
    }

    pub fn map_folders(&self) -> Vec<PathBuf> {
        self.listing
            .files
            .iter()
            .filter_map(|file| Some(file.path().parent()?.to_owned()))
            .collect()
    }

    /// Puts in `settings` all that a task would otherwise have to learn from the head of a file.
    pub fn describe(&self, side: Side, settings: &mut Settings) -> Result<()> {
        let Schema { dialect, width, rest, names, header_row, is_unknown, trailing, .. } =
            &self.schema;
        if self.is_records || *is_unknown {
            return Ok(());
        }
        let flag = |is_set: bool| is_set.then(Vec::new);
        let value = |text: String| Some(vec![text.into_bytes()]);
        let mut row = Buffer::default();
        for name in names.iter().flatten() {
            Dialect::CSV.write(name, name.is_empty(), &mut row)?;
            row.push(b',');
        }
        let described = [
            ("delimiter", value(dialect.delimiter.to_string())),
            ("no-quotes", flag(!dialect.quotes)),
            ("fields", value(width.to_string()).filter(|_| *rest)),
            ("width", value(width.to_string()).filter(|_| !rest && names.is_none())),
            ("columns", row.bytes().split_last().map(|(_, names)| vec![names.to_vec()])),
            ("header", flag(header_row.is_some())),
            ("trailing-delimiter", flag(*trailing > 0)),
            ("header-row", header_row.clone().map(|row| vec![row])),
            (
                "skip-rows",
                value(self.table.skip_rows.to_string())
                    .filter(|_| self.table.skip_rows > 0 && self.manifest.is_none()),
            ),
        ];
        for (name, values) in described {
            match values {
                Some(values) => settings.set(&sided(side, name), values),
                None => settings.remove(&sided(side, name)),
            }
        }
        Ok(())
    }
}

/// A side's files, and whether they are MapFiles' data. `remote` holds every file below the Hadoop paths.
fn files_of(path: &Location, remote: &Listing, spec: &JoinSpec) -> Result<(Listing, bool)> {
    if path.system().is_none() {
        return Ok(match map_folders(path)? {
            Some(folders) => (list_all(&lookup::data_files(&folders), SubFolders::Skip)?, true),
            None => (list(path, spec.recursive)?, false),
        });
    }
    let depth = path.path().iter().count();
    // A relative path covers a file at any depth, but the listing spells files as their paths were given.
    let is_own = |file: &Location| {
        path.covers(&file.with_path(&file.path().iter().take(depth).collect::<PathBuf>()))
    };
    let own: Vec<_> = remote.entries().filter(|(file, ..)| is_own(file)).collect();
    let is_named = |file: &Location, name: &str| file.file_name() == name.as_bytes();
    let is_map = own.iter().any(|(file, ..)| is_named(file, INDEX))
        && own.iter().all(|(file, ..)| is_named(file, DATA) || is_named(file, INDEX));
    let (mut listing, mut seen) = (Listing::default(), std::collections::BTreeSet::new());
    for (file, size, stamp) in
        own.into_iter().filter(|(file, ..)| (!is_map || is_named(file, DATA)) && seen.insert(*file))
    {
        let is_deep = file.path().iter().count() > depth + 1;
        (is_map || spec.recursive || !is_deep).then_some(()).with_context(|| {
            format!("{file} lies in a folder inside the input. Give --recursive to read it too.")
        })?;
        listing.push(file.clone(), size, stamp);
    }
    Ok((listing, is_map))
}
