//! `join-reduce`: the reducer of the reduce-side join.

use std::process::ExitCode;

use anyhow::Result;

use super::arguments::JoinCommand;
use super::console::exit;
use super::task;
use crate::fs::Location;
use crate::join::JoinSpec;
use crate::join::options::Definition;
use crate::strategy::partitioned::reduce_blocks;
use crate::strategy::tagged::{Routing, reduce};

pub const COMMAND: JoinCommand = JoinCommand {
    name: "join-reduce",
    about: "\
Joins the sorted output of join-tag. It learns the join's options from the mappers.

Examples:
  (join-tag --side left --type left < a.tsv; join-tag --side right --type left < b.tsv) \\
      | LC_ALL=C sort | join-reduce --fill NA
  hadoop jar hadoop-streaming.jar -D stream.reduce.output=keyonlytext \\
      -files join-tag,join-reduce -input orders -input payments -output joined \\
      -mapper 'join-tag --left orders --right payments' -reducer join-reduce",
    usage: "join-reduce [OPTIONS] < SORTED_TAGGED_ROWS",
    own: &[
        Definition::flag(
            "secondary-sort",
            "Each key's right rows come first, so left rows need no buffer [default: from the job]",
        ),
        // Job properties reach both steps.
        Definition::value("side", "SIDE", "Ignored, so that join-tag's options can be repeated"),
        Definition::value("left", "PATH", "Likewise"),
        Definition::value("right", "PATH", "Likewise"),
        Definition::value("bloom", "FILE", "Likewise"),
    ],
    chains: false,
};

pub fn main() -> ExitCode {
    exit(COMMAND.name, run())
}

fn run() -> Result<()> {
    let settings = COMMAND.read()?.remove(0);
    task::run(COMMAND.name, [&JoinSpec::new(&settings)?].into_iter(), |context, sink| {
        let routing = Routing::of(context.task)?;
        if routing.in_blocks {
            return reduce_blocks(
                Location::Stdin.open()?,
                &settings,
                routing.partitions,
                context,
                sink,
            );
        }
        let secondary_sort = routing.secondary_sort || settings.has("secondary-sort");
        reduce(
            Location::Stdin.reader(context.block_bytes)?,
            &settings,
            secondary_sort,
            context,
            sink,
        )
    })
}
