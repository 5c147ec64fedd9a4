//! The layout of the entries in a table's arena.
//!
//! An entry is two 32-bit words, a key and a *fragment*, which is the part of a row that goes into
//! the output. The words are the key's length, with flags, and the fragment's length. Entries lie
//! in the order of insertion. A repeated key gets one more entry behind them all: a *group*, with
//! the key's fragments side by side.

use crate::base::Piece;

/// The size of an entry's two words.
pub const HEADER: usize = 8;
/// The flag of a group. Its second word counts fragments, each of which has its length in front.
pub const GROUP: u32 = 1 << 31;
/// The flag of an entry that the index does not point to once the table is sealed.
pub const UNINDEXED: u32 = 1 << 30;

/// A view of one entry.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    arena: &'a [u8],
    /// The entry's offset in the arena.
    pub at: usize,
    /// The key's length, with the flags [`GROUP`] and [`UNINDEXED`].
    pub key_word: u32,
    /// The fragment's length, or a group's number of fragments.
    pub second_word: u32,
}

impl<'a> Entry<'a> {
    /// Reads the header of the entry at offset `at`.
    #[inline(always)]
    pub fn at(arena: &'a [u8], at: usize) -> Self {
        let header = read_word(arena, at);
        Self { arena, at, key_word: header as u32, second_word: (header >> 32) as u32 }
    }

    /// The key, which is empty for the pad and for a row without one.
    #[inline(always)]
    pub fn key(self) -> Piece<'a> {
        Piece::within(self.arena, self.at + HEADER, self.key_len())
    }

    #[inline(always)]
    fn key_len(self) -> usize {
        (self.key_word & !(GROUP | UNINDEXED)) as usize
    }

    /// Zero if this entry has `key`. It is a number so that callers can test it without a branch.
    #[inline(always)]
    pub fn differs_from(self, key: Piece) -> u64 {
        if key.len() > Piece::WORD {
            return u64::from(self.key().bytes() != key.bytes());
        }
        let bits = Piece::within(self.arena, self.at + HEADER, key.len()).word() ^ key.word();
        (bits as u64) | (bits >> 64) as u64 | (self.key_len() ^ key.len()) as u64
    }

    /// The arena offset just past the key.
    #[inline(always)]
    pub fn body(self) -> usize {
        self.at + HEADER + self.key_len()
    }

    /// A group's fragments, or the single fragment of any other entry.
    #[inline(always)]
    pub fn fragments(self) -> Fragments<'a> {
        match self.key_word & GROUP {
            0 => Fragments { arena: self.arena, at: self.body(), len: self.second_word, left: 1 },
            _ => {
                let len = read_word(self.arena, self.body()) as u32;
                Fragments { arena: self.arena, at: self.body() + 4, len, left: self.second_word }
            }
        }
    }
}

/// Reads fragments from an arena by the offsets that a probe found.
#[derive(Clone, Copy)]
pub struct EntryReader<'a>(pub &'a [u8]);

impl<'a> EntryReader<'a> {
    /// The fragments of the entry at `found`. For offset 0, a miss, that is the pad.
    #[inline(always)]
    pub fn fragments(self, found: usize) -> Fragments<'a> {
        Entry::at(self.0, found).fragments()
    }

    /// The single fragment of the entry at `found`, which must not be a group.
    #[inline(always)]
    pub fn fragment(self, found: usize) -> Piece<'a> {
        let entry = Entry::at(self.0, found);
        Piece::within(self.0, entry.body(), entry.second_word as usize)
    }
}

/// The fragments of a key's rows, in the order of insertion.
pub struct Fragments<'a> {
    arena: &'a [u8],
    at: usize,
    len: u32,
    left: u32,
}

impl<'a> Iterator for Fragments<'a> {
    type Item = Piece<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Piece<'a>> {
        self.left = self.left.checked_sub(1)?;
        let fragment = Piece::within(self.arena, self.at, self.len as usize);
        if self.left > 0 {
            let end = self.at + self.len as usize;
            (self.at, self.len) = (end + 4, read_word(self.arena, end) as u32);
        }
        Some(fragment)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

/// The little-endian 64-bit number at `at`.
#[inline(always)]
pub fn read_word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + 8].try_into().expect("eight bytes"))
}
