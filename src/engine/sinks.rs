//! The sinks of a local run.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::Buffer;
use crate::join::Sink;
use crate::schema::Schema;
use crate::streaming::{SUCCESS, part_name};

/// Writes rows to one file or to stdout, under their header.
pub struct StreamSink<W> {
    write: W,
    wants_header: bool,
}

impl<W: FnMut(&[u8]) -> Result<()> + Send> StreamSink<W> {
    /// A sink that calls `write`.
    pub fn new(write: W, wants_header: bool) -> Self {
        Self { write, wants_header }
    }
}

impl<W: FnMut(&[u8]) -> Result<()> + Send> Sink for StreamSink<W> {
    fn start(&mut self, schema: &Schema) -> Result<()> {
        if std::mem::take(&mut self.wants_header) {
            (self.write)(&schema.header_line())
        } else {
            Ok(())
        }
    }

    fn write(&mut self, rows: &mut Buffer) -> Result<()> {
        (self.write)(rows.bytes()).map(|()| rows.clear())
    }
}

/// What a message says of an output that cannot be written.
pub const UNWRITABLE: &str = "cannot write the output; make room or write it elsewhere";

/// Writes rows to the parts of a new folder, as a job would.
pub struct PartSink {
    folder: PathBuf,
    /// The part that rows go to, and its file once it has any.
    part: usize,
    file: Option<File>,
}

impl PartSink {
    /// Makes `folder` with this many empty parts and its mark of success.
    pub fn new(folder: &Path, parts: usize) -> Result<Self> {
        fs::create_dir(folder).context(UNWRITABLE)?;
        for name in (0..parts).map(part_name).chain([SUCCESS.into()]) {
            File::create_new(folder.join(name)).context(UNWRITABLE)?;
        }
        Ok(Self { folder: folder.into(), part: 0, file: None })
    }
}

impl Sink for PartSink {
    fn select_part(&mut self, part: usize) {
        if part != self.part {
            (self.part, self.file) = (part, None);
        }
    }

    fn write(&mut self, rows: &mut Buffer) -> Result<()> {
        let open = || File::options().append(true).open(self.folder.join(part_name(self.part)));
        let file = self.file.take().map_or_else(open, Ok).context(UNWRITABLE)?;
        self.file.insert(file).write_all(rows.bytes()).context(UNWRITABLE)?;
        rows.clear();
        Ok(())
    }
}
