//! Reads a SequenceFile, one record at a time.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::block::{Block, BlockCache};
use super::header::{Compression, Header, SYNC_BYTES, SYNC_ESCAPE};
use super::input::{Input, MAX_RECORD_BYTES, too_long};
use crate::base::printable_path;
use crate::codec::{Codec, Unpacker};
use crate::streaming::Lines;

/// A cursor over a SequenceFile's records. It starts before the first one.
pub struct Reader<R> {
    /// The file's header, which is read when the reader is made.
    pub header: Header,
    name: String,
    input: Input<R>,
    /// The offset at which the first record starts.
    pub(super) first_record: u64,
    /// Where the current record, or its block, starts, counting a sync mark before it.
    position: u64,
    follows_sync: bool,
    /// The content of the current key.
    key: Vec<u8>,
    /// The stored length of the current value, which is next in `input`. It is 0 within a block.
    value_len: usize,
    /// Under block compression, the current block and the current record's number in it.
    block: Option<(Arc<Block>, usize)>,
    unpacker: Unpacker,
    unpacked: Vec<u8>,
    number: [u8; 8],
    /// Whether a key that is less than the one before it is an error, as in a MapFile.
    pub(super) expects_order: bool,
}

impl Reader<File> {
    /// Opens a local file and reads its header.
    pub fn open(path: &Path) -> Result<Self> {
        let name = printable_path(path);
        Self::new(&name, File::open(path).with_context(|| format!("cannot open {name}"))?)
    }
}

impl<R: Read> Reader<R> {
    /// Reads the header from `stream`. Messages call the stream `name`.
    pub fn new(name: &str, stream: R) -> Result<Self> {
        let mut input = Input { stream: Lines::new(stream, None), offset: 0 };
        let header =
            Header::read(&mut input).with_context(|| format!("{name}, offset {}", input.offset))?;
        Ok(Self {
            unpacker: Unpacker::new(header.compression.codec().unwrap_or(Codec::Zlib)),
            header,
            name: name.into(),
            first_record: input.offset,
            position: input.offset,
            input,
            follows_sync: false,
            key: Vec::new(),
            value_len: 0,
            block: None,
            unpacked: Vec::new(),
            number: [0; 8],
            expects_order: false,
        })
    }

    /// The file's name and the current offset, for a message.
    pub fn place(&self) -> String {
        format!("{}, offset {}", self.name, self.position)
    }

    /// The offset that an index has for the current record.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Whether a sync mark comes directly before the current record.
    pub fn follows_sync(&self) -> bool {
        self.follows_sync
    }

    /// The content of the current key. Unlike [`Reader::record`], this decompresses no value.
    #[inline(always)]
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// The contents of the current key and value.
    #[inline]
    pub fn record(&mut self) -> Result<(&[u8], &[u8])> {
        let place = || format!("{}, offset {}", self.name, self.position);
        let stored = match (&self.block, self.header.compression) {
            (Some((block, record)), _) => {
                block.value(*record, &mut self.unpacker).with_context(place)?
            }
            (None, Compression::None) => self.input.peek(self.value_len)?,
            (None, _) if self.value_len == 0 => &[],
            (None, _) => {
                let unpacked = self.unpacker.unpack(
                    self.input.peek(self.value_len)?,
                    MAX_RECORD_BYTES,
                    &mut self.unpacked,
                );
                unpacked.context("a value is damaged").with_context(place)?;
                &self.unpacked
            }
        };
        let value = self.header.kinds[1].content(stored, &mut self.number);
        Ok((&self.key, value.context("a value is damaged").with_context(place)?))
    }

