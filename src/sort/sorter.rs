//! The whole external sort for one stream of records.

use anyhow::Result;

use super::buffer::SortBuffer;
use super::merge::merge;
use super::order::Order;
use super::record::Record;
use super::run::{Run, RunFile};

/// A stable sort that spills to disk what exceeds its memory.
pub struct Sorter<'a, O> {
    order: &'a O,
    memory: usize,
    buffer: SortBuffer<'a, O>,
    file: RunFile,
    runs: Vec<Run>,
    count: u64,
}

impl<'a, O: Order> Sorter<'a, O> {
    /// An empty sort with a budget of `memory` bytes.
    pub fn new(order: &'a O, memory: usize) -> Self {
        Self {
            order,
            memory,
            buffer: SortBuffer::new(order, memory),
            file: RunFile::default(),
            runs: Vec::new(),
            count: 0,
        }
    }

    /// Tunes the sort for being one of many that are mostly small. Its first 4 MiB then come from
    /// the heap, whose pages are already mapped, where a new mapping would have to fault them in.
    pub fn expect_small(mut self) -> Self {
        self.buffer.reserve_after = 4 << 20;
        self
    }

    /// Adds a record, and spills a run if the buffer is full.
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.count += 1;
        if self.buffer.push(0, Record { key, value, tie: self.count }) {
            self.spill()
        } else {
            Ok(())
        }
    }

    fn spill(&mut self) -> Result<()> {
        self.buffer
            .drain(|_, mut records| (&mut records).try_for_each(|record| self.file.push(record)))?;
        self.runs.push(self.file.cut()?);
        Ok(())
    }

    /// Calls `visit` on every record in order. Input that fits in memory never touches the disk.
    pub fn finish(mut self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        if self.runs.is_empty() {
            return self.buffer.drain(|_, mut records| (&mut records).try_for_each(&mut visit));
        }
        self.spill()?;
        // Its buffer is as large as the longest record.
        drop(self.file);
        merge(self.runs, self.order, self.memory, visit)
    }
}
