//! What the caller of the runner supplies besides the job: resources, and a way to show progress.

use std::sync::atomic::AtomicUsize;

/// How to run a job. These are not among the job's Hadoop settings.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// How many tasks run at once.
    pub threads: usize,
    /// The bytes for all sort buffers together. By default the job's settings decide.
    pub memory: Option<u64>,
    /// The number of a signal that has arrived, or 0. Any other value stops the job.
    pub signal: &'a AtomicUsize,
    /// Gets the job's messages and progress.
    pub observer: &'a dyn Observer,
}

/// How far a job has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The share of the input that the mappers have read, from 0 to 1.
    pub map: f64,
    /// The share of the map output that the reducers have read. `None` for a job without reducers.
    pub reduce: Option<f64>,
}

/// Shows a running job to its user.
///
/// Any of the job's threads may call it. A call that blocks holds the job up, so it must return
/// soon after [`Options::signal`] is set.
pub trait Observer: Sync {
    /// Takes a message from the runner itself.
    fn note(&self, message: &str);
    /// Takes a line of a task's stderr that is not a `reporter:` line, without its ending.
    fn task_stderr(&self, line: &[u8]);
    /// Takes the text of a task's `reporter:status:` line.
    fn status(&self, status: &str);
    /// Takes the job's progress, about twenty times a second.
    fn progress(&self, progress: Progress);
}
