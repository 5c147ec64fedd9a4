//! The files that a path stands for, as Hadoop lists them.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use super::location::Location;
use super::unchanged::{CHANGED, stamp_of};
use super::{glob, hadoop};
use crate::base::{printable, printable_path};

#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// For each path, in the order of their names.
    pub files: Vec<Location>,
    /// Each file's size as stored, or 0 for a stream.
    pub sizes: Vec<u64>,
    /// For each file, a number that changes with the time of its last change.
    pub stamps: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubFolders {
    /// With the option that would read them.
    Refuse(&'static str),
    Skip,
    /// As if they were files.
    List,
    Read,
}

pub fn list(path: &Location, recursive: bool) -> Result<Listing> {
    list_all(
        std::slice::from_ref(path),
        if recursive { SubFolders::Read } else { SubFolders::Refuse("--recursive") },
    )
}

pub fn list_all(paths: &[Location], sub_folders: SubFolders) -> Result<Listing> {
    let mut listing = Listing::default();
    let mut remote = Vec::new();
    for path in paths {
        match path {
            Location::Stdin => listing.push(Location::Stdin, 0, 0),
            Location::Local(path) if path.exists() => listing.add_local(path, true, sub_folders)?,
            Location::Local(pattern) if listing.add_matches(pattern, sub_folders)? => {}
            Location::Local(pattern) => return Err(missing(pattern)),
            Location::Hadoop(uri) => remote.push((path, uri.as_str())),
        }
    }
    if let Some((first, _)) = remote.first() {
        listing.add_hadoop(&remote, sub_folders).with_context(|| format!("cannot list {first}"))?;
    }
    Ok(listing)
}

/// The files of a job's `-input`, which is always a glob and never names a hidden file.
/// `None` if nothing matches.
pub fn list_job_input(pattern: &Path, sub_folders: SubFolders) -> Result<Option<Vec<PathBuf>>> {
    let mut listing = Listing::default();
    Ok(listing
        .add_matches(pattern, sub_folders)?
        .then(|| listing.files.iter().map(|file| file.path().into()).collect()))
}

impl SubFolders {
    fn enters(self, folder: &Location) -> Result<bool> {
        if let Self::Refuse(option) = self {
            bail!("{folder} is a folder inside the input. Give {option} to read it too.");
        }
        Ok(self == Self::Read)
    }
}

impl Listing {
    pub fn bytes(&self) -> u64 {
        self.sizes.iter().sum()
    }

    pub fn push(&mut self, file: Location, size: u64, stamp: u64) {
        self.files.push(file);
        self.sizes.push(size);
        self.stamps.push(stamp);
    }

    /// Each file with its size and its stamp.
    pub fn entries(&self) -> impl Iterator<Item = (&Location, u64, u64)> {
        self.files.iter().enumerate().map(|(at, file)| (file, self.sizes[at], self.stamps[at]))
    }

    /// Fails unless `path`, from which these files were listed, still has each as it was.
    pub fn require_unchanged(&self, path: &Location) -> Result<()> {
        let later = list_all(std::slice::from_ref(path), SubFolders::Read)?;
        let later: BTreeSet<_> = later.entries().collect();
        match self.entries().find(|entry| !later.contains(entry)) {
            Some((file, ..)) => bail!("{file}: {CHANGED}"),
            None => Ok(()),
        }
    }

    /// Returns whether anything matched.
    fn add_matches(&mut self, pattern: &Path, sub_folders: SubFolders) -> Result<bool> {
        let mut matches = pattern.to_str().map(glob::expand).transpose()?.unwrap_or_default();
        matches.retain(|path| !is_hidden(path));
        matches.iter().try_for_each(|path| self.add_local(path, true, sub_folders))?;
        Ok(!matches.is_empty())
    }

    fn add_local(&mut self, path: &Path, named: bool, sub_folders: SubFolders) -> Result<()> {
        let unreadable = || format!("cannot read {}", printable_path(path));
        let metadata = fs::metadata(path).with_context(unreadable)?;
        if !metadata.is_dir() || (!named && sub_folders == SubFolders::List) {
            self.push(Location::Local(path.into()), metadata.len(), stamp_of(&metadata));
        } else if named || sub_folders.enters(&Location::Local(path.into()))? {
            let entries = fs::read_dir(path)
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            let mut children: Vec<PathBuf> = entries.with_context(unreadable)?;
            children.retain(|child| !is_hidden(child));
            children.sort();
            children.iter().try_for_each(|child| self.add_local(child, false, sub_folders))?;
        }
        Ok(())
    }

    fn add_hadoop(&mut self, paths: &[(&Location, &str)], sub_folders: SubFolders) -> Result<()> {
        let uris: Vec<_> = paths.iter().map(|(_, uri)| *uri).collect();
        for entry in hadoop::ls(&uris, sub_folders == SubFolders::Read)? {
            let Some((path, _)) = paths.iter().find(|(path, _)| path.covers(&entry.location))
            else {
                continue;
            };
            // A hidden name may stand in the path as given, but not be found by it.
            let given = path.path().iter().map(Some).chain(std::iter::repeat(None));
            let mut names =
                entry.location.path().iter().zip(given).skip(path.path().iter().count() - 1);
            if names.any(|(name, given)| is_hidden(Path::new(name)) && given != Some(name)) {
                continue;
            }
            if entry.is_folder {
                sub_folders.enters(&entry.location)?;
            } else {
                self.push(entry.location, entry.size, entry.modified);
            }
        }
        Ok(())
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| matches!(name.as_bytes(), [b'_' | b'.', ..]))
}

fn missing(path: &Path) -> anyhow::Error {
    const MOST_SHOWN: usize = 30;
    let mut names: Vec<String> = (fs::read_dir(".").into_iter().flatten().flatten())
        .map(|entry| printable(entry.file_name().as_bytes()))
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort();
    if names.len() > MOST_SHOWN {
        names.splice(MOST_SHOWN.., ["...".into()]);
    }
    let name = path.file_name().map_or("NAME".into(), |name| printable(name.as_bytes()));
    anyhow!(
        "{}: no such file or folder. The working directory holds: {}.\n\
         Under Hadoop, ship a file with -files FILE#NAME before -mapper (here: -files FILE#{name}), \
         and call it by that NAME.",
        printable_path(path),
        if names.is_empty() { "nothing".into() } else { names.join(", ") }
    )
}
