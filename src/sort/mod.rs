//! An external sort of keys with values, in an [`Order`] that the caller supplies.
//!
//! A [`SortBuffer`] sorts as much as fits in memory, a [`RunFile`] keeps the sorted [`Run`]s, and
//! [`merge()`] reads runs as one. [`Sorter`] combines the three. Records with equal keys are
//! ordered by a sequence number, [`Record::tie`].

mod buffer;
mod merge;
mod order;
mod probes;
mod record;
mod run;
mod sorter;

pub use buffer::SortBuffer;
pub use merge::merge;
pub use order::{ByteOrder, Order, Prefix};
pub use probes::Probes;
pub use record::Record;
pub use run::{Run, RunFile};
pub use sorter::Sorter;
