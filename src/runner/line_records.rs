//! Reads the lines of one split, as Hadoop's LineRecordReader does.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use anyhow::{Context, Result, bail};

use super::split::FileSplit;
use crate::base::printable_path;
use crate::codec::Codec;
use crate::format::text::BOM;
use crate::streaming::Lines;

/// The settings of the input formats that read lines.
#[derive(Clone, Debug)]
pub struct LineFormat {
    /// The record delimiter. Without one, LF, CRLF and CR each end a line.
    pub delimiter: Option<Vec<u8>>,
    /// The byte between a line's key and its value, where lines are read as pairs.
    pub separator: u8,
    /// A line of this length or more, its ending included, is skipped.
    pub too_long: usize,
}

/// A reader of the lines that a split owns: those that start after its start and up to its end. A
/// file's first split also owns the first line.
pub struct LineRecords<'a> {
    lines: Lines<Box<dyn Read + Send>>,
    split: &'a FileSplit,
    format: &'a LineFormat,
    position: u64,
    /// The last offset at which one of its lines can start.
    last_start: u64,
}

impl<'a> LineRecords<'a> {
    /// Opens the split's file, decompressing by its suffix, and moves to the split's first line.
    pub fn open(split: &'a FileSplit, format: &'a LineFormat) -> Result<Self> {
        let delimiter = format.delimiter.as_deref();
        let open = || -> Result<Self> {
            let mut file = File::open(&split.path)?;
            file.seek(SeekFrom::Start(split.start))?;
            // A delimiter that straddles the end is invisible to the next split.
            let last_start = split.start
                + split.length
                + delimiter.map_or(0, |delimiter| delimiter.len() as u64 - 1);
            let (stream, last_start): (Box<dyn Read + Send>, _) = match Codec::of_path(&split.path)
            {
                Some(codec) if split.start > 0 => bail!("a {} file cannot be split", codec.name()),
                Some(codec) => (codec.decoder(file)?, u64::MAX),
                None => (Box::new(file), last_start),
            };
            let mut records = Self {
                lines: Lines::new(stream, delimiter),
                split,
                format,
                position: split.start,
                last_start,
            };
            if split.start > 0 {
                records.position += records.lines.next_line()?.map_or(0, |(_, len)| len as u64);
            }
            Ok(records)
        };
        open().with_context(|| format!("cannot read {}", printable_path(&split.path)))
    }

    /// Gives `take` the next line's offset and the line. Returns false at the split's end.
    #[inline]
    pub fn next(&mut self, take: impl FnOnce(u64, &[u8]) -> Result<()>) -> Result<bool> {
        while self.position <= self.last_start {
            let offset = self.position;
            let place = || format!("{}, at byte {offset}", printable_path(&self.split.path));
            let Some((mut line, mut len)) = self.lines.next_line().with_context(place)? else {
                break;
            };
            self.position += len as u64;
            if let Some(rest) = line.strip_prefix(BOM).filter(|_| offset == 0) {
                (line, len) = (rest, len - BOM.len());
            }
            if (1..self.format.too_long).contains(&len) {
                return take(offset, line).map(|()| true);
            }
        }
        Ok(false)
    }

    /// Like `next`, but gives `take` the line cut into key and value at its first separator.
    #[inline]
    pub fn next_pair(&mut self, take: impl FnOnce(&[u8], &[u8]) -> Result<()>) -> Result<bool> {
        let separator = self.format.separator;
        self.next(|_, line| match memchr::memchr(separator, line) {
            Some(at) => take(&line[..at], &line[at + 1..]),
            None => take(line, b""),
        })
    }
}
