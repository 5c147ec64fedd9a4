//! From paths to blocks of rows.
//!
//! A [`Location`] is a file here or on Hadoop, [`list`] finds those that a path stands for,
//! and a [`Source`] reads a side's files as one run of blocks with one layout.

mod glob;
pub mod hadoop_fs;
mod head;
mod layout;
mod list;
mod location;
mod manifest;
mod map_folders;
mod paths;
mod records;
mod source;
mod split;
pub mod split_blocks;

pub use list::{Listing, SubFolders, list, list_all, list_job_input};
pub use location::{Location, widen_pipe};
pub use manifest::{MANIFEST, Manifest, Prepared};
pub use map_folders::map_folders;
pub use paths::{absolute, job_files, job_inputs, qualify, split_paths};
pub use records::{RecordRows, RowStream, describe};
pub use source::Source;
pub use split::open_split;
