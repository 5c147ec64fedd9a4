//! What a join remembers of its keys, for the closing lines.

use std::collections::BTreeSet;

use super::{Evidence, NULL_SPELLINGS};
use crate::base::Piece;
use crate::join::fields::Fields;
use crate::join::{JoinCounters, JoinSpec};
use crate::schema::KeyRules;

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

/// What a strategy that does not keep its keys remembers of them.
pub struct KeySamples {
    misses: Misses,
    /// Right keys, and whether each was matched.
    right: Vec<(Vec<u8>, bool)>,
    /// The keys of [`NULL_SPELLINGS`], which are remembered however late they come.
    nulls: Vec<Vec<u8>>,
    longest_null: usize,
    groups: u64,
}

impl KeySamples {
    const RIGHT_KEYS: usize = 20_000;

    /// `encode` turns a key into the form in which [`KeySamples::note`] gets it.
    pub fn new(rules: &KeyRules, encode: fn(&[u8]) -> Vec<u8>) -> Self {
        let nulls: Vec<_> =
            NULL_SPELLINGS.iter().map(|null| encode(&rules.key_of(&[null]))).collect();
        let longest_null = nulls.iter().map(Vec::len).max().unwrap_or(0);
        Self { misses: Misses::default(), right: Vec::new(), nulls, longest_null, groups: 0 }
    }

    /// For one more share of the same join. Once this has enough, that takes only the odd key.
    pub fn continued(&self) -> Self {
        Self {
            misses: Misses::default(),
            right: Vec::new(),
            nulls: self.nulls.clone(),
            longest_null: self.longest_null,
            groups: self.groups,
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

    pub fn add_misses(&mut self, misses: &Misses) {
        misses.keys().for_each(|key| _ = self.misses.note([key].into_iter()));
    }

    pub fn absorb(&mut self, other: Self) {
        other.right.iter().for_each(|(key, matched)| self.remember(key, *matched, true));
        self.add_misses(&other.misses);
        self.groups = self.groups.max(other.groups);
    }

    /// `decode` undoes the encoding.
    pub fn hints(
        mut self,
        spec: &JoinSpec,
        sides: &[Fields; 2],
        counters: &JoinCounters,
        decode: fn(&[u8]) -> Vec<u8>,
    ) -> Vec<String> {
        self.misses.keys = self.misses.keys().map(decode).collect();
        self.right.iter_mut().for_each(|(key, _)| *key = decode(key));
        self.right.sort();
        let found = |key: &[u8]| self.right.binary_search_by(|(own, _)| own.as_slice().cmp(key));
        let evidence = Evidence {
            spec,
            sides,
            counters,
            misses: &self.misses,
            right_keys: &|| Box::new(self.right.iter().map(|(key, _)| key.as_slice())),
            was_matched: &|key| found(key).is_ok_and(|at| self.right[at].1),
        };
        evidence.hints()
    }
}
