//! Which reducer Hadoop sends a key to.

use anyhow::{Result, bail};

use super::conf::{Conf, class_name, java_string};
use super::key_fields::{KeyFields, KeyRange};
use crate::base::printable;

#[derive(Clone, Debug)]
pub enum Partitioner {
    Hash,
    KeyFieldBased(KeyFields),
}

/// Java's usual hash, over signed bytes.
#[inline]
pub fn java_hash(seed: i32, bytes: &[u8]) -> i32 {
    bytes.iter().fold(seed, |hash, &byte| hash.wrapping_mul(31).wrapping_add(i32::from(byte as i8)))
}

#[inline]
pub fn partition_of(hash: i32, partitions: usize) -> usize {
    ((hash & i32::MAX) as u32 % partitions as u32) as usize
}

impl Partitioner {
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
