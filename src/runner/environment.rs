//! The settings that Hadoop adds to a job's, and the environment that they become.

use std::path::Path;

use anyhow::Result;

use super::config::{JobConfig, Work};
use super::output::side_folder;
use super::settings::number;
use super::split::{Split, input_paths};
use crate::fs::Staging;
use crate::streaming::{Conf, JobConf, variable_name};

/// Defaults that commands are likely to read. Hadoop has over a thousand.
const DEFAULTS: [(&str, &str); 10] = [
    ("fs.defaultFS", "file:///"),
    ("mapreduce.framework.name", "local"),
    ("mapreduce.job.name", "streamjob"),
    ("mapreduce.map.cpu.vcores", "1"),
    ("mapreduce.map.memory.mb", "-1"),
    ("mapreduce.output.fileoutputformat.compress", "false"),
    ("mapreduce.reduce.cpu.vcores", "1"),
    ("mapreduce.reduce.memory.mb", "-1"),
    ("mapreduce.task.io.sort.mb", "100"),
    ("mapreduce.task.timeout", "600000"),
];

fn uri(path: &Path) -> String {
    format!("file:{}", path.display())
}

/// The job's settings as its tasks see them, and the ids of those tasks.
pub struct Environment<'a> {
    conf: JobConf,
    /// The part that the ids of the job and its tasks have in common.
    id: String,
    staging: &'a Staging,
    /// The most characters of a setting that go into its variable.
    truncate_at: Option<usize>,
}

impl<'a> Environment<'a> {
    /// Adds Hadoop's defaults and job-wide settings to those of a job with `mappers` map tasks.
    pub fn new(config: &JobConfig, mappers: usize, staging: &'a Staging) -> Result<Self> {
        let mut conf = config.job.conf.clone();
        DEFAULTS.iter().for_each(|(name, value)| conf.set_default(name, value));
        let id = format!("local{}_0001", std::process::id());
        let escaped = |path: &Path| uri(path).replace('\\', "\\\\").replace(',', "\\,");
        let inputs: Vec<_> =
            input_paths(&config.job.inputs)?.iter().map(|path| escaped(path)).collect();
        conf.set("mapreduce.input.fileinputformat.inputdir", inputs.join(","));
        conf.set("mapreduce.output.fileoutputformat.outputdir", uri(staging.destination()));
        conf.set("mapreduce.job.working.dir", uri(&std::env::current_dir()?));
        conf.set("mapreduce.job.id", format!("job_{id}"));
        conf.set("mapreduce.job.maps", mappers);
        conf.set("mapreduce.job.user.name", std::env::var("USER").unwrap_or_default());
        let steps = [
            ("mapper", "PipeMapper", Some(&config.mapper)),
            ("combiner", "PipeCombiner", config.combiner.as_ref()),
            ("reducer", "PipeReducer", Some(&config.reducer)),
        ];
        for (role, class, step) in steps {
            match step.map(|step| &step.work) {
                Some(Work::Command { .. }) => conf.set(
                    &format!("mapred.{role}.class"),
                    format!("org.apache.hadoop.streaming.{class}"),
                ),
                Some(Work::Aggregate { .. }) => {
                    conf.set(
                        &format!("mapred.{role}.class"),
                        format!(
                            "org.apache.hadoop.mapred.lib.aggregate.ValueAggregator{}",
                            &class[4..]
                        ),
                    );
                }
                _ => {}
            }
        }
        let truncate_at = number::<i64>(&conf, "stream.jobconf.truncate.limit")?
            .and_then(|limit| limit.try_into().ok());
        Ok(Self { conf, id, staging, truncate_at })
    }

    /// A task's name, without `task_` in front.
    fn task_id(&self, is_mapper: bool, number: usize) -> String {
        format!("{}_{}_{number:06}", self.id, if is_mapper { 'm' } else { 'r' })
    }

    /// The id of a task's first attempt, which is its only one here.
    pub fn attempt_id(&self, is_mapper: bool, number: usize) -> String {
        format!("attempt_{}_0", self.task_id(is_mapper, number))
    }

    /// The variables that task `number` adds to the inherited environment. A reducer has no
    /// `split`.
    pub fn variables(
        &self,
        number: usize,
        split: Option<&Split>,
        is_composite: bool,
    ) -> Vec<(String, String)> {
        let (mut conf, is_mapper) = (self.conf.clone(), split.is_some());
        let attempt = self.attempt_id(is_mapper, number);
        conf.set("mapreduce.task.id", format!("task_{}", self.task_id(is_mapper, number)));
        conf.set("mapreduce.task.output.dir", uri(&side_folder(self.staging.path(), &attempt)));
        conf.set("mapreduce.task.attempt.id", attempt);
        conf.set("mapreduce.task.partition", number);
        conf.set("mapreduce.task.ismap", is_mapper);
        if let Some(file) = split.filter(|_| !is_composite).map(|split| &split.files[0]) {
            conf.set("mapreduce.map.input.file", uri(&file.path));
            conf.set("mapreduce.map.input.start", file.start);
            conf.set("mapreduce.map.input.length", file.length);
        }
        let settings = conf.all().map(|(name, value)| {
            (
                variable_name(name),
                value.chars().take(self.truncate_at.unwrap_or(usize::MAX)).collect(),
            )
        });
        let given = conf.setting("stream.addenvironment").unwrap_or_default();
        let given = given
            .split(' ')
            .filter_map(|pair| pair.split_once('='))
            .map(|(name, value)| (name.into(), value.into()));
        settings.chain(given).collect()
    }
}
