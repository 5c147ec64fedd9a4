//! `stream-run`: Hadoop Streaming on this machine.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::SIGXFSZ;

use super::console::say;
use crate::base::{parse_count, parse_size, printable, termination_signals};
use crate::runner;
use crate::runner::{BadPath, Interrupted, Means, Observer, Progress};
use crate::streaming::{CommandLine, resources};

const NAME: &str = "stream-run";

pub const HELP: &str = "\
Runs a Hadoop Streaming job on this machine, without Java. It takes the arguments that follow
`hadoop jar hadoop-streaming.jar`, and gives Hadoop's result or refuses by naming the option.

Examples:
  stream-run -input books -output counts -mapper 'cut -f1' -reducer 'uniq -c'
  stream-run -files map.py,reduce.py -input books -output counts -mapper map.py -reducer reduce.py
  stream-run -D stream.map.output=keyonlytext -files menu.csv#menu \\
      -input orders.csv -output joined -mapper join-map -numReduceTasks 0

Usage: stream-run [GENERIC OPTIONS] -input PATH... -output FOLDER [STREAMING OPTIONS]

Generic options, which come first:
  -D NAME=VALUE         A job setting
  -conf FILE            Settings from an XML file
  -files LIST           Files for each task's folder, as PATH or PATH#NAME
  -archives LIST        The same, unpacked: zip, jar, tar, tgz, tar.gz

Streaming options:
  -input PATH           A file, folder or glob; repeatable
  -output FOLDER        Must not exist; appears only if the job succeeds
  -mapper COMMAND       Runs without a shell
  -combiner COMMAND
  -reducer COMMAND      Or NONE, or aggregate
  -numReduceTasks N     [default: 1]
  -inputformat CLASS, -outputformat CLASS, -partitioner CLASS
  -io NAME              text, keyonlytext, rawbytes or typedbytes
  -cmdenv NAME=VALUE    A variable for the commands
  -lazyOutput           Write no empty parts
  -file, -jobconf, -cacheFile, -cacheArchive: older forms of the generic options

Options of its own:
  --memory SIZE         For all sort buffers [default: mapreduce.task.io.sort.mb, else 100m a task]
  --threads N           Tasks at a time [default: all cores]

Exit status: 0; 1 for bad usage or a failed job; 5 for a missing input or an existing output.
";

pub fn main() -> ExitCode {
    let signal = Arc::new(AtomicUsize::new(0));
    let Err(error) = run(&signal) else { return ExitCode::SUCCESS };
    say(NAME, &format!("{error:#}"));
    ExitCode::from(match error {
        _ if error.is::<Interrupted>() => 128 + signal.load(Relaxed) as u8,
        _ if error.is::<BadPath>() => 5,
        _ => 1,
    })
}

fn run(signal: &Arc<AtomicUsize>) -> Result<()> {
    let words = std::env::args_os().skip(1).map(|word| {
        word.into_string().map_err(|word| {
            anyhow!(
                "Hadoop's arguments are UTF-8, and `{}` is not",
                printable(word.as_encoded_bytes())
            )
        })
    });
    let words = words.collect::<Result<Vec<_>>>()?;
    let line = match words.first().map(String::as_str) {
        Some("--version" | "-V") => {
            return Ok(writeln!(std::io::stdout(), "{NAME} {}", env!("CARGO_PKG_VERSION"))?);
        }
        Some("-h") => None,
        _ => Some(CommandLine::parse(&words, &["memory", "threads"])?),
    };
    let Some(line) = line.filter(|line| !line.has("help") && !line.has("info")) else {
        let _ = std::io::stdout().write_all(HELP.as_bytes());
        return Ok(());
    };
    if line.has_late_files {
        say(
            NAME,
            "Hadoop needs -files first: hadoop jar hadoop-streaming.jar -D … -files … -input … -mapper …",
        );
    }
    let job = line.job()?;
    let threads = line
        .first("threads")
        .map(|text| parse_count(text.as_bytes(), 1, 1024).context("--threads"));
    let memory = line.first("memory").map(|text| parse_size(text.as_bytes()).context("--memory"));

    let interrupted = Arc::new(AtomicBool::new(false));
    for number in termination_signals() {
        signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        signal_hook::flag::register(number, interrupted.clone())?;
    }
    // Past `ulimit -f`, a write then fails like one to a full disk, and the job cleans up.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;

    let display = Display::new()?;
    let threads = threads
        .transpose()?
        .unwrap_or_else(|| resources::threads(None).min(tasks_within_descriptors()));
    let output = printable(job.output.as_bytes());
    let counters = runner::run(
        job,
        Means {
            threads,
            memory: memory.transpose()?,
            interrupted: &interrupted,
            observer: &display,
        },
    );
    display.0.finish_and_clear();
    let counters = counters?;
    counters
        .check_total()
        .context("as in Hadoop, the output is complete but the job counts as failed")?;
    let _ = write!(std::io::stderr(), "{counters}");
    say(NAME, &format!("Output directory: {output}"));
    Ok(())
}

/// A task has three pipes for its command and three for a combiner, and some files.
fn tasks_within_descriptors() -> usize {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    limit.map_or(usize::MAX, |limit| (limit as usize / 16).max(1))
}

/// The bar is drawn only on a terminal.
struct Display(ProgressBar);

impl Display {
    const STEPS: u64 = 1000;

    fn new() -> Result<Self> {
        let style = ProgressStyle::with_template("{bar:30} {prefix} {elapsed} {wide_msg}")?;
        Ok(Self(ProgressBar::new(Self::STEPS).with_style(style)))
    }
}

impl Observer for Display {
    fn note(&self, message: &str) {
        self.0.suspend(|| say(NAME, message));
    }

    fn task_stderr(&self, line: &[u8]) {
        let _ = self.0.suspend(|| std::io::stderr().write_all(&[line, b"\n"].concat()));
    }

    fn status(&self, status: &str) {
        self.0.set_message(printable(status.chars().take(512).collect::<String>().as_bytes()));
    }

    fn progress(&self, Progress { map, reduce }: Progress) {
        let reducing =
            reduce.map_or(String::new(), |share| format!(" reduce {:.0}%", 100.0 * share));
        self.0.set_prefix(format!("map {:.0}%{reducing}", 100.0 * map));
        self.0.set_position(
            (reduce.map_or(map, |reduce| (map + reduce) / 2.0) * Self::STEPS as f64) as u64,
        );
    }
}
