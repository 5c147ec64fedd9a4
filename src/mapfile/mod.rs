//! The work behind `mrjoin mapfile`: building, searching, printing and packing MapFiles.
//!
//! The file formats themselves are in [`crate::format::seqfile`].

mod build;
mod files;
mod inspect;
mod pack;
mod print;
mod search;
mod storage;

pub use build::{Text, build};
pub use inspect::{cat, fix, info};
pub use pack::{pack, unpack};
pub use print::{Output, Style};
pub use search::{Closest, Searcher};
pub use storage::Storage;
