//! The job's input paths, as a task finds them in its settings.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::fs::{
    Entry, EntryKind, Listing, Location, SubFolders, normalise, refuse_shared_streams,
};
use crate::schema::TableSpec;
use crate::source::TableFiles;
use crate::streaming::Conf;
use crate::streaming::TaskEnv;

/// `path` as the job's client would have understood it.
pub fn qualify(task: TaskEnv, path: &str) -> Location {
    let location = Location::parse(path);
    match (&location, task.setting("mapreduce.job.working.dir").map(Location::parse)) {
        (Location::Local(_), Some(folder)) if !path.starts_with("file:") => {
            folder.with_path(&normalise(&folder.path().join(path)))
        }
        _ => location.with_path(&normalise(location.path())),
    }
}

/// The job's `-input` paths.
pub fn job_inputs(task: TaskEnv) -> Vec<Location> {
    task.input_paths().iter().map(Location::parse).collect()
}

/// The files that the job reads, as far as the task can tell. `own` is the task's file.
pub fn job_files(task: TaskEnv, own: &Location) -> Result<Listing> {
    let inputs = job_inputs(task);
    if inputs.iter().all(|input| input == own) {
        let own = Entry { location: own.clone(), kind: EntryKind::File, size: 0, stamp: 0 };
        return Ok(Listing { files: vec![own], ..Listing::default() });
    }
    let recursive = task.conf().flag("mapreduce.input.fileinputformat.input.dir.recursive");
    Listing::of(&inputs, if recursive == Some(true) { SubFolders::Read } else { SubFolders::Skip })
}

/// Lists tables that a task reads beside stdin.
pub fn list_beside_stdin<'a>(
    tables: impl IntoIterator<Item = (&'a Location, &'a TableSpec)>,
) -> Result<Vec<TableFiles>> {
    let list = |(path, table): (_, &TableSpec)| TableFiles::list(path, table.recursive);
    let tables = tables.into_iter().map(list).collect::<Result<Vec<_>>>()?;
    let stdin = Location::Stdin.status()?;
    refuse_shared_streams(stdin.iter().chain(tables.iter().flat_map(|table| &table.files)))?;
    Ok(tables)
}

/// Fails if one of `paths` holds a file with rows that is not among the job's inputs. Only the first
/// mapper looks.
pub fn require_all_files(task: TaskEnv, paths: &[Location]) -> Result<()> {
    if paths.is_empty() || !task.is_mapper() || task.partition() > 0 {
        return Ok(());
    }
    let named = Listing::of(&job_inputs(task), SubFolders::Read)?.files;
    let named: BTreeSet<_> = named.iter().map(|file| normalise(file.location.path())).collect();
    for file in Listing::of(paths, SubFolders::Read)?.files {
        ensure!(
            file.size == 0 || named.contains(&normalise(file.location.path())),
            "{} had no rows when this job was planned, so the job would leave it out. Plan it again.",
            file.location
        );
    }
    Ok(())
}
