//! Local files on a bad day: outputs appear whole, temporary files are private and go away, and
//! an input that changes is noticed.

mod glob;
pub mod hadoop;
mod list;
mod location;
mod paths;
mod scratch;
mod staging;
mod unchanged;

pub use list::{Listing, SubFolders, list, list_all, list_job_input};
pub use location::{Location, widen_pipe};
pub use paths::{absolute, job_files, job_inputs, qualify, split_paths};
pub use scratch::Scratch;
pub use staging::Staging;
pub use unchanged::{CHANGED, Snapshot, Unchanged, stamp_of};
