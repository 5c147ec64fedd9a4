//! Buckets between their filling and their joining: in memory up to a budget, then on disk.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};

use crate::base::region::Region;
use crate::base::{Buffer, Side, spill_failed, spill_file};

/// Where a chunk is. Offsets past the bytes in memory are in the file.
#[derive(Clone, Copy)]
struct Extent {
    start: u64,
    len: usize,
}

/// The chunks of both sides of a number of buckets.
pub struct Store {
    memory: Region,
    budget: usize,
    /// How many bytes of `memory` are in use.
    held: usize,
    file: Option<File>,
    spilled: u64,
    /// The chunks of each bucket and side, in order.
    extents: Vec<[Vec<Extent>; 2]>,
}

impl Store {
    /// An empty store that keeps up to `budget` bytes in memory.
    pub fn new(buckets: usize, budget: usize) -> Result<Self> {
        Ok(Self {
            memory: Region::new(4096)?,
            budget,
            held: 0,
            file: None,
            spilled: 0,
            extents: vec![Default::default(); buckets],
        })
    }

    /// Removes all chunks, and keeps the memory and the file for reuse.
    pub fn clear(&mut self) {
        (self.held, self.spilled) = (0, 0);
        self.extents.iter_mut().flatten().for_each(Vec::clear);
    }

    /// Appends a chunk to one side of a bucket. Once a chunk has gone to disk, all later ones do.
    pub fn push(&mut self, bucket: usize, side: Side, chunk: &[u8]) -> Result<()> {
        let end = self.held + chunk.len();
        let fits = self.spilled == 0
            && end <= self.budget
            && (end <= self.memory.len() || self.memory.grow((2 * end).min(self.budget)).is_ok());
        self.extents[bucket][side]
            .push(Extent { start: self.held as u64 + self.spilled, len: chunk.len() });
        if fits {
            self.memory[self.held..end].copy_from_slice(chunk);
            self.held = end;
        } else {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(spill_file()?),
            };
            file.write_all_at(chunk, self.spilled).with_context(spill_failed)?;
            self.spilled += chunk.len() as u64;
        }
        Ok(())
    }

    /// The total size of one side of a bucket.
    pub fn bytes(&self, bucket: usize, side: Side) -> u64 {
        self.extents[bucket][side].iter().map(|extent| extent.len as u64).sum()
    }

    /// The size of the largest chunk, which bounds the longest row.
    pub fn longest_chunk(&self) -> usize {
        self.extents.iter().flatten().flatten().map(|extent| extent.len).max().unwrap_or(0)
    }

    /// Gives a function that puts the next chunk in a buffer, and returns false after the last.
    pub fn chunks(&self, bucket: usize, side: Side) -> impl FnMut(&mut Buffer) -> Result<bool> {
        let mut extents = self.extents[bucket][side].iter();
        move |text| {
            let Some(&Extent { start, len }) = extents.next() else { return Ok(false) };
            text.clear();
            match start.checked_sub(self.held as u64).zip(self.file.as_ref()) {
                Some((offset, file)) => {
                    file.read_exact_at(&mut text.room(len)[..len], offset)
                        .with_context(spill_failed)?;
                    text.advance(len);
                }
                None => text.extend(&self.memory[start as usize..][..len]),
            }
            Ok(true)
        }
    }
}
