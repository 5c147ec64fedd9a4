//! The ways in which a job fails that have an exit status or a report of their own.

use std::collections::VecDeque;
use std::fmt;

use crate::base::printable;

/// The context of a fault in a job's input or output paths, for which Hadoop exits with 5.
#[derive(Debug)]
pub struct BadPath;

impl fmt::Display for BadPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cannot launch the job")
    }
}

/// A signal stopped the job.
#[derive(Debug)]
pub struct Interrupted {
    /// The signal's number.
    pub signal: usize,
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted; there is no output")
    }
}

/// A task's command could not be started, or failed while it ran.
#[derive(Debug)]
pub struct CommandFailed {
    /// What went wrong.
    pub cause: anyhow::Error,
    /// The command line, as the job gives it.
    pub command: String,
    /// The last lines of its stderr, made printable.
    pub stderr_tail: VecDeque<String>,
}

impl fmt::Display for CommandFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}\nCommand: {}", self.cause, printable(self.command.as_bytes()))?;
        if !self.stderr_tail.is_empty() {
            f.write_str("\nThe end of its stderr:")?;
        }
        self.stderr_tail.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}
