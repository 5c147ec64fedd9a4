//! A side's files as one run of blocks.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, ensure};

use super::head::Head;
use super::infer::infer_schema;
use super::manifest::{MANIFEST, Manifest};
use super::records::{RecordRows, RowStream};
use crate::format::seqfile::MAGIC;
use crate::format::text::sniff::SAMPLE_ROWS;
use crate::format::text::{BLOCK_BYTES, Block, BlockReader, signature};
use crate::fs::Location;
use crate::schema::{Schema, TableSpec};

pub struct FileSource {
    /// The whole side, as its user would name it.
    pub name: String,
    pub schema: Schema,
    opener: Opener,
    /// Files whose heads are behind them. They come before `unopened`.
    opened: VecDeque<BlockReader>,
    unopened: VecDeque<Location>,
    /// See [`BlockReader::gather`].
    gathering: Option<(usize, usize)>,
    /// Blocks that were read to be looked at.
    previewed: VecDeque<Block>,
    /// Counts the bytes that are handed out.
    pub meter: Option<Arc<AtomicU64>>,
}

/// Opens a side's files, which are all text or all SequenceFiles.
struct Opener {
    given: TableSpec,
    block_bytes: usize,
    /// Set by the first SequenceFile that shows its layout.
    records: Option<RecordRows>,
    has_text: bool,
    /// Set by the first file: where its manifest is, and what that says.
    manifest: Option<(Option<Location>, Option<Manifest>)>,
}

impl Opener {
    fn new(table: &TableSpec, block_bytes: usize) -> Self {
        Self { given: table.clone(), block_bytes, records: None, has_text: false, manifest: None }
    }

    fn table(&self) -> &TableSpec {
        self.records.as_ref().map_or(&self.given, |records| &records.table)
    }

    fn heed_manifest(&mut self, file: &Location) -> Result<()> {
        let location = Manifest::location_beside(file)?;
        if self.manifest.as_ref().is_some_and(|(known, _)| *known == location) {
            return Ok(());
        }
        let manifest = Manifest::beside(file)?;
        match &self.manifest {
            None => {
                self.given = manifest
                    .as_ref()
                    .map_or(self.given.clone(), |manifest| manifest.apply(&self.given))
            }
            Some((_, first)) => ensure!(
                *first == manifest,
                "the {MANIFEST} beside {file} is missing or not that of the side's first file. A side's files must agree."
            ),
        }
        self.manifest = Some((location, manifest));
        Ok(())
    }

    fn open(&mut self, file: &Location) -> Result<Head> {
        self.heed_manifest(file)?;
        let name = file.to_string();
        signature::refuse_by_name(&name)?;
        let mut reader = file.reader(self.block_bytes)?;
        reader.read_ahead(MAGIC.len())?;
        let head = if reader.ahead().starts_with(MAGIC) {
            let rows =
                RowStream::new(&name, reader.into_stream(), &self.given, self.records.as_ref())?;
            if rows.shows_schema() {
                self.records = Some(rows.rows.clone());
            }
            Head::after_lines(
                BlockReader::new(&name, Box::new(rows), self.block_bytes),
                0,
                self.table(),
            )?
        } else {
            self.has_text |= !reader.ahead().is_empty();
            Head::of_file(reader, &self.given)?
        };
        ensure!(
            !self.has_text || self.records.is_none(),
            "{name}: a side cannot have both text files and SequenceFiles"
        );
        Ok(head)
    }
}

impl FileSource {
    /// Opens as many of `files` as it takes to learn the layout. `name` stands for them all.
    pub fn open(
        name: &str,
        files: &[Location],
        table: &TableSpec,
        block_bytes: usize,
    ) -> Result<Self> {
        let (mut opener, mut unopened) =
            (Opener::new(table, block_bytes), VecDeque::from(files.to_vec()));
        let (mut heads, mut rows) = (Vec::new(), 0);
        while rows < SAMPLE_ROWS
            && let Some(file) = unopened.pop_front()
        {
            let head = opener.open(&file)?;
            rows += head.len();
            heads.extend((!head.is_empty()).then_some(head));
        }
        let source = Self::of_heads(name, heads, opener.table())?;
        Ok(Self { name: name.into(), unopened, opener, ..source })
    }

