//! Chooses how to run a join, and explains the choice.
//!
//! An [`Input`] is a side with a sample of its rows. A [`Stage`] is one pass over the left
//! side with one strategy; a chain of joins may take several. The driver runs a stage on
//! threads, or as the Streaming job that [`job`] makes of it.

mod block_input;
mod choose;
pub mod explain;
mod input;
pub mod job;
mod sample;

use anyhow::{Context as _, Result};

use crate::base::Side;
use crate::fs::Location;
use crate::join::{Context, JoinSpec, Settings};
pub use choose::{Cost, Stage, choose};
pub use input::Input;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Replicated,
    Lookup,
    Merge,
    Reduce,
}

impl Strategy {
    pub const ALL: [Self; 4] = [Self::Replicated, Self::Lookup, Self::Merge, Self::Reduce];

    pub fn name(self) -> &'static str {
        ["replicated", "lookup", "merge", "reduce"][self as usize]
    }

    /// `None` for `auto`.
    pub fn parse(text: &[u8]) -> Result<Option<Self>> {
        let known = Self::ALL.into_iter().find(|strategy| strategy.name().as_bytes() == text);
        known
            .map(Some)
            .or((text == b"auto").then_some(None))
            .context("give auto, replicated, lookup, merge or reduce")
    }
}

/// What the user has asked for beyond the join itself. `None` leaves it to the planner.
#[derive(Clone, Debug)]
pub struct PlanOptions {
    pub on_hadoop: bool,
    pub strategy: Option<Strategy>,
    pub reducers: Option<usize>,
    pub bloom: Option<bool>,
    pub skew: Option<bool>,
    /// Whether rows may travel through Hadoop in blocks.
    pub blocks: bool,
    /// `-D` settings, which win over the planner's.
    pub conf: Vec<(String, String)>,
    pub nodes: u64,
    pub tasks: Option<u64>,
    /// Of the whole cluster's network, in bytes a second.
    pub bandwidth: u64,
}

/// One join of a chain.
pub struct Join {
    pub settings: Settings,
    pub spec: JoinSpec,
    pub right: Input,
}

/// The whole request, with its inputs open.
pub struct Chain {
    pub left: Input,
    pub joins: Vec<Join>,
}

impl Chain {
    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        [&self.left].into_iter().chain(self.joins.iter().map(|join| &join.right))
    }

    /// `paths` are the left side, then each step's right side. Without any, the right side is empty.
    pub fn open(paths: &[Location], steps: Vec<Settings>, context: &Context) -> Result<Self> {
        let specs = steps.iter().map(JoinSpec::new).collect::<Result<Vec<_>>>()?;
        let sides = paths.iter().enumerate().map(|(number, path)| {
            (path, &specs[number.saturating_sub(1)], Side::BOTH[number.min(1)])
        });
        let mut inputs = Input::open_all(&sides.collect::<Vec<_>>(), context)?.into_iter();
        let left = inputs.next().context("a left side")?;
        let inputs = inputs
            .chain((paths.len() == 1).then(|| Input::nothing(&specs[0], context)).transpose()?);
        let joins = steps
            .into_iter()
            .zip(specs)
            .zip(inputs)
            .map(|((settings, spec), right)| Join { settings, spec, right });
        Ok(Self { left, joins: joins.collect() })
    }
}
