//! A job's settings, checked and resolved. A setting that cannot be honoured is refused by name.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::framing::Framing;
use super::input::InputFormat;
use super::output::OutputFormat;
use super::settings::{known_class, number};
use crate::base::excerpt;
use crate::format::seqfile::{Kinds, Writable};
use crate::streaming::{
    Comparator, Conf, Job, JobConf, Partitioner, check_reducers, class_name, split_command,
};

/// Settings that change a result in ways that need Java or a cluster.
const UNSUPPORTED: [&str; 15] = [
    "io.compression.codecs",
    "mapred.combiner.class",
    "mapred.map.runner.class",
    "mapred.mapper.class",
    "mapred.output.committer.class",
    "mapred.reducer.class",
    "mapreduce.input.pathFilter.class",
    "mapreduce.job.cache.archives",
    "mapreduce.job.cache.files",
    "mapreduce.job.combiner.group.comparator.class",
    "mapreduce.job.output.group.comparator.class",
    "mapreduce.map.failures.maxpercent",
    "mapreduce.map.skip.maxrecords",
    "mapreduce.reduce.failures.maxpercent",
    "stream.io.identifier.resolver.class",
];

/// A mapper, a combiner or a reducer.
#[derive(Clone, Debug)]
pub struct Step {
    /// What the step does with its records.
    pub work: Work,
    /// The classes of the keys and values that it writes.
    pub output_kinds: Kinds,
}

/// How a step turns its input into output.
#[derive(Clone, Debug)]
pub enum Work {
    /// It passes records on unchanged.
    Identity,
    /// It is Hadoop's built-in `aggregate` reducer, or the combiner that comes with it.
    Aggregate { is_combiner: bool },
    /// It pipes records through a command line.
    Command { line: String, framing: Framing },
}

/// Everything that the tasks need to know of a job, checked before any of them starts.
pub struct JobConfig {
    /// The job as it was given.
    pub job: Job,
    /// How splits are read.
    pub input: InputFormat,
    /// The identity if the job has no `-mapper`.
    pub mapper: Step,
    /// Runs on each partition of each spill. `None` if the job has no reducers.
    pub combiner: Option<Step>,
    /// The identity if the job has no `-reducer`.
    pub reducer: Step,
    /// How part files are written.
    pub output: OutputFormat,
    /// The number of reduce tasks. With 0, the mappers write the output.
    pub reducers: usize,
    /// Assigns map output keys to reducers.
    pub partitioner: Partitioner,
    /// Orders the keys that a reducer gets.
    pub comparator: Comparator,
    /// How long a command may be silent. `None` for no limit.
    pub timeout: Option<Duration>,
    /// Whether the output gets a `_SUCCESS` file.
    pub marks_success: bool,
}

impl JobConfig {
    /// Resolves `job`. Fails where Hadoop would fail, or would need Java or a cluster.
    pub fn new(mut job: Job) -> Result<Self> {
        if let Some(name) = UNSUPPORTED
            .iter()
            .find(|name| job.conf.setting(name).is_some_and(|value| value.trim() != "0"))
        {
            bail!("the setting {name} is not supported: it needs Java or a cluster");
        }
        if let Some(system) = job
            .conf
            .setting("fs.defaultFS")
            .filter(|system| system != "local" && !system.starts_with("file:"))
        {
            bail!(
                "-fs or fs.defaultFS names {}, but only local files are supported",
                excerpt(system.as_bytes())
            );
        }
        if let Some(class) = job.conf.setting("mapred.partitioner.class") {
            known_class(
                "-partitioner",
                &class,
                &["lib.HashPartitioner", "lib.KeyFieldBasedPartitioner"],
            )?;
        }
        let input = InputFormat::new(&mut job.conf, &job.inputs)?;
        let conf: &dyn Conf = &job.conf;
        let reducers: usize =
            number(conf, "mapreduce.job.reduces").context("-numReduceTasks")?.unwrap_or(1);
        check_reducers(reducers)?;

        let mapper = Step::new("-mapper", job.mapper.as_deref(), input.kinds(), &job.conf)?;
        let reducer = Step::new(
            "-reducer",
            job.reducer.as_deref().filter(|_| reducers > 0),
            mapper.output_kinds,
            &job.conf,
        )?;
        let combiner = match (&reducer.work, job.combiner.as_deref().filter(|_| reducers > 0)) {
            (Work::Aggregate { .. }, _) => {
                Some(Step { work: Work::Aggregate { is_combiner: true }, ..reducer.clone() })
            }
            (_, Some(command)) => {
                Some(Step::new("-combiner", Some(command), mapper.output_kinds, &job.conf)?)
            }
            _ => None,
        };
        let config = Self {
            output: OutputFormat::new(
                conf,
                if reducers == 0 { mapper.output_kinds } else { reducer.output_kinds },
                job.lazy_output,
            )?,
            partitioner: Partitioner::of(conf)?,
            comparator: Comparator::of(conf)?,
            timeout: Some(Duration::from_millis(
                number(conf, "mapreduce.task.timeout")?.unwrap_or(600_000),
            ))
            .filter(|limit| !limit.is_zero()),
            marks_success: conf.flag("mapreduce.fileoutputcommitter.marksuccessfuljobs")
                != Some(false),
            job,
            input,
            mapper,
            combiner,
            reducer,
            reducers,
        };
        config.check_output_kinds()?;
        if reducers > 0 {
            config.check_shuffled_kinds()?;
        }
        Ok(config)
    }

