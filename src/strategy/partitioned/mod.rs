//! The partitioned hash join: rows are divided into buckets by their key, and each bucket is joined
//! on its own. No row is sorted unless the output must be, or a bucket is too large.
//!
//! A bucket holds *pruned rows*, which have only the fields that the join needs, as they were
//! written. They travel in *chunks* of whole rows. [`Routes`] says which bucket a row goes to, and
//! a `BucketJoiner` joins a bucket. Between the two lies either a store in this process or Hadoop's
//! shuffle.

mod bloom;
mod joiner;
mod local;
mod routes;
mod scatter;
mod store;
mod transport;

pub use bloom::Bloom;
pub use local::{PartitionPlan, run};
pub use routes::{Routes, bucket_of};
pub use transport::{BlockOptions, reduce_blocks, tag_blocks};
