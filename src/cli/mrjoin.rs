//! `mrjoin`: chooses a strategy, explains it, and runs it here or on Hadoop.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::console::{Stdout, exit, say, unsided, unsided_error};
use super::front::{Request, command};
use super::{manual, mapfile, task};
use crate::driver::{self, Engine, Hadoop, Local, Watcher, demo, find_jar, verify};
use crate::files::undo_on_signals;
use crate::input::{Location, Prepared};
use crate::join::buckets::Bloom;
use crate::join::fields::Fields;
use crate::join::{Context, EMPTY_ROWS, OUTPUT_ROWS, Settings, Side, Spec, Usage, hints};
use crate::plan::{Chain, Input, Strategy, explain};
use crate::streaming::Reporter;
use crate::text::{Format, excerpt, grouped, parse_size, plural};

const NAME: &str = "mrjoin";

pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    // Bash has a builtin called mapfile, so that command can be reached from here too.
    if words.get(1).is_some_and(|word| word == "mapfile") {
        return mapfile::run_with(&words[1..]);
    }
    exit(NAME, run(&words))
}

fn run(words: &[OsString]) -> Result<()> {
    let mut steps = words.split(|word| word == "--then");
    let matches = command().try_get_matches_from(steps.next().unwrap_or_default())?;
    let (verb, matches) = matches.subcommand().context("a command is required")?;
    let later: Vec<_> = steps.collect();
    ensure!(
        later.is_empty() || matches!(verb, "run" | "plan"),
        Usage("only `run` and `plan` take --then".into())
    );
    let mut stdout = Stdout::new()?;
    let bar = Bar::new()?;
    let farewell = bar.0.clone();
    undo_on_signals(move || farewell.abandon_with_message("interrupted; cleaning up"))?;
    match verb {
        "demo" => return demo::run(&mut |text| stdout.write(text.as_bytes())),
        "manual" => return manual::write(matches),
        _ => {}
    }

    let request = Request::read(verb, matches, &later)?;
    let specs = request.steps.iter().map(Spec::new).collect::<Result<Vec<_>>>()?;
    let reporter = Reporter::new(None);
    let context = &task::context(None, &reporter, specs.iter());
    match verb {
        "verify" => {
            compare(&request.paths, &specs[0].sides[Side::Left].format, context, &mut stdout)
        }
        "bloom" => {
            let mut input =
                Input::open_all(&[(&request.paths[0], &specs[0], Side::Right)], context)?.remove(0);
            stdout.write(
                &Bloom::of_side(
                    input.source(context)?,
                    input.sample.distinct_keys,
                    &specs[0],
                    context,
                )?
                .to_bytes(),
            )
        }
        "prepare" => join(verb, request, &bar, context, &mut stdout).map_err(unsided_error),
        _ => join(verb, request, &bar, context, &mut stdout),
    }
}

