//! What the caller of the runner supplies besides the job: resources, and a way to show progress.

use std::sync::atomic::AtomicUsize;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// How many tasks run at once.
    pub threads: usize,
    /// For all sort buffers together. By default the job's settings decide.
    pub memory: Option<u64>,
    /// The number of a signal that has arrived, or 0. Any other value stops the job.
    pub signal: &'a AtomicUsize,
    pub observer: &'a dyn Observer,
}

/// How far a job is, each from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub map: f64,
    /// `None` for a job without reducers.
    pub reduce: Option<f64>,
}

/// Whoever shows the job to its user.
pub trait Observer: Sync {
    fn note(&self, message: &str);
    /// A line of a task's stderr that is not for Hadoop.
    fn task_stderr(&self, line: &[u8]);
    fn status(&self, status: &str);
    fn progress(&self, progress: Progress);
}
