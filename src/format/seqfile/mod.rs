//! SequenceFiles and MapFiles, as Hadoop reads and writes them.
//!
//! A SequenceFile is a [`Header`] and records, each a key and a value of some [`Writable`]
//! class. A [`MapFile`] is a folder with a sorted one, `data`, and a sparse `index` into it.

mod answers;
mod block;
mod header;
mod index;
mod map;
mod reader;
mod writable;
mod writer;

pub use answers::Answers;
pub use header::{Compression, Header, MAGIC};
pub use map::{DATA, INDEX, MapFile};
pub use reader::Reader;
pub use writable::{Kinds, Writable};
pub use writer::{DEFAULT_INDEX_INTERVAL, IndexWriter, MapWriter, SYNC_INTERVAL, Writer};

/// For a record, and for the keys or the values of a block, stored or unpacked.
pub const MAX_RECORD_BYTES: usize = crate::codec::MAX_UNPACKED_BYTES;

/// What stands in place of a record's length before a sync mark.
const SYNC_ESCAPE: [u8; 4] = [0xff; 4];
const SYNC_BYTES: usize = 16;
