//! A finished join's outcome, and the samples of its keys from which hints are made.

use std::collections::BTreeSet;

use super::counts::Counts;
use super::fields::Fields;
use crate::base::Piece;
use crate::hash_table::HashTable;
use crate::schema::KeyRules;

/// Ways to write "no value" that are ordinary keys unless `--null` names them.
pub const NULL_SPELLINGS: [&str; 11] =
    ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "Null", "None", "NaN", "nan", "nil"];

/// The facts about a finished join, from which its hints are made.
pub struct Outcome {
    /// The fields that it used.
    pub sides: [Fields; 2],
    /// What this process has counted.
    pub counts: Counts,
    /// A sample of its keys.
    pub keys: KeySamples,
    /// The rows and the bytes of the hash table, if the whole right side was held in one.
    pub table: Option<(u64, u64)>,
}

impl Outcome {
    /// Adds the outcome of another pair of parts of the same join.
    pub fn absorb(&mut self, other: Self) {
        self.counts += other.counts;
        self.keys.absorb(other.keys);
    }
}

/// A sample of unmatched keys.
#[derive(Default)]
pub struct Misses {
    keys: BTreeSet<Vec<u8>>,
    seen: usize,
}

impl Misses {
    /// The number of misses that are all examined. After those, each call examines one.
    const FIRST_MISSES: usize = 1000;
    const MAX_KEYS: usize = 4000;
    const MAX_KEY_BYTES: usize = 256;

    /// Adds some of `keys`. Returns true once it has seen enough to need only an occasional call.
    pub fn note<'a>(&mut self, keys: impl Iterator<Item = &'a [u8]>) -> bool {
        for key in keys.take(Self::FIRST_MISSES.saturating_sub(self.seen).max(1)) {
            self.seen += 1;
            if (1..=Self::MAX_KEY_BYTES).contains(&key.len())
                && self.keys.len() < Self::MAX_KEYS
                && !self.keys.contains(key)
            {
                self.keys.insert(key.to_vec());
            }
        }
        self.seen >= Self::FIRST_MISSES
    }

    /// The distinct keys of the sample, in byte order.
    pub fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.keys.iter().map(Vec::as_slice)
    }
}

/// Bounded samples of both sides' keys, and of whether they matched.
#[derive(Default)]
pub struct KeySamples {
    /// Left keys without a match.
    pub misses: Misses,
    /// Right keys, and whether each was matched.
    pub right: Vec<(Vec<u8>, bool)>,
    /// The keys of [`NULL_SPELLINGS`], which are remembered however late they come.
    nulls: Vec<Vec<u8>>,
    longest_null: usize,
    /// The number of keys that [`KeySamples::note`] has seen.
    groups: u64,
    /// Whether a lookup has met a left key such as `007`, where the stored keys are numbers.
    pub has_padded_numbers: bool,
}

impl KeySamples {
    const MAX_RIGHT_KEYS: usize = 20_000;

    /// Empty samples. `encode` turns a key into the form in which [`KeySamples::note`] gets it.
    pub fn new(rules: &KeyRules, encode: fn(&[u8]) -> Vec<u8>) -> Self {
        let nulls: Vec<_> =
            NULL_SPELLINGS.iter().map(|null| encode(&rules.key_of(&[null]))).collect();
        let longest_null = nulls.iter().map(Vec::len).max().unwrap_or(0);
        Self { nulls, longest_null, ..Self::default() }
    }

    /// Empty samples for another partition of the same join, to be absorbed later. They continue
    /// this one's count of keys, so they sample sparsely once this has enough.
    pub fn continued(&self) -> Self {
        let Self { longest_null, groups, .. } = *self;
        Self { nulls: self.nulls.clone(), longest_null, groups, ..Self::default() }
    }

    /// Notes a group's key, and which sides have it. It keeps the first keys, one in 1024 of the
    /// later ones, and any that may be a spelling of null.
    #[inline(always)]
    pub fn note(&mut self, key: Piece, on_left: bool, on_right: bool) {
        self.groups += 1;
        if self.groups < Self::MAX_RIGHT_KEYS as u64
            || self.groups.is_multiple_of(1024)
            || key.len() <= self.longest_null
        {
            self.remember(key.bytes(), on_left, on_right);
        }
    }

    #[inline(never)]
    fn remember(&mut self, key: &[u8], on_left: bool, on_right: bool) {
        let has_room =
            self.right.len() < Self::MAX_RIGHT_KEYS && key.len() <= Misses::MAX_KEY_BYTES;
        if on_right && (has_room || self.nulls.iter().any(|null| null == key)) {
            self.right.push((key.to_vec(), on_left));
        } else if on_left && !on_right {
            self.misses.note([key].into_iter());
        }
    }

    /// Notes the keys of a hash table that all of its left rows have probed.
    pub fn note_table<'a>(
        &mut self,
        keys: impl Iterator<Item = &'a [u8]>,
        was_matched: impl Fn(&[u8]) -> bool,
    ) {
        let room = Self::MAX_RIGHT_KEYS.saturating_sub(self.right.len());
        keys.take(room).for_each(|key| self.remember(key, was_matched(key), true));
        self.right.extend(
            self.nulls.iter().filter(|null| was_matched(null)).map(|null| (null.clone(), true)),
        );
    }

    /// The samples of a hash join, after all `probes` of `table` are done.
    ///
    /// The number of keys grows with the probes, so that sampling takes a small share of the join's
    /// time.
    pub fn of_table(rules: &KeyRules, table: &HashTable, misses: Misses, probes: u64) -> Self {
        let mut samples = Self { misses, ..Self::new(rules, <[u8]>::to_vec) };
        let keys = table.keys().take(Self::MAX_RIGHT_KEYS + probes as usize / 500);
        let keys = keys.filter(|key| key.len() <= Misses::MAX_KEY_BYTES);
        samples.right.extend(keys.map(|key| (key.to_vec(), table.was_matched(key))));
        samples.note_table([].into_iter(), |key| table.was_matched(key));
        samples
    }

    /// Turns the keys back from the form in which they were noted.
    pub fn decoded(mut self, decode: fn(&[u8]) -> Vec<u8>) -> Self {
        self.misses.keys = self.misses.keys().map(decode).collect();
        self.right.iter_mut().for_each(|(key, _)| *key = decode(key));
        self
    }

    /// Adds another sample of unmatched left keys.
    pub fn add_misses(&mut self, misses: &Misses) {
        misses.keys().for_each(|key| _ = self.misses.note([key].into_iter()));
    }

    /// Adds the samples of another partition of the same join, as far as there is room.
    pub fn absorb(&mut self, other: Self) {
        other.right.iter().for_each(|(key, matched)| self.remember(key, *matched, true));
        self.add_misses(&other.misses);
        self.groups = self.groups.max(other.groups);
    }
}
