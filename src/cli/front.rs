//! The command line of `mrjoin`.

use std::ffi::OsString;

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::arguments::{arguments, values};
use super::mapfile;
use crate::base::{parse_count, parse_size};
use crate::engine::Destination;
use crate::fs::Location;
use crate::join::options::{Definition, INDEX_EVERY, JOIN_OPTIONS};
use crate::join::{Settings, Usage};
use crate::plan::{PlanOptions, Strategy};
use crate::streaming::MAX_REDUCERS;

const ABOUT: &str = "\
Joins two inputs of delimited text. It chooses the strategy, and runs it here or on Hadoop.

Examples:
  mrjoin demo
  mrjoin run orders.csv menu.csv --key item
  mrjoin run clicks/ users.csv.gz --key user --type left --output joined.csv
  mrjoin run orders.csv menu.csv --key item --then students.csv --key student
  mrjoin plan /data/orders /data/payments --engine hadoop
  mrjoin run /data/orders /data/payments --engine hadoop --output /data/paid
  mrjoin verify joined.csv expected.csv";

const ENGINE: [Definition; 4] = [
    Definition::value(
        "output",
        "PATH",
        "A file; a folder of parts if it ends in /, with --reducers and on Hadoop [default: stdout]",
    ),
    Definition::flag("overwrite", "Replace the output, once the new one is complete"),
    Definition::value(
        "engine",
        "ENGINE",
        "local, or hadoop, where paths are Hadoop's [default: local]",
    ),
    Definition::value(
        "streaming-jar",
        "JAR",
        "[default: $HADOOP_STREAMING_JAR, else found in $HADOOP_HOME]",
    ),
];
const RUN: [Definition; 12] = [
    Definition::value(
        "strategy",
        "STRATEGY",
        "auto, replicated, lookup, merge or reduce [default: auto]",
    ),
    Definition::value("reducers", "N", "For the reduce-side join [default: by the inputs' size]"),
    Definition::value(
        "bloom",
        "WHEN",
        "auto, on or off: filter left rows before they are shuffled",
    ),
    Definition::value(
        "skew",
        "WHEN",
        "auto, on or off: spread the rows of frequent keys over the reducers",
    ),
    Definition::value(
        "transport",
        "HOW",
        "blocks or rows: how a job's tasks read and write [default: blocks]",
    ),
    Definition::flag("dry-run", "Print the plan and run nothing"),
    Definition::flag("json", "Print the plan for programs"),
    Definition::value("nodes", "N", "For the plan's estimates: the cluster's nodes [default: 10]"),
    Definition::value("tasks", "N", "Likewise, the job's mappers [default: by the input's size]"),
    Definition::value(
        "bandwidth",
        "SIZE",
        "Likewise, what the cluster's network moves in a second [default: 1g]",
    ),
    Definition::value("left-size", "SIZE", "Plan as if the left side had this size"),
    Definition::value("right-size", "SIZE", "Plan as if the right side had this size"),
];
const PARTS_FOLDER: Definition = Definition::value("output", "FOLDER", "For the parts; required");
const PARTS: Definition =
    Definition::value("parts", "N", "Must be the same for both sides of a merge [default: 16]");
/// The join options that describe one input and its key.
const OF_ONE_INPUT: [&str; 19] = [
    "key",
    "delimiter",
    "fields",
    "header",
    "columns",
    "skip-rows",
    "trailing-delimiter",
    "null",
    "match-nulls",
    "ignore-case",
    "trim",
    "numeric",
    "bad-rows",
    "skip-empty-rows",
    "no-quotes",
    "recursive",
    "escaped",
    "memory",
    "threads",
];

struct Verb {
    name: &'static str,
    about: &'static str,
    paths: &'static [&'static str],
    own: Vec<Definition>,
    of_join: Vec<Definition>,
}

