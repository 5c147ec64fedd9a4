//! Sorted runs on disk. Many runs share one file, so the limit on open files does not bound them.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::record::Record;
use crate::base::{spill_failed, spill_file};

const WRITE_BYTES: usize = 256 << 10;

/// A range of a spill file that holds sorted records. It keeps the file open.
#[derive(Clone, Debug)]
pub struct Run {
    file: Arc<File>,
    start: u64,
    end: u64,
    /// The stored length of its longest record, which a reader must hold whole.
    pub(super) widest: usize,
}

/// Writes runs one after another to a spill file, which is created on first use.
#[derive(Default)]
pub struct RunFile {
    file: Option<Arc<File>>,
    pending: Vec<u8>,
    run_start: u64,
    widest: usize,
    written: u64,
}

impl RunFile {
    /// Appends a record to the current run. The caller pushes records in order.
    #[inline]
    pub fn push(&mut self, record: Record) -> Result<()> {
        record.store(&mut self.pending);
        self.widest = self.widest.max(record.stored_len());
        if self.pending.len() >= WRITE_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    /// Ends the current run and returns it. The next record starts a new one.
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
    /// The run's size on disk.
    pub fn bytes(&self) -> u64 {
        self.end - self.start
    }
}

/// A buffered reader of one run.
pub(super) struct Cursor {
    /// The part of the run that has not been read yet.
    rest: Run,
    buffer: Vec<u8>,
    /// Where the current record starts in the buffer.
    at: usize,
    read_bytes: usize,
}

impl Cursor {
    /// A cursor that reads `read_bytes` at a time. `advance(0)` loads the first record.
    pub fn new(run: Run, read_bytes: usize) -> Self {
        Self { rest: run, buffer: Vec::new(), at: 0, read_bytes }
    }

    /// The current record, once [`Cursor::advance`] has found one.
    #[inline(always)]
    pub fn record(&self) -> Record<'_> {
        Record::load(&self.buffer[self.at..]).expect("a whole record")
    }

    /// Skips `bytes`, the current record's stored length, and returns whether a record follows.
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
