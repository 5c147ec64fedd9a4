//! The two sides of a join.

use std::fmt;
use std::ops::{Index, IndexMut};

/// One of a join's two inputs. It indexes any `[T; 2]`, left first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The first input.
    Left,
    /// The second input, which a replicated join holds in memory.
    Right,
}

impl Side {
    /// Both sides, in index order.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The word for the side in options and messages.
    pub fn name(self) -> &'static str {
        ["left", "right"][self]
    }

    /// The opposite side.
    pub fn other(self) -> Self {
        [Self::Right, Self::Left][self]
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl<T> Index<Side> for [T; 2] {
    type Output = T;

    #[inline(always)]
    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

impl<T> IndexMut<Side> for [T; 2] {
    #[inline(always)]
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self[side as usize]
    }
}
