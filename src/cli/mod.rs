//! The executables: their arguments, messages and exit codes.

mod arguments;
mod console;
mod front;
pub mod join_map;
pub mod join_merge;
pub mod join_reduce;
pub mod join_tag;
mod manual;
pub mod mapfile;
pub mod mrjoin;
mod properties;
pub mod stream_run;
mod task;
