//! The joins.
//!
//! [`Settings`] are the options as given, and a [`Spec`] is what they mean. With both sides'
//! layouts, a spec makes an [`Emit`], which knows what every output row looks like, and two
//! [`Cutter`]s, which cut blocks into keys and fragments. A strategy only brings equal keys
//! together.

mod batch;
pub mod buckets;
pub mod chain;
mod counts;
mod emit;
mod entry;
pub mod fields;
mod group;
mod header;
pub mod hints;
mod index;
mod kind;
pub mod lookup;
pub mod merge;
pub mod options;
pub mod reduce_side;
mod region;
mod replicated;
mod shortlist;
mod spec;
pub mod swapped;
mod table;

pub use batch::{Batch, Cutter};
pub use counts::{Count, Counts, EMPTY_ROWS, OUTPUT_ROWS, Tally};
pub use emit::{Emit, Output};
pub use kind::{JoinType, Side};
pub use options::{Settings, Usage};
pub use spec::Spec;

use crate::streaming::{Reporter, Task};
use crate::text::{Buffer, Scanner};

/// Takes finished output rows, and leaves the buffer empty.
pub type Sink<'a> = dyn FnMut(&mut Buffer) -> anyhow::Result<()> + Send + 'a;

/// Where a join runs, and with what means.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub task: Option<Task>,
    pub reporter: &'a Reporter,
    pub threads: usize,
    /// The budget in bytes for tables and groups.
    pub memory: u64,
    pub block_bytes: usize,
    pub scanner: Scanner,
}

impl Context<'_> {
    /// Whether this process sees all of the left side.
    pub fn is_alone(&self) -> bool {
        self.task.is_none_or(Task::is_alone)
    }

    /// Whether this is the task that reports what every task counts alike.
    pub fn is_first(&self) -> bool {
        self.task.is_none_or(|task| task.partition() == 0)
    }

    /// How much output is collected before it is handed on in the middle of a block.
    fn output_bytes(&self) -> usize {
        16 * self.block_bytes
    }
}
