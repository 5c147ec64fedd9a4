//! The ways in which a job fails that have an exit status or a report of their own.

use std::collections::VecDeque;
use std::fmt;

use crate::base::printable;

/// A fault in a job's input or output paths, for which Hadoop exits with 5.
#[derive(Debug)]
pub struct BadPath;

impl fmt::Display for BadPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cannot launch the job")
    }
}

#[derive(Debug)]
pub struct Interrupted {
    pub signal: usize,
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted; there is no output")
    }
}

#[derive(Debug)]
pub struct CommandFailed {
    pub cause: anyhow::Error,
    pub command: String,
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
