//! A stage as a Streaming job.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::block_input::read_in_blocks;
use super::choose::{SPLIT_BYTES, Stage};
use super::input::Input;
use super::{Join, PlanOptions, Strategy};
use crate::base::Side;
use crate::fs::hadoop::QUICK_START;
use crate::fs::{Location, split_paths};
use crate::join::options::sided;
use crate::join::{Settings, Usage};
use crate::strategy::tagged::spelled;
use crate::streaming::{CacheFile, Conf, Job, resources};

/// Up to here, starting containers takes longer than doing their work in the job's master.
const UBER_BYTES: u64 = 1 << 30;
const UBER_MAPPERS: u64 = 9;
const BLOOM_LINK: &str = "mrjoin-bloom";

/// Where a job's things are.
pub struct Places<'a> {
    pub output: &'a Location,
    /// The local file with the Bloom filter, if the stage has one.
    pub bloom: &'a Path,
}

/// A path as `-input` and `-output` take it.
pub fn job_path(location: &Location) -> Result<String> {
    let path = location.for_hadoop()?;
    let has_bare_comma = split_paths(&path).len() > 1;
    let faults = [
        (has_bare_comma, "a comma"),
        (path.contains("${"), "`${`"),
        (path.contains(char::is_control), "a control character"),
        (location.path().to_string_lossy().contains(':'), "a colon"),
    ];
    match faults.iter().find(|(occurs, _)| *occurs) {
        Some((_, fault)) => bail!(Usage(format!(
            "Hadoop cannot take {fault} in a path, and {location} has one. Rename it."
        ))),
        None => Ok(if path.starts_with('-') { format!("./{path}") } else { path }),
    }
}

struct Builder<'a> {
    job: Job,
    options: &'a PlanOptions,
    stage: &'a Stage,
    joins: &'a [Join],
}

/// `joins` are those that the stage does.
pub fn job(
    stage: &Stage,
    left: &Input,
    joins: &[Join],
    options: &PlanOptions,
    places: &Places,
) -> Result<Job> {
    ensure!(
        !left.is_records,
        "under Hadoop the left side must be text, and {} is not. Turn it into text with `mrjoin mapfile cat`.",
        left.path
    );
    let mut builder = Builder {
        job: Job { output: job_path(places.output)?, ..Job::default() },
        options,
        stage,
        joins,
    };
    let (right, mut settings) = (&joins[0].right, builder.settings(0)?);
    left.describe(Side::Left, &mut settings)?;
    let read = match stage.strategy {
        Strategy::Replicated if stage.held == Side::Left => {
            builder.hold(left, Side::Left, 0, &mut settings)?;
            builder.job.mapper = Some(builder.command("join-map", &settings)?);
            vec![right]
        }
        Strategy::Replicated | Strategy::Lookup => {
            builder.hold(right, Side::Right, 0, &mut settings)?;
            let mut words = vec![builder.command("join-map", &settings)?];
            for (number, join) in joins.iter().enumerate().skip(1) {
                let mut settings = builder.settings(number)?;
                builder.hold(&join.right, Side::Right, number, &mut settings)?;
                words.extend(["--then".into()].into_iter().chain(settings.to_words()));
            }
            builder.job.mapper = Some(words.join(" "));
            vec![left]
        }
        Strategy::Merge => {
            settings.set("right", vec![task_path(&right.path)?.into()]);
            settings.set("layout", vec![stage.partitioning.name().into()]);
            builder.job.mapper = Some(builder.command("join-merge", &settings)?);
            vec![left]
        }
        Strategy::Reduce => builder.shuffle(left, settings, places)?,
    };
    builder.tune(&read)?;
    Ok(builder.job)
}

/// A path as a task's own Hadoop client takes it.
pub(super) fn task_path(location: &Location) -> Result<String> {
    Ok(if let Location::Hadoop(uri) = location { uri.clone() } else { location.for_hadoop()? })
}

