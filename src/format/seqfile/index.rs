//! A MapFile's index in memory.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, ensure};

use super::reader::Reader;
use super::writable::Writable;
use crate::base::printable_path;

/// How much of an index is loaded. Fewer entries mean longer scans, never other results.
#[derive(Clone, Copy, Debug)]
pub struct IndexLimits {
    /// One entry in this many is loaded.
    pub every: usize,
    /// The memory limit. Each time it is passed, every second entry is dropped.
    pub bytes: usize,
}

/// A sorted sample of a MapFile's keys, each with an offset in the data file.
#[derive(Default)]
pub struct Index {
    keys: Vec<u8>,
    /// Where each key ends in `keys`, and its record's offset in the data.
    entries: Vec<(usize, u64)>,
}

impl Index {
    /// Reads the index at `path`, and checks it against `data`, a file of `data_bytes` bytes.
    pub fn load(
        path: &Path,
        data: &Reader<File>,
        data_bytes: u64,
        limits: IndexLimits,
    ) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        reader.expects_order = true;
        let mismatch = |problem| {
            format!(
                "{} {problem}. If the data is whole, run `mrjoin mapfile fix`.",
                printable_path(path)
            )
        };
        ensure!(
            reader.header.kinds == [data.header.kinds[0], Writable::Long],
            mismatch("does not have the classes of an index for this data".into())
        );
        let (mut index, mut every) = (Self::default(), limits.every);
        let (mut number, mut least) = (0, data.first_record);
        while reader.advance()? {
            let (key, offset) = reader.record()?;
            let offset = Writable::number(offset) as u64;
            ensure!(
                offset < data_bytes,
                mismatch(format!(
                    "has the offset {offset}, but the data ends at offset {data_bytes}"
                ))
            );
            ensure!(
                offset >= std::mem::replace(&mut least, offset),
                mismatch(format!("has the offset {offset} out of order"))
            );
            if number % every == 0 {
                index.push(key, offset);
            }
            number += 1;
            if index.keys.len() + size_of_val(index.entries.as_slice()) > limits.bytes
                && index.entries.len() > 1
            {
                (index, every) = (index.halved(), every.saturating_mul(2));
            }
        }
        Ok(index)
    }

    fn push(&mut self, key: &[u8], offset: u64) {
        self.keys.extend_from_slice(key);
        self.entries.push((self.keys.len(), offset));
    }

    fn halved(&self) -> Self {
        let mut half = Self::default();
        (0..self.entries.len())
            .step_by(2)
            .for_each(|entry| half.push(self.key(entry), self.entries[entry].1));
        half
    }

    /// The content of an entry's key.
    #[inline]
    pub fn key(&self, entry: usize) -> &[u8] {
        &self.keys
            [entry.checked_sub(1).map_or(0, |before| self.entries[before].0)..self.entries[entry].0]
    }

    /// An entry's offset in the data, or `None` past the last entry.
    #[inline]
    pub fn offset(&self, entry: usize) -> Option<u64> {
        self.entries.get(entry).map(|(_, offset)| *offset)
    }

    /// How many entries have a key below `key`, given that the first `known` do.
    #[inline]
    pub fn count_below(&self, known: usize, key: &[u8]) -> usize {
        let (mut low, mut high) = (known, self.entries.len());
        // Sorted probes mostly fall before the next entry, so that one is tried first.
        let mut middle = low;
        while low < high {
            (low, high) = if self.key(middle) < key { (middle + 1, high) } else { (low, middle) };
            middle = low.midpoint(high);
        }
        low
    }
}
