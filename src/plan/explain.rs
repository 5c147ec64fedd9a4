//! A plan for people and for programs.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::choose::{Cost, Stage, choose};
use super::input::Input;
use super::job::{Places, job, task_path};
use super::{Chain, Join, PlanOptions, Strategy};
use crate::base::{Side, byte_size, grouped, plural};
use crate::fs::Location;
use crate::join::{Context, JoinSpec};
use crate::source::split_blocks;
use crate::strategy::chain;

/// Plans every stage, without running any. `output` is where the printed commands write.
pub fn plan(
    Chain { mut left, joins }: Chain,
    options: &PlanOptions,
    output: &Location,
    jar: &str,
    context: &Context,
) -> Result<Value> {
    let (mut stages, mut rest) = (Vec::new(), &joins[..]);
    while let Some(first) = rest.first() {
        let stage = choose(&left, rest, options, false, context)?;
        let (own, later) = rest.split_at(stage.joins);
        let suffix =
            if later.is_empty() { String::new() } else { format!("-step{}", stages.len() + 1) };
        let output = output.with_path(Path::new(&format!("{}{suffix}", output.path().display())));
        let mut description = describe(&stage, &left, first, options);
        description["joins"] = stage.joins.into();
        // A job may need another strategy than this machine does.
        let for_hadoop = PlanOptions { on_hadoop: true, ..options.clone() };
        let commands = choose(&left, own, &for_hadoop, false, context).and_then(|as_job| {
            anyhow::ensure!(
                as_job.joins == own.len(),
                "on Hadoop these steps take several jobs; plan with --engine hadoop"
            );
            commands(&as_job, &left, own, &for_hadoop, &output, jar)
        });
        match commands {
            Ok((arguments, command)) => {
                (description["arguments"], description["command"]) =
                    (arguments.into(), command.into())
            }
            Err(error) if options.on_hadoop => return Err(error),
            Err(error) => description["no_command"] = format!("{error:#}").into(),
        }
        stages.push(description);
        if let Some(next) = later.first() {
            left =
                Input::of_stage(output, chain::passed_on(&stage.output, &next.spec)?, &left.sample);
        }
        rest = later;
    }
    let engine = if options.on_hadoop { "hadoop" } else { "local" };
    Ok(
        json!({ "version": 1, "engine": engine, "strategy": stages[0]["strategy"], "nodes": options.nodes, "bandwidth": options.bandwidth, "stages": stages }),
    )
}

/// The words behind the jar, and the whole of it for a shell.
fn commands(
    stage: &Stage,
    left: &Input,
    joins: &[Join],
    options: &PlanOptions,
    output: &Location,
    jar: &str,
) -> Result<(Vec<String>, String)> {
    let bloom = Path::new("mrjoin.bloom");
    let mut job = job(stage, left, joins, options, &Places { output, bloom })?;
    // A pasted command may run on later files of the same names, so its tasks ask for their sizes.
    job.conf.remove(split_blocks::SIZES);
    let arguments = job.arguments();
    let mut command = String::new();
    if stage.strategy == Strategy::Reduce && stage.division.bloom_keys.is_some() {
        let (program, right) = (std::env::current_exe()?, &joins[0].right.path);
        let path = task_path(right)?;
        let words = [
            vec![program.display().to_string(), "bloom".into(), path],
            joins[0].settings.only_join_options().to_words(),
        ]
        .concat();
        command = format!(
            "{} > {} &&\n",
            shlex::try_join(words.iter().map(String::as_str))?,
            bloom.display()
        );
    }
    command += &format!("hadoop jar {jar}");
    for pair in arguments.chunks(2) {
        command += &format!(" \\\n    {}", shlex::try_join(pair.iter().map(String::as_str))?);
    }
    Ok((arguments, command))
}

fn describe(
    stage: &Stage,
    left: &Input,
    Join { spec, right, .. }: &Join,
    options: &PlanOptions,
) -> Value {
    let cost = |cost: &Cost| {
        json!({
            "strategy": cost.strategy.name(),
            "obstacle": cost.obstacle,
            "memory_per_task": cost.memory,
            "cache_bytes": cost.cache_bytes,
            "moved_bytes": cost.moved_bytes,
            "network_seconds": (cost.cache_bytes + cost.moved_bytes) as f64 / options.bandwidth as f64,
        })
    };
    let (is_reduce, division) = (stage.strategy == Strategy::Reduce, &stage.division);
    let held = [left, right][stage.held];
    let spread: Vec<_> = division
        .hot_keys
        .iter()
        .flatten()
        .filter(|_| is_reduce)
        .map(|key| spec.keys.show(key))
        .collect();
    json!({
        "left": describe_side(left, spec),
        "right": describe_side(right, spec),
        "match_rate": stage.match_rate,
        "strategy": stage.strategy.name(),
        "reason": stage.reason,
        "held": (stage.strategy == Strategy::Replicated).then_some(stage.held.name()),
        "budget": stage.budget,
        "mappers": stage.mappers,
        "reducers": if is_reduce { division.reducers } else { 0 },
        "bloom": is_reduce && division.bloom_keys.is_some(),
        "spread_keys": spread,
        "copy_per_task_bytes": held.listing.bytes() * stage.mappers,
        "costs": stage.costs.iter().map(cost).collect::<Vec<_>>(),
    })
}

