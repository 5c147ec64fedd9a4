//! Runs stages on this machine's threads, with no task processes.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};

use super::output::{Output, check_replaceable};
use super::{Attempt, Destination, Engine, Watcher};
use crate::base::{Buffer, Side};
use crate::fs::{Location, Scratch};
use crate::hints::NOTHING_MATCHED;
use crate::join::{Context, JoinSpec, Usage};
use crate::plan::{Chain, Input, Join, Strategy};
use crate::source::{FileSource, Manifest};
use crate::strategy::chain::{Right, Step};
use crate::strategy::merge::{Partitioning, Rule, Share};
use crate::strategy::partitioned::Parts;
use crate::strategy::{build_left, chain, merge, partitioned};

/// Writes to stdout.
pub type Print<'a> = dyn FnMut(&[u8]) -> Result<()> + Send + 'a;

pub struct Local<'a> {
    destination: &'a Destination,
    print: &'a mut Print<'a>,
    watcher: &'a dyn Watcher,
    /// Of the last stage so far, and of the one before it.
    outputs: [Option<Output>; 2],
    scratch: Option<Scratch>,
}

impl<'a> Local<'a> {
    pub fn new(
        destination: &'a Destination,
        chain: &Chain,
        print: &'a mut Print<'a>,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        match &destination.path {
            Some(Location::Local(path)) => {
                refuse_input(path, chain)?;
                check_replaceable(path, destination.as_folder, destination.overwrite)?;
            }
            Some(other) => {
                bail!(Usage(format!("--output {other} is not a local path; give --engine hadoop")))
            }
            None => {}
        }
        Ok(Self { destination, print, watcher, outputs: [None, None], scratch: None })
    }
}

/// Fails if `output` exists, and is an input, holds one or lies in one.
fn refuse_input(output: &Path, chain: &Chain) -> Result<()> {
    let Ok(output) = output.canonicalize() else { return Ok(()) };
    let overlaps = |input: &&Location| {
        let path = if **input == Location::Stdin { Path::new("/dev/stdin") } else { input.path() };
        path.canonicalize().is_ok_and(|path| path.starts_with(&output) || output.starts_with(path))
    };
    let mut inputs =
        chain.inputs().flat_map(|input| input.listing.files.iter().chain([&input.path]));
    match inputs.find(overlaps) {
        Some(input) => {
            bail!(Usage(format!("--output would replace the input {input}. Name another.")))
        }
        None => Ok(()),
    }
}

impl Engine for Local<'_> {
    fn attempt(&mut self, attempt: Attempt, context: &Context) -> Result<Vec<String>> {
        let stage = attempt.stage;
        let by_pairs =
            stage.strategy == Strategy::Merge && stage.partitioning != Partitioning::Ranges;
        let parts = match stage.strategy {
            Strategy::Reduce => stage.division.reducers,
            _ if by_pairs => attempt.left.listing.files.len(),
            _ => 1,
        };
        let mut output = match (&self.destination.path, attempt.is_last) {
            (None, true) => None,
            (Some(path), true) => {
                Some(Output::new(path.path(), self.destination.as_folder.then_some(parts))?)
            }
            (_, false) => {
                let scratch = self.scratch.take().map_or_else(Scratch::new, Ok)?;
                Some(Output::new(&self.scratch.insert(scratch).path("step"), None)?)
            }
        };
        let has_header = attempt.is_last && !self.destination.as_folder;
        let specs: Vec<_> = attempt
            .joins
            .iter()
            .map(|join| JoinSpec {
                output_header: join.spec.output_header && has_header,
                ..join.spec.clone()
            })
            .collect();
        let can_restart = output.is_some();
        let write: &mut Parts = &mut |part, rows: &mut Buffer| {
            match &mut output {
                Some(output) => output.write(part, rows.bytes())?,
                None => (self.print)(rows.bytes())?,
            }
            rows.clear();
            Ok(())
        };
        let reads_right = matches!(stage.strategy, Strategy::Merge | Strategy::Reduce)
            || stage.held == Side::Left;
        let total = attempt.left.sample.bytes
            + attempt.joins[0].right.sample.bytes * u64::from(reads_right);
        let hints = with_progress(self.watcher, stage.strategy.name(), total, |meter| {
            Run { meter, specs, can_restart, context }.stage(attempt, write)
        })?;
        self.outputs = [output, self.outputs[0].take()];
        Ok(hints)
    }

    fn intermediate(&self) -> Location {
        Location::Local(self.outputs[0].as_ref().expect("a stage has run").path().into())
    }

    fn commit(&mut self, manifest: &Manifest) -> Result<()> {
        self.outputs[0]
            .take()
            .map_or(Ok(()), |output| output.commit(manifest, self.destination.overwrite))
    }
}

