//! The shuffle: each record's partition, the order of equal keys, and the runs for each reducer.

use std::cmp::Ordering;
use std::sync::Mutex;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::config::JobConfig;
use crate::base::lock;
use crate::sort::{Order, Prefix, Run};
use crate::streaming::partitioner::partition_of;
use crate::streaming::{Comparator, Partitioner};

impl Order for Comparator {
    #[inline]
    fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        Comparator::compare(self, a, b)
    }

    #[inline]
    fn prefix(&self, key: &[u8]) -> Prefix {
        match self {
            Self::Bytes => Prefix::of_key(key),
            Self::KeyFieldBased(fields) if fields.ranges[0].numeric => Prefix::UNKNOWN,
            Self::KeyFieldBased(fields) => {
                let first = &fields.ranges[0];
                Prefix::of_part(&key[fields.locate(first, key).unwrap_or(0..0)], first.reverse)
            }
        }
    }

    /// Hadoop's numeric order is inconsistent once keys have leading zeros or stray characters.
    fn is_total(&self) -> bool {
        !matches!(self, Self::KeyFieldBased(fields) if fields.ranges.iter().any(|range| range.numeric))
    }
}

/// The number of the reducer that gets a map output key.
#[inline]
pub fn partition(config: &JobConfig, key: &[u8]) -> usize {
    match &config.partitioner {
        _ if config.reducers == 1 => 0,
        Partitioner::Hash => partition_of(config.mapper.output_kinds[0].hash(key), config.reducers),
        by_fields => by_fields.partition(key, config.reducers),
    }
}

/// The sequence number that orders a mapper's `number`th record among those with an equal key.
///
/// Hadoop promises no order, and keeping the input's would hide a missing secondary sort. So this
/// scrambles the records, the same way on every run and with any budget. Like Hadoop, it reverses a
/// mapper's first twelve, which catches even a test with two rows.
#[inline]
pub fn sequence_number(config: &JobConfig, mapper: usize, number: u64, key: &[u8]) -> u64 {
    const REVERSED: u64 = 12;
    // Which mapper comes first varies with the key, where equal keys have equal bytes.
    let key = if matches!(config.comparator, Comparator::Bytes) { key } else { b"" };
    match number {
        ..REVERSED => xxh3_64_with_seed(key, mapper as u64) & !0xf | (REVERSED - number),
        _ => xxh3_64_with_seed(&number.to_le_bytes(), mapper as u64),
    }
}

/// The sorted runs that wait for each reducer, with the numbers of the mappers that wrote them.
pub struct Shuffle(Vec<Mutex<Vec<(usize, Run)>>>);

impl Shuffle {
    /// A shuffle without any runs yet.
    pub fn new(reducers: usize) -> Self {
        Self((0..reducers).map(|_| Mutex::default()).collect())
    }

    /// Hands a mapper's run to a reducer.
    pub fn add(&self, reducer: usize, mapper: usize, run: Run) {
        lock(&self.0[reducer]).push((mapper, run));
    }

    /// Removes a reducer's runs. Their order does not depend on which mapper finished first.
    pub fn take(&self, reducer: usize) -> Vec<Run> {
        let mut runs = std::mem::take(&mut *lock(&self.0[reducer]));
        runs.sort_by_key(|(mapper, _)| *mapper);
        runs.into_iter().map(|(_, run)| run).collect()
    }
}
