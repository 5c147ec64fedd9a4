//! The joins.
//!
//! [`Settings`] are the options as given, and a [`JoinSpec`] is what they mean. With both sides'
//! layouts, a spec makes an [`Emitter`], which knows what every output row looks like, and two
//! [`BatchDecoder`]s, which cut blocks into keys and fragments. A strategy only brings equal keys
//! together.

mod batch;
mod counts;
mod emit;
pub mod fields;
pub mod group;
mod header;
mod kind;
pub mod options;
mod spec;

pub use batch::{Batch, BatchDecoder};
pub use counts::{Count, Counts, EMPTY_ROWS, JoinCounters, OUTPUT_ROWS};
pub use emit::{Emitter, OutputBuffer};
pub use kind::JoinType;
pub use options::{Settings, Usage};
pub use spec::JoinSpec;

use crate::base::Buffer;
use crate::dialect::Scanner;
use crate::streaming::{Reporter, TaskEnv};

/// Takes finished output rows, and leaves the buffer empty.
pub type Sink<'a> = dyn FnMut(&mut Buffer) -> anyhow::Result<()> + Send + 'a;

/// Where a join runs, and with what means.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub task: Option<TaskEnv>,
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
        self.task.is_none_or(TaskEnv::is_alone)
    }

    /// Whether this is the task that reports what every task counts alike.
    pub fn is_first(&self) -> bool {
        self.task.is_none_or(|task| task.partition() == 0)
    }

    /// How much output is collected before it is handed on in the middle of a block.
    pub fn output_bytes(&self) -> usize {
        16 * self.block_bytes
    }
}
