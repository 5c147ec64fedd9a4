//! Writes SequenceFiles and MapFiles.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};

use super::header::{Compression, Header, SYNC_ESCAPE};
use super::input::MAX_RECORD_BYTES;
use super::map::{DATA, INDEX};
use super::writable::{Writable, write_vlong};
use crate::base::{byte_size, excerpt};
use crate::codec::{Codec, Packer};

/// The least distance between sync marks outside block compression, as in Hadoop.
pub const SYNC_INTERVAL: u64 = 100 << 10;
/// Hadoop's default number of records between two entries of a MapFile's index.
pub const DEFAULT_INDEX_INTERVAL: u64 = 128;

const WRITE_BYTES: usize = 256 << 10;

/// Writes one SequenceFile. It must be ended with [`Writer::finish`].
pub struct Writer<W> {
    header: Header,
    out: W,
    pending: Vec<u8>,
    written: u64,
    last_sync: u64,
    packer: Packer,
    packed: Vec<u8>,
    /// The key lengths, keys, value lengths and values of the current block.
    parts: [Vec<u8>; 4],
    block_records: i64,
    /// The uncompressed size at which a block ends. A lookup decompresses a whole block, so the
    /// default is an eighth of Hadoop's.
    pub block_bytes: usize,
}

impl<W: Write> Writer<W> {
    /// Starts a file with `header`.
    pub fn new(header: Header, out: W) -> Self {
        let mut pending = Vec::new();
        header.write(&mut pending);
        let packer = Packer::new(header.compression.codec().unwrap_or(Codec::Zlib));
        let (packed, parts) = Default::default();
        Self {
            header,
            out,
            pending,
            written: 0,
            last_sync: 0,
            packer,
            packed,
            parts,
            block_records: 0,
            block_bytes: 128 << 10,
        }
    }

    /// Where a reader finds the next record, or the block that it will be in.
    #[inline]
    pub fn position(&self) -> u64 {
        self.written + self.pending.len() as u64
    }

    /// Adds a record, given as the contents of its key and value.
    #[inline]
    pub fn append(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        // Half of the readers' limit leaves room for a codec to grow its input.
        const MOST: usize = MAX_RECORD_BYTES / 2;
        ensure!(
            key.len() + value.len() <= MOST,
            "the record {} is past the limit of {}",
            excerpt(key),
            byte_size(MOST as u64)
        );
        let [key_kind, value_kind] = self.header.kinds;
        let [key_lengths, keys, value_lengths, values] = &mut self.parts;
        if let Compression::Block(_) = self.header.compression {
            write_vlong(key_kind.serialised_len(key) as i64, key_lengths);
            key_kind.serialise(key, keys);
            write_vlong(value_kind.serialised_len(value) as i64, value_lengths);
            value_kind.serialise(value, values);
            self.block_records += 1;
            if keys.len() + values.len() + key_lengths.len() >= self.block_bytes {
                self.end_block()?;
            }
        } else {
            values.clear();
            value_kind.serialise(value, values);
            if self.header.compression != Compression::None {
                self.packer.pack(values, &mut self.packed)?;
                std::mem::swap(values, &mut self.packed);
            }
            if self.position() >= self.last_sync + SYNC_INTERVAL {
                self.write_sync();
            }
            let (key_len, value) = (key_kind.serialised_len(key) as u64, &self.parts[3]);
            self.pending.extend(((key_len + value.len() as u64) << 32 | key_len).to_be_bytes());
            key_kind.serialise(key, &mut self.pending);
            self.pending.extend_from_slice(value);
        }
        if self.pending.len() >= WRITE_BYTES { self.flush() } else { Ok(()) }
    }

    fn write_sync(&mut self) {
        self.pending.extend(SYNC_ESCAPE.iter().chain(&self.header.sync));
        self.last_sync = self.position();
    }

    fn end_block(&mut self) -> Result<()> {
        self.write_sync();
        write_vlong(std::mem::take(&mut self.block_records), &mut self.pending);
        for part in &mut self.parts {
            self.packer.pack(part, &mut self.packed)?;
            Writable::Text.serialise(&self.packed, &mut self.pending);
            part.clear();
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.out.write_all(&self.pending)?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }

    /// Writes the last block and whatever is buffered, and returns the output.
    pub fn finish(mut self) -> Result<W> {
        if self.block_records > 0 {
            self.end_block()?;
        }
        self.flush().map(|()| self.out)
    }
}

/// Writes a MapFile's index, choosing the same entries as Hadoop.
pub struct IndexWriter {
    index: Writer<File>,
    interval: u64,
    since_entry: u64,
    last_position: u64,
    last_key: Vec<u8>,
}

impl IndexWriter {
    /// Starts an index, with an entry every `interval` records, for a file with the header `data`.
    pub fn new(data: &Header, interval: u64, out: File) -> Self {
        let header = Header::new([data.kinds[0], Writable::Long], Compression::Block(Codec::Zlib));
        Self {
            index: Writer::new(header, out),
            interval,
            since_entry: interval,
            last_position: 0,
            last_key: Vec::new(),
        }
    }

    /// Takes each record's key and offset in turn, and adds an entry when one is due. Fails if the
    /// keys descend.
    #[inline]
    pub fn note(&mut self, key: &[u8], position: u64) -> Result<()> {
        ensure!(
            self.last_key.as_slice() <= key,
            "a MapFile's keys must be in order, but {} comes after {}",
            self.show(key),
            self.show(&self.last_key)
        );
        key.clone_into(&mut self.last_key);
        if self.since_entry >= self.interval && position > self.last_position {
            self.index.append(key, &Writable::content_of(position as i64))?;
            (self.since_entry, self.last_position) = (0, position);
        }
        self.since_entry += 1;
        Ok(())
    }

    fn show(&self, key: &[u8]) -> String {
        self.index.header.kinds[0].show(key)
    }

    /// Writes the rest of the index.
    pub fn finish(self) -> Result<()> {
        self.index.finish().map(drop)
    }
}

/// Writes a MapFile's data and index together.
pub struct MapWriter {
    /// The data file's writer, exposed so that its block size can be set.
    pub data: Writer<File>,
    index: IndexWriter,
}

impl MapWriter {
    /// Creates both files in `folder`, which must exist and be empty.
    pub fn create(folder: &Path, header: Header, interval: u64) -> Result<Self> {
        let index = IndexWriter::new(&header, interval, File::create_new(folder.join(INDEX))?);
        Ok(Self { data: Writer::new(header, File::create_new(folder.join(DATA))?), index })
    }

    /// Adds a record. Fails if its key is less than the one before.
    #[inline]
    pub fn append(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.index.note(key, self.data.position())?;
        self.data.append(key, value)
    }

    /// Writes the rest of both files.
    pub fn finish(self) -> Result<()> {
        self.data.finish()?;
        self.index.finish()
    }
}
