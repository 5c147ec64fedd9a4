//! The build side in memory: an arena of entries, and a hash index into it.
//!
//! A probe touches a bucket and an entry, and both are prefetched for a whole batch of keys before
//! either is read. Offset 0 means "not found". It holds the *pad*, the fragment that stands in for
//! a missing row, so that a miss needs no branch.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::entry::{Entry, EntryReader, GROUP, HEADER, UNINDEXED, read_word};
use super::index::{BUCKET_BYTES, Index, KeyHash, MAX_LOAD, Slot};
use super::perfect_hash::PerfectHash;
use crate::base::Piece;
use crate::base::region::{Region, prefetch};
use crate::format::text::Cells;

/// How many keys are probed together.
pub const BATCH: usize = 128;

const CACHE_LINE: usize = 64;
/// Readable bytes behind the last entry, for fixed-size moves.
const SLACK: usize = 64;

/// Why a table could not take more rows.
#[derive(Debug)]
pub enum InsertError {
    /// The table would exceed its budget, or the system has no more memory.
    OverBudget,
    /// Keys must be unique, and the key of this row of the batch is in the table already.
    Repeated(usize),
}

/// What a table keeps of its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// Each key once. An entry ends in the number of the key's rows, in place of a fragment.
    Keys,
    /// The rows that have a key.
    Matchable,
    /// All rows, also those without a key, which an outer join writes as unmatched.
    All,
}

impl From<std::io::Error> for InsertError {
    fn from(_: std::io::Error) -> Self {
        Self::OverBudget
    }
}

/// A multimap from keys to fragments that records which keys were matched.
///
/// One thread fills it with [`HashTable::insert`] and calls [`HashTable::seal`]. After that, any
/// number of threads may call [`HashTable::probe`]. An empty key never matches.
pub struct HashTable {
    arena: Region,
    used: usize,
    /// Where the rows' entries start and end. The pad lies before them, the groups behind.
    first_row: usize,
    rows_end: usize,
    index: Index,
    perfect_hash: Option<PerfectHash>,
    /// How far a probe is likely to read from the start of an entry.
    prefetch_bytes: usize,
    keep: Keep,
    budget: u64,
    keys: usize,
    rows: u64,
    repeated_rows: u64,
    /// For each row whose key came before: the offsets of the key's first entry and of its own.
    repeats: Vec<(usize, usize)>,
    /// The size that the groups will have, at most.
    group_bytes: usize,
    /// A bit for every eight bytes of the arena, set where a matched entry starts.
    matched: Vec<AtomicU64>,
}

impl HashTable {
    /// A table of at most `budget` bytes, which answers a miss with `pad`.
    pub fn new(keep: Keep, pad: Piece, budget: u64) -> Result<Self, InsertError> {
        let mut table = Self {
            arena: Region::new(4096)?,
            used: 0,
            first_row: 0,
            rows_end: 0,
            index: Index::new()?,
            perfect_hash: None,
            prefetch_bytes: 0,
            keep,
            budget,
            keys: 0,
            rows: 0,
            repeated_rows: 0,
            repeats: Vec::new(),
            group_bytes: 0,
            matched: Vec::new(),
        };
        table.append(Piece::new(b""), UNINDEXED, pad)?;
        (table.first_row, table.rows_end) = (table.used, table.used);
        Ok(table)
    }

    /// Removes all rows and keeps the allocated memory, for the next partition.
    pub fn emptied(mut self) -> Self {
        self.index.clear();
        self.repeats.clear();
        self.matched.clear();
        let (used, rows_end) = (self.first_row, self.first_row);
        Self {
            used,
            rows_end,
            perfect_hash: None,
            keys: 0,
            rows: 0,
            repeated_rows: 0,
            group_bytes: 0,
            ..self
        }
    }

    /// The bytes in use, counting those that [`HashTable::seal`] will add.
    pub fn bytes(&self) -> u64 {
        self.bytes_with(self.index.buckets())
    }

    fn bytes_with(&self, buckets: usize) -> u64 {
        let arena = self.used + self.group_bytes;
        (arena
            + arena / 64
            + buckets * BUCKET_BYTES
            + self.repeats.len() * size_of::<(usize, usize)>()) as u64
    }

