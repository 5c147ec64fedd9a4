//! Tells a MapFile, or a job's folder of them, from a folder of text.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::base::printable_path;
use crate::format::seqfile::{DATA, INDEX, MAGIC};
use crate::fs::{Location, SubFolders, list_all};

/// The MapFiles that `path` stands for, or `None` if it is something else.
pub fn map_folders(path: &Location) -> Result<Option<Vec<PathBuf>>> {
    let Location::Local(local) = path else { return Ok(None) };
    if local.exists() && !local.is_dir() {
        return Ok(None);
    }
    if is_map_file(local) {
        return Ok(Some(vec![local.clone()]));
    }
    let entries = list_all(std::slice::from_ref(path), SubFolders::List)?.files;
    // A glob of data files stands for those SequenceFiles.
    if entries.iter().all(|entry| entry.file_name() == DATA.as_bytes() && entry.path().is_file()) {
        return Ok(None);
    }
    // A glob that matches MapFiles lists their two files.
    let folder_of = |entry: &Location| match entry.path().parent() {
        Some(parent)
            if [DATA, INDEX].map(str::as_bytes).contains(&entry.file_name())
                && entry.path().is_file() =>
        {
            parent.to_owned()
        }
        _ => entry.path().to_owned(),
    };
    let mut folders: Vec<_> = entries.iter().map(folder_of).collect();
    folders.dedup();
    match folders.iter().find(|folder| !is_map_file(folder)) {
        _ if !folders.iter().any(|folder| is_map_file(folder)) => Ok(None),
        Some(other) => bail!("{} lies among MapFiles, but is none", printable_path(other)),
        None => Ok(Some(folders)),
    }
}

fn is_map_file(folder: &Path) -> bool {
    let (data, mut magic) = (folder.join(DATA), [0; MAGIC.len()]);
    data.is_file()
        && File::open(data).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *MAGIC
}
