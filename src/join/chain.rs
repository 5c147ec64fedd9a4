//! What `join-map` does: the left side streams past one right side, or past several in turn.
//! Each is a table in memory or a MapFile on disk.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, bail, ensure};

use super::fields::Fields;
use super::hints::{Evidence, Misses};
use super::lookup::{self, Desk, Lookup};
use super::table::{Keep, Table};
use super::{
    Batch, Context, Count, Cutter, Emit, Output, Side, Sink, Spec, Tally, Usage, replicated,
};
use crate::input::{Listing, Location, Source, list, map_folders};
use crate::text::ordered::{self, Deliver, lock};
use crate::text::{Block, Buffer, Delimiter, Layout, byte_size, plural, printable_path};

/// One join of a chain, before its right side is read.
pub struct Step {
    pub spec: Spec,
    /// The right side as the user named it.
    pub name: String,
    pub right: Right,
    /// The right side, where the caller has opened it already.
    pub opened: Mutex<Option<Source>>,
}

pub enum Right {
    Files(Listing),
    MapFiles { folders: Vec<PathBuf>, index_every: usize },
}

impl Step {
    pub fn new(spec: Spec, path: &Location, index_every: usize) -> Result<Self> {
        let right = match map_folders(path)? {
            Some(folders) => Right::MapFiles { folders, index_every },
            None => Right::Files(list(path, spec.recursive)?),
        };
        Ok(Self { spec, name: path.to_string(), right, opened: Mutex::default() })
    }
}

/// Joins `left` with each step's right side in turn. Returns the closing lines.
pub fn run(
    left: &mut Source,
    steps: &[Step],
    context: &Context,
    sink: &mut Sink,
) -> Result<Vec<String>> {
    let mut stages: Vec<Stage> = Vec::new();
    for (number, step) in steps.iter().enumerate() {
        let mut tally = Tally::new(&step.spec, context.reporter);
        tally.distinguish_from(&stages.iter().map(|stage| &stage.tally).collect::<Vec<_>>());
        if number + 1 < steps.len() {
            tally.hide(Count::OutputRows);
        }
        let layout = match stages.last() {
            Some(before) => passed_on(&before.emit.layout, &step.spec)?,
            None => left.layout.clone(),
        };
        let held: u64 = stages.iter().filter_map(Stage::table).map(Table::bytes).sum();
        stages.push(Stage::load(
            step,
            &layout,
            tally,
            context.memory.saturating_sub(held),
            context,
        )?);
    }

    context.reporter.set_status(&format!("joining {}", left.layout.origin));
    let mut out = Buffer::default();
    stages.last().expect("a step").emit.write_header(context, &mut out);
    sink(&mut out)?;
    let mut threads = context.threads;
    if stages.iter().any(|stage| stage.table().is_none()) {
        left.gather(lookup::BLOCKS * context.block_bytes, lookup::BLOCK_ROWS);
        threads =
            steps.iter().find_map(|step| step.spec.threads).unwrap_or(threads.min(lookup::THREADS));
    }
    ordered::run(
        threads,
        |block| left.next_block(block),
        |workers: &mut Vec<Worker>, block, out, deliver| {
            workers.resize_with(stages.len(), Worker::default);
            join_block(&stages, workers, block, out, deliver)
        },
        &mut *sink,
    )?;
    for (number, stage) in stages.iter().enumerate() {
        let later = &stages[number + 1..];
        let mut workers: Vec<_> = later.iter().map(|_| Worker::default()).collect();
        stage.finish(context, &mut |rows| pass_on(later, &mut workers, rows, &mut out, sink))?;
        sink(&mut out)?;
    }
    // A task's log is the only place that shows what it found behind a cache link.
    let tables = steps
        .iter()
        .zip(&stages)
        .filter(|_| context.task.is_some())
        .filter_map(|(step, stage)| Some((step, stage.table()?)))
        .map(|(step, table)| {
            let target = std::fs::read_link(&step.name)
                .map_or(String::new(), |path| format!(" (a link to {})", printable_path(&path)));
            format!(
                "held {} of {}{target} in {}",
                plural(table.rows(), "row"),
                step.name,
                byte_size(table.bytes())
            )
        });
    Ok(tables.chain(stages.iter().flat_map(Stage::hints)).collect())
}

