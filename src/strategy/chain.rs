//! What `join-map` does: the left side streams past one right side, or past several in turn.
//! Each is a table in memory or a MapFile on disk.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, bail, ensure};

use super::lookup::{Desk, Lookup};
use super::{hash_join, lookup};
use crate::base::ordered::Deliver;
use crate::base::{Buffer, Side, byte_size, lock, ordered, plural, printable_path};
use crate::dialect::Delimiter;
use crate::format::text::Block;
use crate::fs::{Listing, Location, list};
use crate::hints::{Evidence, Misses};
use crate::join::fields::Fields;
use crate::join::{
    Batch, BatchDecoder, Context, Count, Emitter, JoinCounters, JoinSpec, OutputBuffer, Sink, Usage,
};
use crate::schema::Schema;
use crate::source::{FileSource, map_folders};
use crate::table::HashTable;

/// One join of a chain, before its right side is read.
pub struct Step {
    pub spec: JoinSpec,
    /// The right side as the user named it.
    pub name: String,
    pub right: Right,
    /// The right side, where the caller has opened it already.
    pub opened: Mutex<Option<FileSource>>,
}

pub enum Right {
    Files(Listing),
    MapFiles { folders: Vec<PathBuf>, index_every: usize },
}

impl Step {
    pub fn new(spec: JoinSpec, path: &Location, index_every: usize) -> Result<Self> {
        let right = match map_folders(path)? {
            Some(folders) => Right::MapFiles { folders, index_every },
            None => Right::Files(list(path, spec.recursive)?),
        };
        Ok(Self { spec, name: path.to_string(), right, opened: Mutex::default() })
    }
}

/// Joins `left` with each step's right side in turn. Returns the closing lines.
pub fn run(
    left: &mut FileSource,
    steps: &[Step],
    context: &Context,
    sink: &mut Sink,
) -> Result<Vec<String>> {
    let mut stages: Vec<Stage> = Vec::new();
    for (number, step) in steps.iter().enumerate() {
        let mut counters = JoinCounters::new(&step.spec, context.reporter);
        counters.distinguish_from(&stages.iter().map(|stage| &stage.counters).collect::<Vec<_>>());
        if number + 1 < steps.len() {
            counters.hide(Count::OutputRows);
        }
        let schema = match stages.last() {
            Some(before) => passed_on(&before.emitter.schema, &step.spec)?,
            None => left.schema.clone(),
        };
        let held: u64 = stages.iter().filter_map(Stage::table).map(HashTable::bytes).sum();
        stages.push(Stage::load(
            step,
            &schema,
            counters,
            context.memory.saturating_sub(held),
            context,
        )?);
    }

    context.reporter.set_status(&format!("joining {}", left.schema.origin));
    let mut out = Buffer::default();
    stages.last().expect("a step").emitter.write_header(context, &mut out);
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
pub fn check_splittable(spec: &JoinSpec, context: &Context) -> Result<()> {
    ensure!(
        context.is_alone() || !spec.kind.keeps_unmatched(Side::Right),
        "--type {} needs a single mapper, and this job has several: each would repeat the \
         unmatched right rows. Use the reduce-side join (join-tag and join-reduce).",
        spec.kind.name()
    );
    Ok(())
}

/// The layout of an earlier step's output, with what this step's options say of its left side.
pub fn passed_on(output: &Schema, spec: &JoinSpec) -> Result<Schema> {
    let table = &spec.sides[Side::Left].table;
    let mut schema = output.clone();
    schema.dialect.quotes &= !table.no_quotes;
    ensure!(
        !table.trailing || spec.sides[Side::Right].table.trailing,
        Usage("after --then, the left side has no trailing delimiters; give the option to the step that reads them".into())
    );
    // Plain --delimiter sets both sides' forms, and describes the new right side.
    let is_own = |own: &Delimiter| {
        *own != output.dialect.delimiter && Some(*own) != spec.sides[Side::Right].table.delimiter
    };
    if let Some(own) = table.delimiter.filter(is_own) {
        ensure!(
            table.fields.is_some() || table.columns.is_some(),
            Usage(
                "after --then, another --left-delimiter needs --left-fields or --left-columns too"
                    .into()
            )
        );
        (schema.dialect, schema.names) = (table.dialect(own), None);
    }
    if let Some(width) = table.fields.or(table.columns.as_ref().map(Vec::len)) {
        (schema.width, schema.rest) = (width, table.fields.is_some());
        schema.names = table.columns.clone().or(schema.names);
        schema.names.iter_mut().for_each(|names| names.resize(width, Vec::new()));
    }
    if table.header && schema.names.is_none() && !schema.is_unknown {
        bail!(Usage(
            "after --then, the left side has no header, since the step before has no names. Give \
             left fields by number and use --right-header, or give --left-columns."
                .into()
        ));
    }
    Ok(schema)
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
    HashTable(Box<HashTable>),
    Lookup(Box<Lookup>),
}

/// One join of a chain, ready for rows.
struct Stage<'a> {
    spec: &'a JoinSpec,
    sides: [Fields; 2],
    /// For the left side.
    decoder: BatchDecoder,
    emitter: Emitter,
    finder: Finder,
    counters: JoinCounters<'a>,
    misses: Mutex<Misses>,
    output_bytes: usize,
}