    /// The layout of the side that has these files.
    pub fn schema_of_side(files: &[Location], table: &TableSpec) -> Result<Schema> {
        let name = files.first().map_or(String::new(), Location::to_string);
        let files = if table.is_complete() { &[] } else { files };
        Ok(Self::open(&name, files, table, BLOCK_BYTES)?.schema)
    }

    /// Reads one file of a side whose layout is known.
    pub fn part(
        file: &Location,
        schema: &Schema,
        table: &TableSpec,
        block_bytes: usize,
    ) -> Result<Self> {
        let mut opener = Opener::new(table, block_bytes);
        let head = opener.open(file)?;
        ensure!(
            head.is_empty()
                || opener
                    .records
                    .as_ref()
                    .is_none_or(|records| records.table.plain_dialect() == schema.dialect),
            "{file} has another delimiter than {}. Give --{}-delimiter.",
            schema.origin,
            schema.side
        );
        let name = file.with_path(file.path().parent().unwrap_or(file.path())).to_string();
        Ok(Self { name, ..Self::with_schema(schema.clone(), vec![head], opener.table())? })
    }

    /// Reads a stream that is one whole file.
    pub fn of_reader(reader: BlockReader, table: &TableSpec) -> Result<Self> {
        let name = reader.origin().to_owned();
        Self::of_heads(&name, vec![Head::of_file(reader, table)?], table)
    }

    pub(super) fn of_heads(name: &str, mut heads: Vec<Head>, table: &TableSpec) -> Result<Self> {
        heads.retain(|head| !head.is_empty());
        Self::with_schema(infer_schema(&heads, table, name)?, heads, table)
    }

    /// Reads `heads` as files of a side whose layout is known.
    pub(super) fn with_schema(schema: Schema, heads: Vec<Head>, table: &TableSpec) -> Result<Self> {
        let opened =
            heads.into_iter().map(|head| head.admit(&schema, table)).collect::<Result<_>>()?;
        Ok(Self {
            name: schema.origin.clone(),
            schema,
            opener: Opener::new(table, BLOCK_BYTES),
            opened,
            unopened: VecDeque::new(),
            gathering: None,
            previewed: VecDeque::new(),
            meter: None,
        })
    }

    pub fn table(&self) -> &TableSpec {
        self.opener.table()
    }

    /// How its records become rows, if its files are SequenceFiles.
    pub fn record_rows(&self) -> Option<&RecordRows> {
        self.opener.records.as_ref()
    }

    /// Makes its blocks few and large.
    pub fn gather(&mut self, block_bytes: usize, most_rows: usize) {
        self.gathering = Some((block_bytes, most_rows));
    }

    /// Fills `block` with the next rows. Returns false after the last file.
    pub fn next_block(&mut self, block: &mut Block) -> Result<bool> {
        let found = self.previewed.pop_front().map(|previewed| *block = previewed).is_some()
            || self.read_block(block)?;
        self.meter
            .iter()
            .filter(|_| found)
            .for_each(|meter| _ = meter.fetch_add(block.text.len() as u64, Relaxed));
        Ok(found)
    }

    /// Copies of the first blocks, about `bytes` of them, and whether they are all that there is.
    pub fn preview(&mut self, bytes: usize) -> Result<(Vec<Block>, bool)> {
        let (mut block, mut has_more) = (Block::default(), true);
        while has_more && self.previewed.iter().map(|block| block.text.len()).sum::<usize>() < bytes
        {
            has_more = self.read_block(&mut block)?;
            self.previewed.extend(has_more.then(|| std::mem::take(&mut block)));
        }
        Ok((self.previewed.iter().cloned().collect(), !has_more))
    }

    /// What the `_mrjoin.json` beside its files says.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.opener.manifest.as_ref()?.1.as_ref()
    }

    fn read_block(&mut self, block: &mut Block) -> Result<bool> {
        loop {
            if let Some(reader) = self.opened.front_mut() {
                self.gathering.into_iter().for_each(|(bytes, rows)| reader.gather(bytes, rows));
                if reader.next_block(&self.schema, block)? {
                    return Ok(true);
                }
                self.opened.pop_front();
            } else if let Some(file) = self.unopened.pop_front() {
                let head = self.opener.open(&file)?;
                self.opened.push_back(head.admit(&self.schema, self.opener.table())?);
            } else {
                return Ok(false);
            }
        }
    }
}