fn describe_side(input: &Input, spec: &JoinSpec) -> Value {
    let sample = &input.sample;
    let hot = sample.frequent.iter().filter(|(_, share)| *share >= 0.01).take(3);
    let schema = match (
        input.map_keys,
        input.manifest.as_ref().and_then(|manifest| manifest.prepared.as_ref()),
        sample.partitionings.first(),
    ) {
        (Some(_), ..) => Some("mapfile"),
        (_, Some(_), _) => Some("prepared"),
        (.., by) => by.map(|by| by.name()),
    };
    json!({
        "path": input.path.to_string(),
        "files": input.listing.files.len(),
        "bytes": sample.bytes,
        "rows": sample.rows,
        "distinct_keys": sample.distinct_keys,
        "exact": sample.is_whole,
        "delimiter": input.schema.dialect.delimiter.to_string(),
        "fields": input.schema.width,
        "hot_keys": hot.map(|(key, share)| json!({ "key": spec.keys.show(key), "share": share })).collect::<Vec<_>>(),
        "sorted": schema.is_some(),
        "layout": schema,
    })
}

/// What [`plan`] has found, as text.
pub fn text(plan: &Value) -> Result<String> {
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let items = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let percent = |value: &Value| {
        value.as_f64().map_or("an unknown share".into(), |share| format!("{:.0}%", 100.0 * share))
    };
    let traffic = |value: &Value| match count(value) {
        bytes @ 0x4000_0000..0x10_0000_0000 => {
            format!("{} MiB ({})", grouped(bytes >> 20), byte_size(bytes))
        }
        bytes => byte_size(bytes),
    };
    let mut out = String::new();
    let stages = items(&plan["stages"]);
    for (number, stage) in stages.iter().enumerate() {
        if stages.len() > 1 {
            writeln!(
                out,
                "{}Stage {}, with {}\n",
                if number > 0 { "\n" } else { "" },
                number + 1,
                plural(count(&stage["joins"]), "join")
            )?;
        }
        for side in Side::BOTH {
            let input = &stage[side.name()];
            let about = if input["exact"] == true { "" } else { "about " };
            writeln!(out, "{:<6} {}", format!("{side}:"), word(&input["path"]))?;
            writeln!(
                out,
                "       {} in {}; {} (delimiter: {})",
                byte_size(count(&input["bytes"])),
                plural(count(&input["files"]), "file"),
                plural(count(&input["fields"]), "field"),
                word(&input["delimiter"])
            )?;
            let order = input["layout"]
                .as_str()
                .map_or("not sorted".into(), |schema| format!("sorted (layout: {schema})"));
            writeln!(
                out,
                "       {about}{} rows, {about}{} distinct keys, {order}",
                grouped(count(&input["rows"])),
                grouped(count(&input["distinct_keys"]))
            )?;
            let hot: Vec<_> = items(&input["hot_keys"])
                .iter()
                .map(|hot| format!("{} {}", word(&hot["key"]), percent(&hot["share"])))
                .collect();
            if !hot.is_empty() {
                writeln!(out, "       hot keys: {}", hot.join(", "))?;
            }
        }
        writeln!(out, "match: {} of the left rows\n", percent(&stage["match_rate"]))?;
        writeln!(
            out,
            "Strategy: {}, because {}.",
            word(&stage["strategy"]),
            word(&stage["reason"])
        )?;
        if stage["bloom"] == true {
            writeln!(
                out,
                "A Bloom filter drops left rows that cannot match before they are shuffled."
            )?;
        }
        if let spread @ 1.. = items(&stage["spread_keys"]).len() {
            writeln!(
                out,
                "The rows of {} are spread over the reducers.",
                plural(spread, "hot key")
            )?;
        }
        let (mappers, reducers) = (
            plural(count(&stage["mappers"]), "mapper"),
            plural(count(&stage["reducers"]), "reducer"),
        );
        writeln!(
            out,
            "\nAs a job: {mappers} and {reducers}, on up to {} with a network of {}/s.",
            plural(count(&plan["nodes"]), "node"),
            byte_size(count(&plan["bandwidth"]))
        )?;
        writeln!(
            out,
            "  {:<12}{:<14}{:<22}{:<22}network time",
            "strategy", "memory/task", "cache copies", "shuffled or fetched"
        )?;
        for cost in items(&stage["costs"]) {
            let time = match cost["network_seconds"].as_f64().unwrap_or(0.0) {
                seconds @ ..120.0 => format!("{seconds:.1} s"),
                seconds => format!("{:.0} minutes", seconds / 60.0),
            };
            let (memory, cached, moved) = (
                byte_size(count(&cost["memory_per_task"])),
                traffic(&cost["cache_bytes"]),
                traffic(&cost["moved_bytes"]),
            );
            writeln!(
                out,
                "  {:<12}{memory:<14}{cached:<22}{moved:<22}{time}",
                word(&cost["strategy"])
            )?;
            if let Some(obstacle) = cost["obstacle"].as_str() {
                writeln!(out, "  {:<12}not possible: {obstacle}", "")?;
            }
        }
        if stage["strategy"] == Strategy::Replicated.name() {
            writeln!(
                out,
                "  The cache copies once to each node. A copy for each task would be {}.",
                traffic(&stage["copy_per_task_bytes"])
            )?;
        }
        match stage["command"].as_str() {
            Some(command) => writeln!(out, "\n{command}")?,
            None => writeln!(
                out,
                "\nThere is no Hadoop command for this: {}",
                word(&stage["no_command"])
            )?,
        }
    }
    Ok(out)
}
