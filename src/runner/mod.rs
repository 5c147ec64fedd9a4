//! Runs a Streaming job on this machine, as Hadoop would. It knows nothing of joins.
//!
//! [`run`] checks the job (`config`), cuts its input into splits (`splitter`), and runs the map
//! tasks and then the reduce tasks (`task`) on worker threads. A task's command is a child process
//! (`process`). Meanwhile the calling thread watches for time-outs and signals (`supervisor`).

mod aggregate;
mod cache;
mod collect;
mod composite;
mod config;
mod counters;
mod environment;
mod error;
mod framing;
mod input;
mod line_records;
mod options;
mod output;
mod process;
mod settings;
mod shuffle;
mod split;
mod splitter;
mod supervisor;
mod task;

use std::sync::Mutex;

use anyhow::Result;

use crate::base::lock;
use crate::fs::{Snapshot, Staging};
use crate::streaming::Job;
use cache::Workspace;
use config::JobConfig;
pub use counters::Counters;
pub use error::{BadPath, Interrupted};
pub use options::{Observer, Options, Progress};
use supervisor::Supervisor;
use task::Tasks;

/// Runs `job`, commits its output and returns its counters. A failed job leaves no output.
pub fn run(job: Job, options: Options) -> Result<Counters> {
    let config = JobConfig::new(job)?;
    let workspace = Workspace::new(&config.job.cache_files)?;
    let output = output::destination(&config.job.output).map_err(|error| error.context(BadPath))?;
    let splits = splitter::splits(&config)?;
    let files = splits.iter().flat_map(|split| &split.files).filter(|file| file.start == 0);
    let inputs = Snapshot::of(files.map(|file| file.path.clone()));
    let staging = Staging::new(&output).map_err(|error| error.context(BadPath))?;
    options.observer.note(&format!("number of splits:{}", splits.len()));

    let supervisor = Supervisor::new(options, &config, &splits);
    let tasks = Tasks::new(&config, &splits, &workspace, &staging, &supervisor, options)?;
    let totals = Mutex::new(Counters::default());
    let count = |counters| lock(&totals).merge(counters);
    supervisor.run_all(splits.len(), |number, worker| tasks.map(number, worker).map(count))?;
    inputs.require_unchanged()?;
    supervisor.run_all(config.reducers, |number, _| tasks.reduce(number).map(count))?;
    output::mark_complete(staging.path(), config.marks_success)?;
    staging.commit()?;
    Ok(std::mem::take(&mut lock(&totals)))
}
