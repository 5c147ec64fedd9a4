//! Parses the arguments that follow `hadoop jar hadoop-streaming.jar` into a [`Job`].

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::conf::Conf;
use super::job::{CacheFile, Job, JobConf};
use crate::base::{excerpt, percent_decoded};

/// Hadoop's generic options, which must come first. Each takes one value.
const GENERIC: [&str; 8] =
    ["D", "conf", "fs", "jt", "files", "archives", "libjars", "tokenCacheFile"];
/// The streaming options that take every word up to the next streaming option.
const GREEDY: [&str; 4] = ["input", "file", "cacheFile", "cacheArchive"];
/// The streaming options that take one value.
const SINGLE: [&str; 16] = [
    "output",
    "mapper",
    "combiner",
    "reducer",
    "dfs",
    "additionalconfspec",
    "inputformat",
    "outputformat",
    "partitioner",
    "numReduceTasks",
    "inputreader",
    "mapdebug",
    "reducedebug",
    "jobconf",
    "cmdenv",
    "io",
];
/// The streaming options that take no value.
const FLAGS: [&str; 6] = ["background", "verbose", "info", "debug", "help", "lazyOutput"];
/// The options that are refused, each with the reason.
const UNSUPPORTED: [(&str, &str); 6] = [
    ("libjars", "there is no Java to load them"),
    ("inputreader", "it names a Java class"),
    ("tokenCacheFile", "there is no cluster to sign in to"),
    ("mapdebug", "a failed task's stderr is shown instead"),
    ("reducedebug", "a failed task's stderr is shown instead"),
    ("background", "use the shell's &"),
];

/// A parsed command line: each option's values, in the order given. Names have no dash.
#[derive(Debug, Default)]
pub struct CommandLine {
    options: BTreeMap<&'static str, Vec<String>>,
    /// Whether `-files` stood where Hadoop would refuse it.
    pub has_late_files: bool,
}

fn named(word: &str, names: &[&'static str]) -> Option<&'static str> {
    let name = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    names.iter().copied().find(|&known| known == name)
}

fn streaming_option(word: &str) -> Option<&'static str> {
    named(word, &GREEDY).or(named(word, &SINGLE)).or(named(word, &FLAGS))
}

fn unquoted(value: &str) -> String {
    value
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.contains('"'))
        .unwrap_or(value)
        .into()
}

