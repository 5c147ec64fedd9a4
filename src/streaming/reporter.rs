//! A task's counters and status, written to stderr as Streaming's `reporter:` lines.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use super::conf::Conf;
use super::task::TaskEnv;
use crate::base::{lock, printable};

const GROUP: &str = "Join";

/// Collects counters from any thread, and reports them to Hadoop in the group `Join`.
pub struct Reporter {
    /// The text that starts a line for Hadoop. `None` on a terminal, which gets a summary instead.
    prefix: Option<String>,
    interval: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    status: String,
    counters: Vec<Counter>,
}

struct Counter {
    name: String,
    total: u64,
    /// The total reported so far. `None` until the first line, which is written even for zero.
    sent: Option<u64>,
}

impl Reporter {
    /// A reporter with the prefix and time-out of `task`, or Hadoop's defaults outside a task.
    pub fn new(task: Option<TaskEnv>) -> Self {
        let custom = task.and_then(|task| task.setting("stream.stderr.reporter.prefix"));
        let timeout = task.and_then(|task| task.conf().number("mapreduce.task.timeout"));
        let timeout =
            Duration::from_millis(timeout.filter(|&millis| millis > 0).unwrap_or(600_000));
        Self {
            prefix: (!std::io::stderr().is_terminal())
                .then(|| custom.unwrap_or("reporter:".into())),
            interval: (timeout / 8).clamp(Duration::from_millis(50), Duration::from_secs(5)),
            state: Mutex::default(),
        }
    }

    /// A reporter that only collects totals for its caller to read. `is_terminal` says whether a
    /// person will read the result.
    pub fn collector(is_terminal: bool) -> Self {
        Self {
            prefix: (!is_terminal).then(String::new),
            interval: Duration::MAX,
            state: Mutex::default(),
        }
    }

    /// Whether stderr is a terminal, in which case no `reporter:` lines are written.
    pub fn is_terminal(&self) -> bool {
        self.prefix.is_none()
    }

    /// Adds to a counter, creating it if need be. `name` must hold no comma and no line break.
    pub fn add(&self, name: &str, amount: u64) {
        let counters = &mut lock(&self.state).counters;
        match counters.iter_mut().find(|counter| counter.name == name) {
            Some(counter) => counter.total += amount,
            None => counters.push(Counter { name: name.into(), total: amount, sent: None }),
        }
    }

    /// Every counter's name and total, in the order of first use.
    pub fn totals(&self) -> Vec<(String, u64)> {
        lock(&self.state)
            .counters
            .iter()
            .map(|counter| (counter.name.clone(), counter.total))
            .collect()
    }

    /// One counter's total, or 0 if it was never used.
    pub fn total(&self, name: &str) -> u64 {
        self.totals().into_iter().find(|(own, _)| own == name).map_or(0, |(_, total)| total)
    }

    /// Sets what the next status line says.
    pub fn set_status(&self, status: &str) {
        lock(&self.state).status = printable(status.as_bytes());
    }

    /// Runs `work`, and meanwhile reports often enough that Hadoop does not time the task out.
    pub fn while_reporting<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.is_terminal() {
            return work();
        }
        std::thread::scope(|scope| {
            let (_running, stopped) = channel::<()>();
            scope.spawn(move || {
                while stopped.recv_timeout(self.interval) == Err(RecvTimeoutError::Timeout) {
                    self.send(true);
                }
            });
            work()
        })
    }

    /// Writes what the counters have gained since the last report.
    pub fn flush(&self) {
        self.send(false);
    }

    fn send(&self, with_status: bool) {
        let Some(prefix) = &self.prefix else { return };
        let mut state = lock(&self.state);
        let mut lines = String::new();
        if with_status {
            lines += &format!("{prefix}status:{}\n", state.status);
        }
        for counter in
            state.counters.iter_mut().filter(|counter| counter.sent != Some(counter.total))
        {
            let gain = counter.total - counter.sent.replace(counter.total).unwrap_or(0);
            lines += &format!("{prefix}counter:{GROUP},{},{gain}\n", counter.name);
        }
        drop(state);
        // A failed report must not fail the task, whose rows matter more.
        let _ = std::io::stderr().write_all(lines.as_bytes());
    }
}
