//! A perfect hash over a few short keys.
//!
//! Menus, countries and status codes fit in the cache, so their lookups are bound by
//! instructions and not by memory. Without collisions, one takes a third of the general work.

use crate::base::Piece;

const MAX_KEYS: usize = u8::MAX as usize;
const SLOT_BITS: u32 = 14;
/// How many multipliers are tried. With `MAX_KEYS` keys, one in eight has no collision.
const TRIES: u64 = 64;

#[derive(Clone, Copy, Default)]
struct Item {
    word: u128,
    len: usize,
    offset: usize,
}

/// A collision-free map from at most 255 keys of at most 16 bytes to arena offsets.
pub struct PerfectHash {
    multiplier: u64,
    /// Positions in `items`. Unused slots point to the first item, which has the offset 0.
    slots: Box<[u8; 1 << SLOT_BITS]>,
    items: Box<[Item; MAX_KEYS + 1]>,
}

impl PerfectHash {
    /// Maps `keys`, which are distinct and not empty, to their offsets. `None` if they are too many
    /// or too long, or if every multiplier has a collision.
    pub fn new<'a>(keys: impl Iterator<Item = (Piece<'a>, usize)>) -> Option<Self> {
        let mut items = Box::new([Item::default(); MAX_KEYS + 1]);
        let mut count = 0;
        for (key, offset) in keys {
            count += 1;
            *items.get_mut(count).filter(|_| key.len() <= Piece::WORD)? =
                Item { word: key.word(), len: key.len(), offset };
        }
        let mut table = Self { multiplier: 1, slots: Box::new([0; 1 << SLOT_BITS]), items };
        for _ in 0..TRIES {
            table.multiplier = table.multiplier.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let place = |position: usize| {
                let slot = table.slot(table.items[position].word);
                std::mem::replace(&mut table.slots[slot], position as u8) == 0
            };
            if (1..=count).all(place) {
                return Some(table);
            }
            table.slots.fill(0);
        }
        None
    }

    #[inline(always)]
    fn slot(&self, word: u128) -> usize {
        let folded = (word as u64).wrapping_add(((word >> 64) as u64).rotate_left(29));
        (folded.wrapping_mul(self.multiplier) >> (u64::BITS - SLOT_BITS)) as usize
    }

    /// The key's offset, or 0 if it is absent.
    #[inline(always)]
    pub fn find(&self, key: Piece) -> usize {
        let word = key.word();
        let item = &self.items[usize::from(self.slots[self.slot(word)])];
        let differences = (item.word ^ word) | (item.len ^ key.len()) as u128;
        std::hint::select_unpredictable(differences == 0, item.offset, 0)
    }
}