impl CommandLine {
    /// Parses `words`. `own` names the caller's extra options, which take one value and may stand
    /// anywhere.
    pub fn parse(words: &[String], own: &[&'static str]) -> Result<Self> {
        let mut line = Self::default();
        let mut words = words.iter().map(String::as_str).peekable();
        let mut generic_may_follow = true;
        let ends_values = |word: &&str| {
            streaming_option(word).or(named(word, own)).or(named(word, &["files"])).is_some()
        };
        while let Some(word) = words.next() {
            let generic = named(word, &GENERIC);
            let joined = match word.split_once('=') {
                _ if generic_may_follow && generic.is_none() && word.starts_with("-D") => {
                    Some(("D", &word[2..]))
                }
                Some((name, value)) => named(name, own)
                    .or(named(name, &GENERIC).filter(|_| generic_may_follow))
                    .map(|name| (name, value)),
                None => None,
            };
            if let Some((name, value)) = joined {
                line.options.entry(name).or_default().push(unquoted(value));
                continue;
            }
            let name = match (generic, streaming_option(word).or(named(word, own))) {
                (Some(name), _) if generic_may_follow || name == "files" => name,
                (_, Some(name)) => name,
                _ if generic.is_some() || word.starts_with("-D") => {
                    bail!(
                        "Unrecognized option: {}. Hadoop takes it only before -input, -mapper and the other streaming options.",
                        excerpt(word.as_bytes())
                    )
                }
                _ if word.starts_with('-') => {
                    bail!("Unrecognized option: {}. See -help.", excerpt(word.as_bytes()))
                }
                _ => bail!(
                    "unexpected argument {}. Quote a command that has arguments: -mapper 'cut -f1'",
                    excerpt(word.as_bytes())
                ),
            };
            line.has_late_files |= name == "files" && !generic_may_follow;
            generic_may_follow &= streaming_option(word).is_none();
            let values = line.options.entry(name).or_default();
            if !FLAGS.contains(&name) {
                let most = if GREEDY.contains(&name) { usize::MAX } else { 1 };
                let before = values.len();
                values.extend(
                    std::iter::from_fn(|| words.next_if(|word| !ends_values(word)))
                        .take(most)
                        .map(unquoted),
                );
                ensure!(values.len() > before, "-{name} needs a value");
            }
        }
        Ok(line)
    }

    /// Whether the option was given.
    pub fn has(&self, name: &str) -> bool {
        self.options.contains_key(name)
    }

    fn all(&self, name: &str) -> &[String] {
        self.options.get(name).map_or(&[], Vec::as_slice)
    }

    /// The option's first value, which is the one that counts if the option is repeated.
    pub fn first(&self, name: &str) -> Option<&str> {
        self.all(name).first().map(String::as_str)
    }

    /// The job that the options describe. Fails on an option that is missing or not supported.
    pub fn job(&self) -> Result<Job> {
        if let Some((name, reason)) = UNSUPPORTED.iter().find(|(name, _)| self.has(name)) {
            bail!("-{name} is not supported: {reason}");
        }
        ensure!(self.has("input"), "Required argument: -input PATH");
        let output = self.first("output").context("Required argument: -output FOLDER")?.into();
        let command = |name| self.first(name).map(|command| self.by_shipped_name(command));
        let job = Job {
            conf: self.conf()?,
            inputs: self.all("input").to_vec(),
            output,
            mapper: command("mapper"),
            combiner: command("combiner"),
            reducer: command("reducer").filter(|reducer| reducer != "NONE"),
            lazy_output: self.has("lazyOutput"),
            cache_files: self.cache_files()?,
        };
        job.conf.check()?;
        Ok(job)
    }

    fn conf(&self) -> Result<JobConf> {
        let mut conf = JobConf::default();
        self.all("additionalconfspec")
            .iter()
            .take(1)
            .chain(self.all("conf"))
            .try_for_each(|path| conf.load(path))?;
        if let Some(tracker) = self.first("jt") {
            ensure!(
                tracker.eq_ignore_ascii_case("local"),
                "-jt names a cluster, and jobs run here; drop it"
            );
        }
        self.first("fs").into_iter().for_each(|system| conf.set("fs.defaultFS", system));
        for (name, value) in self.all("D").iter().filter_map(|setting| setting.split_once('=')) {
            conf.set(name, value);
        }
        self.first("dfs").into_iter().for_each(|system| conf.set("fs.defaultFS", system));
        for setting in self.all("jobconf") {
            let (name, value) = setting.split_once('=').context("-jobconf needs NAME=VALUE")?;
            conf.set(name, value);
        }

        conf.set(
            "mapred.input.format.class",
            self.first("inputformat").unwrap_or("org.apache.hadoop.mapred.TextInputFormat"),
        );
        conf.set(
            "mapred.output.format.class",
            self.first("outputformat").unwrap_or("org.apache.hadoop.mapred.TextOutputFormat"),
        );
        self.first("partitioner")
            .into_iter()
            .for_each(|class| conf.set("mapred.partitioner.class", class));
        if let Some(io) = self.first("io") {
            ["map.input", "map.output", "reduce.input", "reduce.output"]
                .iter()
                .for_each(|end| conf.set(&format!("stream.{end}"), io));
        }
        conf.set(
            "stream.addenvironment",
            [&["HADOOP_ROOT_LOGGER=".into()], self.all("cmdenv")].concat().join(" "),
        );
        let reducers = match (self.first("reducer"), self.first("numReduceTasks")) {
            (Some("NONE"), _) => Some("0".into()),
            (_, given) => given.map(String::from).or(conf.setting("mapreduce.job.reduces")),
        };
        conf.set("mapreduce.job.reduces", reducers.unwrap_or("1".into()));
        Ok(conf)
    }

    fn cache_files(&self) -> Result<Vec<CacheFile>> {
        let mut cache_files = Vec::new();
        for (option, unpack) in [
            ("files", false),
            ("file", false),
            ("cacheFile", false),
            ("archives", true),
            ("cacheArchive", true),
        ] {
            let lists = self.all(option).iter().take(if GENERIC.contains(&option) {
                1
            } else {
                usize::MAX
            });
            for entry in lists.flat_map(|list| list.split(',')) {
                let cache_file = if option == "file" {
                    CacheFile::of_path(entry, None, unpack)
                } else {
                    CacheFile::of_uri(entry, unpack)
                };
                cache_files.push(
                    cache_file
                        .with_context(|| format!("-{option} {}", excerpt(entry.as_bytes())))?,
                );
                ensure!(
                    entry.contains('#') || !option.starts_with("cache"),
                    "-{option} needs PATH#NAME"
                );
            }
        }
        Ok(cache_files)
    }

    /// `command`, with the path of a program that `-file` ships cut down to its file name.
    fn by_shipped_name(&self, command: &str) -> String {
        let program = Path::new(command.split(' ').next().unwrap_or_default());
        let real = program.canonicalize().ok();
        let is_shipped = real.is_some()
            && self.all("file").iter().any(|file| Path::new(file).canonicalize().ok() == real);
        match program.file_name().filter(|_| is_shipped) {
            Some(name) => format!("{}{}", name.display(), &command[program.as_os_str().len()..]),
            None => command.into(),
        }
    }
}

impl CacheFile {
    fn of_uri(uri: &str, unpack: bool) -> Result<Self> {
        ensure!(
            !uri.contains(
                |character: char| character.is_control() || " \"<>[\\]^`{|}".contains(character)
            ),
            "Hadoop reads this as a URI, which cannot hold a space or any of \"<>[\\]^`{{|}}; rename the file"
        );
        let (path, name) =
            uri.split_once('#').map_or((uri, None), |(path, name)| (path, Some(name)));
        ensure!(!path.contains("%20"), "Hadoop fails on a path with a space; rename the file");
        Self::of_path(&decoded(path)?, name.map(decoded).transpose()?, unpack)
    }

    fn of_path(path: &str, name: Option<String>, unpack: bool) -> Result<Self> {
        let name = name
            .or_else(|| Some(Path::new(path).file_name()?.to_string_lossy().into()))
            .unwrap_or_default();
        let is_plain = Path::new(&name)
            .components()
            .all(|part| matches!(part, std::path::Component::Normal(_)));
        ensure!(
            !name.is_empty() && is_plain,
            "give PATH or PATH#NAME, with a NAME inside the task's folder"
        );
        ensure!(name != "tmp", "a task has a folder tmp of its own; give another #NAME");
        Ok(Self { path: path.into(), name, unpack })
    }
}

fn decoded(text: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&percent_decoded(text.as_bytes())?).into())
}
