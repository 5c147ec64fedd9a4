//! The interface through which strategies read their rows.

use anyhow::Result;

use crate::format::text::Block;
use crate::schema::Schema;

/// A table's rows, a block at a time.
pub trait Source: Send {
    /// What all of the rows have in common.
    fn schema(&self) -> &Schema;

    /// Fills `block` with the next rows. Returns false after the last.
    fn next_block(&mut self, block: &mut Block) -> Result<bool>;

    /// Asks the source to fill each block from now on up to this many bytes or rows, however slowly
    /// the input arrives.
    fn gather(&mut self, _block_bytes: usize, _most_rows: usize) {}
}
