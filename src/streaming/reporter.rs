//! Counters and status lines on stderr.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use super::conf::Conf;
use super::task::TaskEnv;
use crate::base::{lock, printable};

const GROUP: &str = "Join";

pub struct Reporter {
    /// What starts a line for Hadoop. `None` on a terminal, where a summary is shown instead.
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
    /// `None` until the first line, which is written even for a total of zero.
    sent: Option<u64>,
}

impl Reporter {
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

    /// Only collects. `is_terminal` says whether a person will read the result.
    pub fn collector(is_terminal: bool) -> Self {
        Self {
            prefix: (!is_terminal).then(String::new),
            interval: Duration::MAX,
            state: Mutex::default(),
        }
    }

    pub fn is_terminal(&self) -> bool {
        self.prefix.is_none()
    }

    /// `name` holds no comma and no line break.
    pub fn add(&self, name: &str, amount: u64) {
        let counters = &mut lock(&self.state).counters;
        match counters.iter_mut().find(|counter| counter.name == name) {
            Some(counter) => counter.total += amount,
            None => counters.push(Counter { name: name.into(), total: amount, sent: None }),
        }
    }

    pub fn totals(&self) -> Vec<(String, u64)> {
        lock(&self.state)
            .counters
            .iter()
            .map(|counter| (counter.name.clone(), counter.total))
            .collect()
    }

    pub fn total(&self, name: &str) -> u64 {
        self.totals().into_iter().find(|(own, _)| own == name).map_or(0, |(_, total)| total)
    }

    /// Sets what the next status line says.
    pub fn set_status(&self, status: &str) {
        lock(&self.state).status = printable(status.as_bytes());
    }

    /// Runs `work`, and meanwhile shows Hadoop often enough that the task is alive.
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

    /// Writes what the counters have gained.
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
        // The rows matter more than the report of them.
        let _ = std::io::stderr().write_all(lines.as_bytes());
    }
}
