//! A Bloom filter of the right side's keys, so that left rows without a match need not move.
//!
//! Each key sets four bits of one 64-bit word, which makes a test one memory access.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context as _, Result};

use super::routes::hash_of;
use crate::base::{Side, ordered};
use crate::join::{Batch, BatchDecoder, Context, JoinSpec};
use crate::source::Source;

/// The start of a stored filter, with the format's version. The words follow, little-endian.
const MAGIC: &[u8; 16] = b"mrjoin-bloom/1\n\0";
/// The bits for each key. With these, about one absent key in 200 passes.
const BITS_PER_KEY: u64 = 16;
const MOST_BYTES: u64 = 128 << 20;

/// A set of key hashes that may hold too many, but never too few. Threads can fill it together.
pub struct Bloom(Vec<AtomicU64>);

impl Bloom {
    /// An empty filter for about this many `keys`. With more keys it lets more rows pass, and loses
    /// none.
    pub fn new(keys: u64) -> Self {
        Self((0..Self::bytes_for(keys) / 8).map(|_| AtomicU64::new(0)).collect())
    }

    /// The size in bytes of a filter for this many `keys`.
    pub fn bytes_for(keys: u64) -> u64 {
        (keys.saturating_mul(BITS_PER_KEY) / 8).clamp(1 << 10, MOST_BYTES)
    }

    /// Reads all of the right side into a filter that is sized for `keys`.
    pub fn of_side(
        source: &mut dyn Source,
        keys: u64,
        spec: &JoinSpec,
        context: &Context,
    ) -> Result<Self> {
        let decoder = BatchDecoder::of_keys(spec, Side::Right, source.schema(), context)?;
        let filter = Self::new(keys);
        let insert =
            |batch: &mut Batch, block: &mut _, (): &mut (), _: &mut ordered::Deliver<()>| {
                decoder.decode(block, batch)?;
                batch.keys().iter().for_each(|key| filter.insert(hash_of(key.bytes())));
                Ok(())
            };
        ordered::run(context.threads, |block| source.next_block(block), insert, |()| Ok(()))?;
        Ok(filter)
    }

    /// The word for `hash`, and the bits in it.
    #[inline(always)]
    fn locate(&self, hash: u64) -> (&AtomicU64, u64) {
        let word = &self.0[(((hash >> 32) * self.0.len() as u64) >> 32) as usize];
        (word, [0, 6, 12, 18].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63)))
    }

    /// Adds the key that has this `hash`.
    #[inline(always)]
    pub(super) fn insert(&self, hash: u64) {
        let (word, bits) = self.locate(hash);
        word.fetch_or(bits, Relaxed);
    }

    /// Returns false only if no key with this `hash` was added.
    #[inline(always)]
    pub(super) fn may_contain(&self, hash: u64) -> bool {
        let (word, bits) = self.locate(hash);
        word.load(Relaxed) & bits == bits
    }

    /// The stored form. It ends in a hash of the words, since a filter that has lost bits would
    /// lose rows.
    pub fn to_bytes(&self) -> Vec<u8> {
        let words: Vec<u8> =
            self.0.iter().flat_map(|word| word.load(Relaxed).to_le_bytes()).collect();
        [MAGIC, &words[..], &hash_of(&words).to_le_bytes()].concat()
    }

    /// Reads what [`Bloom::to_bytes`] wrote. Fails if it is damaged.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let whole = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_last_chunk);
        let whole = whole
            .filter(|(words, hash)| words.len() >= 8 && hash_of(words).to_le_bytes() == **hash);
        let (words, _) = whole.context("it is not a whole filter in version 1 of the format; make it again with `mrjoin bloom`")?;
        Ok(Self(words.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word).into()).collect()))
    }
}