fn with_progress<T>(
    watcher: &dyn Watcher,
    label: &str,
    total: u64,
    work: impl FnOnce(Arc<AtomicU64>) -> T,
) -> T {
    let meter = &Arc::new(AtomicU64::new(0));
    std::thread::scope(|scope| {
        let (_running, stopped) = channel::<()>();
        scope.spawn(move || {
            while stopped.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout)
            {
                watcher
                    .progress(label, (meter.load(Relaxed) as f64 / total.max(1) as f64).min(1.0));
            }
        });
        work(meter.clone())
    })
}

struct Run<'a> {
    meter: Arc<AtomicU64>,
    specs: Vec<JoinSpec>,
    /// Whether rows that were written can be taken back.
    can_restart: bool,
    context: &'a Context<'a>,
}

impl Run<'_> {
    fn metered(&self, mut source: FileSource) -> FileSource {
        source.meter = Some(self.meter.clone());
        source
    }

    fn stage(
        &self,
        Attempt { stage, left, joins, has_fallback, .. }: Attempt,
        write: &mut Parts,
    ) -> Result<Vec<String>> {
        let (spec, context) = (&self.specs[0], self.context);
        if stage.strategy == Strategy::Merge {
            return self.merge(
                [left, &mut joins[0].right],
                stage.partitioning,
                has_fallback,
                write,
            );
        }
        let sink = &mut |rows: &mut Buffer| write(0, rows);
        let mut source = self.metered(left.source(context)?);
        if stage.strategy != Strategy::Reduce
            && (stage.strategy == Strategy::Lookup || stage.held == Side::Right)
        {
            let steps =
                joins.iter_mut().zip(&self.specs).enumerate().map(|(number, (join, spec))| {
                    step(join, spec, number > 0 || stage.strategy == Strategy::Lookup, context)
                });
            let result =
                chain::run(&mut source, &steps.collect::<Result<Vec<_>>>()?, context, sink);
            // Tables are full before the first left row is taken, so another strategy can have them all.
            left.keep(source);
            return result;
        }
        let mut right = self.metered(joins[0].right.source(context)?);
        if stage.strategy == Strategy::Reduce {
            return partitioned::run(
                [&mut source, &mut right],
                spec,
                &stage.division,
                context,
                write,
            );
        }
        let result =
            build_left::run(&mut source, left.listing.bytes(), &mut right, spec, context, sink);
        joins[0].right.keep(right);
        result
    }

    fn merge(
        &self,
        [left, right]: [&mut Input; 2],
        partitioning: Partitioning,
        has_fallback: bool,
        write: &mut Parts,
    ) -> Result<Vec<String>> {
        let context = self.context;
        let pairs = (partitioning != Partitioning::Ranges)
            .then(|| merge::Parts::pair([&left, &right].map(|input| input.listing.files.clone())))
            .transpose()?;
        let count = pairs.as_ref().map_or(1, |pairs| pairs.0[0].len());
        let mut open = |number: usize| -> Result<([FileSource; 2], Rule)> {
            let sources = match &pairs {
                Some(pairs) => [
                    left.part(&pairs.0[0][number], context)?,
                    right.part(&pairs.0[1][number], context)?,
                ],
                None => [left.source(context)?, right.source(context)?],
            };
            Ok((sources, partitioning.rule(number, count, &left.schema)))
        };
        // Rows on stdout cannot be taken back, so there the order that a sample suggested is checked first.
        for number in (0..count).filter(|_| has_fallback && !self.can_restart) {
            let (sources, rule) = open(number)?;
            merge::check(sources, &self.specs[0], &rule, context)?;
        }
        let mut hints = Vec::new();
        for number in 0..count {
            let (sources, rule) = open(number)?;
            let spec = JoinSpec {
                output_header: self.specs[0].output_header && number == 0,
                ..self.specs[0].clone()
            };
            let share = Share { rule, ..Share::WHOLE };
            hints = merge::run(
                sources.map(|source| self.metered(source)),
                &spec,
                &share,
                context,
                &mut |rows| write(number, rows),
            )?;
        }
        // Hints about one pair of several may be wrong of the whole.
        hints.retain(|hint| count == 1 || !hint.starts_with(NOTHING_MATCHED));
        Ok(hints)
    }
}

fn step(join: &mut Join, spec: &JoinSpec, may_look_up: bool, context: &Context) -> Result<Step> {
    let input = &mut join.right;
    let right = if input.map_keys.is_some() && may_look_up {
        input.path.system().is_none().then_some(()).with_context(|| {
            format!("a MapFile must be on this machine, and {} is not", input.path)
        })?;
        Right::MapFiles { folders: input.map_folders(), index_every: join.settings.index_every()? }
    } else {
        Right::Files(input.listing.clone())
    };
    Ok(Step {
        spec: spec.clone(),
        name: input.path.to_string(),
        right,
        opened: Some(input.source(context)?).into(),
    })
}
