//! Sort orders, and the key prefixes that decide most comparisons without reading the keys.

use std::cmp::Ordering;

pub trait Order: Sync {
    fn compare(&self, a: &[u8], b: &[u8]) -> Ordering;

    /// A summary that decides most comparisons without the key.
    fn prefix(&self, key: &[u8]) -> Prefix;

    /// Whether `compare` is consistent for any three keys.
    fn is_total(&self) -> bool;
}

/// Unsigned bytes.
pub struct ByteOrder;

impl Order for ByteOrder {
    #[inline]
    fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        a.cmp(b)
    }

    #[inline]
    fn prefix(&self, key: &[u8]) -> Prefix {
        Prefix::of_key(key)
    }

    fn is_total(&self) -> bool {
        true
    }
}

/// Leads that differ compare as their keys do. In the low 104 bits: twelve bytes, and their
/// number, which is [`Prefix::INEXACT`] if equal leads need not mean equal keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Prefix(pub(super) u128);

impl Prefix {
    const BYTES: usize = 12;
    pub(super) const BITS: u32 = 8 * (Self::BYTES as u32 + 1);
    const INEXACT: u8 = u8::MAX;

    pub const UNKNOWN: Self = Self(Self::INEXACT as u128);

    #[inline]
    pub fn of_key(key: &[u8]) -> Self {
        let mut bytes = [0; 16];
        let len = key.len().min(Self::BYTES);
        bytes[3..3 + len].copy_from_slice(&key[..len]);
        bytes[15] = if key.len() > len { Self::INEXACT } else { len as u8 };
        Self(u128::from_be_bytes(bytes))
    }

    /// For an order that looks at `part` of a key first.
    #[inline]
    pub fn of_part(part: &[u8], descending: bool) -> Self {
        let bits = Self::of_key(part).0;
        Self(if descending { !bits & ((1 << Self::BITS) - 1) } else { bits } | Self::UNKNOWN.0)
    }

    /// The order of two records whose leads are equal.
    #[inline(always)]
    pub(super) fn break_tie(
        self,
        keys: impl FnOnce() -> Ordering,
        sequences: (u64, u64),
    ) -> Ordering {
        if self.0 as u8 == Self::INEXACT { keys() } else { Ordering::Equal }
            .then(sequences.0.cmp(&sequences.1))
    }
}
