//! Joins of delimited text, in a pipe or under Hadoop Streaming.
//!
//! The executables are the product; this library is their shared body and promises no
//! stable interface. A module imports only from those above it:
//!
//! | Module | Job |
//! |---|---|
//! | [`text`] | Blocks of whole rows, the field scanner, dialects, keys, buffers, threads |
//! | [`codec`] | Compressed streams |
//! | [`files`] | Outputs that appear whole, temporary folders, inputs that change |
//! | [`streaming`] | Jobs, their command line and settings, a task's environment, counters, partitioners, comparators |
//! | [`seqfile`] | Writables, SequenceFiles, MapFiles |
//! | [`sort`] | The external sort |
//! | [`input`] | Paths, listing, opening, splits |
//! | [`join`] | Options, output rows and the strategies |
//! | [`runner`] | Streaming jobs on this machine; knows nothing of joins |
//! | [`mapfile`] | Building, searching and packing MapFiles |
//! | [`plan`] | Samples the inputs, chooses a strategy, explains it |
//! | [`driver`] | Runs a plan here or on Hadoop |
//! | [`cli`] | Arguments, messages, exit codes |

pub mod base;
pub mod cli;
pub mod codec;
pub mod dialect;
pub mod engine;
pub mod format;
pub mod fs;
pub mod hints;
pub mod join;
pub mod mapfile;
pub mod plan;
pub mod runner;
pub mod schema;
pub mod sort;
pub mod source;
pub mod strategy;
pub mod streaming;
pub mod table;
