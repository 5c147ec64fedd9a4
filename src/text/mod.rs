//! Delimited text, from bytes to keys and output fields.
//!
//! A [`BlockReader`] cuts a stream into [`Block`]s of whole rows. A [`RowIndex`] finds a
//! block's fields, as a side's [`Layout`] describes them. [`KeyRules`] and a [`Projection`]
//! each turn those rows into a [`Column`], and [`ordered`] spreads the blocks over threads.

mod amount;
mod block;
mod buffer;
mod column;
mod dialect;
mod key;
mod layout;
mod number;
pub mod ordered;
mod project;
mod rows;
mod scan;
mod show;
pub mod signature;
pub mod sniff;
mod spool;

pub use amount::{parse_count, parse_size, percent_decoded};
pub use block::{BLOCK_BYTES, Block, BlockReader, MAX_ROW_BYTES};
pub use buffer::{Buffer, Piece};
pub use column::{Cells, Column};
pub use dialect::{Delimiter, Dialect, SPACED_QUOTE};
pub use key::KeyRules;
pub use layout::{Format, Layout, MAX_FIELDS, loose_name};
pub use number::is_number;
pub use project::Projection;
pub use rows::{RowIndex, RowRules, Rows};
pub use scan::Scanner;
pub use show::{byte_size, excerpt, grouped, plural, printable, printable_path};
pub use signature::BOM;
pub use spool::{Spool, spill_failed, spill_file};
