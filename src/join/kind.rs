//! The join types, and the rows that each keeps.

use crate::base::Side;

/// Which rows a join keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JoinType {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

impl JoinType {
    pub const ALL: [Self; 6] =
        [Self::Inner, Self::Left, Self::Right, Self::Full, Self::Semi, Self::Anti];

    pub fn name(self) -> &'static str {
        ["inner", "left", "right", "full", "semi", "anti"][self as usize]
    }

    pub fn keeps_matched(self) -> bool {
        self != Self::Anti
    }

    pub fn keeps_unmatched(self, side: Side) -> bool {
        match side {
            Side::Left => matches!(self, Self::Left | Self::Full | Self::Anti),
            Side::Right => matches!(self, Self::Right | Self::Full),
        }
    }

    /// Whether the right side only decides which left rows are written, each at most once.
    pub fn is_filter(self) -> bool {
        matches!(self, Self::Semi | Self::Anti)
    }
}
