//! Checks that no key is in two pairs of parts.
//!
//! No task sees all parts. Instead, each checks its own keys against a [`Rule`], and the rules of
//! different pairs have no key in common.

use anyhow::{Result, bail};

use crate::base::Side;
use crate::dialect::Delimiter;
use crate::join::{Batch, Fields, JoinSpec};
use crate::schema::{KeyRules, Schema};
use crate::source::{MANIFEST, TableFiles};
use crate::strategy::partitioned::bucket_of;
use crate::streaming::partitioner::{java_hash, partition_of};

/// The advice for sides whose parts do not correspond.
pub const PARTITION_ALIKE: &str =
    "Both sides must be partitioned alike: by key ranges, or as --layout says.";

/// How a side's rows were divided among its parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Partitioning {
    /// Each part holds a range of keys, and the ranges ascend.
    #[default]
    Ranges,
    /// Hadoop's HashPartitioner chose the part.
    Hash,
    /// Hadoop's KeyFieldBasedPartitioner did, which differs only in the seed.
    KeyField,
    /// `mrjoin prepare` did.
    Prepared,
}

impl Partitioning {
    /// Every partitioning, in the order of the declaration.
    pub const ALL: [Self; 4] = [Self::Ranges, Self::Hash, Self::KeyField, Self::Prepared];

    /// Its name in `--layout`.
    pub fn name(self) -> &'static str {
        ["range", "hash", "keyfield", "prepared"][self as usize]
    }

    /// Returns [`Partitioning::Prepared`] if `mrjoin prepare` wrote both sides. Fails if it
    /// prepared them for another join.
    pub fn of_manifests(
        files: [&TableFiles; 2],
        sides: &[Fields; 2],
        spec: &JoinSpec,
    ) -> Result<Option<Self>> {
        let [Some(left), Some(right)] = files.map(TableFiles::prepared) else { return Ok(None) };
        for (side, own) in [(Side::Left, left), (Side::Right, right)] {
            let problem = match own {
                _ if !own.serves(&sides[side].key, &spec.keys) => {
                    "was prepared for another key, or with other options that compare keys"
                }
                _ if own.parts != files[side].files.len() => {
                    "does not have all of the parts that it was prepared with"
                }
                _ if left.parts != right.parts => {
                    "was prepared with other --parts than the other side"
                }
                _ => continue,
            };
            bail!(
                "the {side} side {problem}, says its {MANIFEST}. Run `mrjoin prepare` on it with this join's options."
            );
        }
        Ok(Some(Self::Prepared))
    }

    /// The rule for part `number` of `count`. For ranges it allows any key, since their bounds are
    /// the neighbouring parts' keys.
    pub fn rule(self, number: usize, count: usize, left: &Schema) -> Rule {
        let separator = match left.dialect.delimiter {
            Delimiter::Byte(byte) => byte,
            _ => b'\t',
        };
        match self {
            Self::Ranges => Rule::Any,
            by => Rule::Partition { by, separator, number, count },
        }
    }
}

/// One end of a key range: a key and the file that starts with it, or `None` for an open end.
pub type Bound = Option<(Vec<u8>, String)>;

/// The keys that a pair of parts may hold.
#[derive(Clone, Debug, Default)]
pub enum Rule {
    /// Every key is allowed.
    #[default]
    Any,
    /// The keys of a range.
    Between {
        /// The lowest key that is allowed.
        least: Bound,
        /// The first key of the next pair, which is no longer allowed.
        next: Bound,
    },
    /// The keys that hash to one part.
    Partition {
        /// The hash function.
        by: Partitioning,
        /// The byte between a key's fields in the text that Hadoop hashed.
        separator: u8,
        /// The part's number, from 0.
        number: usize,
        /// The number of parts.
        count: usize,
    },
}

impl Rule {
    /// The first row of `batch` whose key belongs in another part, and the reason.
    pub fn first_misplaced(&self, batch: &Batch, rules: &KeyRules) -> Option<(usize, String)> {
        let keys = batch.keys().iter().map(|key| key.bytes()).enumerate();
        let mut keys = keys.filter(|(_, key)| !key.is_empty());
        let (row, key, problem) = match self {
            Self::Any => return None,
            Self::Between { least, next } => keys.find_map(|(row, key)| match (least, next) {
                (Some((least, file)), _) if key < least.as_slice() => Some((
                    row,
                    key,
                    format!("is less than {}, which {file} starts with", rules.show(least)),
                )),
                (_, Some((next, file))) if key >= next.as_slice() => Some((
                    row,
                    key,
                    format!("reaches into the next part: {file} starts with {}", rules.show(next)),
                )),
                _ => None,
            })?,
            &Self::Partition { by, separator, number, count } => {
                let seed = (by == Partitioning::Hash).into();
                let part_of = |key: &[u8]| match by {
                    Partitioning::Prepared => bucket_of(key, count),
                    _ => partition_of(java_hash(seed, &rules.text_of(key, separator)), count),
                };
                let (row, key) = keys.find(|(_, key)| part_of(key) != number)?;
                (
                    row,
                    key,
                    format!("belongs in part {} of {count}, not in part {number}", part_of(key)),
                )
            }
        };
        Some((row, format!("the key {} {problem}", rules.show(key))))
    }
}
