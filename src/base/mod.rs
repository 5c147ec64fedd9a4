//! What every other module builds on: buffers, threads, errors, clean-up and the text of messages.

pub mod as_text;
mod buffer;
mod cleanup;
mod error;
mod flag_values;
pub mod memory;
pub mod ordered;
mod parse;
pub mod region;
mod shell;
mod show;
mod side;
mod spool;
mod sync;

pub use buffer::{Buffer, Piece};
pub use cleanup::{Cleanup, clean_up_on_signals, termination_signals, uninterrupted};
pub use error::{Error, NotMergeable, OverBudget, usage};
pub use flag_values::FlagValues;
pub use parse::{parse_count, parse_size, percent_decoded};
pub use shell::shell_word;
pub use show::{byte_size, excerpt, grouped, plural, printable, printable_path};
pub use side::Side;
pub use spool::{Spool, spill_failed, spill_file};
pub use sync::lock;
