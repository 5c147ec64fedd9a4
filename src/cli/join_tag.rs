//! `join-tag`: the mapper of the reduce-side join.

use std::ffi::OsString;
use std::io::{IsTerminal, Write, stdout};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, bail};

use super::arguments::JoinCommand;
use super::console::exit;
use super::task;
use crate::base::Side;
use crate::fs::{Location, job_files, job_inputs, qualify, split_paths};
use crate::join::options::Definition;
use crate::join::{JoinSpec, Settings, Usage};
use crate::schema::TableSpec;
use crate::source::open_split;
use crate::strategy::partitioned::{Bloom, tag_blocks};
use crate::strategy::tagged::{Routing, failure_record, sides_of_split, tag};
use crate::streaming::TaskEnv;

pub const COMMAND: JoinCommand = JoinCommand {
    name: "join-tag",
    about: "\
Tags the rows on stdin with their key and side, for a sort and join-reduce.

Examples:
  (join-tag --side left --key id < a.csv; join-tag --side right --key id < b.csv) \\
      | LC_ALL=C sort | join-reduce
  hadoop jar hadoop-streaming.jar -D stream.reduce.output=keyonlytext \\
      -files join-tag,join-reduce -input orders -input payments -output joined \\
      -mapper 'join-tag --left orders --right payments --type full' -reducer join-reduce",
    usage: "join-tag (--side SIDE | --left PATH --right PATH) [OPTIONS] < ROWS",
    own: &[
        Definition::value("side", "SIDE", "left or right, or both for a self-join"),
        Definition::value(
            "left",
            "PATH",
            "Under Hadoop: the left side's paths, as given to -input",
        ),
        Definition::value(
            "right",
            "PATH",
            "Under Hadoop: the right side's; equal to --left for a self-join",
        ),
        Definition::value(
            "bloom",
            "FILE",
            "In blocks: drop left rows that this filter from `mrjoin bloom` rules out",
        ),
    ],
    chains: false,
};

pub fn main() -> ExitCode {
    let result = run();
    let is_help = |error: &Error| {
        error.downcast_ref::<clap::Error>().is_some_and(|error| !error.use_stderr())
    };
    // A pipe goes on without its failed commands. Under Hadoop, the job would fail.
    if result.as_ref().is_err_and(|error| !is_help(error))
        && TaskEnv::detect().is_none()
        && !stdout().is_terminal()
    {
        let _ = stdout().write_all(failure_record().as_bytes());
    }
    exit(COMMAND.name, result)
}

fn run() -> Result<()> {
    let settings = COMMAND.read()?.remove(0);
    let spec = JoinSpec::new(&settings)?;
    task::run(COMMAND.name, [&spec].into_iter(), |context, sink| {
        let paths = context.task.and_then(|task| side_paths(task, &settings));
        let sides = sides(&settings, context.task, paths.as_ref())?;
        let routing = Routing::of(context.task)?;
        let side_files = |task, own: &Location| {
            // With --side, nothing tells which other files are this side's; the reducer compares them.
            let Some(paths) = &paths else { return Ok(vec![own.clone()]) };
            let mut files = job_files(task, own)?;
            files.retain(|file| paths[sides[0]].iter().any(|path| path.covers(file)));
            Ok(files)
        };
        let source = open_split(context.task, side_files, &table(&spec, &sides)?)?;
        if !routing.in_blocks {
            return tag(source, &sides, &settings, &routing, context, sink);
        }
        let read_bloom = |path: OsString| Bloom::from_bytes(&std::fs::read(path)?);
        let bloom = settings
            .path("bloom")
            .filter(|_| sides.contains(&Side::Left))
            .map(read_bloom)
            .transpose()
            .context("--bloom")?;
        tag_blocks(source, &sides, &settings, bloom.as_ref(), routing.partitions, context, sink)
    })
}

fn side_paths(task: TaskEnv, settings: &Settings) -> Option<[Vec<Location>; 2]> {
    let paths = |side: Side| {
        let list = String::from_utf8_lossy(settings.get(side.name())?);
        Some(split_paths(&list).into_iter().map(|path| qualify(task, path)).collect())
    };
    Some([paths(Side::Left)?, paths(Side::Right)?])
}

fn sides(
    settings: &Settings,
    task: Option<TaskEnv>,
    paths: Option<&[Vec<Location>; 2]>,
) -> Result<Vec<Side>> {
    let given = settings.parsed("side", |name| match name {
        b"both" => Ok(Side::BOTH.to_vec()),
        _ => Ok(vec![
            Side::BOTH
                .into_iter()
                .find(|side| side.name().as_bytes() == name)
                .context("give left, right or both")?,
        ]),
    })?;
    match (given, task.zip(paths)) {
        (Some(_), Some(_)) => {
            bail!(Usage("give --side, or --left and --right, but not both".into()))
        }
        (Some(sides), None) => Ok(sides),
        (None, Some((task, paths))) => {
            task.require_plain_rows()?;
            let file = task
                .input_file()
                .context("Hadoop has not named the task's input file; give --side")?;
            sides_of_split(&Location::parse(file), paths, &job_inputs(task))
        }
        (None, None) => bail!(Usage(
            "give --side left or --side right; in a Hadoop job, --left PATH and --right PATH"
                .into()
        )),
    }
}

/// A self-join reads each row once, so both sides must describe it alike.
fn table(spec: &JoinSpec, sides: &[Side]) -> Result<TableSpec> {
    let header = sides.iter().any(|&side| spec.sides[side].table.header);
    let of =
        |side: Side| TableSpec { header, side: sides[0].name(), ..spec.sides[side].table.clone() };
    if sides.iter().any(|&side| of(side) != of(sides[0])) {
        bail!(Usage("a self-join reads one input: give its delimiter, fields, columns, quotes and title rows without --left- or --right-".into()));
    }
    Ok(of(sides[0]))
}
