//! The join types, and the rows that each keeps.

use crate::base::Side;

/// Which rows a join keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JoinType {
    /// One row for each matching pair.
    Inner,
    /// The matching pairs, and the unmatched left rows.
    Left,
    /// The matching pairs, and the unmatched right rows.
    Right,
    /// The matching pairs, and the unmatched rows of both sides.
    Full,
    /// Each left row that has a match, once.
    Semi,
    /// Each left row that has no match.
    Anti,
}

impl JoinType {
    /// Every type, in the order in which the help lists them.
    pub const ALL: [Self; 6] =
        [Self::Inner, Self::Left, Self::Right, Self::Full, Self::Semi, Self::Anti];

    /// The word for it in `--type`.
    pub fn name(self) -> &'static str {
        ["inner", "left", "right", "full", "semi", "anti"][self as usize]
    }

    /// Whether left rows with a match are written.
    pub fn keeps_matched(self) -> bool {
        self != Self::Anti
    }

    /// Whether rows of `side` without a match are written.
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