    /// The classes that Hadoop expects of the job's output and of the shuffle. A command
    /// decides them, else the settings; records of any other class fail the job.
    fn declared_kinds(&self) -> [Kinds; 2] {
        let conf = &self.job.conf;
        let by_command = |name: &str, step: &Step| {
            let is_stated = matches!(step.work, Work::Command { .. })
                || conf.setting(&format!("stream.{name}.output")).is_some();
            is_stated.then(|| Framing::kinds_of(conf, name))
        };
        let by_settings = |step: &str, defaults: Kinds| {
            let class = |part| conf.setting(&format!("mapreduce.{step}.output.{part}.class"));
            [("key", defaults[0]), ("value", defaults[1])].map(|(part, default)| {
                class(part).map_or(default, |class| Writable::of_class(class.trim()))
            })
        };
        let mapped = by_command("map", &self.mapper);
        let output = by_command("reduce", &self.reducer).or(mapped.filter(|_| self.reducers == 0));
        let output = output.unwrap_or(by_settings("job", [Writable::Long, Writable::Text]));
        [output, mapped.unwrap_or(by_settings("map", output))]
    }

    fn check_output_kinds(&self) -> Result<()> {
        let ([declared, _], given) = (self.declared_kinds(), self.output.kinds);
        ensure!(
            declared == given || !self.output.stores_classes(),
            "-outputformat expects {}, but gets {}, on which Hadoop fails. Give -reducer cat, or set \
             mapreduce.job.output.key.class and mapreduce.job.output.value.class.",
            show(declared),
            show(given)
        );
        Ok(())
    }

    fn check_shuffled_kinds(&self) -> Result<()> {
        let ([_, declared], given) = (self.declared_kinds(), self.mapper.output_kinds);
        ensure!(
            declared == given,
            "without a -mapper command, the input's {} meet a shuffle of {}, on which Hadoop fails. Give -mapper cat.",
            show(given),
            show(declared)
        );
        if let Some(combiner) =
            self.combiner.as_ref().filter(|combiner| combiner.output_kinds != given)
        {
            bail!(
                "-combiner writes {} by stream.reduce.output, but the shuffle holds {}, on which Hadoop fails.",
                show(combiner.output_kinds),
                show(given)
            );
        }
        let needs_text = matches!(self.partitioner, Partitioner::KeyFieldBased(_))
            || matches!(self.comparator, Comparator::KeyFieldBased(_))
            || matches!(self.reducer.work, Work::Aggregate { .. });
        ensure!(
            given[0] == Writable::Text || !needs_text,
            "-reducer aggregate and the key-field partitioner and comparator need text keys, but stream.map.output gives {}",
            given[0].name()
        );
        Ok(())
    }
}

fn show(kinds: Kinds) -> String {
    format!("{} and {}", kinds[0].name(), kinds[1].name())
}

impl Step {
    fn new(
        option: &str,
        command: Option<&str>,
        input_kinds: Kinds,
        conf: &JobConf,
    ) -> Result<Self> {
        let is_mapper = option == "-mapper";
        let work = match command {
            None => Work::Identity,
            Some(word) if option == "-reducer" && word.eq_ignore_ascii_case("aggregate") => {
                Work::Aggregate { is_combiner: false }
            }
            Some(class) if class.starts_with("org.apache.hadoop.") => {
                known_class(
                    option,
                    class,
                    &[if is_mapper { "lib.IdentityMapper" } else { "lib.IdentityReducer" }],
                )?;
                Work::Identity
            }
            Some(line) => {
                ensure!(!split_command(line).is_empty(), "{option} is empty");
                let input_format = conf.setting("mapred.input.format.class").unwrap_or_default();
                let framing = Framing::new(
                    conf,
                    is_mapper,
                    input_kinds,
                    class_name(&input_format) == "TextInputFormat",
                )?;
                Work::Command { line: line.into(), framing }
            }
        };
        let output_kinds = match work {
            Work::Identity => input_kinds,
            Work::Aggregate { .. } => [Writable::Text; 2],
            Work::Command { .. } => {
                Framing::kinds_of(conf, if is_mapper { "map" } else { "reduce" })
            }
        };
        Ok(Self { work, output_kinds })
    }
}
