//! What all strategies share.
//!
//! A [`JoinSpec`] says what to join. With both sides' schemas it gives their [`Fields`] and an
//! [`Emitter`], which knows what every output row looks like. A [`BatchDecoder`] turns a side's
//! blocks into [`Batch`]es of keys and fragments. A strategy brings equal keys together, gives the
//! rows to a [`Sink`], and returns an [`Outcome`].

mod batch;
mod context;
mod counts;
mod emit;
mod fields;
mod group;
mod header;
mod kind;
mod samples;
mod sink;
mod spec;

pub use batch::{Batch, BatchDecoder};
pub use context::{Context, Resources};
pub use counts::{Count, Counts, EMPTY_ROWS, JoinCounters, OUTPUT_ROWS};
pub use emit::{Emitter, OutputBuffer};
pub use fields::{Fields, is_one_cell};
pub use group::GroupJoiner;
pub use kind::JoinType;
pub use samples::{KeySamples, Misses, NULL_SPELLINGS, Outcome};
pub use sink::Sink;
pub use spec::{JoinSpec, SideSpec};
