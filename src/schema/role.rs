//! The part that a table plays in a command.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::Side;

/// The part that a table plays in a command. It decides how messages name the table and its
/// options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The left side of a join.
    Left,
    /// The right side of a join.
    Right,
    /// The input of a command whose options have no sides.
    #[default]
    Input,
}

impl Role {
    /// The prefix of this table's options, such as the `--left-` of `--left-key`.
    pub fn flag_prefix(self) -> &'static str {
        ["--left-", "--right-", "--"][self as usize]
    }
}

impl From<Side> for Role {
    fn from(side: Side) -> Self {
        [Self::Left, Self::Right][side]
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["the left side", "the right side", "the input"][*self as usize])
    }
}
