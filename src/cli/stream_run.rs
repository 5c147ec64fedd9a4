//! `stream-run`: Hadoop Streaming on this machine.

use std::io::Write;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::SIGXFSZ;

use super::console::say;
use crate::base::{lock, parse_count, parse_size, printable, termination_signals};
use crate::runner;
use crate::runner::{BadPath, Interrupted, Observer, Options, Progress};
use crate::streaming::{CommandLine, resources};

const NAME: &str = "stream-run";

/// The text of `stream-run -help`.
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

/// Runs the executable, and returns its exit status: 0, 1, 5, or 128 + N after signal N.
pub fn main() -> ExitCode {
    let display = Display::start();
    let result = run(&display);
    if let Err(error) = &result {
        let message = format!("{error:#}");
        display.enqueue(0, move |_| say(NAME, &message));
    }
    display.wait_for_backlog(0);
    let Err(error) = result else { return ExitCode::SUCCESS };
    ExitCode::from(match error.downcast_ref() {
        Some(Interrupted { signal }) => 128 + *signal as u8,
        None if error.is::<BadPath>() => 5,
        None => 1,
    })
}

fn run(display: &Display) -> Result<()> {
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

    for number in termination_signals() {
        signal_hook::flag::register_usize(number, display.signal.clone(), number as usize)?;
    }
    // Past `ulimit -f`, a write then fails like one to a full disk, and the job cleans up.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;

    let threads = threads
        .transpose()?
        .unwrap_or_else(|| resources::threads(None).min(tasks_within_descriptors()));
    let output = printable(job.output.as_bytes());
    let options = Options {
        threads,
        memory: memory.transpose()?,
        signal: &display.signal,
        observer: display,
    };
    let counters = runner::run(job, options);
    display.enqueue(0, ProgressBar::finish_and_clear);
    let counters = counters?;
    counters
        .check_total()
        .context("as in Hadoop, the output is complete but the job counts as failed")?;
    display.enqueue(0, move |_| {
        let _ = write!(std::io::stderr(), "{counters}");
        say(NAME, &format!("Output directory: {output}"));
    });
    Ok(())
}

/// How many tasks fit in the limit on open files. A task has three pipes for its command, three for
/// a combiner, and some files.
fn tasks_within_descriptors() -> usize {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    limit.map_or(usize::MAX, |limit| (limit as usize / 16).max(1))
}

/// Something to write to stderr or to draw on the progress bar.
type Print = Box<dyn FnOnce(&ProgressBar) + Send>;

/// Shows the job on stderr, with a progress bar if that is a terminal.
///
/// A write to a stalled stderr cannot be interrupted, so a thread of its own does all the
/// writing. The job's threads wait for that thread only until a signal arrives.
struct Display {
    /// Each print, with the bytes that it adds to `backlog`.
    queue: Sender<(usize, Print)>,
    /// The bytes that are queued or being written, and a notice that they have become fewer.
    backlog: Arc<(Mutex<usize>, Condvar)>,
    /// The number of the signal that ends the job, or 0.
    signal: Arc<AtomicUsize>,
}

impl Display {
    const STEPS: u64 = 1000;
    const MAX_BACKLOG: usize = 64 << 10;
    /// The longest wait for stderr after a signal.
    const GRACE: Duration = Duration::from_millis(500);

    fn start() -> Self {
        let (queue, prints) = channel();
        let display = Self { queue, backlog: Arc::default(), signal: Arc::default() };
        let backlog = display.backlog.clone();
        std::thread::spawn(move || {
            let style = ProgressStyle::with_template("{bar:30} {prefix} {elapsed} {wide_msg}");
            let bar = ProgressBar::new(Self::STEPS).with_style(style.expect("a valid template"));
            for (bytes, print) in prints {
                print(&bar);
                let mut unwritten = lock(&backlog.0);
                *unwritten -= bytes;
                // Waking a waiting thread for every line would slow a noisy task down.
                if *unwritten <= Self::MAX_BACKLOG / 2 {
                    backlog.1.notify_all();
                }
            }
        });
        display
    }

    /// Queues `print`, which holds `text_bytes` of text, without waiting.
    fn enqueue(&self, text_bytes: usize, print: impl FnOnce(&ProgressBar) + Send + 'static) {
        let bytes = text_bytes + size_of::<(usize, Print)>();
        *lock(&self.backlog.0) += bytes;
        let _ = self.queue.send((bytes, Box::new(print)));
    }

    /// Queues `print` and waits while the backlog is full. After a signal, a full backlog drops it.
    fn show(&self, text_bytes: usize, print: impl FnOnce(&ProgressBar) + Send + 'static) {
        if self.signal.load(Relaxed) == 0 || *lock(&self.backlog.0) <= Self::MAX_BACKLOG {
            self.enqueue(text_bytes, print);
            self.wait_for_backlog(Self::MAX_BACKLOG);
        }
    }

    /// Waits until at most `most` bytes are unwritten, or gives up after a signal.
    fn wait_for_backlog(&self, most: usize) {
        let (backlog, shrunk) = &*self.backlog;
        while shrunk
            .wait_timeout_while(lock(backlog), Self::GRACE, |bytes| *bytes > most)
            .is_ok_and(|(_, wait)| wait.timed_out())
            && self.signal.load(Relaxed) == 0
        {}
    }
}

impl Observer for Display {
    fn note(&self, message: &str) {
        let message = message.to_owned();
        self.show(message.len(), move |bar| bar.suspend(|| say(NAME, &message)));
    }

    fn task_stderr(&self, line: &[u8]) {
        let line = [line, b"\n"].concat();
        self.show(line.len(), move |bar| drop(bar.suspend(|| std::io::stderr().write_all(&line))));
    }

    fn status(&self, status: &str) {
        let status = printable(status.chars().take(512).collect::<String>().as_bytes());
        self.show(status.len(), |bar| bar.set_message(status));
    }

    fn progress(&self, Progress { map, reduce }: Progress) {
        self.show(0, move |bar| {
            let reducing =
                reduce.map_or(String::new(), |share| format!(" reduce {:.0}%", 100.0 * share));
            bar.set_prefix(format!("map {:.0}%{reducing}", 100.0 * map));
            let done = reduce.map_or(map, |reduce| (map + reduce) / 2.0);
            bar.set_position((done * Self::STEPS as f64) as u64);
        });
    }
}