    /// The number of rows inserted, whether they were kept or not.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The number of rows whose key an earlier row has.
    pub fn repeated_rows(&self) -> u64 {
        self.repeated_rows
    }

    /// Adds rows. With `unique`, a key that is already there is refused.
    pub fn insert(
        &mut self,
        keys: Cells,
        fragments: Cells,
        unique: bool,
    ) -> Result<(), InsertError> {
        let mut hashes = [KeyHash::default(); BATCH];
        for (chunk, (keys, fragments)) in
            keys.chunks(BATCH).zip(fragments.chunks(BATCH)).enumerate()
        {
            self.reserve(keys.len())?;
            hashes
                .iter_mut()
                .zip(keys.iter())
                .for_each(|(hash, key)| *hash = self.index.hash_and_prefetch(key));
            for (row, ((key, fragment), &hash)) in
                keys.iter().zip(fragments.iter()).zip(&hashes).enumerate()
            {
                if key.is_empty() {
                    if self.keep == Keep::All {
                        self.append(key, UNINDEXED, fragment)?;
                    }
                    continue;
                }
                match self.locate(key, hash) {
                    (slot, 0) => {
                        self.index.set(slot, self.used);
                        self.keys += 1;
                        self.append(key, 0, fragment)?;
                    }
                    _ if unique => return Err(InsertError::Repeated(chunk * BATCH + row)),
                    (_, first) => self.add_duplicate(first, key, fragment)?,
                }
            }
            self.rows += keys.len() as u64;
            self.rows_end = self.used;
            if self.bytes() > self.budget {
                return Err(InsertError::OverBudget);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn locate(&self, key: Piece, hash: KeyHash) -> (Slot, usize) {
        self.index.search(hash, |at| Entry::at(&self.arena, at).differs_from(key) == 0)
    }

    /// Adds a row whose key is already in the entry at `first`.
    fn add_duplicate(
        &mut self,
        first: usize,
        key: Piece,
        fragment: Piece,
    ) -> Result<(), InsertError> {
        self.repeated_rows += 1;
        let entry = Entry::at(&self.arena, first);
        let (body, key_word, len) = (entry.body(), entry.key_word, entry.second_word as usize);
        if self.keep == Keep::Keys {
            let rows = read_word(&self.arena, body) + 1;
            self.arena[body..][..8].copy_from_slice(&rows.to_le_bytes());
            return Ok(());
        }
        // The first entry stays indexed until `seal`. Its flag says that its group is counted.
        if key_word & UNINDEXED == 0 {
            self.arena[first..][..4].copy_from_slice(&(key_word | UNINDEXED).to_le_bytes());
            self.group_bytes += HEADER + key.len() + 4 + len;
        }
        self.group_bytes += 4 + fragment.len();
        self.repeats.push((first, self.used));
        self.append(key, UNINDEXED, fragment)
    }

    #[inline(always)]
    fn append(&mut self, key: Piece, flags: u32, fragment: Piece) -> Result<(), InsertError> {
        let body = HEADER + key.len();
        self.make_room(body + fragment.len() + 8)?;
        let room = &mut self.arena[self.used..];
        let header = (key.len() as u64 | u64::from(flags)) | (fragment.len() as u64) << 32;
        room[..HEADER].copy_from_slice(&header.to_le_bytes());
        key.copy_to::<16>(&mut room[HEADER..]);
        fragment.copy_to::<SLACK>(&mut room[body..]);
        self.used += body + fragment.len();
        if self.keep == Keep::Keys {
            room[body..][..8].copy_from_slice(&1u64.to_le_bytes());
            self.used += 8;
        }
        Ok(())
    }

    #[inline(always)]
    fn make_room(&mut self, bytes: usize) -> Result<(), InsertError> {
        let needed = self.used + bytes + SLACK;
        if needed > self.arena.len() {
            self.arena.grow(needed.max(2 * self.arena.len()))?;
        }
        Ok(())
    }

    /// Makes sure that the index can take `more` keys.
    fn reserve(&mut self, more: usize) -> Result<(), InsertError> {
        let buckets = self.index.buckets();
        if self.keys + more <= buckets * MAX_LOAD {
            return Ok(());
        }
        // Near the budget, the index grows only as far as the arena can follow.
        let per_bucket = self.bytes() / buckets as u64;
        let wanted = (2 * buckets)
            .min((self.budget / per_bucket) as usize + BATCH)
            .max(buckets + buckets / 16 + BATCH);
        if self.bytes_with(wanted) > self.budget {
            return Err(InsertError::OverBudget);
        }
        self.reindex(wanted)
    }

    /// Builds the index again from the arena, so that there are never two of them.
    fn reindex(&mut self, buckets: usize) -> Result<(), InsertError> {
        self.index.clear_and_grow(buckets)?;
        let Self { arena, index, repeats, .. } = self;
        let mut later = repeats.iter().map(|&(_, own)| own).peekable();
        let mut firsts = walk(arena, self.first_row, self.rows_end, self.keep)
            .filter(|entry| !entry.key().is_empty() && later.next_if_eq(&entry.at).is_none());
        let mut batch = Vec::with_capacity(BATCH);
        loop {
            batch.clear();
            batch.extend(
                firsts
                    .by_ref()
                    .take(BATCH)
                    .map(|entry| (index.hash_and_prefetch(entry.key()), entry.at)),
            );
            if batch.is_empty() {
                return Ok(());
            }
            for &(hash, at) in &batch {
                index.set(index.search(hash, |_| false).0, at);
            }
        }
    }

    /// Ends the build: gathers repeated keys into groups, and allocates the match bits.
    pub fn seal(&mut self) -> Result<(), InsertError> {
        let mut repeats = std::mem::take(&mut self.repeats);
        repeats.sort_unstable();
        let group_bytes = std::mem::take(&mut self.group_bytes);
        self.make_room(group_bytes)?;
        let mut position = 0;
        for group in repeats.chunk_by(|a, b| a.0 == b.0) {
            let (rows, free) = self.arena.split_at_mut(self.rows_end);
            let key = Entry::at(rows, group[0].0).key().bytes();
            let count = u32::try_from(group.len() + 1).map_err(|_| InsertError::OverBudget)?;
            let hash = self.index.hash_and_prefetch(Piece::new(key));
            self.index.set(self.index.search(hash, |at| at == group[0].0).0, self.used);

            let mut write = |bytes: &[u8]| {
                free[self.used - self.rows_end..][..bytes.len()].copy_from_slice(bytes);
                self.used += bytes.len();
            };
            write(&(key.len() as u64 | u64::from(GROUP) | u64::from(count) << 32).to_le_bytes());
            write(key);
            for at in [group[0].0].into_iter().chain(group.iter().map(|&(_, own)| own)) {
                let entry = Entry::at(rows, at);
                write(&entry.second_word.to_le_bytes());
                write(&rows[entry.body()..][..entry.second_word as usize]);
            }
            position += group.len();
            for &(_, own) in repeats.iter().skip(position + 16).take(group.len()) {
                prefetch(rows, own);
            }
        }
        self.matched.resize_with(self.used / 512 + 1, AtomicU64::default);
        self.matched[0].store(1, Relaxed);
        let in_use = self.rows_end.max(group_bytes);
        self.prefetch_bytes = (in_use / self.keys.max(1) + 16).min(8 * CACHE_LINE);
        if self.repeated_rows == 0 {
            let indexed = self.entries().filter(|entry| entry.key_word & UNINDEXED == 0);
            self.perfect_hash = PerfectHash::new(indexed.map(|entry| (entry.key(), entry.at)));
        }
        Ok(())
    }

    /// Sets `found` to the entry of each of at most [`BATCH`] keys, or to 0, and marks those
    /// entries as matched. Returns whether any of them is a group.
    #[inline(never)]
    pub fn probe(&self, keys: Cells, found: &mut [usize]) -> bool {
        let (index, arena, matched) = (&self.index, &self.arena[..], &self.matched[..]);
        let mark = |at: usize| {
            let (word, bit) = (&matched[at / 512], 1 << (at / 8 % 64));
            if word.load(Relaxed) & bit == 0 {
                word.fetch_or(bit, Relaxed);
            }
        };
        if let Some(perfect_hash) = &self.perfect_hash {
            for (found, key) in found.iter_mut().zip(keys.iter()) {
                *found = perfect_hash.find(key);
                mark(*found);
            }
            return false;
        }
        let mut hashes = [KeyHash::default(); BATCH];
        hashes
            .iter_mut()
            .zip(keys.iter())
            .for_each(|(hash, key)| *hash = index.hash_and_prefetch(key));
        for (row, (found, &hash)) in found.iter_mut().zip(&hashes).enumerate() {
            *found = index.candidate(hash).unwrap_or_else(|| self.search(keys, row));
            prefetch(arena, *found);
            prefetch(arena, *found + self.prefetch_bytes);
            (CACHE_LINE..self.prefetch_bytes)
                .step_by(CACHE_LINE)
                .for_each(|ahead| prefetch(arena, *found + ahead));
        }
        let mut flags = 0;
        for (row, (found, key)) in found.iter_mut().zip(keys.iter()).enumerate() {
            let mut entry = Entry::at(arena, *found);
            // A miss takes the same path as a hit: which of them it is cannot be predicted.
            if entry.differs_from(key).min(*found as u64) != 0 {
                *found = self.search(keys, row);
                entry = Entry::at(arena, *found);
            }
            flags |= entry.key_word;
            mark(*found);
        }
        flags & GROUP != 0
    }

    #[cold]
    fn search(&self, keys: Cells, row: usize) -> usize {
        self.find(keys.get(row))
    }

    fn find(&self, key: Piece) -> usize {
        self.locate(key, self.index.hash_and_prefetch(key)).1
    }

    /// Reads entries by the offsets that [`HashTable::probe`] found.
    #[inline(always)]
    pub fn reader(&self) -> EntryReader<'_> {
        EntryReader(&self.arena)
    }

    #[inline(always)]
    fn is_marked(&self, at: usize) -> bool {
        self.matched[at / 512].load(Relaxed) & 1 << (at / 8 % 64) != 0
    }

    /// Whether `key` is in the table and a probe has found it.
    pub fn was_matched(&self, key: &[u8]) -> bool {
        let found = self.find(Piece::new(key));
        found != 0 && self.is_marked(found)
    }

    /// The number of inserted rows that no probe has found.
    pub fn unmatched_count(&self) -> u64 {
        if self.repeated_rows == 0 {
            let marks: u64 =
                self.matched.iter().map(|word| u64::from(word.load(Relaxed).count_ones())).sum();
            return self.rows - (marks - 1);
        }
        let mut unmatched = self.rows;
        let mut at = self.first_row;
        while at < self.used {
            let entry = Entry::at(&self.arena, at);
            let (rows, end) = match entry.key_word & GROUP {
                0 if self.keep == Keep::Keys => {
                    (read_word(&self.arena, entry.body()), entry.body() + 8)
                }
                0 => (1, entry.body() + entry.second_word as usize),
                _ => (
                    entry.second_word.into(),
                    entry.body() + entry.fragments().map(|piece| 4 + piece.len()).sum::<usize>(),
                ),
            };
            unmatched -= if self.is_marked(at) { rows } else { 0 };
            at = end;
        }
        unmatched
    }

    /// Each kept row's key and fragment and whether it was matched, in the order of insertion.
    pub fn outcomes(&self) -> impl Iterator<Item = (&[u8], Piece<'_>, bool)> {
        self.entries().map(|entry| {
            let is_matched = match entry.key_word & UNINDEXED {
                0 => self.is_marked(entry.at),
                _ => self.was_matched(entry.key().bytes()),
            };
            (entry.key().bytes(), self.reader().fragment(entry.at), is_matched)
        })
    }

    /// The non-empty keys of the kept rows, in the order of insertion.
    pub fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.entries().map(|entry| entry.key().bytes()).filter(|key| !key.is_empty())
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        walk(&self.arena, self.first_row, self.rows_end, self.keep)
    }
}

/// The rows' entries from `at` to `end`.
#[inline(always)]
fn walk(arena: &[u8], mut at: usize, end: usize, keep: Keep) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let entry = (at < end).then(|| Entry::at(arena, at))?;
        at = entry.body() + if keep == Keep::Keys { 8 } else { entry.second_word as usize };
        Some(entry)
    })
}
