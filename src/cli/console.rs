//! Standard output, messages and exit codes.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::base::{Buffer, excerpt, printable};
use crate::fs::{hadoop, widen_pipe};
use crate::join::Usage;
use crate::streaming::{Conf, Remedy, TaskEnv};

/// Writes a message to stderr. No line of it starts with text of the message's own, so that
/// data in it cannot pass for a `reporter:` line.
pub fn say(command: &str, message: &str) {
    let lines: Vec<_> =
        message.trim_end().split('\n').map(|line| printable(line.as_bytes())).collect();
    let _ = io::stderr().write_all(format!("{command}: {}\n", lines.join("\n  ")).as_bytes());
}

/// For a command with one input, whose options have no `--left-` and `--right-` forms.
pub fn unsided(message: &str) -> String {
    message.replace("--right-", "--").replace("--left-", "--")
}

pub fn unsided_error(error: anyhow::Error) -> anyhow::Error {
    let message = unsided(&format!("{error:#}"));
    if error.is::<Usage>() { Usage(message).into() } else { anyhow::anyhow!(message) }
}

/// Whoever read the output has had enough.
#[derive(Debug)]
struct Closed;

impl std::fmt::Display for Closed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the output was closed")
    }
}

impl std::error::Error for Closed {}

/// Stdout without the standard library's line buffering.
pub struct Stdout(File);

impl Stdout {
    pub fn new() -> Result<Self> {
        widen_pipe(io::stdout());
        Ok(Self(io::stdout().as_fd().try_clone_to_owned().context("cannot use stdout")?.into()))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match self.0.write_all(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Closed.into()),
            result => result.map_err(|error| {
                anyhow::anyhow!("cannot write the output: {error}. It is incomplete; make room or write it elsewhere, and run again.")
            }),
        }
    }

    /// Writes the rows as one typed-bytes string with an empty value, which Hadoop's JVM handles
    /// as one record and writes as ordinary lines.
    pub fn drain_as_block(&mut self, rows: &mut Buffer) -> Result<()> {
        const STRING: u8 = 7;
        let Some(len) = rows.len().checked_sub(1) else { return Ok(()) };
        if let Err(error) = str::from_utf8(rows.bytes()) {
            let line = rows.bytes()[..error.valid_up_to()]
                .iter()
                .rposition(|&byte| byte == b'\n')
                .map_or(0, |newline| newline + 1);
            return Err(Remedy::RowByRow.because(format!(
                "the output row {} is not UTF-8, and Hadoop would change it in typedbytes. Set stream.map.output \
                 or stream.reduce.output to keyonlytext instead.",
                excerpt(rows.bytes()[line..].split(|&byte| byte == b'\n').next().unwrap_or_default())
            )));
        }
        let [a, b, c, d] = (len as u32).to_be_bytes();
        self.write(&[STRING, a, b, c, d])?;
        rows.truncate(len);
        rows.extend(&[STRING, 0, 0, 0, 0]);
        self.drain(rows)
    }

    pub fn drain(&mut self, buffer: &mut Buffer) -> Result<()> {
        self.write(buffer.bytes())?;
        buffer.clear();
        Ok(())
    }
}

pub fn exit(command: &str, result: Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    if error.is::<Closed>() {
        return ExitCode::SUCCESS;
    }
    if let Some(error) = error.downcast_ref::<clap::Error>() {
        if !error.use_stderr() {
            let _ = error.print();
            return ExitCode::SUCCESS;
        }
        say(command, error.to_string().trim_start_matches("error: "));
        return ExitCode::from(2);
    }
    say(command, &format!("{error:#}"));
    if let Some((folder, attempt)) = TaskEnv::detect().and_then(|task| {
        task.setting(Remedy::REPORTS).zip(task.setting("mapreduce.task.attempt.id"))
    }) {
        // The message is in the task's log in any case.
        let _ = hadoop::put(&format!("{folder}/report-{attempt}"), &Remedy::report(&error));
    }
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
