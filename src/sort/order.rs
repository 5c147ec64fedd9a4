//! Sort orders, and the key prefixes that decide most comparisons without reading the keys.

use std::cmp::Ordering;

/// An order of keys.
pub trait Order: Sync {
    /// Compares two whole keys.
    fn compare(&self, a: &[u8], b: &[u8]) -> Ordering;

    /// The prefix of `key`. Two prefixes that differ must compare as their keys do.
    fn prefix(&self, key: &[u8]) -> Prefix;

    /// Whether `compare` is consistent for any three keys. If not, a slower sort is used.
    fn is_total(&self) -> bool;
}

/// The lexicographic order of unsigned bytes.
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

/// The start of a key as one integer. Prefixes that differ compare as their keys do.
///
/// The low 104 bits hold twelve bytes of the key and then a length byte. The length byte is
/// `INEXACT` if equal prefixes need not mean equal keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Prefix(pub(super) u128);

impl Prefix {
    const BYTES: usize = 12;
    /// How many low bits a prefix uses. The sort buffer keeps the partition above them.
    pub(super) const BITS: u32 = 8 * (Self::BYTES as u32 + 1);
    const INEXACT: u8 = u8::MAX;

    /// A prefix that decides nothing, so that the whole keys are always compared.
    pub const UNKNOWN: Self = Self(Self::INEXACT as u128);

    /// The prefix of `key` in byte order.
    #[inline]
    pub fn of_key(key: &[u8]) -> Self {
        let mut bytes = [0; 16];
        let len = key.len().min(Self::BYTES);
        bytes[3..3 + len].copy_from_slice(&key[..len]);
        bytes[15] = if key.len() > len { Self::INEXACT } else { len as u8 };
        Self(u128::from_be_bytes(bytes))
    }

    /// The prefix for an order that first compares `part` of a key as bytes.
    #[inline]
    pub fn of_part(part: &[u8], descending: bool) -> Self {
        let bits = Self::of_key(part).0;
        Self(if descending { !bits & ((1 << Self::BITS) - 1) } else { bits } | Self::UNKNOWN.0)
    }

    /// Orders two records that both have this prefix: by their keys if it is inexact, and then by
    /// their sequence numbers.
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
