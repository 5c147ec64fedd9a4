//! Which bucket a row goes to. It depends on the input alone, so a retried task routes as
//! its first attempt did.
//!
//! Every key has a *home* bucket, by its hash and in a sorted join also by its range.
//!
//! The rows of a hot key are spread: those of the side on
//! which it is hot go to the *guest* bucket of any one reducer, and those of the other side
//! are copied to all of them. Each mapper still sends its first such row home, and the copied
//! side goes there too. So the home alone can tell whether the copied rows have a match.

use xxhash_rust::xxh3::xxh3_64;

use crate::base::{Piece, Side};
use crate::join::{JoinSpec, JoinType};

#[inline(always)]
pub(super) fn hash_of(key: &[u8]) -> u64 {
    xxh3_64(key)
}

#[inline(always)]
pub(super) fn bucket_of_hash(hash: u64, buckets: usize) -> usize {
    (((hash >> 32) * buckets as u64) >> 32) as usize
}

/// The part that `mrjoin prepare` puts a key in.
pub fn bucket_of(key: &[u8], buckets: usize) -> usize {
    bucket_of_hash(hash_of(key), buckets)
}

#[derive(Clone, Debug)]
pub struct Routes {
    pub reducers: usize,
    /// A multiple of `reducers`. Behind them come two guest buckets for each reducer.
    pub(super) primary_buckets: usize,
    /// The hashes of the hot keys, ascending, with the side on which each is hot.
    pub(super) hot: Vec<(u64, Side)>,
    /// Whether each reducer writes its rows in the order of their keys.
    pub(super) sorted: bool,
    /// Ascending keys that cut a sorted reducer's rows into ranges, a bucket for each.
    bounds: Vec<Vec<u8>>,
    /// The start of each, as a number that compares in one step.
    starts: Vec<u128>,
}

impl Routes {
    /// `hot_keys` that the join cannot spread are routed like any other.
    pub fn new(
        spec: &JoinSpec,
        reducers: usize,
        buckets_wanted: usize,
        hot_keys: &[Vec<Vec<u8>>; 2],
        sorted: bool,
    ) -> Self {
        let spreads = |side: &Side| !sorted && Self::can_spread(spec, *side);
        let keys_of = |side: Side| hot_keys[side].iter().map(move |key| (hash_of(key), side));
        let mut hot: Vec<_> = Side::BOTH.into_iter().filter(spreads).flat_map(keys_of).collect();
        hot.sort_by_key(|&(hash, _)| hash);
        hot.dedup_by_key(|(hash, _)| *hash);
        let primary_buckets =
            reducers * if sorted { 1 } else { buckets_wanted.div_ceil(reducers).max(1) };
        Self { reducers, primary_buckets, hot, sorted, bounds: Vec::new(), starts: Vec::new() }
    }

    /// Cuts sorted rows into about `homes_wanted` buckets, at some of `keys`, which ascend.
    /// Those are sorted side by side, and each within a core's cache.
    pub(super) fn with_ranges(mut self, keys: &[Vec<u8>], buckets_wanted: usize) -> Self {
        let step = (keys.len() * self.reducers).div_ceil(buckets_wanted).max(1);
        for key in keys.iter().skip(step).step_by(step).filter(|_| self.sorted) {
            self.starts.push(Piece::new(key).word().swap_bytes());
            self.bounds.push(key.clone());
            self.primary_buckets += self.reducers;
        }
        self
    }

    /// `hash` is the key's, or for a missing key any number.
    #[inline(always)]
    pub(super) fn primary_bucket(&self, key: Piece, hash: u64) -> usize {
        if self.bounds.is_empty() {
            return bucket_of_hash(hash, self.primary_buckets);
        }
        let start = key.word().swap_bytes();
        let mut range = self.starts.partition_point(|&own| own < start);
        if self.starts.get(range) == Some(&start) {
            range += self.bounds[range..].partition_point(|bound| bound.as_slice() < key.bytes());
        }
        range * self.reducers + bucket_of_hash(hash, self.reducers)
    }

    /// Copies of left rows would be written again by a filter, and spread right rows hide repeats.
    pub fn can_spread(spec: &JoinSpec, side: Side) -> bool {
        side == Side::Left || !(spec.kind.is_filter() || spec.unique)
    }

    /// Whether unmatched left rows may be dropped before they move.
    pub fn can_filter(kind: JoinType) -> bool {
        !kind.keeps_unmatched(Side::Left)
    }

    pub(super) fn buckets(&self) -> usize {
        self.primary_buckets + 2 * self.reducers
    }

    pub(super) fn reducer_of(&self, bucket: usize) -> usize {
        bucket % self.reducers
    }

    pub(super) fn skew_bucket(&self, hot_side: Side, reducer: usize) -> usize {
        self.primary_buckets + hot_side as usize * self.reducers + reducer
    }

    /// The side whose rows in `bucket` are copies, if it is a guest bucket.
    pub(super) fn copied_side(&self, bucket: usize) -> Option<Side> {
        bucket
            .checked_sub(self.primary_buckets)
            .map(|number| Side::BOTH[number / self.reducers].other())
    }
}
