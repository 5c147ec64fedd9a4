//! `mrjoin`: chooses a strategy, explains it, and runs it here or on Hadoop.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::console::{Stdout, exit, say, unsided, unsided_error};
use super::front::{Request, command};
use super::{manual, mapfile, task};
use crate::base::{Side, clean_up_on_signals, excerpt, grouped, parse_size, plural};
use crate::engine;
use crate::engine::{Destination, Engine, Hadoop, Local, Watcher, demo, find_jar, verify};
use crate::fs::Location;
use crate::hints::about_text;
use crate::join::fields::Fields;
use crate::join::{Context, JoinSpec, OUTPUT_ROWS, Usage};
use crate::plan::{Chain, Input, PlanOptions, Strategy, explain};
use crate::source::Prepared;
use crate::strategy::partitioned::Bloom;
use crate::streaming::Reporter;

const NAME: &str = "mrjoin";

pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();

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
    clean_up_on_signals()?;
    match verb {
        "demo" => return demo::run(&mut |text| stdout.write(text.as_bytes())),
        "manual" => return manual::write(matches),
        _ => {}
    }

    let request = Request::read(verb, matches, &later)?;
    let specs = request.steps.iter().map(JoinSpec::new).collect::<Result<Vec<_>>>()?;
    let reporter = Reporter::new(None);
    let context = &task::context(None, &reporter, specs.iter());
    match verb {
        "verify" => compare(&request.paths, &specs[0], context, &mut stdout),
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
        "prepare" => prepare(request, &bar, context, &mut stdout).map_err(unsided_error),
        _ if verb == "plan" || request.options.has("dry-run") => {
            plan(request, context, &mut stdout)
        }
        _ => {
            let job = Job::open(request, context)?;
            let hints = job.run(&bar, context, &mut stdout)?;
            task::conclude(NAME, context.reporter, &hints);
            Ok(())
        }
    }
}

/// A request whose inputs are open.
struct Job {
    chain: Chain,
    options: PlanOptions,
    destination: Destination,
    jar: Result<PathBuf>,
}

impl Job {
    fn open(request: Request, context: &Context) -> Result<Self> {
        Ok(Self {
            options: request.options()?,
            destination: request.destination()?,
            jar: find_jar(request.options.path("streaming-jar")),
            chain: Chain::open(&request.paths, request.steps, context)?,
        })
    }

    /// Returns the closing hints.
    fn run(self, bar: &Bar, context: &Context, stdout: &mut Stdout) -> Result<Vec<String>> {
        let Self { chain, options, destination, jar } = self;
        let print = &mut |bytes: &[u8]| bar.0.suspend(|| stdout.write(bytes));
        let mut engine: Box<dyn Engine> = match options.on_hadoop {
            true => Box::new(Hadoop::new(&destination, &chain, jar?, print, bar)?),
            false => Box::new(Local::new(&destination, &chain, print, bar)?),
        };
        let hints = engine::run(
            chain,
            &options,
            destination.prepared.clone(),
            engine.as_mut(),
            bar,
            context,
        );
        bar.0.finish_and_clear();
        hints
    }
}

fn plan(request: Request, context: &Context, stdout: &mut Stdout) -> Result<()> {
    let given = request.options.clone();
    let Job { mut chain, options, destination, jar } = Job::open(request, context)?;
    for (side, input) in [(Side::Left, &mut chain.left), (Side::Right, &mut chain.joins[0].right)] {
        given
            .parsed(&format!("{side}-size"), parse_size)?
            .into_iter()
            .for_each(|bytes| input.pretend_size(bytes));
    }
    let unnamed =
        if options.on_hadoop { Location::on_hadoop("joined") } else { Location::parse("joined") };
    let jar = jar.ok().and_then(|jar| Some(shlex::try_quote(jar.to_str()?).ok()?.into_owned()));
    let jar = jar.as_deref().unwrap_or("\"$HADOOP_STREAMING_JAR\"");
    let plan = explain::plan(chain, &options, &destination.path.unwrap_or(unnamed), jar, context)?;
    let text = if given.has("json") { format!("{plan:#}\n") } else { explain::text(&plan)? };
    stdout.write(text.as_bytes())
}

/// An anti join with no right rows keeps every left row. Sorted, and with a reducer for each
/// part, that is what a merge needs.
fn prepare(mut request: Request, bar: &Bar, context: &Context, stdout: &mut Stdout) -> Result<()> {
    ensure!(request.destination()?.path.is_some(), Usage("give --output FOLDER".into()));
    request.steps[0].set("type", vec!["anti".into()]);
    request.steps[0].set("sorted", Vec::new());
    let mut job = Job::open(request, context)?;
    (job.options.strategy, job.options.bloom) = (Some(Strategy::Reduce), Some(false));
    let (spec, schema) = (&job.chain.joins[0].spec, &job.chain.left.schema);
    let (key, parts) =
        (Fields::find(spec, Side::Left, schema)?.key, *job.options.reducers.get_or_insert(16));
    job.destination.prepared = Some(Prepared { key, rules: spec.keys.clone(), parts });
    job.destination.as_folder = true;
    // The join's own hints would say that nothing matched.
    let hints: Vec<_> = about_text(schema, &spec.sides[Side::Left].table)
        .iter()
        .map(|hint| unsided(hint))
        .collect();
    job.run(bar, context, stdout)?;
    let rows = context.reporter.total(OUTPUT_ROWS);
    say(NAME, &format!("prepared {} in {}", plural(rows, "row"), plural(parts, "part")));
    task::advise(NAME, context.reporter, &hints);
    Ok(())
}

fn compare(
    paths: &[Location],
    spec: &JoinSpec,
    context: &Context,
    stdout: &mut Stdout,
) -> Result<()> {
    let [a, b] = [&paths[0], &paths[1]];
    let verify::Comparison { rows, extra, differences } = verify::compare([a, b], spec, context)?;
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
