//! The proof that no key is in two pairs of parts.
//!
//! No task sees all parts. Each checks its own keys against one rule, and if every task
//! passes, that holds.

use anyhow::{Result, bail};

use crate::base::Side;
use crate::dialect::Delimiter;
use crate::join::fields::Fields;
use crate::join::{Batch, JoinSpec};
use crate::schema::{KeyRules, Schema};
use crate::source::{MANIFEST, Manifest};
use crate::strategy::partitioned::bucket_of;
use crate::streaming::Remedy;
use crate::streaming::partitioner::{java_hash, partition_of};

pub const ALIKE: &str = "Both sides must be partitioned alike: by key ranges, or as --layout says.";

/// How rows were dealt to parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Partitioning {
    #[default]
    Ranges,
    /// By Hadoop's HashPartitioner.
    Hash,
    /// By its KeyFieldBasedPartitioner, which differs only in the seed.
    KeyField,
    /// By `mrjoin prepare`.
    Prepared,
}

impl Partitioning {
    pub fn parse(text: &[u8]) -> Result<Self> {
        Ok(match text {
            b"range" => Self::Ranges,
            b"hash" => Self::Hash,
            b"keyfield" => Self::KeyField,
            b"prepared" => Self::Prepared,
            _ => bail!("give range, hash, keyfield or prepared"),
        })
    }

    pub fn name(self) -> &'static str {
        ["range", "hash", "keyfield", "prepared"][self as usize]
    }

    /// The rule for part `number` of `count`, unless it takes the neighbours' keys to know it.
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

    /// What the sides' manifests say, once they are seen to fit the join and each other.
    pub fn of_manifests(
        manifests: [Option<&Manifest>; 2],
        sides: &[Fields; 2],
        parts: [usize; 2],
        spec: &JoinSpec,
    ) -> Result<Option<Self>> {
        let prepared = manifests.map(|manifest| manifest?.prepared.as_ref());
        let [Some(left), Some(right)] = prepared else { return Ok(None) };
        for (side, own) in [(Side::Left, left), (Side::Right, right)] {
            let problem = match own {
                _ if own.key != sides[side].key || own.rules != spec.keys => {
                    "was prepared for another key, or with other options that compare keys"
                }
                _ if own.parts != parts[side] => {
                    "does not have all of the parts that it was prepared with"
                }
                _ if left.parts != right.parts => {
                    "was prepared with other --parts than the other side"
                }
                _ => continue,
            };
            return Err(Remedy::AnotherStrategy.because(format!("the {side} side {problem}, says its {MANIFEST}. Run `mrjoin prepare` on it with this join's options.")));
        }
        Ok(Some(Self::Prepared))
    }
}

/// A key, and the file that starts with it.
pub type Bound = Option<(Vec<u8>, String)>;

/// The keys that a pair of parts may hold.
#[derive(Clone, Debug, Default)]
pub enum Rule {
    #[default]
    Any,
    Between {
        least: Bound,
        next: Bound,
    },
    Partition {
        by: Partitioning,
        separator: u8,
        number: usize,
        count: usize,
    },
}

impl Rule {
    /// `batch` is sorted.
    pub fn check(&self, batch: &Batch, rules: &KeyRules, mend: impl Fn() -> String) -> Result<()> {
        let mut keys = batch
            .keys()
            .iter()
            .map(|key| key.bytes())
            .enumerate()
            .filter(|(_, key)| !key.is_empty());
        let fault = |row: usize, key: &[u8], problem: String| {
            Err(Remedy::AnotherStrategy.because(format!(
                "{}: the key {} {problem}. {ALIKE} {}",
                batch.rows().place(row),
                rules.show(key),
                mend()
            )))
        };
        match self {
            Self::Any => {}
            Self::Between { least, next } => {
                for (row, key) in keys {
                    if let Some((least, file)) =
                        least.as_ref().filter(|(least, _)| key < least.as_slice())
                    {
                        return fault(
                            row,
                            key,
                            format!("is less than {}, which {file} starts with", rules.show(least)),
                        );
                    }
                    if let Some((next, file)) =
                        next.as_ref().filter(|(next, _)| key >= next.as_slice())
                    {
                        return fault(
                            row,
                            key,
                            format!(
                                "reaches into the next part: {file} starts with {}",
                                rules.show(next)
                            ),
                        );
                    }
                }
            }
            &Self::Partition { by, separator, number, count } => {
                let partition = |key: &[u8]| match by {
                    Partitioning::Prepared => bucket_of(key, count),
                    _ => partition_of(
                        java_hash(
                            (by == Partitioning::Hash).into(),
                            &rules.text_of(key, separator),
                        ),
                        count,
                    ),
                };
                if let Some((row, key)) = keys.find(|(_, key)| partition(key) != number) {
                    return fault(
                        row,
                        key,
                        format!(
                            "belongs in part {} of {count}, not in part {number}",
                            partition(key)
                        ),
                    );
                }
            }
        }
        Ok(())
    }
}