fn verbs() -> [Verb; 7] {
    let verb = |name, about, paths, own, of_join| Verb { name, about, paths, own, of_join };
    let some = |names: &[&str]| {
        JOIN_OPTIONS.iter().filter(|option| names.contains(&option.name)).copied().collect()
    };
    let (running, joining) =
        ([&ENGINE[..], &RUN].concat(), [JOIN_OPTIONS, &[INDEX_EVERY]].concat());
    [
        verb(
            "run",
            "Join LEFT (- for stdin) with RIGHT. `--then RIGHT [JOIN OPTIONS]` joins the result again.",
            &["LEFT", "RIGHT"],
            running.clone(),
            joining.clone(),
        ),
        verb(
            "plan",
            "Sample both sides, and explain how `run` would join them",
            &["LEFT", "RIGHT"],
            running,
            joining,
        ),
        verb(
            "prepare",
            "Sort and divide an input for merge joins",
            &["INPUT"],
            [&[PARTS_FOLDER], &ENGINE[1..], &[PARTS]].concat(),
            some(&OF_ONE_INPUT),
        ),
        verb(
            "verify",
            "Compare two results, files or folders, as multisets of rows",
            &["A", "B"],
            Vec::new(),
            some(&["delimiter", "no-quotes", "recursive", "memory"]),
        ),
        verb("demo", "Run the canteen lesson with every strategy", &[], Vec::new(), Vec::new()),
        verb(
            "bloom",
            "Print a Bloom filter of a right side's keys, for `join-tag --bloom`",
            &["RIGHT"],
            Vec::new(),
            JOIN_OPTIONS.into(),
        ),
        verb(
            "manual",
            "Write manual pages and shell completions into a folder",
            &["FOLDER"],
            Vec::new(),
            Vec::new(),
        ),
    ]
}

impl Verb {
    fn command(&self, paths: &[&'static str]) -> Command {
        let setting = Arg::new("D")
            .short('D')
            .value_name("NAME=VALUE")
            .action(ArgAction::Append)
            .help("A setting for Hadoop's jobs");
        Command::new(self.name)
            .about(self.about)
            .args(
                paths.iter().map(|&name| {
                    Arg::new(name).value_parser(value_parser!(OsString)).required(true)
                }),
            )
            .args(self.own.iter().flat_map(arguments))
            .args((!self.own.is_empty()).then_some(setting))
            .next_help_heading("Join options (one marked * also has --left- and --right- forms)")
            .args(self.of_join.iter().flat_map(arguments))
    }
}

pub fn command() -> Command {
    Command::new("mrjoin")
        .version(env!("CARGO_PKG_VERSION"))
        .about(ABOUT)
        .arg_required_else_help(true)
        .subcommand_required(true)
        .subcommands(verbs().map(|verb| verb.command(verb.paths)))
        .subcommand(mapfile::command())
}

pub struct Request {
    /// The left side, then each step's right side.
    pub paths: Vec<Location>,
    pub steps: Vec<Settings>,
    /// Those that are for the whole run. They may stand in any step.
    pub options: Settings,
    conf: Vec<(String, String)>,
}

impl Request {
    /// `later` are the words of each `--then`.
    pub fn read(name: &str, first: &ArgMatches, later: &[&[OsString]]) -> Result<Self> {
        let verb = verbs().into_iter().find(|verb| verb.name == name).context("a known command")?;
        let later = later.iter().map(|words| {
            verb.command(&["RIGHT"]).no_binary_name(true).try_get_matches_from(*words)
        });
        let later = later.collect::<Result<Vec<_>, _>>()?;
        let (mut steps, mut options, mut paths, mut conf) =
            (Vec::new(), Settings::default(), Vec::new(), Vec::new());
        for (matches, names) in [(first, verb.paths)]
            .into_iter()
            .chain(later.iter().map(|matches| (matches, &["RIGHT"][..])))
        {
            let mut settings = Settings::default();
            settings
                .fill(&verb.of_join, |definition, name| Ok(values(matches, definition, name)))?;
            settings.unescape()?;
            steps.push(settings);
            options.fill(&verb.own, |definition, name| Ok(values(matches, definition, name)))?;
            paths.extend(names.iter().filter_map(|name| matches.get_one::<OsString>(name)));
            for setting in matches.try_get_many::<String>("D").into_iter().flatten().flatten() {
                let Some((name, value)) = setting.split_once('=') else {
                    bail!(Usage("-D needs NAME=VALUE".into()))
                };
                conf.push((name.into(), value.into()));
            }
        }
        // It is the result that is sorted, wherever the option stands.
        if steps.iter().any(|step| step.has("sorted")) {
            steps.iter_mut().for_each(|step| step.remove("sorted"));
            steps.last_mut().into_iter().for_each(|last| last.set("sorted", Vec::new()));
        }
        let mut request = Self { paths: Vec::new(), steps, options, conf };
        request.paths =
            paths.into_iter().map(|path| request.location(path)).collect::<Result<_>>()?;
        ensure!(
            request.paths.iter().filter(|&path| *path == Location::Stdin).count() <= 1,
            Usage("only one input can be stdin".into())
        );
        Ok(request)
    }

