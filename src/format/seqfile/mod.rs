//! SequenceFiles and MapFiles, as Hadoop reads and writes them.
//!
//! A SequenceFile is a [`Header`] and records, each a key and a value of some [`Writable`]
//! class. A [`MapFile`] is a folder with a sorted one, `data`, and a sparse `index` into it.

mod block;
mod header;
mod index;
mod input;
mod map;
mod reader;
mod results;
mod writable;
mod writer;

pub use header::{Compression, Header, MAGIC};
pub use input::MAX_RECORD_BYTES;
pub use map::{DATA, INDEX, MapFile};
pub use reader::Reader;
pub use results::LookupResults;
pub use writable::{Kinds, Writable};
pub use writer::{DEFAULT_INDEX_INTERVAL, IndexWriter, MapWriter, SYNC_INTERVAL, Writer};
