//! From paths to blocks of rows.
//!
//! A [`Location`] is a file here or on Hadoop, [`list`] finds those that a path stands for,
//! and a [`FileSource`] reads a side's files as one run of blocks with one layout.

mod files;
mod head;
mod infer;
mod manifest;
mod map_folders;

mod records;

mod split;
pub mod split_blocks;

pub use manifest::{MANIFEST, Manifest, Prepared};
pub use map_folders::map_folders;

pub use files::FileSource;
pub use records::{RecordRows, RowStream, describe};
pub use split::open_split;
