//! Runs stages as Streaming jobs.
//!
//! Jobs write into a hidden folder beside the output, and the result is moved out of it once
//! it is whole. Failed tasks leave their messages there too.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use super::client::{Event, JobFailed, submit};
use super::local::Print;
use super::output::{require_overwrite, require_result};
use super::{Attempt, Destination, Engine, Watcher};
use crate::base::{Cleanup, Side, uninterrupted};
use crate::fs::{Location, Scratch, hadoop, list};
use crate::hints;
use crate::join::{Context, Usage};
use crate::plan::job::{Places, job, job_path};
use crate::plan::{Chain, Strategy};
use crate::source::{MANIFEST, Manifest};
use crate::strategy::partitioned::Bloom;
use crate::streaming::Remedy;

pub struct Hadoop<'a> {
    destination: &'a Destination,
    jar: PathBuf,
    print: &'a mut Print<'a>,
    watcher: &'a dyn Watcher,
    work: Location,
    _cleanup: Cleanup,
    attempts: usize,
    header: Vec<u8>,
}

/// A path as the client's commands take it, which would otherwise be a glob.
fn exactly(location: &Location) -> Result<String> {
    location.as_pattern().for_hadoop()
}

/// What stays after a failure here is hidden, and no reason to fail the run.
fn remove(folder: &str) {
    let _ = hadoop::run(&["-rm", "-r", "-f", "-skipTrash", folder]);
}

impl<'a> Hadoop<'a> {
    pub fn new(
        destination: &'a Destination,
        chain: &Chain,
        jar: PathBuf,
        print: &'a mut Print<'a>,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        let output = destination.path.clone().unwrap_or(Location::on_hadoop("result"));
        ensure!(
            output.path().file_name().is_some()
                && !job_path(&output)?.contains(['*', '?', '[', '{', '\\']),
            Usage("--output must name a folder, without the characters of a glob".into())
        );
        if let Some(input) = chain
            .inputs()
            .flat_map(|input| &input.listing.files)
            .find(|file| destination.path.is_some() && destination.overwrite && output.covers(file))
        {
            bail!(Usage(format!("--output would replace the input {input}. Name another.")));
        }
        if destination.path.is_some() {
            exists_replaceably(&output, destination.overwrite)?;
        }
        let random = ahash::RandomState::new().hash_one(std::process::id());
        let work = output
            .with_path(&output.path().with_file_name(format!("_mrjoin-incomplete-{random:016x}")));
        let doomed = exactly(&work)?;
        let undo = Cleanup::new(move || remove(&doomed));
        Ok(Self {
            destination,
            jar,
            print,
            watcher,
            work,
            _cleanup: undo,
            attempts: 0,

            header: Vec::new(),
        })
    }

    fn below(&self, name: impl AsRef<Path>) -> Location {
        self.work.with_path(&self.work.path().join(name))
    }

    /// The first message that a failed task has left in `folder`.
    fn report(folder: &str) -> Option<anyhow::Error> {
        let reports = hadoop::run(&["-cat", &format!("{folder}/report-*[0-9]")]).ok()?;
        reports.lines().next().map(Remedy::from_report)
    }

    fn print_parts(&mut self) -> Result<()> {
        (self.print)(&self.header)?;
        let mut buffer = vec![0; 1 << 20];
        for part in list(&self.intermediate().as_pattern(), false)?.files {
            let mut rows = part.open()?;
            while let read @ 1.. = rows.read(&mut buffer)? {
                (self.print)(&buffer[..read])?;
            }
        }
        Ok(())
    }
}

/// Fails if `output` exists and may not be replaced.
fn exists_replaceably(output: &Location, overwrite: bool) -> Result<bool> {
    let Some(names) = hadoop::names_in(&exactly(output)?)? else { return Ok(false) };
    require_overwrite(&output.to_string(), overwrite)?;
    require_result(&output.to_string(), &names).map(|()| true)
}

