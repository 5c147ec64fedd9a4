//! A hash index from keys to offsets, laid out for prefetching.
//!
//! A bucket is one cache line: eight 48-bit offsets, then eight 16-bit tags. A full bucket
//! overflows into the next. Keys themselves are the caller's to store and compare.

use std::hash::{BuildHasher, Hasher};
use std::io;

use crate::base::Piece;
use crate::base::region::{Region, equal_tags, prefetch};

/// The size of a bucket, which is one cache line.
pub const BUCKET_BYTES: usize = 64;
/// Keys per bucket at which an index must grow. Beyond it, too many buckets overflow.
pub const MAX_LOAD: usize = 4;

const SLOTS: usize = 8;
const OFFSET_BYTES: usize = 6;

type Bucket = [u8; BUCKET_BYTES];

/// A key's hash, reduced to the bucket where its search starts and the tag to look for.
#[derive(Clone, Copy, Default)]
pub struct KeyHash {
    bucket: u32,
    /// The tag is the low 16 bits. It is never zero, which marks a free slot.
    tag: u32,
}

/// A position in the index that a search has found, with the tag to store there.
#[derive(Clone, Copy)]
pub struct Slot {
    bucket: usize,
    slot: usize,
    tag: u16,
}

/// An open-addressing map from keys to offsets. The offset 0 means "absent".
pub struct Index {
    lines: Region,
    buckets: u32,
    hasher: ahash::RandomState,
}

impl Index {
    /// An empty index of the smallest size, with a random hash seed.
    pub fn new() -> io::Result<Self> {
        const BUCKETS: u32 = 64;
        Ok(Self {
            lines: Region::new(BUCKETS as usize * BUCKET_BYTES)?,
            buckets: BUCKETS,
            hasher: ahash::RandomState::new(),
        })
    }

    /// Removes all keys and keeps the size.
    pub fn clear(&mut self) {
        let used = self.buckets() * BUCKET_BYTES;
        self.lines[..used].fill(0);
    }

    /// Removes all keys and grows to `buckets`. It keeps its pages, since zeroing them costs less
    /// than faulting in new ones.
    pub fn clear_and_grow(&mut self, buckets: usize) -> io::Result<()> {
        self.clear();
        self.buckets = buckets.try_into().map_err(|_| io::ErrorKind::OutOfMemory)?;
        self.lines.grow(buckets * BUCKET_BYTES)
    }

    /// The number of buckets, each of which has eight slots.
    pub fn buckets(&self) -> usize {
        self.buckets as usize
    }

    /// Hashes `key` and starts to fetch its bucket.
    #[inline(always)]
    pub fn hash_and_prefetch(&self, key: Piece) -> KeyHash {
        let mut hasher = self.hasher.build_hasher();
        if key.len() <= Piece::WORD {
            hasher.write_u128(key.word())
        } else {
            hasher.write(key.bytes())
        }
        let hash = hasher.finish();
        let bucket = ((hash >> 32) * u64::from(self.buckets)) >> 32;
        prefetch(&self.lines, bucket as usize * BUCKET_BYTES);
        KeyHash { bucket: bucket as u32, tag: hash as u32 | 0x8000 }
    }

    /// The offset that most likely belongs to the key, judged by tags alone, or 0 if the key is
    /// surely absent. `None` if the bucket is full without a match, which calls for
    /// [`Index::search`].
    #[inline(always)]
    pub fn candidate(&self, hash: KeyHash) -> Option<usize> {
        let bucket = self.bucket(hash.bucket as usize);
        let matches = slots_tagged(bucket, hash.tag as u16);
        let is_full = bucket[BUCKET_BYTES - 1] != 0;
        let first = offset(bucket, (matches | 1 << (SLOTS - 1)).trailing_zeros() as usize);
        (matches | u32::from(!is_full) != 0).then_some(std::hint::select_unpredictable(
            matches != 0,
            first,
            0,
        ))
    }

    /// The key's slot and offset, or the free slot where it belongs and 0. `is_key` says whether
    /// the key is the one at an offset.
    #[inline(always)]
    pub fn search(&self, hash: KeyHash, is_key: impl Fn(usize) -> bool) -> (Slot, usize) {
        let mut number = hash.bucket as usize;
        loop {
            let bucket = self.bucket(number);
            let first_of = |slots: u32| Slot {
                bucket: number,
                slot: slots.trailing_zeros() as usize,
                tag: hash.tag as u16,
            };
            let mut matches = slots_tagged(bucket, hash.tag as u16);
            while matches != 0 {
                let at = offset(bucket, first_of(matches).slot);
                if is_key(at) {
                    return (first_of(matches), at);
                }
                matches &= matches - 1;
            }
            if let free @ 1.. = slots_tagged(bucket, 0) {
                return (first_of(free), 0);
            }
            number = if number + 1 == self.buckets() { 0 } else { number + 1 };
        }
    }

    /// Stores `offset` in a slot that [`Index::search`] returned.
    #[inline(always)]
    pub fn set(&mut self, Slot { bucket, slot, tag }: Slot, offset: usize) {
        let bucket = &mut self.lines.as_chunks_mut::<BUCKET_BYTES>().0[bucket];
        let slot = slot % SLOTS;
        bucket[slot * OFFSET_BYTES..][..OFFSET_BYTES]
            .copy_from_slice(&(offset as u64).to_le_bytes()[..OFFSET_BYTES]);
        bucket[SLOTS * OFFSET_BYTES + 2 * slot..][..2].copy_from_slice(&tag.to_le_bytes());
    }

    #[inline(always)]
    fn bucket(&self, number: usize) -> &Bucket {
        &self.lines.as_chunks().0[number]
    }
}

#[inline(always)]
fn slots_tagged(bucket: &Bucket, tag: u16) -> u32 {
    equal_tags(bucket.last_chunk().expect("16 of 64 bytes"), tag)
}

#[inline(always)]
fn offset(bucket: &Bucket, slot: usize) -> usize {
    let eight =
        bucket[slot % SLOTS * OFFSET_BYTES..].first_chunk().expect("tags follow the offsets");
    (u64::from_le_bytes(*eight) & ((1 << (8 * OFFSET_BYTES)) - 1)) as usize
}
