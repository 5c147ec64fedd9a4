//! What a join remembers of its keys, for the closing lines.

use std::collections::BTreeSet;

use super::counts::Counts;
use super::fields::Fields;
use crate::base::Piece;
use crate::schema::KeyRules;
use crate::table::HashTable;

/// Ways to write "no value" that are ordinary keys unless `--null` names them.
pub const NULL_SPELLINGS: [&str; 11] =
    ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "Null", "None", "NaN", "nan", "nil"];

/// What a finished join knows, from which its closing hints are made.
pub struct Outcome {
    /// The fields that it used.
    pub sides: [Fields; 2],
    /// What this process has counted.
    pub counts: Counts,
    /// Some of its keys.
    pub keys: KeySamples,
    /// The rows and the bytes of the table, if it has held the whole right side in one.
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
    /// The first misses are all looked at; after those, one for each call.
    const THOROUGH: usize = 1000;
    const MOST: usize = 4000;
    const LONGEST_KEY: usize = 256;

    /// Returns true once it has seen enough to need only an occasional call.
    pub fn note<'a>(&mut self, keys: impl Iterator<Item = &'a [u8]>) -> bool {
        for key in keys.take(Self::THOROUGH.saturating_sub(self.seen).max(1)) {
            self.seen += 1;
            if (1..=Self::LONGEST_KEY).contains(&key.len())
                && self.keys.len() < Self::MOST
                && !self.keys.contains(key)
            {
                self.keys.insert(key.to_vec());
            }
        }
        self.seen >= Self::THOROUGH
    }

    pub fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.keys.iter().map(Vec::as_slice)
    }
}

/// What a join remembers of its keys.
pub struct KeySamples {
    /// Left keys without a match.
    pub misses: Misses,
    /// Right keys, and whether each was matched.
    pub right: Vec<(Vec<u8>, bool)>,
    /// The keys of [`NULL_SPELLINGS`], which are remembered however late they come.
    nulls: Vec<Vec<u8>>,
    longest_null: usize,
    groups: u64,
    /// Whether a lookup has met a left key such as `007`, where the stored keys are numbers.
    pub has_padded_numbers: bool,
}

impl KeySamples {
    const RIGHT_KEYS: usize = 20_000;

    /// `encode` turns a key into the form in which [`KeySamples::note`] gets it.
    pub fn new(rules: &KeyRules, encode: fn(&[u8]) -> Vec<u8>) -> Self {
        let nulls: Vec<_> =
            NULL_SPELLINGS.iter().map(|null| encode(&rules.key_of(&[null]))).collect();
        let longest_null = nulls.iter().map(Vec::len).max().unwrap_or(0);
        Self {
            misses: Misses::default(),
            right: Vec::new(),
            nulls,
            longest_null,
            groups: 0,
            has_padded_numbers: false,
        }
    }

    /// For one more share of the same join. Once this has enough, that takes only the odd key.
    pub fn continued(&self) -> Self {
        Self {
            misses: Misses::default(),
            right: Vec::new(),
            nulls: self.nulls.clone(),
            longest_null: self.longest_null,
            groups: self.groups,
            has_padded_numbers: false,
        }
    }

    #[inline(always)]
    pub fn note(&mut self, key: Piece, on_left: bool, on_right: bool) {
        self.groups += 1;
        if self.groups < Self::RIGHT_KEYS as u64
            || self.groups.is_multiple_of(1024)
            || key.len() <= self.longest_null
        {
            self.remember(key.bytes(), on_left, on_right);
        }
    }

    #[inline(never)]
    fn remember(&mut self, key: &[u8], on_left: bool, on_right: bool) {
        let has_room = self.right.len() < Self::RIGHT_KEYS && key.len() <= Misses::LONGEST_KEY;
        if on_right && (has_room || self.nulls.iter().any(|null| null == key)) {
            self.right.push((key.to_vec(), on_left));
        } else if on_left && !on_right {
            self.misses.note([key].into_iter());
        }
    }

    /// Notes the keys of a table that has met all of its left rows.
    pub fn note_table<'a>(
        &mut self,
        keys: impl Iterator<Item = &'a [u8]>,
        was_matched: impl Fn(&[u8]) -> bool,
    ) {
        let room = Self::RIGHT_KEYS.saturating_sub(self.right.len());
        keys.take(room).for_each(|key| self.remember(key, was_matched(key), true));
        self.right.extend(
            self.nulls.iter().filter(|null| was_matched(null)).map(|null| (null.clone(), true)),
        );
    }

    /// The samples of a join that has held `table`, all of whose probes are done.
    ///
    /// It takes as many keys as cost a small share of the join's own time.
    pub fn of_table(rules: &KeyRules, table: &HashTable, misses: Misses, probes: u64) -> Self {
        let mut samples = Self { misses, ..Self::new(rules, <[u8]>::to_vec) };
        let keys = table.keys().take(Self::RIGHT_KEYS + probes as usize / 500);
        let keys = keys.filter(|key| key.len() <= Misses::LONGEST_KEY);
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

    pub fn add_misses(&mut self, misses: &Misses) {
        misses.keys().for_each(|key| _ = self.misses.note([key].into_iter()));
    }

    pub fn absorb(&mut self, other: Self) {
        other.right.iter().for_each(|(key, matched)| self.remember(key, *matched, true));
        self.add_misses(&other.misses);
        self.groups = self.groups.max(other.groups);
    }
}
