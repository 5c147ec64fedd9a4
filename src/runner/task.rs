//! What a map task and a reduce task do.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};

use super::cache::Workspace;
use super::collect::Collect;
use super::config::{JobConfig, Step, Work};
use super::counters::{Builtin, Counters};
use super::environment::Environment;
use super::input::InputKind;
use super::options::Options;
use super::output::{Part, commit_side_files, side_folder};
use super::process::{CommandOptions, Role, TaskContext};
use super::settings::number;
use super::shuffle::Shuffle;
use super::split::Split;
use super::supervisor::{ByteProgress, Supervisor};
use super::{aggregate, shuffle};
use crate::base::lock;
use crate::fs::Staging;
use crate::sort;
use crate::sort::{Record, Run, RunFile, SortBuffer};
use crate::streaming::{Comparator, Conf};

/// What all tasks of a job share. Worker threads call [`Tasks::map`] and [`Tasks::reduce`].
pub struct Tasks<'a> {
    config: &'a JobConfig,
    splits: &'a [Split],
    workspace: &'a Workspace,
    staging: &'a Staging,
    supervisor: &'a Supervisor<'a>,
    environment: Environment<'a>,
    command_options: CommandOptions,
    shuffle: Shuffle,
    /// The spill file of each worker thread.
    run_files: Vec<Mutex<RunFile>>,
    /// Each task's share of the sort budget, in bytes.
    memory: usize,
}

impl<'a> Tasks<'a> {
    /// Prepares the tasks, and divides the memory among those that run at once.
    pub fn new(
        config: &'a JobConfig,
        splits: &'a [Split],
        workspace: &'a Workspace,
        staging: &'a Staging,
        supervisor: &'a Supervisor,
        options: Options,
    ) -> Result<Self> {
        let conf: &dyn Conf = &config.job.conf;
        let stated =
            number::<u64>(conf, "mapreduce.task.io.sort.mb")?.map(|megabytes| megabytes << 20);
        let at_once = options.threads.min(splits.len().max(config.reducers)).max(1) as u64;
        Ok(Self {
            config,
            splits,
            workspace,
            staging,
            supervisor,
            environment: Environment::new(config, splits.len(), staging)?,
            command_options: CommandOptions {
                reporter_prefix: conf
                    .setting("stream.stderr.reporter.prefix")
                    .unwrap_or("reporter:".into()),
                non_zero_exit_fails: conf.flag("stream.non.zero.exit.is.failure") != Some(false),
                min_records_to_stop_reading: number(conf, "stream.minRecWrittenToEnableSkip_")?,
            },
            shuffle: Shuffle::new(config.reducers),
            run_files: (0..options.threads).map(|_| Mutex::default()).collect(),
            memory: options.memory.or(stated).map_or(100 << 20, |budget| budget / at_once) as usize,
        })
    }

    /// Runs map task `number` on worker thread `worker`. Its output goes to the shuffle, or to a
    /// part file if the job has no reducers.
    pub fn map(&self, number: usize, worker: usize) -> Result<Counters> {
        let (config, split) = (self.config, &self.splits[number]);
        let builtin_counters = if config.reducers == 0 { 2 } else { 1 };
        let counters = self.attempt(number, Some(split), builtin_counters, |context| {
            let mut tracker =
                InputTracker::new(self.supervisor, &self.supervisor.mapped, split.length());
            let feed = |collect: &mut Collect| {
                config.input.read(split, &mut |key, value| {
                    tracker.count_record(value.len() + 1).and_then(|()| collect(key, value))
                })
            };
            let written = if config.reducers == 0 {
                self.write_part(number, |collect| {
                    context.step(&config.mapper, Role::Mapper, feed, collect)
                })?
            } else {
                let buffer = SortBuffer::new(&config.comparator, self.memory);
                let file = &mut lock(&self.run_files[worker]);
                let mut sorter = MapOutput {
                    tasks: self,
                    context,
                    mapper: number,
                    buffer,
                    file,
                    records: 0,
                    bytes: 0,
                    combined: [0; 2],
                };
                context.step(&config.mapper, Role::Mapper, feed, &mut |key, value| {
                    sorter.push(key, value)
                })?;
                sorter.finish()?
            };
            context.count([(Builtin::MapInput, tracker.finish()), (Builtin::MapOutput, written)]);
            Ok(())
        });
        counters.with_context(|| format!("map task {number} failed on {split}"))
    }

    /// Runs reduce task `number`, which merges its runs. All map tasks must have finished.
    pub fn reduce(&self, number: usize) -> Result<Counters> {
        let (config, runs) = (self.config, self.shuffle.take(number));
        let counters = self.attempt(number, None, 7, |context| {
            let bytes = runs.iter().map(Run::bytes).sum();
            let role = if bytes == 0 { Role::IdleReducer } else { Role::Reducer };
            let mut tracker = InputTracker::new(self.supervisor, &self.supervisor.reduced, bytes);
            let (mut groups, mut last_key) = (0, Vec::new());
            let feed = |collect: &mut Collect| {
                sort::merge(runs, &config.comparator, self.memory, |record| {
                    if groups == 0 || last_key != record.key {
                        groups += 1;
                        record.key.clone_into(&mut last_key);
                    }
                    tracker.count_record(record.stored_len())?;
                    collect(record.key, record.value)
                })
            };
            let written = self
                .write_part(number, |collect| context.step(&config.reducer, role, feed, collect))?;
            context.count([
                (Builtin::ReduceGroups, groups),
                (Builtin::ReduceInput, tracker.finish()),
                (Builtin::ReduceOutput, written),
            ]);
            Ok(())
        });
        counters.with_context(|| format!("reduce task {number} failed"))
    }