impl Engine for Hadoop<'_> {
    fn attempt(
        &mut self,
        Attempt { stage, left, joins, options, .. }: Attempt,
        context: &Context,
    ) -> Result<Vec<String>> {
        self.attempts += 1;
        let (output, scratch) = (self.intermediate(), Scratch::new()?);
        let bloom = scratch.path("mrjoin-bloom");
        if let Some(keys) = stage.division.bloom_keys.filter(|_| stage.strategy == Strategy::Reduce)
        {
            self.watcher.progress("making a Bloom filter", 0.0);
            let filter =
                Bloom::of_side(joins[0].right.source(context)?, keys, &joins[0].spec, context)?;
            std::fs::write(&bloom, filter.to_bytes())
                .context("cannot write the Bloom filter; set TMPDIR")?;
        }
        joins
            .iter_mut()
            .map(|join| &mut join.right)
            .chain([&mut *left])
            .for_each(|input| input.close());
        let mut job = job(stage, left, joins, options, &Places { output: &output, bloom: &bloom })?;
        let reports = job_path(&self.below(self.attempts.to_string()))?;
        job.conf.set(Remedy::REPORTS, &reports);
        self.header = stage
            .header
            .clone()
            .filter(|_| joins.last().is_some_and(|join| join.spec.output_header))
            .unwrap_or_default();

        let mut has_failed = false;
        let ran = submit(&self.jar, &job, context.reporter, |event| match event {
            Event::Progress { id, map, reduce } => {
                self.watcher
                    .progress(id, if job.reducer.is_some() { (map + reduce) / 2.0 } else { map });
                Ok(())
            }
            // A fault in the input would only repeat. One of a node's disk might not.
            Event::TaskFailed if !std::mem::replace(&mut has_failed, true) => {
                Self::report(&reports)
                    .filter(|error| !error.to_string().contains("os error"))
                    .map_or(Ok(()), Err)
            }
            Event::TaskFailed => Ok(()),
        });
        ran.map_err(|error| match error.downcast_ref::<JobFailed>() {
            None => error,
            Some(failed) => Self::report(&reports).unwrap_or_else(|| failed.explained(&job)),
        })?;
        // The tasks' closing lines stay in their logs, but these need only the files' heads.
        let rights = joins.iter().map(|join| (&join.right.schema, &join.spec.sides[Side::Right]));
        let sides = [(&left.schema, &joins[0].spec.sides[Side::Left])].into_iter().chain(rights);
        Ok(sides.flat_map(|(schema, side)| hints::about_text(schema, &side.table)).collect())
    }

    /// The last name is the output's, so that moving it fails if that has been taken meanwhile.
    fn intermediate(&self) -> Location {
        let name = self.destination.path.as_ref().and_then(|path| path.path().file_name());
        self.below(Path::new(&self.attempts.to_string()).join(name.unwrap_or("result".as_ref())))
    }

    fn commit(&mut self, manifest: &Manifest) -> Result<()> {
        let Some(output) = &self.destination.path else { return self.print_parts() };
        let staged = self.intermediate().for_hadoop()?;
        hadoop::put(&format!("{staged}/{MANIFEST}"), &manifest.to_json())?;
        let parent = output
            .with_path(
                output
                    .path()
                    .parent()
                    .filter(|parent| *parent != Path::new(""))
                    .unwrap_or(Path::new(".")),
            )
            .for_hadoop()?;
        let exists = exists_replaceably(output, self.destination.overwrite)?;
        // Outside the folder that is removed in any case.
        let aside = format!("{}-old", self.work.for_hadoop()?);
        let name = output.path().file_name().unwrap_or_default().display();
        let (old, output) = (format!("{aside}/{name}"), output.for_hadoop()?);
        let take_name = |folder: &str| hadoop::run(&["-mv", folder, &parent]).map(drop);
        uninterrupted(|| {
            if !exists {
                return take_name(&staged);
            }
            let kept = || format!("look for the old output in {aside}");
            hadoop::run(&["-mkdir", &aside])?;
            hadoop::run(&["-mv", &output, &aside]).with_context(kept)?;
            let moved = take_name(&staged);
            if moved.is_err() {
                take_name(&old).with_context(kept)?;
            }
            remove(&aside);
            moved
        })
        .with_context(|| format!("cannot make {output}"))
    }
}