impl<'a> Stage<'a> {
    fn load(
        step: &'a Step,
        left: &Schema,
        counters: JoinCounters<'a>,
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
            FileSource::open(
                &step.name,
                &files,
                &spec.sides[Side::Right].table,
                context.block_bytes,
            )
        };
        let mut source = lock(&step.opened).take().map_or_else(open, Ok)?;
        let (sides, emitter) = BatchDecoder::plan(spec, [left, &source.schema], context)?;
        let [left, right] = BatchDecoder::both(spec, &sides, &emitter, context);
        counters.announce(&[Count::LeftJoined, Count::LeftUnmatched, Count::OutputRows]);
        let finder = match &step.right {
            Right::Files(listing) => {
                let too_large = |rows| {
                    hash_join::over_budget(Side::Right, &step.name, listing.bytes(), rows, context)
                };
                let empty =
                    HashTable::new(hash_join::keep_for(spec.kind), emitter.right_pad(), budget)
                        .map_err(|_| too_large(0))?;
                let (table, counts) =
                    hash_join::load(&mut source, &right, spec, empty, too_large, context)?;
                // Every task holds the same right side, and the job must count it once.
                if context.is_first() {
                    counters.add(counts);
                }
                Finder::HashTable(table.into())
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
        let (decoder, output_bytes) = (left.fed_by(context), context.output_bytes());
        Ok(Self {
            spec,
            sides,
            decoder,
            emitter,
            finder,
            counters,
            misses: Mutex::default(),
            output_bytes,
        })
    }

    fn table(&self) -> Option<&HashTable> {
        match &self.finder {
            Finder::HashTable(table) => Some(table),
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
        let mut counts = self.decoder.decode(block, batch)?;
        let out = &mut OutputBuffer { buffer: out, deliver, limit: self.output_bytes };
        counts += match &self.finder {
            Finder::HashTable(table) => {
                hash_join::join(batch, table, &self.emitter, &self.misses, out)?
            }
            Finder::Lookup(lookup) => {
                lookup.join(batch, self.spec, &self.emitter, desk, &self.misses, out)?
            }
        };
        self.counters.add(counts);
        Ok(())
    }

    /// Counts and writes the unmatched right rows, which only a task that is alone can know.
    fn finish(&self, context: &Context, deliver: &mut Deliver<Buffer>) -> Result<()> {
        let Some(table) = self.table().filter(|_| context.is_alone()) else { return Ok(()) };
        let mut buffer = Buffer::default();
        let counts = hash_join::finish(
            table,
            &self.emitter,
            &mut OutputBuffer { buffer: &mut buffer, deliver, limit: context.block_bytes },
        )?;
        deliver(&mut buffer)?;
        self.counters.announce(&[Count::RightUnmatched]);
        self.counters.add(counts);
        Ok(())
    }

    fn hints(&self) -> Vec<String> {
        let evidence = Evidence {
            spec: self.spec,
            sides: &self.sides,
            counters: &self.counters,
            misses: &lock(&self.misses),
            right_keys: &|| Box::new(self.table().into_iter().flat_map(HashTable::keys)),
            was_matched: &|key| match &self.finder {
                Finder::HashTable(table) => table.was_matched(key),
                Finder::Lookup(lookup) => lookup.matched_null(key),
            },
        };
        let own = if let Finder::Lookup(lookup) = &self.finder { lookup.hint() } else { None };
        evidence.hints().into_iter().chain(own).collect()
    }
}
