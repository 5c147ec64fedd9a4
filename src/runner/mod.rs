//! Runs a Streaming job on this machine, as Hadoop would. It knows nothing of joins.
//!
//! A [`Plan`] is a job that has been checked. Its tasks run on worker threads, each with its
//! command in a [`process`], while the calling thread watches for time-outs and signals.

mod aggregate;
mod cache;
mod composite;
mod counters;
mod environment;
mod framing;
mod output;
mod plan;
mod process;
mod records;
mod shuffle;
mod splits;
mod supervisor;
mod task;

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

use anyhow::Result;

use crate::base::lock;
use crate::fs::{Snapshot, Staging};
use crate::streaming::Job;
use cache::Workspace;
pub use counters::Counters;
use plan::Plan;
use supervisor::Supervisor;
pub use supervisor::{Interrupted, Observer, Progress};
use task::Tasks;

/// Takes a key and a value, as the contents of their Writables.
type Collect<'a> = dyn FnMut(&[u8], &[u8]) -> Result<()> + Send + 'a;

/// A fault in a job's input or output paths, for which Hadoop exits with 5.
#[derive(Debug)]
pub struct BadPath;

impl fmt::Display for BadPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cannot launch the job")
    }
}

#[derive(Clone, Copy)]
pub struct Means<'a> {
    /// How many tasks run at once.
    pub threads: usize,
    /// For all sort buffers together. By default the job's settings decide.
    pub memory: Option<u64>,
    /// The number of a signal that has arrived, or 0. Any other value stops the job.
    pub signal: &'a AtomicUsize,
    pub observer: &'a dyn Observer,
}

/// Runs `job` and commits its output.
pub fn run(job: Job, means: Means) -> Result<Counters> {
    let plan = Plan::new(job)?;
    let workspace = Workspace::new(&plan.job.cache_files)?;
    let output = output::destination(&plan.job.output).map_err(|error| error.context(BadPath))?;
    let splits = splits::plan(&plan)?;
    let files = splits.iter().flat_map(|split| &split.files).filter(|file| file.start == 0);
    let inputs = Snapshot::of(files.map(|file| file.path.clone()));
    let staging = Staging::new(&output).map_err(|error| error.context(BadPath))?;
    means.observer.note(&format!("number of splits:{}", splits.len()));

    let supervisor = Supervisor::new(means, &plan, &splits);
    let tasks = Tasks::new(&plan, &splits, &workspace, &staging, &supervisor, means)?;
    let totals = Mutex::new(Counters::default());
    let count = |counters| lock(&totals).absorb(counters);
    supervisor.run_all(splits.len(), |number, worker| tasks.map(number, worker).map(count))?;
    inputs.require_unchanged()?;
    supervisor.run_all(plan.reducers, |number, _| tasks.reduce(number).map(count))?;
    output::mark_complete(staging.path(), plan.marks_success)?;
    staging.commit()?;
    Ok(std::mem::take(&mut lock(&totals)))
}
