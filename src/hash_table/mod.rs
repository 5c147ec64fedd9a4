//! The hash table that holds the build side of a join.

mod entry;
mod index;
mod perfect_hash;
mod table;

pub use table::{BATCH, HashTable, InsertError, Keep};