    /// Moves to the next record. Returns false at the end.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        self.step().with_context(|| self.place())
    }

    #[inline(always)]
    fn step(&mut self) -> Result<bool> {
        self.follows_sync = false;
        if let Some((block, record)) = &mut self.block
            && *record + 1 < block.len()
        {
            *record += 1;
            block.key(*record).clone_into(&mut self.key);
            return Ok(true);
        }
        self.input.take(std::mem::take(&mut self.value_len))?;
        self.position = self.input.offset;
        loop {
            match self.input.peek(SYNC_ESCAPE.len())? {
                [] => return Ok(false),
                escape if escape == SYNC_ESCAPE => self.pass_sync()?,
                _ if !matches!(self.header.compression, Compression::Block(_)) => {
                    return self.read_record().map(|()| true);
                }
                _ if self.follows_sync => {
                    let block =
                        Block::read(&mut self.input, self.header.kinds[0], &mut self.unpacker)?;
                    if block.len() > 0 {
                        return self.enter_block(block.into()).map(|()| true);
                    }
                }
                _ => bail!("a block does not start with a sync mark: the file is damaged"),
            }
        }
    }

    #[cold]
    fn pass_sync(&mut self) -> Result<()> {
        let mark = &self.input.take(SYNC_ESCAPE.len() + SYNC_BYTES)?[SYNC_ESCAPE.len()..];
        ensure!(mark == self.header.sync, "a sync mark is wrong: the file is damaged");
        self.follows_sync = true;
        Ok(())
    }

    #[inline(always)]
    fn read_record(&mut self) -> Result<()> {
        let lengths = u64::from_be_bytes(self.input.array()?);
        let (len, key_len) = ((lengths >> 32) as usize, lengths as u32 as usize);
        if len > MAX_RECORD_BYTES || key_len > len {
            return Err(too_long());
        }
        self.input.peek_exactly(len)?;
        let key = self.header.kinds[0]
            .content(self.input.take(key_len)?, &mut self.number)
            .context("a key is damaged")?;
        ensure!(!self.expects_order || self.key.as_slice() <= key, OUT_OF_ORDER);
        key.clone_into(&mut self.key);
        self.value_len = len - key_len;
        Ok(())
    }

    fn enter_block(&mut self, block: Arc<Block>) -> Result<()> {
        ensure!(
            !self.expects_order || (block.is_sorted && self.key.as_slice() <= block.key(0)),
            OUT_OF_ORDER
        );
        block.key(0).clone_into(&mut self.key);
        self.block = Some((block, 0));
        Ok(())
    }

    /// Within a sorted block, moves to the first key that is not below `key`, or else to the last.
    #[inline]
    pub(super) fn skip_in_block(&mut self, key: &[u8]) {
        if let Some((block, record)) = &mut self.block {
            *record = block.search(*record, key);
            block.key(*record).clone_into(&mut self.key);
        }
    }
}

const OUT_OF_ORDER: &str = "the keys are out of order: the file is damaged, or was sorted by a comparator of its own, and cannot be searched";

impl<R: Read + Seek> Reader<R> {
    /// Makes the next [`Reader::advance`] read the record at `offset`. `wanted` is about how many
    /// bytes the caller will read from there.
    pub(super) fn seek(&mut self, offset: u64, wanted: usize) -> Result<()> {
        match offset
            .checked_sub(self.input.offset)
            .filter(|&ahead| ahead <= self.input.stream.buffered() as u64)
        {
            Some(ahead) => drop(self.input.take(ahead as usize)?),
            None => {
                self.input.offset =
                    self.input.stream.restart(wanted).seek(SeekFrom::Start(offset))?
            }
        }
        (self.position, self.value_len, self.block) = (offset, 0, None);
        self.key.clear();
        Ok(())
    }

    /// Like [`Reader::advance`], but takes blocks from `cache`, where this is file number `file`.
    #[inline]
    pub(super) fn advance_cached(&mut self, cache: &BlockCache, file: usize) -> Result<bool> {
        let needs_block =
            self.block.as_ref().is_none_or(|(block, record)| record + 1 == block.len());
        if !needs_block || !matches!(self.header.compression, Compression::Block(_)) {
            return self.advance();
        }
        let start = self.input.offset;
        let Some(block) = cache.get((file, start)) else {
            let found = self.advance()?;
            self.block
                .iter()
                .filter(|_| found)
                .for_each(|(block, _)| cache.insert_if_room((file, start), block));
            return Ok(found);
        };
        let last_key = std::mem::take(&mut self.key);
        self.seek(block.end, 64 << 10)?;
        (self.position, self.key) = (start, last_key);
        self.enter_block(block).with_context(|| self.place()).map(|()| true)
    }

    /// Goes to the first sync mark from `offset` on, as a task does at the start of its split.
    pub fn seek_sync(&mut self, offset: u64) -> Result<()> {
        const WINDOW: usize = 64 << 10;
        if offset <= self.first_record {
            return Ok(());
        }
        let mark = [&SYNC_ESCAPE[..], &self.header.sync].concat();
        self.seek(offset, WINDOW)?;
        loop {
            let window = self.input.peek(WINDOW)?;
            let found = memchr::memmem::find(window, &mark)
                .or((window.len() < WINDOW).then_some(window.len()));
            self.input.take(found.unwrap_or(WINDOW - mark.len()))?;
            if found.is_some() {
                return Ok(());
            }
        }
    }
}
