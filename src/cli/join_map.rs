//! `join-map`: the replicated join.

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::arguments::JoinCommand;
use super::console::{exit, say};
use super::task;
use crate::base::Side;
use crate::fs::{Location, job_files, list};
use crate::join::options::{Definition, INDEX_EVERY};
use crate::join::{JoinSpec, Settings, Usage};
use crate::source::{FileSource, open_split};
use crate::strategy::chain::Step;
use crate::strategy::{build_left, chain};
use crate::streaming::TaskEnv;

pub const COMMAND: JoinCommand = JoinCommand {
    name: "join-map",
    about: "\
Joins the rows on stdin (the left side) with a right side that is held in memory,
or looked up on disk if it is a MapFile.

Examples:
  join-map --right menu.csv --left-key 4 --append 2 < orders.csv
  join-map --right users.csv --key user_id --type left < clicks.csv
  join-map --right blocked.txt --left-key 2 --type anti < log.tsv
  join-map --right menu.csv --key item --then --right students.csv --key student < orders.csv
  hadoop jar hadoop-streaming.jar -D stream.map.output=keyonlytext \\
      -files join-map,users.csv#users -mapper 'join-map --right users' \\
      -numReduceTasks 0 -input clicks -output joined",
    usage: "join-map --right PATH [OPTIONS] [--then --right PATH [OPTIONS]]... < LEFT",
    own: &[
        Definition::value(
            "right",
            "PATH",
            "The right side: a file, a folder of parts or a glob, here or as a Hadoop URI; or a MapFile",
        ),
        INDEX_EVERY,
        Definition::value(
            "left",
            "PATH",
            "Hold this left side instead, and read the right from stdin",
        ),
    ],
    chains: true,
};

/// The canteen lesson's job.
const PRESET: [(&str, &str); 5] = [
    ("right", "menu"),
    ("left-key", "4"),
    ("right-key", "1"),
    ("append", "2"),
    ("names", "orders,menu"),
];

pub fn main() -> ExitCode {
    exit(COMMAND.name, run())
}

fn run() -> Result<()> {
    let mut settings = COMMAND.read()?;
    if settings.iter().any(|step| step.has("left")) {
        return hold_left(&settings);
    }
    if !settings[0].has("right") {
        apply_preset(&mut settings[0])?;
    }
    let specs = settings.iter().enumerate().map(|(number, settings)| {
        let spec = JoinSpec::new(settings)?;
        refuse_sorted(&spec)?;
        if number > 0 && spec.sides[Side::Left].table.skip_rows > 0 {
            bail!(Usage(
                "after --then, the left side has no title rows; use --right-skip-rows".into()
            ));
        }
        match settings.path("right").map(Location::parse) {
            None => bail!(Usage("--then needs a --right of its own".into())),
            Some(Location::Stdin) => {
                bail!(Usage("stdin is the left side, so --right must name a file".into()))
            }
            Some(right) => Ok((spec, right, settings.index_every()?)),
        }
    });
    let specs = specs.collect::<Result<Vec<_>>>()?;

    task::run(COMMAND.name, specs.iter().map(|(spec, ..)| spec), |context, sink| {
        let mut steps = Vec::new();
        for (spec, right, index_every) in &specs {
            chain::check_splittable(spec, context)?;
            steps.push(Step::new(spec.clone(), right, *index_every)?);
        }
        let mut left = open_split(context.task, job_files, &steps[0].spec.sides[Side::Left].table)?;
        chain::run(&mut left, &steps, context, sink)
    })
}

fn refuse_sorted(spec: &JoinSpec) -> Result<()> {
    ensure!(
        !spec.sorted,
        Usage("join-map keeps the order of its input; for --sorted, use `mrjoin run`".into())
    );
    Ok(())
}

fn hold_left(steps: &[Settings]) -> Result<()> {
    let (settings, path) = match steps {
        [only] if !only.has("right") && only.get("left") != Some(b"-") => {
            (only, Location::parse(only.path("left").unwrap_or_default()))
        }
        _ => bail!(Usage(
            "with --left PATH, stdin is the right side: give neither --right nor --then".into()
        )),
    };
    let spec = &JoinSpec::new(settings)?;
    refuse_sorted(spec)?;
    task::run(COMMAND.name, [spec].into_iter(), |context, sink| {
        let listing = list(&path, spec.recursive)?;
        let mut left = FileSource::open(
            &path.to_string(),
            &listing.files,
            &spec.sides[Side::Left].table,
            context.block_bytes,
        )?;
        let mut right = open_split(context.task, job_files, &spec.sides[Side::Right].table)?;
        build_left::run(&mut left, listing.bytes(), &mut right, spec, context, sink)
    })
}

/// Without `--right`, the lesson's options stand in for those that are not given.
fn apply_preset(settings: &mut Settings) -> Result<()> {
    let by_hand = !settings.is_empty() || std::io::stdin().is_terminal();
    if by_hand && TaskEnv::detect().is_none() && !Path::new("menu").exists() {
        bail!(Usage("give the right side with --right PATH; --help shows examples".into()));
    }
    let mut applied = String::new();
    for (name, value) in PRESET {
        if !(settings.has(name) || (name == "append" && settings.has("select"))) {
            settings.set(name, vec![value.into()]);
            applied += &format!(" --{name} {value}");
        }
    }
    say(COMMAND.name, &format!("no --right, so this is the canteen lesson's job:{applied}"));
    Ok(())
}