    /// Runs `work` in a new task folder, commits its side files, and returns its counters.
    fn attempt(
        &self,
        number: usize,
        split: Option<&Split>,
        builtin_counters: usize,
        work: impl FnOnce(&TaskContext) -> Result<()>,
    ) -> Result<Counters> {
        let attempt = self.environment.attempt_id(split.is_some(), number);
        let folder = self.workspace.task_folder(&attempt)?;
        let context = TaskContext {
            supervisor: self.supervisor,
            command_options: &self.command_options,
            folder: folder.path(),
            variables: self.environment.variables(
                number,
                split,
                matches!(self.config.input.kind, InputKind::Composite(_)),
            ),
            heartbeat: Default::default(),
            counters: Mutex::default(),
            builtin_counters,
        };
        work(&context)?;
        let staged = self.staging.path();
        commit_side_files(&side_folder(staged, &attempt), staged)
            .context("cannot move the files in mapreduce_task_output_dir")?;
        Ok(std::mem::take(&mut lock(&context.counters)))
    }

    /// Writes what `work` collects to part `number`, and returns the number of records.
    fn write_part(
        &self,
        number: usize,
        work: impl FnOnce(&mut Collect) -> Result<()>,
    ) -> Result<u64> {
        let mut part = Part::new(&self.config.output, self.staging.path(), number);
        work(&mut |key, value| part.write(key, value))?;
        let records = part.records;
        part.finish().map(|()| records)
    }
}

impl TaskContext<'_> {
    fn step(
        &self,
        step: &Step,
        role: Role,
        feed: impl FnOnce(&mut Collect) -> Result<()>,
        collect: &mut Collect,
    ) -> Result<()> {
        match &step.work {
            Work::Identity => feed(collect),
            Work::Aggregate { is_combiner } => aggregate::run(*is_combiner, feed, collect),
            Work::Command { line, framing } => self.run(line, framing, role, feed, collect),
        }
    }

    fn count(&self, counts: impl IntoIterator<Item = (Builtin, u64)>) {
        counts
            .into_iter()
            .for_each(|(counter, amount)| lock(&self.counters).count(counter, amount));
    }
}

/// Counts the records that enter a task, moves the progress bar, and notices when to stop.
struct InputTracker<'a> {
    supervisor: &'a Supervisor<'a>,
    progress: &'a ByteProgress,
    records: u64,
    unreported: u64,
    /// The task's bytes that have not been added to `progress` yet.
    remaining: u64,
}

impl<'a> InputTracker<'a> {
    fn new(supervisor: &'a Supervisor, progress: &'a ByteProgress, bytes: u64) -> Self {
        Self { supervisor, progress, records: 0, unreported: 0, remaining: bytes }
    }

    #[inline]
    fn count_record(&mut self, bytes: usize) -> Result<()> {
        self.records += 1;
        self.unreported += bytes as u64;
        if self.unreported < 256 << 10 {
            return Ok(());
        }
        let step = std::mem::take(&mut self.unreported).min(self.remaining);
        self.remaining -= step;
        self.progress.done.fetch_add(step, Relaxed);
        self.supervisor.check()
    }

    fn finish(self) -> u64 {
        self.progress.done.fetch_add(self.remaining, Relaxed);
        self.records
    }
}

/// Sorts a mapper's output and spills it to the shuffle as runs.
struct MapOutput<'a> {
    tasks: &'a Tasks<'a>,
    context: &'a TaskContext<'a>,
    mapper: usize,
    buffer: SortBuffer<'a, Comparator>,
    file: &'a mut RunFile,
    records: u64,
    bytes: u64,
    /// The numbers of records into and out of the combiner.
    combined: [u64; 2],
}

impl MapOutput<'_> {
    #[inline]
    fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let config = self.tasks.config;
        let record = Record {
            key,
            value,
            tie: shuffle::sequence_number(config, self.mapper, self.records, key),
        };
        self.records += 1;
        self.bytes += (config.mapper.output_kinds[0].serialised_len(key)
            + config.mapper.output_kinds[1].serialised_len(value)) as u64;
        if self.buffer.push(shuffle::partition(config, key), record) {
            self.spill()
        } else {
            Ok(())
        }
    }

    /// Writes the buffer as one run for each partition, through the combiner if there is one. A
    /// combiner's output is neither sorted nor partitioned again.
    fn spill(&mut self) -> Result<()> {
        let Self { tasks, context, mapper, file, combined: [taken, given], .. } = self;
        self.buffer.drain(|partition, records| {
            context.heartbeat.beat();
            match &tasks.config.combiner {
                None => {
                    for record in records {
                        file.push(record)?;
                    }
                }
                Some(combiner) => {
                    let feed = |collect: &mut Collect| {
                        records
                            .inspect(|_| *taken += 1)
                            .try_for_each(|record| collect(record.key, record.value))
                    };
                    context
                        .step(combiner, Role::Reducer, feed, &mut |key, value| {
                            *given += 1;
                            file.push(Record {
                                key,
                                value,
                                tie: shuffle::sequence_number(tasks.config, *mapper, 0, key),
                            })
                        })
                        .context("-combiner")?;
                }
            }
            let run = file.cut()?;
            tasks.supervisor.reduced.total.fetch_add(run.bytes(), Relaxed);
            tasks.shuffle.add(partition, *mapper, run);
            tasks.supervisor.check()
        })
    }

    /// Spills the rest, sets the counters, and returns the number of records.
    fn finish(mut self) -> Result<u64> {
        self.spill()?;
        let [taken, given] = self.combined;
        self.context.count([
            (Builtin::MapOutputBytes, self.bytes),
            (Builtin::CombineInput, taken),
            (Builtin::CombineOutput, given),
        ]);
        Ok(self.records)
    }
}
