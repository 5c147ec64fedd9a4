//! Runs one command of a task: feeds its stdin, parses its stdout, and reads reports on its stderr.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Error, Result, anyhow};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::collect::Collect;
use super::counters::Counters;
use super::error::CommandFailed;
use super::framing::Framing;
use super::supervisor::{Heartbeat, Supervisor, kill_group};
use crate::base::{excerpt, lock, printable};
use crate::fs::widen_pipe;
use crate::streaming::{Lines, java_string, split_command};

/// The size of Hadoop's buffer for a command's stdin. A command may leave this much unread.
const STDIN_BYTES: usize = 128 << 10;
/// How many lines of a failed command's stderr are shown.
const TAIL_LINES: usize = 20;
/// How long a read of a silent pipe waits before it checks whether to give up.
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

/// The job's settings that apply to every command.
#[derive(Clone, Debug)]
pub struct CommandOptions {
    /// The text that starts a counter or status line on stderr.
    pub reporter_prefix: String,
    /// Whether an exit status other than 0 fails the task.
    pub non_zero_exit_fails: bool,
    /// A mapper that has written this many records may stop reading.
    pub min_records_to_stop_reading: Option<u64>,
}

/// The state of one task attempt, which its mapper, combiner or reducer commands share.
pub struct TaskContext<'a> {
    /// Kills the commands on a time-out or when the job stops.
    pub supervisor: &'a Supervisor<'a>,
    /// The same for all of the job's tasks.
    pub command_options: &'a CommandOptions,
    /// The commands' working directory, with links to the shipped files.
    pub folder: &'a Path,
    /// What is added to the commands' environment.
    pub variables: Vec<(String, String)>,
    /// Beats on any input or output of the commands.
    pub heartbeat: Arc<Heartbeat>,
    /// The task's own counters, which are added to the job's if it succeeds.
    pub counters: Mutex<Counters>,
    /// How many of Hadoop's 120 counters this kind of task takes itself.
    pub builtin_counters: usize,
}

/// What a command is run as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A mapper, which the job's settings may allow to stop reading early.
    Mapper,
    /// A reducer or a combiner.
    Reducer,
    /// A reducer without input, of which Hadoop keeps only the exit status.
    IdleReducer,
}

