//! A list of byte strings that spills to disk what exceeds its share of memory, and spill files.

use std::fs::{File, Permissions};
use std::ops::Range;
use std::os::unix::fs::{FileExt, PermissionsExt};

use anyhow::{Context, Result};

use super::buffer::{Buffer, Piece};
use super::show::printable_path;

const CHUNK_BYTES: usize = 256 << 10;

/// An append-only list of fragments that can be read any number of times.
///
/// It has three parts, in this order: a head in memory, chunks on disk, and a tail in memory. Each
/// of them holds whole length-prefixed fragments.
pub struct Spool {
    head: Buffer,
    head_limit: usize,
    file: Option<File>,
    /// Where each chunk ends in the file.
    chunk_ends: Vec<u64>,
    spilled: u64,
    tail: Buffer,
    read_back: Buffer,
}

impl Spool {
    /// An empty spool that keeps about the first `memory` bytes in memory.
    pub fn new(memory: usize) -> Self {
        let [head, tail, read_back] = Default::default();
        Self {
            head,
            head_limit: memory,
            file: None,
            chunk_ends: Vec::new(),
            spilled: 0,
            tail,
            read_back,
        }
    }

    /// Appends a fragment. Fails if the spill file cannot be written.
    #[inline(always)]
    pub fn push(&mut self, fragment: Piece) -> Result<()> {
        if self.head.len() > self.head_limit {
            return self.push_to_tail(fragment);
        }
        self.head.put_segment(fragment);
        Ok(())
    }

    #[inline(never)]
    fn push_to_tail(&mut self, fragment: Piece) -> Result<()> {
        self.tail.put_segment(fragment);
        if self.tail.len() >= CHUNK_BYTES.min(self.head_limit) {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(spill_file()?),
            };
            file.write_all_at(self.tail.bytes(), self.spilled).with_context(spill_failed)?;
            self.spilled += self.tail.len() as u64;
            self.chunk_ends.push(self.spilled);
            self.tail.reset();
        }
        Ok(())
    }

    /// Removes all fragments, and keeps the memory and the file for reuse.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.head.clear();
        self.tail.clear();
        self.chunk_ends.clear();
        self.spilled = 0;
    }

    /// The position behind the last fragment.
    #[inline(always)]
    pub fn end(&self) -> u64 {
        (self.head.len() + self.tail.len()) as u64 + self.spilled
    }

    /// Visits all fragments in the order in which they were pushed.
    #[inline(always)]
    pub fn for_each(&mut self, visit: impl FnMut(Piece) -> Result<()>) -> Result<()> {
        self.for_each_in(0..self.end(), visit)
    }

    /// Visits the fragments between two positions that [`Spool::end`] has given.
    #[inline(always)]
    pub fn for_each_in(
        &mut self,
        Range { mut start, end }: Range<u64>,
        mut visit: impl FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let head = self.head.len() as u64;
        while start < end {
            let mut run = match start.checked_sub(head) {
                None => Piece::within(
                    self.head.padded(),
                    start as usize,
                    (end.min(head) - start) as usize,
                ),
                Some(behind_head) => self.run_behind_head(behind_head..end - head)?,
            };
            start += run.len() as u64;
            while !run.is_empty() {
                visit(run.take_segment())?;
            }
        }
        Ok(())
    }

    /// The start of `range`, as far as it lies in one chunk or in the tail.
    #[inline(never)]
    fn run_behind_head(&mut self, Range { start, end }: Range<u64>) -> Result<Piece<'_>> {
        let chunk_end =
            self.chunk_ends.get(self.chunk_ends.partition_point(|&chunk_end| chunk_end <= start));
        let Some((file, &chunk_end)) = self.file.as_ref().zip(chunk_end) else {
            return Ok(Piece::within(
                self.tail.padded(),
                (start - self.spilled) as usize,
                (end - start) as usize,
            ));
        };
        let len = (end.min(chunk_end) - start) as usize;
        self.read_back.clear();
        file.read_exact_at(&mut self.read_back.room(len)[..len], start)
            .with_context(spill_failed)?;
        self.read_back.advance(len);
        Ok(self.read_back.piece())
    }
}

/// Creates a private temporary file. It has no name, so it vanishes however the process ends.
pub fn spill_file() -> Result<File> {
    let private = |file: File| file.set_permissions(Permissions::from_mode(0o600)).map(|()| file);
    tempfile::tempfile().and_then(private).with_context(spill_failed)
}

/// The context for an I/O error on a spill file, which names the folder and the remedy.
pub fn spill_failed() -> String {
    let folder = printable_path(&std::env::temp_dir());
    format!("cannot keep rows that exceed memory in {folder}; make room there or set TMPDIR")
}
