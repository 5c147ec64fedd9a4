//! `join-merge`: the merge join.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::arguments::JoinCommand;
use super::console::exit;
use super::task;
use crate::fs::Location;
use crate::join::options::Definition;
use crate::join::{JoinSpec, Usage};
use crate::strategy::merge;
use crate::strategy::merge::Partitioning;

pub const COMMAND: JoinCommand = JoinCommand {
    name: "join-merge",
    about: "\
Joins the rows on stdin (the left side) with a right side, both sorted by key, in constant memory.

Examples:
  join-merge --right payments.csv < orders.csv
  join-merge --right payments.csv.gz --key id --numeric --type full < orders.csv
  hadoop jar hadoop-streaming.jar -D stream.map.output=keyonlytext \\
      -files join-merge -mapper 'join-merge --right hdfs:///data/payments --layout hash' \\
      -numReduceTasks 0 -input /data/orders -output joined",
    usage: "join-merge --right PATH [OPTIONS] < LEFT",
    own: &[
        Definition::value(
            "right",
            "PATH",
            "A sorted file, or a folder of parts that match the left's; here or as a Hadoop URI",
        ),
        Definition::value(
            "layout",
            "LAYOUT",
            "How keys were dealt to parts: range, hash, keyfield or prepared [default: from _mrjoin.json, else range]",
        ),
    ],
    chains: false,
};

pub fn main() -> ExitCode {
    exit(COMMAND.name, run())
}

fn run() -> Result<()> {
    let settings = COMMAND.read()?.remove(0);
    let spec = JoinSpec::new(&settings)?;
    let partitioning = settings.parsed("layout", Partitioning::parse)?;
    task::run(COMMAND.name, [&spec].into_iter(), |context, sink| {
        if let Some(task) =
            context.task.filter(|task| task.input_format() == "CompositeInputFormat")
        {
            let records = Location::Stdin.reader(context.block_bytes)?;
            merge::join_records(
                records,
                &spec,
                settings.has("type"),
                partitioning.unwrap_or_default(),
                task,
                context,
                sink,
            )?;
            return Ok(Vec::new());
        }
        let right = match settings.path("right").map(Location::parse) {
            None | Some(Location::Stdin) => {
                bail!(Usage("give the right side with --right PATH; stdin is the left".into()))
            }
            Some(right) => right,
        };
        let (sources, share) = merge::open_task(&spec, &right, partitioning, context)?;
        merge::run(sources, &spec, &share, context, sink)
    })
}
