//! Runs a plan, here or on Hadoop, and takes another way where an estimate was wrong.

mod client;
pub mod demo;
mod hadoop;
mod local;
mod output;
pub mod verify;

use anyhow::Result;

use crate::fs::Location;
use crate::join::{Context, OUTPUT_ROWS};
use crate::plan::{Chain, Input, Join, PlanOptions, Stage, choose};
use crate::source::{Manifest, Prepared};
use crate::strategy::chain;
use crate::streaming::{Remedy, Reporter};
pub use client::find_jar;
pub use hadoop::Hadoop;
pub use local::Local;

/// Whoever shows a run to its user.
pub trait Watcher: Sync {
    fn note(&self, message: &str);
    /// `share` is from 0 to 1.
    fn progress(&self, label: &str, share: f64);
}

/// Where the result goes.
#[derive(Clone, Debug, Default)]
pub struct Destination {
    /// `None` for stdout.
    pub path: Option<Location>,
    pub as_folder: bool,
    pub overwrite: bool,
    /// Set by `mrjoin prepare`.
    pub prepared: Option<Prepared>,
}

/// One try at one stage.
pub struct Attempt<'a> {
    pub stage: &'a Stage,
    pub left: &'a mut Input,
    /// Those that the stage does.
    pub joins: &'a mut [Join],
    pub options: &'a PlanOptions,
    pub is_last: bool,
    /// Whether a failure for a wrong estimate is followed by another attempt.
    pub has_fallback: bool,
}

pub trait Engine {
    /// Writes the stage's rows where no one sees them yet, or to stdout. Returns the closing hints.
    fn attempt(&mut self, attempt: Attempt, context: &Context) -> Result<Vec<String>>;

    /// Where the stage that has just succeeded left its rows.
    fn intermediate(&self) -> Location;

    /// Makes the last stage's rows the output.
    fn commit(&mut self, manifest: &Manifest) -> Result<()>;
}

/// Adds the counters to the context's reporter, and returns the closing hints.
pub fn run(
    chain: Chain,
    options: &PlanOptions,
    prepared: Option<Prepared>,
    engine: &mut dyn Engine,
    watcher: &dyn Watcher,
    context: &Context,
) -> Result<Vec<String>> {
    let files = chain.inputs().filter(|input| !input.is_stream && !input.listing.files.is_empty());
    let listed: Vec<_> = files.map(|input| (input.path.clone(), input.listing.clone())).collect();
    let Chain { mut left, mut joins } = chain;
    let (mut options, mut hints) = (options.clone(), Vec::new());
    let (mut done, mut is_cautious) = (0, false);
    loop {
        let stage = choose(&left, &joins[done..], &options, is_cautious, context)?;
        let is_last = done + stage.joins == joins.len();
        let has_fallback = options.strategy.is_none() && !is_cautious;
        // A failed attempt's counters are dropped with it.
        let reporter = &Reporter::collector(context.reporter.is_terminal());
        let attempt = Attempt {
            stage: &stage,
            left: &mut left,
            joins: &mut joins[done..done + stage.joins],
            options: &options,
            is_last,
            has_fallback,
        };
        match engine.attempt(attempt, &Context { reporter, ..*context }) {
            Ok(own) => hints.extend(own),
            Err(error) => {
                match Remedy::of(&error) {
                    Some(Remedy::AnotherStrategy) if has_fallback => is_cautious = true,
                    Some(Remedy::RowByRow) if options.blocks => options.blocks = false,
                    _ => return Err(error),
                }
                let way = if is_cautious { "with another strategy" } else { "row by row" };
                watcher.note(&format!(
                    "running again {way}, because {}",
                    format!("{error:#}").split(". ").next().unwrap_or_default()
                ));
                continue;
            }
        }
        let known = context.reporter.totals();
        for (name, total) in
            reporter.totals().into_iter().filter(|(name, _)| is_last || name != OUTPUT_ROWS)
        {
            let is_taken = known.iter().any(|(own, _)| *own == name)
                && (name.contains("_JOINED") || name.contains("_WITHOUT_"));
            context
                .reporter
                .add(&if is_taken { format!("{name}_{}", done + 1) } else { name }, total);
        }
        if is_last {
            // Files are opened in turn and by many tasks, none of which knows how they were.
            listed.iter().try_for_each(|(path, listing)| listing.require_unchanged(path))?;
            engine.commit(&Manifest::of(&stage.output, prepared))?;
            return Ok(hints);
        }
        (done, is_cautious) = (done + stage.joins, false);
        left = Input::of_stage(
            engine.intermediate(),
            chain::passed_on(&stage.output, &joins[done].spec)?,
            &left.sample,
        );
    }
}
