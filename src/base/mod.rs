//! What every other module builds on: buffers, threads, errors, clean-up and the text of messages.

mod buffer;
mod cleanup;
pub mod ordered;
mod parse;
pub mod region;
mod show;
mod side;
mod spool;
mod sync;

pub use buffer::{Buffer, Piece};
pub use cleanup::{Cleanup, clean_up_on_signals, termination_signals, uninterrupted};
pub use parse::{parse_count, parse_size, percent_decoded};
pub use show::{byte_size, excerpt, grouped, plural, printable, printable_path};
pub use side::Side;
pub use spool::{Spool, spill_failed, spill_file};
pub use sync::lock;