/// Refuses a join whose result would depend on how Hadoop splits the left side.
pub fn check_splittable(spec: &Spec, context: &Context) -> Result<()> {
    ensure!(
        context.is_alone() || !spec.kind.keeps_unmatched(Side::Right),
        "--type {} needs a single mapper, and this job has several: each would repeat the \
         unmatched right rows. Use the reduce-side join (join-tag and join-reduce).",
        spec.kind.name()
    );
    Ok(())
}

/// The layout of an earlier step's output, with what this step's options say of its left side.
pub fn passed_on(output: &Layout, spec: &Spec) -> Result<Layout> {
    let format = &spec.sides[Side::Left].format;
    let mut layout = output.clone();
    layout.dialect.quotes &= !format.no_quotes;
    ensure!(
        !format.trailing || spec.sides[Side::Right].format.trailing,
        Usage("after --then, the left side has no trailing delimiters; give the option to the step that reads them".into())
    );
    // Plain --delimiter sets both sides' forms, and describes the new right side.
    let is_own = |own: &Delimiter| {
        *own != output.dialect.delimiter && Some(*own) != spec.sides[Side::Right].format.delimiter
    };
    if let Some(own) = format.delimiter.filter(is_own) {
        ensure!(
            format.fields.is_some() || format.columns.is_some(),
            Usage(
                "after --then, another --left-delimiter needs --left-fields or --left-columns too"
                    .into()
            )
        );
        (layout.dialect, layout.names) = (format.dialect(own), None);
    }
    if let Some(width) = format.fields.or(format.columns.as_ref().map(Vec::len)) {
        (layout.width, layout.rest) = (width, format.fields.is_some());
        layout.names = format.columns.clone().or(layout.names);
        layout.names.iter_mut().for_each(|names| names.resize(width, Vec::new()));
    }
    if format.header && layout.names.is_none() && !layout.shapeless {
        bail!(Usage(
            "after --then, the left side has no header, since the step before has no names. Give \
             left fields by number and use --right-header, or give --left-columns."
                .into()
        ));
    }
    Ok(layout)
}

/// One thread's buffers for one stage.
#[derive(Default)]
struct Worker {
    buffers: (Batch, Desk),
    /// This stage's output, where another stage follows.
    passing: Buffer,
}

fn join_block(
    stages: &[Stage],
    workers: &mut [Worker],
    block: &mut Block,
    out: &mut Buffer,
    deliver: &mut Deliver<Buffer>,
) -> Result<()> {
    let (stage, later) = stages.split_first().expect("a stage");
    let (worker, others) = workers.split_first_mut().expect("a worker for each stage");
    if later.is_empty() {
        return stage.join(block, &mut worker.buffers, out, deliver);
    }
    let mut onward = |rows: &mut Buffer| pass_on(later, others, rows, out, deliver);
    stage.join(block, &mut worker.buffers, &mut worker.passing, &mut onward)?;
    onward(&mut worker.passing)
}

/// Sends `rows` through `stages`, or straight out if there are none.
fn pass_on(
    stages: &[Stage],
    workers: &mut [Worker],
    rows: &mut Buffer,
    out: &mut Buffer,
    deliver: &mut Deliver<Buffer>,
) -> Result<()> {
    if stages.is_empty() {
        return deliver(rows);
    }
    let mut block = Block {
        text: std::mem::take(rows),
        origin: "a block of rows passed on by --then".into(),
        lines_before: 0,
    };
    join_block(stages, workers, &mut block, out, deliver)?;
    *rows = block.text;
    rows.clear();
    Ok(())
}

enum Finder {
    Table(Box<Table>),
    Lookup(Box<Lookup>),
}

/// One join of a chain, ready for rows.
struct Stage<'a> {
    spec: &'a Spec,
    sides: [Fields; 2],
    /// For the left side.
    cutter: Cutter,
    emit: Emit,
    finder: Finder,
    tally: Tally<'a>,
    misses: Mutex<Misses>,
    output_bytes: usize,
}

