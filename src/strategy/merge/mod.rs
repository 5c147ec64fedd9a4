//! The merge join: both sides are sorted by key, and are read once, side by side.

mod feed;
mod join;
mod parts;
mod rule;

pub use feed::Checker;
pub use join::{Share, check, run};
pub use parts::Parts;
pub use rule::{Partitioning, Rule};