impl Builder<'_> {
    fn settings(&self, number: usize) -> Result<Settings> {
        let join = &self.joins[number];
        let mut settings = join.settings.only_join_options();
        ["no-output-header", "threads"].iter().for_each(|name| settings.remove(name));
        if self.stage.strategy != Strategy::Reduce {
            settings.remove("sorted");
        }
        join.right.describe(Side::Right, &mut settings)?;
        Ok(settings)
    }

    /// Ships the executable, which lies beside this one.
    fn command(&mut self, name: &str, settings: &Settings) -> Result<String> {
        let path: PathBuf = std::env::current_exe()?.with_file_name(name);
        ensure!(
            path.is_file(),
            "{} is missing; install all of mrjoin's executables in one folder",
            path.display()
        );
        self.ship(&Location::Local(path), name)?;
        Ok([vec![name.into()], settings.to_words()].concat().join(" "))
    }

    fn ship(&mut self, location: &Location, name: &str) -> Result<()> {
        let path = match location {
            Location::Local(path) => std::path::absolute(path)?
                .to_str()
                .filter(|path| !path.contains([' ', ',', ':', '#', '%', '$']))
                .map(String::from),
            _ => Some(task_path(location)?),
        };
        let path = path.with_context(|| {
            format!("Hadoop cannot ship {location}: its path has a space or one of , : # % $")
        })?;
        self.job.cache_files.push(CacheFile { path, name: name.into(), unpack: false });
        Ok(())
    }

    /// Gives each node a copy of a held side. One that the cache cannot take is read by each task.
    fn hold(
        &mut self,
        input: &Input,
        side: Side,
        number: usize,
        settings: &mut Settings,
    ) -> Result<()> {
        let is_plain = input
            .path
            .for_hadoop()?
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"/:._-=".contains(&byte));
        let is_looked_up =
            input.map_keys.is_some() && (number > 0 || self.stage.strategy == Strategy::Lookup);
        let mut path = match is_plain {
            true => format!(
                "mrjoin-{side}-{}{}",
                number + 1,
                input.path.codec().map_or("", |codec| codec.suffix())
            ),
            false if input.map_keys.is_some() => bail!(Usage(format!(
                "a MapFile must go through Hadoop's cache, which cannot take the path {}. Rename it.",
                input.path
            ))),
            false => task_path(&input.path)?,
        };
        if is_plain {
            self.ship(&input.path, &path)?;
        }
        if input.map_keys.is_some() && !is_looked_up {
            path += if input.listing.files[0].path().parent() == Some(input.path.path()) {
                "/data"
            } else {
                "/*/data"
            };
        }
        settings.set(side.name(), vec![path.into()]);
        Ok(())
    }

    fn shuffle<'i>(
        &mut self,
        left: &'i Input,
        mut settings: Settings,
        places: &Places,
    ) -> Result<Vec<&'i Input>>
    where
        Self: 'i,
    {
        let (right, division) = (&self.joins[0].right, &self.stage.division);
        let mut reducer = Settings::default();
        settings
            .get("memory")
            .into_iter()
            .for_each(|memory| reducer.set("memory", vec![memory.into()]));
        let is_empty = right.listing.files.is_empty();
        if is_empty {
            settings.set("side", vec!["left".into()]);
        }
        for (side, input) in
            [(Side::Left, left), (Side::Right, right)].into_iter().filter(|_| !is_empty)
        {
            settings.set(side.name(), vec![job_path(&input.path)?.into()]);
            let hot: Vec<_> = division.hot_keys[side].iter().map(|key| spelled(key)).collect();
            if !hot.is_empty() {
                settings.set(&sided(side, "hot-keys"), vec![hot.join(&b',')]);
            }
        }
        if division.bloom_keys.is_some() {
            self.ship(&Location::Local(places.bloom.into()), BLOOM_LINK)?;
            settings.set("bloom", vec![BLOOM_LINK.into()]);
        }
        self.job.mapper = Some(self.command("join-tag", &settings)?);
        self.job.reducer = Some(self.command("join-reduce", &reducer)?);
        // Raw bytes carry any row unharmed, so the shuffle is in blocks even where the rest is not.
        ["stream.map.output", "stream.reduce.input"]
            .iter()
            .for_each(|name| self.job.conf.set(name, "rawbytes"));
        Ok(if is_empty || left.path == right.path { vec![left] } else { vec![left, right] })
    }

    /// `read` are the inputs that go through mappers.
    fn tune(&mut self, read: &[&Input]) -> Result<()> {
        let (stage, conf) = (self.stage, &mut self.job.conf);
        self.job.inputs =
            read.iter().map(|input| job_path(&input.path.literally())).collect::<Result<_>>()?;
        let reducers = if stage.strategy == Strategy::Reduce { stage.division.reducers } else { 0 };
        conf.set("mapreduce.job.name", format!("mrjoin-{}", stage.strategy.name()));
        conf.set("mapreduce.job.reduces", reducers);
        if self.joins[0].spec.recursive {
            conf.set("mapreduce.input.fileinputformat.input.dir.recursive", true);
        }
        conf.set(
            if reducers == 0 { "stream.map.output" } else { "stream.reduce.output" },
            if self.options.blocks { "typedbytes" } else { "keyonlytext" },
        );
        if self.options.blocks {
            conf.set("mapreduce.output.textoutputformat.separator", "${env.MRJOIN_UNSET:-}");
            read_in_blocks(read, self.joins, conf);
        }

        // Hadoop's defaults wait a second or five between looks, and read 4 KiB at a time.
        conf.set("mapreduce.client.completion.pollinterval", 100);
        conf.set("mapreduce.client.progressmonitor.pollinterval", 100);
        conf.set("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", 200);
        conf.set("io.file.buffer.size", 1 << 20);
        // Closing a file often sleeps 400 ms. With more tries, the patience in all is the same.
        conf.set("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 25);
        conf.set("dfs.client.block.write.locateFollowingBlock.retries", 9);
        let bytes: u64 = read.iter().map(|input| input.sample.bytes).sum();
        let needs_own_container = self.joins.iter().any(|join| join.spec.memory.is_some())
            && stage.budget > resources::default_task_memory();
        let is_uber = bytes <= UBER_BYTES
            && stage.mappers <= UBER_MAPPERS
            && reducers <= 1
            && !needs_own_container;
        let split = if stage.strategy == Strategy::Merge {
            i64::MAX as u64
        } else if is_uber {
            UBER_BYTES
        } else {
            SPLIT_BYTES
        };
        conf.set("mapreduce.input.fileinputformat.split.minsize", split);
        if is_uber {
            conf.set("mapreduce.job.ubertask.enable", true);
            conf.set("mapreduce.job.ubertask.maxbytes", UBER_BYTES);
        }
        if is_uber && self.options.blocks {
            conf.set("yarn.app.mapreduce.am.env.JAVA_TOOL_OPTIONS", QUICK_START);
        }
        if reducers > 0 {
            conf.set("mapreduce.task.io.sort.mb", 256);
            // Fetching blocks is quick, so reducers need not hold containers while mappers run.
            conf.set("mapreduce.job.reduce.slowstart.completedmaps", 0.9);
        }
        for step in ["map", "reduce"].into_iter().filter(|_| needs_own_container) {
            conf.set(
                &format!("mapreduce.{step}.memory.mb"),
                resources::container_for(stage.budget) >> 20,
            );
            conf.set(&format!("mapreduce.{step}.java.opts"), "-Xmx800m");
        }
        self.options.conf.iter().for_each(|(name, value)| conf.set(name, value));
        ensure!(
            conf.setting("mapreduce.job.reduces") == Some(reducers.to_string()),
            Usage("give the number of reducers with --reducers".into())
        );
        conf.check()
    }
}