impl<'a> Stage<'a> {
    fn load(
        step: &'a Step,
        left: &Layout,
        tally: Tally<'a>,
        budget: u64,
        context: &Context,
    ) -> Result<Self> {
        let spec = &step.spec;
        context.reporter.set_status(&format!("loading {}", step.name));
        let files = match &step.right {
            Right::Files(listing) => listing.files.clone(),
            Right::MapFiles { folders, .. } => lookup::data_files(folders),
        };
        let open = || {
            Source::open(&step.name, &files, &spec.sides[Side::Right].format, context.block_bytes)
        };
        let mut source = lock(&step.opened).take().map_or_else(open, Ok)?;
        let (sides, emit) = Cutter::plan(spec, [left, &source.layout], context)?;
        let [left, right] = Cutter::both(spec, &sides, &emit, context);
        tally.announce(&[Count::LeftJoined, Count::LeftUnmatched, Count::OutputRows]);
        let finder = match &step.right {
            Right::Files(listing) => {
                let too_large = |rows| {
                    replicated::over_budget(Side::Right, &step.name, listing.bytes(), rows, context)
                };
                let empty = Table::new(Keep::for_join(spec.kind), emit.right_pad(), budget)
                    .map_err(|_| too_large(0))?;
                let (table, counts) =
                    replicated::load(&mut source, &right, spec, empty, too_large, context)?;
                // Every task holds the same right side, and the job must count it once.
                if context.is_first() {
                    tally.add(counts);
                }
                Finder::Table(table.into())
            }
            Right::MapFiles { folders, index_every } => Finder::Lookup(
                Lookup::open(
                    folders,
                    *index_every,
                    &source,
                    right,
                    &sides[Side::Right],
                    spec,
                    context,
                )?
                .into(),
            ),
        };
        let (cutter, output_bytes) = (left.fed_by(context), context.output_bytes());
        Ok(Self {
            spec,
            sides,
            cutter,
            emit,
            finder,
            tally,
            misses: Mutex::default(),
            output_bytes,
        })
    }

    fn table(&self) -> Option<&Table> {
        match &self.finder {
            Finder::Table(table) => Some(table),
            Finder::Lookup(_) => None,
        }
    }

    fn join(
        &self,
        block: &mut Block,
        (batch, desk): &mut (Batch, Desk),
        out: &mut Buffer,
        deliver: &mut Deliver<Buffer>,
    ) -> Result<()> {
        let mut counts = self.cutter.cut(block, batch)?;
        let out = &mut Output { buffer: out, deliver, limit: self.output_bytes };
        counts += match &self.finder {
            Finder::Table(table) => replicated::join(batch, table, &self.emit, &self.misses, out)?,
            Finder::Lookup(lookup) => {
                lookup.join(batch, self.spec, &self.emit, desk, &self.misses, out)?
            }
        };
        self.tally.add(counts);
        Ok(())
    }

    /// Counts and writes the unmatched right rows, which only a task that is alone can know.
    fn finish(&self, context: &Context, deliver: &mut Deliver<Buffer>) -> Result<()> {
        let Some(table) = self.table().filter(|_| context.is_alone()) else { return Ok(()) };
        let mut buffer = Buffer::default();
        let counts = replicated::finish(
            table,
            &self.emit,
            &mut Output { buffer: &mut buffer, deliver, limit: context.block_bytes },
        )?;
        deliver(&mut buffer)?;
        self.tally.announce(&[Count::RightUnmatched]);
        self.tally.add(counts);
        Ok(())
    }

    fn hints(&self) -> Vec<String> {
        let evidence = Evidence {
            spec: self.spec,
            sides: &self.sides,
            tally: &self.tally,
            misses: &lock(&self.misses),
            right_keys: &|| Box::new(self.table().into_iter().flat_map(Table::keys)),
            was_matched: &|key| match &self.finder {
                Finder::Table(table) => table.was_matched(key),
                Finder::Lookup(lookup) => lookup.matched_null(key),
            },
        };
        let own = if let Finder::Lookup(lookup) = &self.finder { lookup.hint() } else { None };
        evidence.hints().into_iter().chain(own).collect()
    }
}
