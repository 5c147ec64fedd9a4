//! Searches one MapFile, or a job's folder of several.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::block::BlockCache;
use super::header::{Compression, Header};
use super::index::{Index, IndexLimits};
use super::reader::Reader;
use super::writable::Writable;
use crate::base::{printable, printable_path};
use crate::fs::Snapshot;

/// The name of the sorted SequenceFile in a MapFile's folder.
pub const DATA: &str = "data";
/// The name of the index in a MapFile's folder.
pub const INDEX: &str = "index";

struct Part {
    data: PathBuf,
    index: Index,
}

/// One or more MapFiles, called parts, that are searched as one table.
///
/// Nothing records how a job partitioned its keys, so every key is sought in every part.
pub struct MapFile {
    /// The header of the first part's data. All parts have the same classes.
    pub header: Header,
    parts: Vec<Part>,
    cache: BlockCache,
    /// The state of the data files when they were opened. After a search, check that they are
    /// unchanged before trusting that a key is absent.
    pub snapshot: Snapshot,
}

impl MapFile {
    /// Opens the parts in `folders`, of which there is at least one, and loads one index entry in
    /// `every`. The indexes and the block cache share `memory` bytes.
    pub fn open(folders: &[PathBuf], every: usize, memory: usize) -> Result<Self> {
        let snapshot = Snapshot::of(folders.iter().map(|folder| folder.join(DATA)));
        let header = Reader::open(&folders[0].join(DATA))?.header;
        let limits = IndexLimits { every, bytes: memory / 4 / folders.len() };
        let open = |folder: &PathBuf| {
            let (name, data) = (printable_path(folder), folder.join(DATA));
            let reader = Reader::open(&data)?;
            ensure!(
                reader.header.classes == header.classes,
                "{name} has other classes than {}",
                printable_path(&folders[0])
            );
            ensure!(
                header.kinds[0] != Writable::Other,
                "{name} cannot be searched: the order of its keys, {}, is not known. `mrjoin mapfile cat` can scan it.",
                printable(header.classes[0].as_bytes())
            );
            ensure!(
                folder.join(INDEX).exists(),
                "{name} has no index. Run `mrjoin mapfile fix` to make one."
            );
            Ok(Part {
                index: Index::load(&folder.join(INDEX), &reader, data.metadata()?.len(), limits)?,
                data,
            })
        };
        Ok(Self {
            parts: folders.iter().map(open).collect::<Result<_>>()?,
            header,
            cache: BlockCache::new(memory / 4 * 3),
            snapshot,
        })
    }

    /// A search of each part. A part's file is open only while its search lives.
    pub fn searches(&self) -> impl Iterator<Item = Result<Search<'_>>> {
        self.parts.iter().enumerate().map(|(number, part)| {
            let mut reader = Reader::open(&part.data)?;
            reader.expects_order = true;
            Ok(Search {
                reader,
                part,
                number,
                cache: &self.cache,
                entries_below: 0,
                has_record: None,
            })
        })
    }

    /// Looks up `keys`, which must ascend. For each record found, `visit` gets the key's position
    /// in `keys`, the key and the value.
    pub fn find_all<'k>(
        &self,
        keys: impl Iterator<Item = &'k [u8]> + Clone,
        mut visit: impl FnMut(usize, &[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        for search in self.searches() {
            let mut search = search?;
            for (position, key) in keys.clone().enumerate() {
                let mut found = search.seek(key)?;
                while found && search.reader.key() == key {
                    visit(position, key, search.reader.record()?.1)?;
                    found = search.advance()?;
                }
            }
        }
        self.snapshot.require_unchanged()
    }
}

/// A cursor in one part, which only moves forward.
pub struct Search<'a> {
    /// The part's data, positioned at the current record.
    pub reader: Reader<File>,
    part: &'a Part,
    number: usize,
    cache: &'a BlockCache,
    /// How many index entries are below the key that was sought last.
    entries_below: usize,
    /// Whether there is a current record. `None` before the first move.
    has_record: Option<bool>,
}

impl Search<'_> {
    /// Moves to the next record. Returns false at the end.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        Ok(*self.has_record.insert(self.reader.advance_cached(self.cache, self.number)?))
    }

    /// Moves to the first record whose key is not below `key`. Returns false if there is none.
    #[inline]
    pub fn seek(&mut self, key: &[u8]) -> Result<bool> {
        let mut found = self.seek_by_index(key)?;
        while found && self.reader.key() < key {
            self.reader.skip_in_block(key);
            if self.reader.key() < key {
                found = self.advance()?;
            }
        }
        Ok(found)
    }

    /// Returns the greatest key that is not above `key`, and moves past its records.
    pub fn key_up_to(&mut self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let (mut found, mut greatest) = (self.seek_by_index(key)?, None);
        while found && self.reader.key() <= key {
            greatest = Some(self.reader.key().to_vec());
            found = self.advance()?;
        }
        Ok(greatest)
    }

    /// Skips ahead to the last index entry that is below `key`, and returns whether there is a
    /// current record. An entry equal to `key` will not do: it may lie amid that key's records.
    #[inline]
    fn seek_by_index(&mut self, key: &[u8]) -> Result<bool> {
        let index = &self.part.index;
        self.entries_below = index.count_below(self.entries_below, key);
        let entry = self.entries_below.checked_sub(1);
        match (self.has_record, entry.and_then(|entry| Some((entry, index.offset(entry)?)))) {
            (Some(false), _) => Ok(false),
            (has_record, Some((entry, offset)))
                if has_record.is_none() || offset > self.reader.position() =>
            {
                self.jump(entry, offset)
            }
            (Some(true), _) => Ok(true),
            (None, _) => self.advance(),
        }
    }

    /// Moves to an index entry's record, and checks that the data there agrees with the index.
    fn jump(&mut self, entry: usize, offset: u64) -> Result<bool> {
        let index = &self.part.index;
        // The next entry's record is read too, to see that the key's records have ended.
        let wanted = index.offset(entry + 1).map_or(u64::MAX, |next| next - offset + 256);
        self.reader.seek(offset, wanted.min(64 << 10) as usize)?;
        let found = self.advance().with_context(|| mismatch(&self.part.data))?;
        let is_block = matches!(self.reader.header.compression, Compression::Block(_));
        if !found
            || self.reader.key() > index.key(entry)
            || (!is_block && self.reader.key() < index.key(entry))
        {
            bail!("{}: {}", self.reader.place(), mismatch(&self.part.data));
        }
        Ok(true)
    }
}

fn mismatch(data: &Path) -> String {
    format!(
        "the index does not fit {}, or that is damaged; `mrjoin mapfile fix` tells which",
        printable_path(data)
    )
}
