//! Runs tasks in parallel, and kills their processes on a failure, a time-out or a signal.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow, bail};
use rustix::process::{Pid, Signal, kill_process_group};

use super::config::JobConfig;
use super::error::Interrupted;
use super::options::{Observer, Options, Progress};
use super::split::Split;
use crate::base::lock;

/// How often signals and time-outs are checked and progress is shown.
const TICK: Duration = Duration::from_millis(50);

/// A count of a task's activity. The task times out if the count stands still for too long.
#[derive(Default)]
pub struct Heartbeat {
    beats: AtomicU64,
    has_timed_out: AtomicBool,
}

impl Heartbeat {
    /// Whether the supervisor has found the task silent for too long.
    pub fn has_timed_out(&self) -> bool {
        self.has_timed_out.load(Relaxed)
    }

    /// Records activity, which restarts the time-out.
    pub fn beat(&self) {
        self.beats.fetch_add(1, Relaxed);
    }
}

/// A running command, with its heartbeat count as of the last tick.
struct Watched {
    group: Pid,
    heartbeat: Arc<Heartbeat>,
    beats: u64,
    silent_since: Instant,
}

/// The progress of the map or the reduce phase.
#[derive(Default)]
pub struct ByteProgress {
    /// The bytes that tasks have read.
    pub done: AtomicU64,
    /// The bytes that there are to read. For the reduce phase it grows as mappers spill.
    pub total: AtomicU64,
}

impl ByteProgress {
    fn share(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0)
    }
}

/// The state that a job's worker threads share with the thread that watches them.
pub struct Supervisor<'a> {
    options: Options<'a>,
    timeout: Option<Duration>,
    has_reducers: bool,
    /// The running commands by process id. Each is removed before it is reaped, so no id here can
    /// have been reused.
    running: Mutex<BTreeMap<i32, Watched>>,
    failure: Mutex<Option<Error>>,
    is_stopping: AtomicBool,
    /// The progress through the input splits.
    pub mapped: ByteProgress,
    /// The progress through the map output.
    pub reduced: ByteProgress,
}

impl<'a> Supervisor<'a> {
    /// A supervisor for a job over `splits`, with nothing running yet.
    pub fn new(options: Options<'a>, config: &JobConfig, splits: &[Split]) -> Self {
        let mapped = ByteProgress {
            total: splits.iter().map(Split::length).sum::<u64>().into(),
            ..ByteProgress::default()
        };
        let (running, failure, is_stopping, reduced) = Default::default();
        Self {
            options,
            timeout: config.timeout,
            has_reducers: config.reducers > 0,
            running,
            failure,
            is_stopping,
            mapped,
            reduced,
        }
    }

    /// Where tasks send their stderr and status.
    pub fn observer(&self) -> &dyn Observer {
        self.options.observer
    }

    /// Calls `task` with each number in `0..count` and the number of the worker thread that runs
    /// it. The first failure stops the other tasks and is returned.
    pub fn run_all(
        &self,
        count: usize,
        task: impl Fn(usize, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let (working, all_done) = channel::<()>();
        std::thread::scope(|scope| {
            for worker in 0..self.options.threads.min(count) {
                let (working, next, task) = (working.clone(), &next, &task);
                scope.spawn(move || {
                    let _working = working;
                    while let number = next.fetch_add(1, Relaxed)
                        && number < count
                        && self.check().is_ok()
                    {
                        if let Err(error) = task(number, worker) {
                            self.stop(error);
                        }
                    }
                });
            }
            drop(working);
            while all_done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                self.tick();
            }
        });
        self.tick();
        lock(&self.failure).take().map_or(Ok(()), Err)
    }

    /// Fails once the job is stopping. Long work calls this now and then.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.is_stopping.load(Relaxed) {
            bail!("the job is stopping");
        }
        Ok(())
    }

    /// Stops the job. Only the first cause is kept, since later failures follow from it.
    fn stop(&self, cause: Error) {
        lock(&self.failure).get_or_insert(cause);
        self.is_stopping.store(true, Relaxed);
    }

    /// Checks for a signal, kills the commands that are overdue or no longer wanted, and shows
    /// progress.
    fn tick(&self) {
        if let signal @ 1.. = self.options.signal.load(Relaxed) {
            self.stop(anyhow!(Interrupted { signal }));
        }
        for watched in lock(&self.running).values_mut() {
            let beats = watched.heartbeat.beats.load(Relaxed);
            if std::mem::replace(&mut watched.beats, beats) != beats {
                watched.silent_since = Instant::now();
            }
            let is_overdue =
                self.timeout.is_some_and(|limit| watched.silent_since.elapsed() > limit);
            watched.heartbeat.has_timed_out.fetch_or(is_overdue, Relaxed);
            if is_overdue || self.is_stopping.load(Relaxed) {
                kill_group(watched.group);
            }
        }
        self.options.observer.progress(Progress {
            map: self.mapped.share(),
            reduce: self.has_reducers.then(|| self.reduced.share()),
        });
    }

    /// Registers a command's process group, to be killed on a time-out or when the job stops.
    pub fn watch(&self, group: Pid, heartbeat: &Arc<Heartbeat>) {
        let watched =
            Watched { group, heartbeat: heartbeat.clone(), beats: 0, silent_since: Instant::now() };
        lock(&self.running).insert(group.as_raw_nonzero().get(), watched);
    }

    /// Kills what is left of a process group and stops watching it. Fails if it had timed out.
    pub fn release(&self, group: Pid) -> Result<()> {
        kill_group(group);
        let watched = lock(&self.running).remove(&group.as_raw_nonzero().get());
        match self.timeout.filter(|_| {
            watched.is_some_and(|watched| watched.heartbeat.has_timed_out.load(Relaxed))
        }) {
            Some(limit) => bail!(
                "timed out after {limit:?} without input, output or a line on stderr. Write \
                 reporter:status: lines during long work, or raise mapreduce.task.timeout."
            ),
            None => Ok(()),
        }
    }
}

/// Sends SIGKILL to every process in the group.
pub fn kill_group(group: Pid) {
    // It may have no process left.
    let _ = kill_process_group(group, Signal::KILL);
}
