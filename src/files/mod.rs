//! Local files on a bad day: outputs appear whole, temporary files are private and go away, and
//! an input that changes is noticed.

mod scratch;
mod staging;
mod unchanged;
mod undo;

pub use scratch::Scratch;
pub use staging::Staging;
pub use unchanged::{CHANGED, Snapshot, Unchanged, stamp_of};
pub use undo::{Undo, undo_on_signals, uninterrupted};
