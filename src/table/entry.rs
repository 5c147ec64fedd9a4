//! The entries in a table's arena.
//!
//! An entry is two 32-bit words, a key and a fragment. The words are the key's length, with
//! flags, and the fragment's length. Entries lie in the right side's order, and a repeated
//! key gets one more entry behind them all: a *group*, with its fragments side by side.

use crate::base::Piece;

pub const HEADER: usize = 8;
/// On a key's length: the second word counts fragments, each with its length in front.
pub const GROUP: u32 = 1 << 31;
/// On a key's length: the index does not point here.
pub const UNINDEXED: u32 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    arena: &'a [u8],
    pub at: usize,
    pub key_word: u32,
    pub second_word: u32,
}

impl<'a> Entry<'a> {
    #[inline(always)]
    pub fn at(arena: &'a [u8], at: usize) -> Self {
        let header = read_word(arena, at);
        Self { arena, at, key_word: header as u32, second_word: (header >> 32) as u32 }
    }

    #[inline(always)]
    pub fn key(self) -> Piece<'a> {
        Piece::within(self.arena, self.at + HEADER, self.key_len())
    }

    #[inline(always)]
    pub fn key_len(self) -> usize {
        (self.key_word & !(GROUP | UNINDEXED)) as usize
    }

    /// Zero if this entry has `key`.
    #[inline(always)]
    pub fn differs_from(self, key: Piece) -> u64 {
        if key.len() > Piece::WORD {
            return u64::from(self.key().bytes() != key.bytes());
        }
        let bits = Piece::within(self.arena, self.at + HEADER, key.len()).word() ^ key.word();
        (bits as u64) | (bits >> 64) as u64 | (self.key_len() ^ key.len()) as u64
    }

    #[inline(always)]
    pub fn body(self) -> usize {
        self.at + HEADER + self.key_len()
    }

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

#[derive(Clone, Copy)]
pub struct EntryReader<'a>(pub &'a [u8]);

impl<'a> EntryReader<'a> {
    /// For offset 0, the pad.
    #[inline(always)]
    pub fn fragments(self, found: usize) -> Fragments<'a> {
        Entry::at(self.0, found).fragments()
    }

    /// The one fragment of an entry that is no group.
    #[inline(always)]
    pub fn fragment(self, found: usize) -> Piece<'a> {
        let entry = Entry::at(self.0, found);
        Piece::within(self.0, entry.body(), entry.second_word as usize)
    }
}

/// The fragments of a key's rows, in the right side's order.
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

#[inline(always)]
pub fn read_word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + 8].try_into().expect("eight bytes"))
}
