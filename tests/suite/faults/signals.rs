//! A signal is heard at once, unless the command was started with it ignored.

use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::runs::{numbered, runs};
use crate::sandbox::{Outcome, Sandbox};

const SIGNALS: [Signal; 4] = [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM];
const PAUSE: Duration = Duration::from_millis(20);
/// Half a minute of pauses.
const PATIENCE: usize = 1500;

fn start(sandbox: &Sandbox, script: &str) -> Child {
    let mut bash = sandbox.bash(script);
    bash.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns once `command` has read more than a pipe holds. It then waits for the end of its input.
fn reading(sandbox: &Sandbox, ignored: &str, command: &str) -> Child {
    let mut child = start(sandbox, &format!("trap '' {ignored}; exec {command}"));
    child.stdin.as_mut().unwrap().write_all(numbered(200_000, ",a").as_bytes()).unwrap();
    child
}

/// The status as a shell gives it, or `None` if the signal is not heard.
fn end(child: &mut Child, signal: Signal) -> Option<i32> {
    kill_process(Pid::from_child(child), signal).unwrap();
    let status = (0..PATIENCE).find_map(|_| {
        sleep(PAUSE);
        child.try_wait().unwrap()
    });
    child.kill().unwrap();
    child.wait().unwrap();
    status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)))
}

#[track_caller]
fn outlives_ignored_signals(command: &str, count_rows: &str) {
    let sandbox = Sandbox::with("", "000001,x");
    let child = reading(&sandbox, "HUP INT QUIT TERM", command);
    SIGNALS.into_iter().for_each(|signal| kill_process(Pid::from_child(&child), signal).unwrap());
    Outcome::from(child.wait_with_output().unwrap()).succeeds();
    sandbox.run(&format!("{count_rows} | wc -l")).gives("200000");
}

#[test]
fn a_run_outlives_ignored_signals() {
    outlives_ignored_signals("mrjoin run - R --type left --output o", "cat o");
    outlives_ignored_signals("mrjoin prepare - --output o", "cat o/part-*");
}

#[test]
fn building_a_mapfile_outlives_ignored_signals() {
    outlives_ignored_signals("mrjoin mapfile build - o", "mrjoin mapfile cat o");
}

#[test]
fn a_job_outlives_ignored_signals() {
    let sandbox =
        Sandbox::with("a", "").file("mapper", "#!/bin/sh\nkill -$1 $PPID; sleep 0.1; cat\n");
    let job = |signal| {
        format!(
            "(trap '' {signal}; exec stream-run -files mapper -input L -output {signal} \
             -mapper 'mapper {signal}' -numReduceTasks 0) && cat {signal}/part-*"
        )
    };
    runs(&sandbox).scripts(["HUP", "INT", "QUIT", "TERM"].map(job)).give("a\t");
}

#[test]
fn a_run_that_ignores_one_signal_hears_another() {
    let sandbox = Sandbox::with("", "000001,x");
    let mut child = reading(&sandbox, "HUP", "mrjoin run - R --output o");
    kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
    assert_eq!(end(&mut child, Signal::TERM), Some(143));
    sandbox.run("ls -A").gives("L / R");
}

/// Returns once much has been written to `pipe`, which nobody reads, and no more comes.
fn await_stall(pipe: impl AsFd) {
    let waiting = || rustix::io::ioctl_fionread(&pipe).unwrap();
    let is_stalled = |_| {
        let before = waiting();
        sleep(5 * PAUSE);
        before > 2000 && before == waiting()
    };
    assert!((0..PATIENCE / 5).any(is_stalled), "nothing was written");
}

#[test]
fn a_signal_ends_a_run_whose_stdout_is_stalled() {
    let sandbox = Sandbox::new().file("n", numbered(300_000, ",a")).file("tmp/.keep", "");
    for (options, signal) in [
        ("--strategy replicated", Signal::TERM),
        ("--strategy merge", Signal::INT),
        ("--strategy reduce --then n", Signal::HUP),
    ] {
        let script = format!("TMPDIR=$PWD/tmp exec env --default-signal mrjoin run n n {options}");
        let mut child = start(&sandbox, &script);
        await_stall(child.stdout.as_ref().unwrap());
        assert_eq!(end(&mut child, signal), Some(128 + signal.as_raw()), "{options}");
        sandbox.run("ls -A tmp").gives(".keep");
    }
}

#[test]
fn a_signal_ends_a_job_whose_stderr_is_stalled() {
    let sandbox = Sandbox::with("a", "")
        .file("mapper", "#!/bin/sh\nexec seq 9999999 >&2\n")
        .file("tmp/.keep", "");
    let job = "TMPDIR=$PWD/tmp exec stream-run -files mapper -input L -output out -mapper mapper";
    let mut child = start(&sandbox, job);
    await_stall(child.stderr.as_ref().unwrap());
    assert_eq!(end(&mut child, Signal::TERM), Some(143));
    sandbox.run("ls -A . tmp").gives(".: / L / R / mapper / tmp /  / tmp: / .keep");
}