    fn is_on_hadoop(&self) -> Result<bool> {
        Ok(self.choice("engine", &["local", "hadoop"])? == 1)
    }

    /// The position of an option's value among `choices`, of which the first is the default.
    fn choice(&self, name: &str, choices: &[&str]) -> Result<usize> {
        let position = |text: &[u8]| {
            choices
                .iter()
                .position(|choice| choice.as_bytes() == text)
                .with_context(|| format!("give {}", choices.join(" or ")))
        };
        Ok(self.options.parsed(name, position)?.unwrap_or(0))
    }

    fn location(&self, path: &OsString) -> Result<Location> {
        match path.to_str() {
            _ if !self.is_on_hadoop()? => Ok(Location::parse(path)),
            Some(path) if path != "-" => Ok(Location::on_hadoop(path)),
            _ => bail!(Usage(
                "with --engine hadoop, each path must be one of Hadoop's, in UTF-8; stdin is none"
                    .into()
            )),
        }
    }

    pub fn options(&self) -> Result<PlanOptions> {
        let count =
            |name: &str, most: usize| self.options.parsed(name, |text| parse_count(text, 1, most));
        let switch = |name: &str| {
            anyhow::Ok([None, Some(true), Some(false)][self.choice(name, &["auto", "on", "off"])?])
        };
        Ok(PlanOptions {
            on_hadoop: self.is_on_hadoop()?,
            strategy: self.options.parsed("strategy", Strategy::parse)?.flatten(),
            reducers: count("reducers", MAX_REDUCERS)?.or(count(PARTS.name, MAX_REDUCERS)?),
            bloom: switch("bloom")?,
            skew: switch("skew")?,
            blocks: self.choice("transport", &["blocks", "rows"])? == 0,
            conf: self.conf.clone(),
            nodes: count("nodes", 1_000_000)?.unwrap_or(10) as u64,
            tasks: count("tasks", 10_000_000)?.map(|tasks| tasks as u64),
            bandwidth: self.options.parsed("bandwidth", parse_size)?.unwrap_or(1 << 30),
        })
    }

    pub fn destination(&self) -> Result<Destination> {
        let given = self.options.path("output").filter(|path| path != "-" && path != "/dev/stdout");
        let as_folder = given.as_ref().is_some_and(|path| {
            path.as_encoded_bytes().ends_with(b"/") || self.options.has("reducers")
        });
        let path = given.map(|path| self.location(&path)).transpose()?;
        Ok(Destination {
            path: path.map(|path| {
                path.with_path(&path.path().components().collect::<std::path::PathBuf>())
            }),
            as_folder,
            overwrite: self.options.has("overwrite"),
            prepared: None,
        })
    }
}
