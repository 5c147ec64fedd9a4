//! An external sort of keys with values. The order is passed in.
//!
//! A [`SortBuffer`] sorts as much as fits in memory, a [`RunFile`] keeps the sorted [`Run`]s,
//! and [`merge`] reads runs as one. Equal keys are ordered by a number, their *tie*.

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
