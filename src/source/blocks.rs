//! The seam between inputs and strategies.

use anyhow::Result;

use crate::format::text::Block;
use crate::schema::Schema;

/// A table's rows, a block at a time.
pub trait Source: Send {
    /// What all of the rows have in common.
    fn schema(&self) -> &Schema;

    /// Fills `block` with the next rows. Returns false after the last.
    fn next_block(&mut self, block: &mut Block) -> Result<bool>;

    /// Asks for few large blocks from now on, of up to this many bytes and rows.
    fn gather(&mut self, _block_bytes: usize, _most_rows: usize) {}
}