impl TaskContext<'_> {
    /// Runs the command `line` on the records that `feed` supplies, and gives its output to
    /// `collect`.
    pub fn run(
        &self,
        line: &str,
        framing: &Framing,
        role: Role,
        feed: impl FnOnce(&mut Collect) -> Result<()>,
        collect: &mut Collect,
    ) -> Result<()> {
        let mut tail = VecDeque::new();
        let result = self
            .spawn(line)
            .and_then(|child| self.communicate(child, framing, role, feed, collect, &mut tail));
        result.map_err(|cause| {
            anyhow!(CommandFailed { cause, command: line.into(), stderr_tail: tail })
        })
    }

    fn spawn(&self, line: &str) -> Result<Child> {
        let words = split_command(line);
        let program = self.find(words[0])?;
        let start = |mut command: Command| {
            command
                .args(&words[1..])
                .current_dir(self.folder)
                .envs(self.variables.iter().map(|(name, value)| (name, value)));
            command.env("PWD", self.folder).env("TMPDIR", self.folder.join("tmp"));
            // The command gets a process group of its own, so that its children are killed with it.
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .process_group(0)
                .spawn()
        };
        match start(Command::new(&program)) {
            // Java gives a script without a #! line to the shell.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOEXEC) => {
                let mut shell = Command::new("/bin/sh");
                shell.arg(&program);
                start(shell)
            }
            Err(error) if Errno::from_io_error(&error) == Some(Errno::TOOBIG) => {
                return Err(error).context("a setting is too long for the environment; give -D stream.jobconf.truncate.limit=20000");
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(error).context("cannot start the interpreter in the program's #! line; does that line end in CRLF?");
            }
            started => started,
        }
        .with_context(|| format!("cannot start {}", excerpt(words[0].as_bytes())))
    }

    /// Looks for `program` in the task's folder, and then on `PATH`.
    fn find(&self, program: &str) -> Result<PathBuf> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = [self.folder.to_owned()].into_iter().chain(std::env::split_paths(&path));
        let mut candidates =
            folders.filter_map(|folder| std::path::absolute(folder.join(program)).ok());
        // A path such as ./mapper.py must not find the client's file through a `.` in PATH.
        let searched = if program.contains('/') { 1 } else { usize::MAX };
        candidates.by_ref().take(searched).find(|candidate| candidate.is_file()).with_context(|| {
            let name = printable(program.rsplit('/').next().unwrap_or_default().as_bytes());
            format!(
                "the program {} is neither in the task's folder nor on PATH. A task has only what is \
                 shipped: give -files PATH/{name}, and call it as {name}.",
                excerpt(program.as_bytes())
            )
        })
    }

    /// Serves the child's three pipes until they close, and then reaps it. This thread writes
    /// stdin, and two others read stdout and stderr.
    fn communicate(
        &self,
        mut child: Child,
        framing: &Framing,
        role: Role,
        feed: impl FnOnce(&mut Collect) -> Result<()>,
        collect: &mut Collect,
        tail: &mut VecDeque<String>,
    ) -> Result<()> {
        let group = Pid::from_child(&child);
        self.supervisor.watch(group, &self.heartbeat);
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are pipes")
        };
        widen_pipe(&stdout);
        let written = AtomicU64::new(0);
        // A failure on any pipe kills the command, which unblocks the other two.
        let or_kill = |result: Result<()>| result.inspect_err(|_| kill_group(group));
        let mut stdin = StdinWriter { stdin: Some(stdin), pending: Vec::new(), broken_pipe: None };
        let (fed, read, stderr_read) = std::thread::scope(|scope| {
            let reader = scope.spawn(|| {
                let mut count = 0;
                let mut counted = |key: &[u8], value: &[u8]| {
                    count += 1;
                    written.store(count, Relaxed);
                    if role == Role::IdleReducer { Ok(()) } else { collect(key, value) }
                };
                or_kill(framing.read(WatchedPipe(stdout, self), &mut counted))
            });
            let stderr_reader =
                scope.spawn(|| or_kill(self.read_stderr(WatchedPipe(stderr, self), role, tail)));
            let may_stop_reading =
                self.command_options.min_records_to_stop_reading.filter(|_| role == Role::Mapper);
            let fed = feed(&mut |key, value| {
                framing.write(key, value, &mut stdin.pending)?;
                if stdin.pending.len() > STDIN_BYTES {
                    self.heartbeat.beat();
                    stdin.flush(|| {
                        may_stop_reading.is_some_and(|least| written.load(Relaxed) >= least)
                    })?;
                }
                Ok(())
            });
            let fed = if stdin.broken_pipe.is_some() { Ok(()) } else { or_kill(fed) };
            let _ = stdin.flush(|| true);
            stdin.stdin = None;
            let join = |thread: std::thread::ScopedJoinHandle<Result<()>>| {
                thread.join().expect("no thread panicked")
            };
            (fed, join(reader), join(stderr_reader))
        });

        // The process is reaped last: until then, no other can get its id.
        while let Err(Errno::INTR) =
            waitid(WaitId::Pid(group), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)
        {}
        let released = self.supervisor.release(group);
        let status = child.wait()?;
        // A command that has crashed may leave half a record; its status says more.
        let has_crashed =
            status.code().is_some_and(|code| code != 0) && self.command_options.non_zero_exit_fails;
        released.and(fed).and(stderr_read).and(if has_crashed { Ok(()) } else { read })?;
        if !status.success() && self.command_options.non_zero_exit_fails {
            return Err(failed_with(status));
        }
        self.supervisor.check()?;
        stdin.broken_pipe.map_or(Ok(()), Err)
    }

    /// Applies the `reporter:` lines, passes the others to the observer, and keeps the last in
    /// `tail`.
    fn read_stderr(
        &self,
        stderr: impl Read,
        role: Role,
        tail: &mut VecDeque<String>,
    ) -> Result<()> {
        let observer = self.supervisor.observer();
        let mut lines = Lines::new(stderr, None);
        while let Some((bytes, _)) = lines.next_line()? {
            let line = java_string(bytes);
            let Some(report) = line.strip_prefix(&self.command_options.reporter_prefix) else {
                observer.task_stderr(bytes);
                tail.drain(..tail.len().saturating_sub(TAIL_LINES - 1));
                tail.push_back(printable(&bytes[..bytes.len().min(2000)]));
                continue;
            };
            let counters = &mut lock(&self.counters);
            match report.split_once(':') {
                Some(("counter", _)) if role == Role::IdleReducer => {}
                Some(("counter", rest)) if counters.report(rest) => {
                    counters.check_limits(self.builtin_counters)?
                }
                Some(("status", status)) => observer.status(status.trim()),
                _ => observer.note(&format!(
                    "Hadoop ignores the line {}; a counter is reporter:counter:GROUP,NAME,AMOUNT",
                    excerpt(bytes)
                )),
            }
        }
        Ok(())
    }
}

fn failed_with(status: ExitStatus) -> Error {
    status.code().map_or_else(
        || anyhow!("the command was ended by {status}"),
        |code| anyhow!("the command failed with code {code}"),
    )
}

/// The buffered writer of a command's stdin.
struct StdinWriter {
    /// `None` once the pipe is closed at either end.
    stdin: Option<ChildStdin>,
    pending: Vec<u8>,
    /// The error to report if the command stopped reading when it was not allowed to.
    broken_pipe: Option<Error>,
}

impl StdinWriter {
    fn flush(&mut self, may_stop_reading: impl FnOnce() -> bool) -> Result<()> {
        let is_broken =
            self.stdin.take_if(|stdin| stdin.write_all(&self.pending).is_err()).is_some();
        self.pending.clear();
        if is_broken && !may_stop_reading() {
            self.broken_pipe = Some(anyhow!(
                "the command stopped reading before its input ended (broken pipe), which fails a task \
                 in Hadoop. Have it read all of stdin."
            ));
            return Err(io::Error::from(ErrorKind::BrokenPipe).into());
        }
        Ok(())
    }
}

/// A command's stdout or stderr. Each read counts as a heartbeat, and a silent pipe reads as ended
/// once the task has timed out or the job is stopping.
struct WatchedPipe<'a, R>(R, &'a TaskContext<'a>);

impl<R: Read + AsFd> Read for WatchedPipe<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(pipe, context) = self;
        // A child that has left the command's group outlives it, and may hold the pipe for good.
        while let Ok(0) | Err(Errno::INTR) =
            poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&POLL_INTERVAL))
        {
            if context.heartbeat.has_timed_out() || context.supervisor.check().is_err() {
                return Ok(0);
            }
        }
        pipe.read(buffer).inspect(|_| context.heartbeat.beat())
    }
}