fn join(
    verb: &str,
    mut request: Request,
    bar: &Bar,
    context: &Context,
    stdout: &mut Stdout,
) -> Result<()> {
    let (mut wishes, mut destination) = (request.wishes()?, request.destination()?);
    let options = request.options.clone();
    let jar = find_jar(options.path("streaming-jar"));
    let is_dry = verb == "plan" || options.has("dry-run");
    let jar = if wishes.on_hadoop && !is_dry { Ok(jar?) } else { jar };
    if verb == "prepare" {
        as_join_with_nothing(&mut request.steps[0]);
        (wishes.strategy, wishes.bloom, destination.as_folder) =
            (Some(Strategy::Reduce), Some(false), true);
        ensure!(destination.path.is_some(), Usage("give --output FOLDER".into()));
    }
    let mut chain = Chain::open(&request.paths, request.steps, context)?;
    if verb == "prepare" {
        let (spec, parts) = (&chain.joins[0].spec, *wishes.reducers.get_or_insert(16));
        let key = Fields::find(spec, Side::Left, &chain.left.layout)?.key;
        destination.prepared = Some(Prepared { key, rules: spec.keys.clone(), parts });
    }

    if is_dry {
        for (side, input) in
            [(Side::Left, &mut chain.left), (Side::Right, &mut chain.joins[0].right)]
        {
            options
                .parsed(&format!("{side}-size"), parse_size)?
                .into_iter()
                .for_each(|bytes| input.pretend_size(bytes));
        }
        let output = destination.path.unwrap_or(if wishes.on_hadoop {
            Location::on_hadoop("joined")
        } else {
            Location::parse("joined")
        });
        let jar = jar.ok().and_then(|jar| Some(shlex::try_quote(jar.to_str()?).ok()?.into_owned()));
        let plan = explain::plan(
            chain,
            &wishes,
            &output,
            jar.as_deref().unwrap_or("\"$HADOOP_STREAMING_JAR\""),
            context,
        )?;
        return stdout.write(
            if options.has("json") { format!("{plan:#}\n") } else { explain::text(&plan)? }
                .as_bytes(),
        );
    }

    let prepared = destination.prepared.clone();
    let text_hints =
        hints::about_text(&chain.left.layout, &chain.joins[0].spec.sides[Side::Left].format);
    let print = &mut |bytes: &[u8]| bar.0.suspend(|| stdout.write(bytes));
    let mut engine: Box<dyn Engine> = match jar {
        Ok(jar) if wishes.on_hadoop => {
            Box::new(Hadoop::new(&destination, &chain, jar, print, bar)?)
        }
        _ => Box::new(Local::new(&destination, &chain, print, bar)?),
    };
    let hints = driver::run(chain, &wishes, prepared, engine.as_mut(), bar, context);
    bar.0.finish_and_clear();
    let hints = hints?;
    if verb == "prepare" {
        let rows = context.reporter.total(OUTPUT_ROWS);
        text_hints.iter().for_each(|hint| say(NAME, &unsided(hint)));
        if let empty @ 1.. = context.reporter.total(EMPTY_ROWS) {
            say(NAME, &hints::about_empty_rows(empty));
        }
        say(
            NAME,
            &format!(
                "prepared {} rows in {}",
                grouped(rows),
                plural(wishes.reducers.unwrap_or(1), "part")
            ),
        );
    } else {
        task::conclude(NAME, context.reporter, &hints);
    }
    Ok(())
}

/// An anti join with no right rows keeps every left row. Sorted, and with a reducer for each
/// part, that is what a merge needs.
fn as_join_with_nothing(settings: &mut Settings) {
    settings.set("type", vec!["anti".into()]);
    settings.set("sorted", Vec::new());
}

fn compare(
    paths: &[Location],
    format: &Format,
    context: &Context,
    stdout: &mut Stdout,
) -> Result<()> {
    let [a, b] = [&paths[0], &paths[1]];
    let verify::Comparison { rows, extra, differences } = verify::compare([a, b], format, context)?;
    if differences.is_empty() {
        return stdout.write(format!("equal: {} each\n", plural(rows[0], "row")).as_bytes());
    }
    let lines = differences
        .iter()
        .map(|(row, [in_a, in_b])| format!("{in_a} in {a}, {in_b} in {b}: {}\n", excerpt(row)));
    // The status must say that they differ, even to one who has stopped reading.
    let _ = stdout.write(lines.collect::<String>().as_bytes());
    let [rows_a, rows_b, extra_a, extra_b] = [rows[0], rows[1], extra[0], extra[1]].map(grouped);
    bail!(
        "they differ: {a} has {rows_a} rows, {extra_a} of them not in {b}, which has {rows_b}, {extra_b} of them not in {a}"
    )
}

/// Drawn only on a terminal.
struct Bar(ProgressBar);

impl Bar {
    fn new() -> Result<Self> {
        Ok(Self(ProgressBar::new(1000).with_style(ProgressStyle::with_template(
            "{bar:30} {percent:>3}% {elapsed} {wide_msg}",
        )?)))
    }
}

impl Watcher for Bar {
    fn note(&self, message: &str) {
        self.0.suspend(|| say(NAME, message));
    }

    fn progress(&self, label: &str, share: f64) {
        self.0.set_message(label.to_owned());
        self.0.set_position((share * 1000.0) as u64);
    }
}
