//! Standard output, messages and exit codes.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::base::{Error, grouped, printable};
use crate::fs::widen_pipe;
use crate::hints::about_empty_rows;
use crate::join::EMPTY_ROWS;
use crate::streaming::Reporter;

/// Writes a message to stderr. Each line starts with the command's name or an indent, so that data
/// in the message cannot pass for a `reporter:` line.
pub fn say(command: &str, message: &str) {
    let lines: Vec<_> =
        message.trim_end().split('\n').map(|line| printable(line.as_bytes())).collect();
    let _ = io::stderr().write_all(format!("{command}: {}\n", lines.join("\n  ")).as_bytes());
}

/// Stdout without the standard library's line buffering.
pub struct Stdout(File);

impl Stdout {
    /// Opens stdout, and enlarges its buffer if it is a pipe.
    pub fn new() -> Result<Self> {
        widen_pipe(io::stdout());
        Ok(Self(io::stdout().as_fd().try_clone_to_owned().context("cannot use stdout")?.into()))
    }

    /// Writes all of `bytes`. A broken pipe becomes [`Error::Closed`].
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        match (&self.0).write_all(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Error::Closed.into()),
            result => result.map_err(|error| {
                anyhow::anyhow!("cannot write the output: {error}. It is incomplete; make room or write it elsewhere, and run again.")
            }),
        }
    }
}

/// Shows the error in `result`, if there is one, and returns the exit status for it.
pub fn exit(command: &str, result: Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    if let Some(error) = error.downcast_ref::<clap::Error>() {
        if !error.use_stderr() {
            let _ = error.print();
            return ExitCode::SUCCESS;
        }
        // Every message starts with the command's name, in place of clap's own prefix.
        say(command, error.to_string().trim_start_matches("error: "));
        return ExitCode::from(2);
    }
    let status = match Error::of(&error) {
        Some(Error::Closed) => return ExitCode::SUCCESS,
        Some(Error::Usage(_)) => 2,
        _ => 1,
    };
    say(command, &format!("{error:#}"));
    ExitCode::from(status)
}

/// Writes the counters, or on a terminal a summary of them, and then the hints.
pub fn conclude(command: &str, reporter: &Reporter, hints: &[String]) {
    reporter.flush();
    if reporter.is_terminal() {
        let totals = reporter.totals().into_iter();
        let parts: Vec<_> = totals
            .map(|(name, total)| {
                format!("{} {}", name.to_lowercase().replace('_', " "), grouped(total))
            })
            .collect();
        say(command, &parts.join(", "));
    }
    advise(command, reporter, hints);
}

/// Writes `hints`, and one more if rows of nothing but delimiters were kept.
pub fn advise(command: &str, reporter: &Reporter, hints: &[String]) {
    hints.iter().for_each(|hint| say(command, hint));
    if let empty @ 1.. = reporter.total(EMPTY_ROWS) {
        say(command, &about_empty_rows(empty));
    }
}
