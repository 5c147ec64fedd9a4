//! Tells a MapFile, or a job's folder of them, from a folder of text.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::format::seqfile::{DATA, INDEX, MAGIC};
use crate::fs::{Entry, EntryKind, Listing, Location, SubFolders};

/// The MapFiles on this machine that `path` stands for, or `None` if it is something else.
pub fn local_map_folders(path: &Path) -> Result<Option<Vec<PathBuf>>> {
    let path @ Location::Local(_) = Location::parse(path) else { return Ok(None) };
    let folders = map_folders(&path, &Listing::of(std::slice::from_ref(&path), SubFolders::List)?)?;
    Ok(folders.map(|folders| folders.iter().map(|folder| folder.path().into()).collect()))
}

/// The MapFiles that `path` stands for, or `None` if it is something else. `listing` must hold its
/// files and its sub-folders.
pub(super) fn map_folders(path: &Location, listing: &Listing) -> Result<Option<Vec<Location>>> {
    let is_named = |entry: &Entry, name: &str| {
        !entry.is_folder() && entry.location.file_name() == name.as_bytes()
    };
    let entries = &listing.files;
    let is_folder = !listing.has_glob && !listing.folders.is_empty();
    if is_folder && entries.iter().any(|entry| is_named(entry, DATA)) && is_map_file(path)? {
        return Ok(Some(vec![path.clone()]));
    }
    // Files that are named, and a glob of data files, stand for those SequenceFiles.
    if listing.folders.is_empty() || entries.iter().all(|entry| is_named(entry, DATA)) {
        return Ok(None);
    }
    let (mut maps, mut other) = (Vec::new(), None);
    for entry in entries {
        // A glob that matches MapFiles lists their two files.
        let folder = match is_named(entry, DATA) || is_named(entry, INDEX) {
            true => Some(entry.location.parent()),
            false => entry.is_folder().then(|| entry.location.clone()),
        };
        match folder {
            Some(folder) if maps.last() == Some(&folder) => {}
            Some(folder) if is_map_file(&folder)? => maps.push(folder),
            _ => other = other.or(Some(&entry.location)),
        }
    }
    match other {
        _ if maps.is_empty() => Ok(None),
        Some(other) => bail!("{other} lies among MapFiles, but is none"),
        None => Ok(Some(maps)),
    }
}

fn is_map_file(folder: &Location) -> Result<bool> {
    let mut start = Vec::new();
    if let Some(data) = folder.join(DATA).status()?.filter(|data| data.kind == EntryKind::File) {
        data.location.open()?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    }
    Ok(start == MAGIC)
}
