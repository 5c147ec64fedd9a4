//! The merge join: both sides are sorted by key, and are read once, side by side.

mod cursor;
mod join;
mod parts;
mod rule;

pub use cursor::Checker;
pub use join::{Share, check, run};
pub use parts::Parts;
pub use rule::{Partitioning, Rule};
