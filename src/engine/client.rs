//! Submits a job through `hadoop jar`, and follows what that prints.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::base::{Cleanup, printable};
use crate::fs::Scratch;
use crate::fs::hadoop::client_options;
use crate::streaming::{Job, Reporter};

/// The Streaming jar: the one that is `given`, or else the one that the environment points to.
pub fn find_jar(given: Option<std::ffi::OsString>) -> Result<PathBuf> {
    let in_home = || {
        let tools = PathBuf::from(std::env::var_os("HADOOP_HOME")?).join("share/hadoop/tools/lib");
        let is_streaming = |path: &PathBuf| {
            path.file_name().is_some_and(|name| {
                name.to_string_lossy().starts_with("hadoop-streaming")
                    && path.extension().is_some_and(|suffix| suffix == "jar")
            })
        };
        std::fs::read_dir(tools)
            .ok()?
            .flatten()
            .map(|entry| entry.path())
            .filter(is_streaming)
            .min_by_key(|path| path.as_os_str().len())
    };
    let jar =
        given.or(std::env::var_os("HADOOP_STREAMING_JAR")).map(PathBuf::from).or_else(in_home);
    let jar = jar.context("the Streaming jar is not known: give --streaming-jar, or set HADOOP_STREAMING_JAR or HADOOP_HOME")?;
    anyhow::ensure!(jar.is_file(), "the Streaming jar {} does not exist", jar.display());
    Ok(jar)
}

/// What a running job makes known.
pub enum Event<'a> {
    Progress {
        id: &'a str,
        map: f64,
        reduce: f64,
    },
    /// Hadoop will try the task again, unless the job is ended.
    TaskFailed,
}

/// Hadoop's client has ended with an error.
#[derive(Debug, thiserror::Error)]
#[error("the job failed. Hadoop said:\n{said}{}", if *may_lack_libc { LIBC } else { "" })]
pub struct JobFailed {
    said: String,
    may_lack_libc: bool,
}

const LIBC: &str = "\nThese executables need the nodes to have this machine's libc, which those from scripts/dist do not.";

/// Runs `job` and adds our counters to `reporter`. An error from `heed` kills the job.
pub fn submit(
    jar: &Path,
    job: &Job,
    scratch: &Scratch,
    reporter: &Reporter,
    mut heed: impl FnMut(Event) -> Result<()>,
) -> Result<()> {
    let (said, saying) = std::io::pipe()?;

    // A killed client leaves what it has unpacked, so its tmpdir is our scratch folder. That cannot
    // be a path with spaces, at which HADOOP_CLIENT_OPTS is split.
    let folder = Some(scratch.path("").display().to_string())
        .filter(|path| !path.contains(char::is_whitespace));
    let folder = folder.map_or(String::new(), |path| format!("-Djava.io.tmpdir={path}"));
    // In a group of its own, it outlives Ctrl-C until the job's id has been used to kill it.
    let mut child = Command::new("hadoop")
        .arg("jar")
        .arg(jar)
        .args(job.arguments())
        .env("HADOOP_CLIENT_OPTS", client_options(&folder))
        .env("HADOOP_ROOT_LOGGER", "INFO,console")
        .stdin(Stdio::null())
        .stdout(saying.try_clone()?)
        .stderr(saying)
        .process_group(0)
        .spawn()
        .context("cannot start `hadoop`; is it on PATH?")?;
    let (group, id) = (Pid::from_child(&child), Arc::new(OnceLock::<String>::new()));
    let known_id = id.clone();
    let stop = Cleanup::new(move || {
        let _ = kill_process_group(group, Signal::KILL);
        if let Some(id) = known_id.get().filter(|id| !id.starts_with("job_local")) {
            let _ = Command::new("yarn")
                .args(["application", "-kill", &id.replacen("job", "application", 1)])
                .output();
        }
    });

    let (mut tail, mut is_ours, mut has_failed_program) = (VecDeque::new(), false, false);
    for line in BufReader::new(said).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if let Some((_, named)) =
            line.split_once("Submitting tokens for job: ").or(line.split_once("Running job: "))
        {
            id.get_or_init(|| named.trim().into());
        }
        has_failed_program |=
            line.contains("subprocess failed with code") || line.contains("Cannot run program");
        let percent =
            |after: &str| line.split_once(after)?.1.split_once('%')?.0.parse::<f64>().ok();
        if let Some((map, reduce)) = percent(" map ").zip(percent("% reduce ")) {
            heed(Event::Progress {
                id: id.get().map_or("", String::as_str),
                map: map / 100.0,
                reduce: reduce / 100.0,
            })?;
        } else if line.contains("subprocess failed with code") {
            heed(Event::TaskFailed)?;
        }
        match line.strip_prefix("\t\t").and_then(|counter| counter.rsplit_once('=')) {
            Some((name, total)) if is_ours => reporter.add(name, total.parse().unwrap_or(0)),
            Some(("CPU time spent (ms)", total)) => {
                reporter.add("TASK_CPU_MS", total.parse().unwrap_or(0))
            }
            Some(_) => {}
            None => is_ours = line == "\tJoin",
        }
        if !line.starts_with('\t') && !line.contains(" INFO ") || line.contains(" failed ") {
            tail.drain(..tail.len().saturating_sub(7));
            tail.push_back(printable(line.as_bytes()));
        }
    }
    stop.cancel();
    if child.wait()?.success() {
        return Ok(());
    }
    let logs = id.get().map_or(String::new(), |id| {
        format!(
            "\nThe tasks' logs: yarn logs -applicationId {}",
            id.replacen("job", "application", 1)
        )
    });
    // A task that leaves no report may not have started at all.
    let may_lack_libc = has_failed_program && !cfg!(target_feature = "crt-static");
    Err(JobFailed { said: Vec::from(tail).join("\n") + &logs, may_lack_libc }.into())
}
