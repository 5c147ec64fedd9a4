//! The hash table that holds the build side of a join.

mod entry;
mod hash_table;
mod index;
mod perfect_hash;

pub use hash_table::{BATCH, HashTable, InsertError, Keep};
