//! Sorted runs on disk. Many share one file, so that their number is not bound by descriptors.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::record::Record;
use crate::base::{spill_failed, spill_file};

const WRITE_BYTES: usize = 256 << 10;

#[derive(Clone, Debug)]
pub struct Run {
    file: Arc<File>,
    start: u64,
    end: u64,
    /// Of its longest record, which a reader holds whole.
    pub(super) widest: usize,
}

#[derive(Default)]
pub struct RunFile {
    file: Option<Arc<File>>,
    pending: Vec<u8>,
    run_start: u64,
    widest: usize,
    written: u64,
}

impl RunFile {
    /// Adds to the run at hand.
    #[inline]
    pub fn push(&mut self, record: Record) -> Result<()> {
        record.store(&mut self.pending);
        self.widest = self.widest.max(record.stored_len());
        if self.pending.len() >= WRITE_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    /// Ends the run at hand.
    pub fn cut(&mut self) -> Result<Run> {
        let file = self.flush()?;
        Ok(Run {
            file,
            start: std::mem::replace(&mut self.run_start, self.written),
            end: self.written,
            widest: std::mem::take(&mut self.widest),
        })
    }

    fn flush(&mut self) -> Result<Arc<File>> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(spill_file()?.into()),
        };
        file.write_all_at(&self.pending, self.written).with_context(spill_failed)?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        Ok(file.clone())
    }
}

impl Run {
    pub fn bytes(&self) -> u64 {
        self.end - self.start
    }
}

pub(super) struct Cursor {
    /// What has not been read yet.
    rest: Run,
    buffer: Vec<u8>,
    /// Where the record at hand starts in the buffer.
    at: usize,
    read_bytes: usize,
}

impl Cursor {
    pub fn new(run: Run, read_bytes: usize) -> Self {
        Self { rest: run, buffer: Vec::new(), at: 0, read_bytes }
    }

    /// The record at hand, once [`Cursor::advance`] has found one.
    #[inline(always)]
    pub fn record(&self) -> Record<'_> {
        Record::load(&self.buffer[self.at..]).expect("a whole record")
    }

    /// Passes over `bytes`, and returns whether a record follows.
    #[inline]
    pub fn advance(&mut self, bytes: usize) -> Result<bool> {
        self.at += bytes;
        while let Err(needed) = Record::load(&self.buffer[self.at..]) {
            if self.rest.bytes() == 0 {
                self.buffer = Vec::new();
                return Ok(false);
            }
            self.buffer.drain(..std::mem::take(&mut self.at));
            let kept = self.buffer.len();
            let more = (needed.max(self.read_bytes) - kept).min(self.rest.bytes() as usize);
            self.buffer.resize(kept + more, 0);
            self.rest
                .file
                .read_exact_at(&mut self.buffer[kept..], self.rest.start)
                .with_context(spill_failed)?;
            self.rest.start += more as u64;
        }
        Ok(true)
    }
}
