//! Which reducer Hadoop sends a key to.

use anyhow::{Result, bail};

use super::conf::{Conf, class_name, java_string};
use super::key_fields::{KeyFields, KeyRange};
use crate::base::printable;

/// A job's rule for assigning text keys to reducers.
#[derive(Clone, Debug)]
pub enum Partitioner {
    /// HashPartitioner, which hashes the whole key.
    Hash,
    /// KeyFieldBasedPartitioner, which hashes the `-k` ranges.
    KeyFieldBased(KeyFields),
}

/// Java's `31 * hash + byte` over signed bytes. With the seed 1, it is `Text.hashCode`.
#[inline]
pub fn java_hash(seed: i32, bytes: &[u8]) -> i32 {
    bytes.iter().fold(seed, |hash, &byte| hash.wrapping_mul(31).wrapping_add(i32::from(byte as i8)))
}

/// The partition of a hash code: its low 31 bits modulo `partitions`.
#[inline]
pub fn partition_of(hash: i32, partitions: usize) -> usize {
    ((hash & i32::MAX) as u32 % partitions as u32) as usize
}

impl Partitioner {
    /// The partitioner that `conf` names. Fails on any other Java class.
    pub fn of(conf: &dyn Conf) -> Result<Self> {
        match conf.setting("mapred.partitioner.class").as_deref().map(class_name) {
            None | Some("HashPartitioner") => Ok(Self::Hash),
            Some("KeyFieldBasedPartitioner") => {
                let mut fields = KeyFields::of(conf, "mapreduce.partition.keypartitioner.options")?;
                if let Some(count) = conf.number("num.key.fields.for.partition") {
                    fields.ranges = Vec::from_iter(
                        (count > 0).then_some(KeyRange { end: (count, 0), ..KeyRange::WHOLE }),
                    );
                }
                Ok(Self::KeyFieldBased(fields))
            }
            Some(other) => bail!(
                "-partitioner {} is not supported; use HashPartitioner or KeyFieldBasedPartitioner",
                printable(other.as_bytes())
            ),
        }
    }

    /// The number of the reducer, out of `partitions`, that gets `key`.
    #[inline]
    pub fn partition(&self, key: &[u8], partitions: usize) -> usize {
        let hash = match self {
            Self::Hash => java_hash(1, key),
            Self::KeyFieldBased(fields) => {
                // The key passes through a Java string on its way.
                let text = java_string(key);
                if fields.ranges.is_empty() {
                    text.encode_utf16()
                        .fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
                } else {
                    let parts = fields
                        .ranges
                        .iter()
                        .filter_map(|range| fields.locate(range, text.as_bytes()));
                    parts.fold(0, |hash, part| java_hash(hash, &text.as_bytes()[part]))
                }
            }
        };
        partition_of(hash, partitions)
    }
}
