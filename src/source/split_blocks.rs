//! A mapper's input in blocks of many rows.
//!
//! With `stream.map.input=rawbytes` and a record delimiter that is the end of an occasional
//! row, Hadoop's JVM handles one record where it would handle hundreds. It removes that
//! delimiter, and this puts it back.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use xxhash_rust::xxh3::xxh3_64;

use crate::format::seqfile::Writable;
use crate::fs::{Location, list};
use crate::streaming::{Conf, Lines, TaskEnv};

/// The setting by which `mrjoin` spares each task from asking for its file's size.
pub const SIZES: &str = "stream.mrjoin.input.sizes";

const OTHER_SIZE: &str =
    "the task's file has not the size that the job was told, or is too small to be read in blocks";

/// `None` if two files cannot be told apart by their names, or if they are too many.
pub fn encode_sizes<'a>(files: impl Iterator<Item = (&'a Location, u64)>) -> Option<String> {
    let mut entries: Vec<_> = files.map(|(file, size)| (name_of(file), size)).collect();
    entries.sort();
    let is_clear = entries.len() <= 2000
        && entries.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1);
    is_clear.then(|| {
        entries.iter().map(|(name, size)| format!("{name}:{size}")).collect::<Vec<_>>().join(",")
    })
}

/// The client and a task spell a path differently, but agree on its end.
fn name_of(file: &Location) -> String {
    format!("{:08x}", xxh3_64(file.file_name()) as u32)
}

pub struct BlockInput<R> {
    records: Lines<R>,
    delimiter: Vec<u8>,
    /// Only a record that reaches this offset had no delimiter behind it.
    file_size: u64,
    rows: io::Cursor<Vec<u8>>,
}

impl<R: Read> BlockInput<R> {
    pub fn new(stream: R, delimiter: Vec<u8>, file_size: u64) -> Self {
        Self { records: Lines::new(stream, None), delimiter, file_size, rows: Default::default() }
    }

    pub fn of_task(stream: R, task: TaskEnv) -> Result<Self> {
        let delimiter =
            task.setting("textinputformat.record.delimiter").unwrap_or_default().into_bytes();
        ensure!(
            delimiter.iter().position(|&byte| byte == b'\n') == delimiter.len().checked_sub(1)
                && !delimiter.is_empty(),
            "stream.map.input=rawbytes needs a textinputformat.record.delimiter that is the end of a row with its newline."
        );
        let file = Location::parse(
            task.input_file().context("Hadoop has not named the task's input file")?,
        );
        ensure!(
            file.codec().is_none(),
            "{file} is compressed, and cannot be read in blocks. Drop stream.map.input and the record delimiter."
        );
        let stated = task.setting(SIZES).and_then(|sizes| {
            sizes.split(',').find_map(|entry| {
                entry.strip_prefix(&name_of(&file))?.strip_prefix(':')?.parse().ok()
            })
        });
        let file_size = stated
            .map_or_else(|| list(&file.as_pattern(), false).map(|listing| listing.bytes()), Ok)?;
        Ok(Self::new(stream, delimiter, file_size))
    }

    fn refill(&mut self) -> Result<()> {
        let mut rows = std::mem::take(&mut self.rows).into_inner();
        rows.clear();
        while rows.len() < 64 << 10 && self.records.peek_sized()?.is_some() {
            let offset = u64::from_be_bytes(
                self.records
                    .take_sized()?
                    .try_into()
                    .context("stdin does not hold offsets and rows")?,
            );
            ensure!(offset <= self.file_size, OTHER_SIZE);
            let mut scratch = [0; 8];
            let text = Writable::Text
                .content(self.records.take_sized()?, &mut scratch)
                .context("stdin does not hold offsets and rows")?;
            rows.extend_from_slice(text);
            // Hadoop has dropped a byte order mark without saying so.
            let ends =
                [0, if offset == 0 { 3 } else { 0 }].map(|mark| offset + mark + text.len() as u64);
            let is_followed = ends.map(|end| end + self.delimiter.len() as u64 <= self.file_size);
            match (ends.contains(&self.file_size), is_followed) {
                (false, [true, _]) => rows.extend(&self.delimiter),
                (true, [false, _]) if ends[0] == self.file_size || self.delimiter.len() > 3 => {}
                _ => bail!(OTHER_SIZE),
            }
        }
        self.rows = io::Cursor::new(rows);
        Ok(())
    }
}

impl<R: Read> Read for BlockInput<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rows.position() == self.rows.get_ref().len() as u64 {
            self.refill().map_err(|error| io::Error::other(format!("{error:#}")))?;
        }
        self.rows.read(buffer)
    }
}
