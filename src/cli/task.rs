//! What the task executables do around their join.

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::console::{Stdout, say};
use crate::base::{Buffer, grouped};
use crate::dialect::Scanner;
use crate::format::text::BLOCK_BYTES;
use crate::hints::about_empty_rows;
use crate::join::{Context, EMPTY_ROWS, JoinSpec, Sink};
use crate::streaming::{Conf, Reporter, TaskEnv, resources};

/// Runs `join` with stdout as its sink, then reports its counters and the hints it returns.
pub fn run<'a>(
    command: &str,
    specs: impl Iterator<Item = &'a JoinSpec> + Clone,
    join: impl FnOnce(&Context, &mut Sink) -> Result<Vec<String>>,
) -> Result<()> {
    let task = TaskEnv::detect();
    let reporter = Reporter::new(task);
    let context = context(task, &reporter, specs);
    let mut stdout = Stdout::new()?;
    reporter.set_status("reading the input");
    let in_blocks = command != "join-tag" && task.map_or(Ok(false), writes_blocks)?;
    let mut before_first_row = task;
    let mut sink = |rows: &mut Buffer| {
        if let Some(task) = before_first_row.take_if(|_| !rows.is_empty())
            && let Some(remedy) =
                rows.bytes().lines().next().and_then(|row| task.remedy_for_added_tab(row))
        {
            say(
                command,
                &format!(
                    "Hadoop will add a tab to the end of each row; to avoid that, give {remedy}"
                ),
            );
        }
        if in_blocks { stdout.drain_as_block(rows) } else { stdout.drain(rows) }
    };
    let hints = reporter.while_reporting(|| join(&context, &mut sink))?;
    conclude(command, &reporter, &hints);
    Ok(())
}

fn writes_blocks(task: TaskEnv) -> Result<bool> {
    const SEPARATOR: &str = "mapreduce.output.textoutputformat.separator";
    let protocol = task.protocol("output");
    ensure!(
        protocol != "rawbytes",
        "Hadoop would write rawbytes in hexadecimal. Give keyonlytext or typedbytes for this step's output."
    );
    ensure!(
        protocol != "typedbytes"
            || (task.setting(SEPARATOR).as_deref() == Some("")
                && (!task.is_mapper() || task.reducers() == 0)),
        "typedbytes output is for a job's last step, and needs -D '{SEPARATOR}=${{env.UNSET:-}}'"
    );
    Ok(protocol == "typedbytes")
}

/// Writes the counters, or on a terminal a summary, and then the closing lines.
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

pub fn advise(command: &str, reporter: &Reporter, hints: &[String]) {
    hints.iter().for_each(|hint| say(command, hint));
    if let empty @ 1.. = reporter.total(EMPTY_ROWS) {
        say(command, &about_empty_rows(empty));
    }
}

/// The first of `specs` that states a number of threads or a budget decides it.
pub fn context<'a, 's>(
    task: Option<TaskEnv>,
    reporter: &'a Reporter,
    specs: impl Iterator<Item = &'s JoinSpec> + Clone,
) -> Context<'a> {
    Context {
        task,
        reporter,
        threads: specs
            .clone()
            .find_map(|spec| spec.threads)
            .unwrap_or_else(|| resources::threads(task)),
        memory: specs
            .clone()
            .find_map(|spec| spec.memory)
            .unwrap_or_else(|| resources::memory(task)),
        block_bytes: BLOCK_BYTES,
        scanner: Scanner::default(),
    }
}
