//! A block of a block-compressed file, and a cache of such blocks.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, ensure};

use super::input::{Input, MAX_RECORD_BYTES, too_long};
use super::writable::{Writable, take_vlong};
use crate::base::lock;
use crate::codec::Unpacker;

const MAX_BLOCK_RECORDS: usize = 1 << 24;

/// A block in memory. It is stored as a record count and four compressed parts: key lengths, keys,
/// value lengths and values.
pub struct Block {
    /// The keys' contents, one after another.
    keys: Vec<u8>,
    /// Where each key starts, and where the last one ends.
    key_bounds: Vec<u32>,
    /// Whether no key is less than the one before it.
    pub is_sorted: bool,
    value_bounds: Vec<u32>,
    packed_values: Vec<u8>,
    /// The values, which are decompressed only when the first one is wanted.
    values: OnceLock<Vec<u8>>,
    /// Where the block ends in its file.
    pub end: u64,
}

impl Block {
    /// Reads what follows a block's sync mark.
    pub fn read(
        input: &mut Input<impl Read>,
        key_kind: Writable,
        unpacker: &mut Unpacker,
    ) -> Result<Self> {
        let count = input.length()?;
        ensure!(
            count <= MAX_BLOCK_RECORDS,
            "a block is damaged, or has more than the limit of {MAX_BLOCK_RECORDS} records"
        );
        let stored_bounds = bounds(input.sized()?, count, unpacker)?;
        let stored_keys = unpack_exactly(input.sized()?, &stored_bounds, unpacker)?;
        let (mut keys, mut key_bounds) = (Vec::with_capacity(stored_keys.len()), vec![0]);
        for record in 0..count {
            keys.extend_from_slice(
                key_kind
                    .content(item(&stored_keys, &stored_bounds, record), &mut [0; 8])
                    .context("a key in this block is damaged")?,
            );
            key_bounds.push(keys.len() as u32);
        }
        let is_sorted = (0..count).map(|record| item(&keys, &key_bounds, record)).is_sorted();
        let value_bounds = bounds(input.sized()?, count, unpacker)?;
        let packed_values = input.sized()?.to_vec();
        Ok(Self {
            keys,
            key_bounds,
            is_sorted,
            value_bounds,
            packed_values,
            values: OnceLock::new(),
            end: input.offset,
        })
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.key_bounds.len() - 1
    }

    /// The content of a record's key.
    #[inline]
    pub fn key(&self, record: usize) -> &[u8] {
        item(&self.keys, &self.key_bounds, record)
    }

    /// The first record from `from` on whose key is not below `key`, or else the last.
    pub fn search(&self, from: usize, key: &[u8]) -> usize {
        let (mut low, mut high) = (from, self.len() - 1);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.key(middle) < key { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// A record's value in its serialised form. The first call decompresses all the values.
    #[inline]
    pub fn value(&self, record: usize, unpacker: &mut Unpacker) -> Result<&[u8]> {
        let values = match self.values.get() {
            Some(values) => values,
            None => {
                let values = unpack_exactly(&self.packed_values, &self.value_bounds, unpacker)?;
                self.values.get_or_init(|| values)
            }
        };
        Ok(item(values, &self.value_bounds, record))
    }

    /// The memory that the block takes once its values are decompressed.
    fn bytes(&self) -> usize {
        self.keys.len()
            + 8 * self.len()
            + self.packed_values.len()
            + self.value_bounds[self.len()] as usize
    }
}

#[inline(always)]
fn item<'a>(bytes: &'a [u8], bounds: &[u32], number: usize) -> &'a [u8] {
    &bytes[bounds[number] as usize..bounds[number + 1] as usize]
}

/// Turns `count` packed lengths into running totals from 0.
fn bounds(packed: &[u8], count: usize, unpacker: &mut Unpacker) -> Result<Vec<u32>> {
    let mut lengths = Vec::new();
    unpacker.unpack(packed, 5 * count, &mut lengths).context("a block's lengths are damaged")?;
    let (mut lengths, mut bounds, mut total) = (lengths.as_slice(), vec![0], 0usize);
    for _ in 0..count {
        let len = take_vlong(&mut lengths).and_then(|len| usize::try_from(len).ok());
        total = total.saturating_add(len.context("a block's lengths are damaged")?);
        ensure!(total <= MAX_RECORD_BYTES, too_long());
        bounds.push(total as u32);
    }
    ensure!(lengths.is_empty(), "a block has more lengths than records");
    Ok(bounds)
}

fn unpack_exactly(packed: &[u8], bounds: &[u32], unpacker: &mut Unpacker) -> Result<Vec<u8>> {
    let (len, mut plain) = (bounds[bounds.len() - 1] as usize, Vec::new());
    // Java writes nothing at all for no bytes in some codecs.
    if len > 0 {
        unpacker.unpack(packed, len, &mut plain).context("a block is damaged")?;
    }
    ensure!(plain.len() == len, "a block is shorter than its lengths say");
    plain.shrink_to_fit();
    Ok(plain)
}

/// A cache that keeps the first blocks that fit and never evicts.
///
/// Batches of sorted keys sweep a file from start to end, so a policy that evicts would miss every
/// time.
pub struct BlockCache(Mutex<Cached>);

struct Cached {
    /// The blocks, by file number and offset.
    blocks: HashMap<(usize, u64), Arc<Block>>,
    room: usize,
}

impl BlockCache {
    /// An empty cache for `room` bytes of blocks.
    pub fn new(room: usize) -> Self {
        Self(Mutex::new(Cached { blocks: HashMap::new(), room }))
    }

    /// The block at a file number and offset, if it is cached.
    pub fn get(&self, place: (usize, u64)) -> Option<Arc<Block>> {
        lock(&self.0).blocks.get(&place).cloned()
    }

    /// Caches `block` under its file number and offset, unless the cache is too full.
    pub fn insert_if_room(&self, place: (usize, u64), block: &Arc<Block>) {
        let cached = &mut lock(&self.0);
        if block.bytes() <= cached.room && cached.blocks.insert(place, block.clone()).is_none() {
            cached.room -= block.bytes();
        }
    }
}
