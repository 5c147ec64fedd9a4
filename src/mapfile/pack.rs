//! Packs small files into a MapFile, with their paths as keys, and unpacks them again.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};

use super::files::{open_sequence_file, require_not_truncated, sequence_files};
use super::storage::Storage;
use crate::base::{excerpt, printable_path};
use crate::format::seqfile::{Header, MAX_RECORD_BYTES, Writable};
use crate::fs::{Staging, Unchanged};

/// Stores every file below `folder` under its path from there. Returns their number.
pub fn pack(folder: &Path, destination: &Path, storage: Storage) -> Result<usize> {
    let mut names = Vec::new();
    collect_names(folder, Path::new(""), &mut names)?;
    names.sort();
    let header = Header::new([Writable::Text, Writable::Bytes], storage.compression);
    let mut content = Vec::new();
    storage.write(Staging::new(destination)?, header, |writer| {
        names.iter().try_for_each(|name| {
            let path = folder.join(OsStr::from_bytes(name));
            content.clear();
            // The writer refuses what is too long, so there is no need to read all of it.
            let read = File::open(&path)
                .and_then(Unchanged::new)
                .and_then(|file| file.take(MAX_RECORD_BYTES as u64).read_to_end(&mut content));
            read.with_context(|| format!("cannot read {}", printable_path(&path)))?;
            writer.append(name, &content)
        })
    })?;
    Ok(names.len())
}

/// Adds the path, relative to `root`, of every file under its sub-folder `below`.
fn collect_names(root: &Path, below: &Path, names: &mut Vec<Vec<u8>>) -> Result<()> {
    let folder = root.join(below);
    for entry in
        fs::read_dir(&folder).with_context(|| format!("cannot list {}", printable_path(&folder)))?
    {
        let entry = entry?;
        let name = below.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            collect_names(root, &name, names)?;
        } else if entry.path().is_file() {
            names.push(name.into_os_string().into_vec());
        } else {
            bail!(
                "{} is neither a file nor a link to one, and cannot be packed",
                printable_path(&entry.path())
            );
        }
    }
    Ok(())
}

/// Writes each record as a file in a new folder. Returns their number.
pub fn unpack(path: &Path, destination: &Path) -> Result<usize> {
    require_not_truncated(path)?;
    let files = sequence_files(path)?;
    // The folder is new and gets no links, so a plain relative name cannot lead out of it.
    let staging = Staging::new(destination)?;
    let mut count = 0;
    for file in files {
        let mut reader = open_sequence_file(&file)?;
        ensure!(
            reader.header.kinds.iter().all(|kind| matches!(kind, Writable::Text | Writable::Bytes)),
            "{file} does not hold files: its keys and values must be Text or BytesWritable"
        );
        while reader.advance()? {
            let place = reader.place();
            let (key, content) = reader.record()?;
            let name = Path::new(OsStr::from_bytes(key));
            let is_inside = name
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            ensure!(
                is_inside && name.file_name().is_some(),
                "{place}: the name {} is no path inside the folder",
                excerpt(key)
            );
            let path = staging.path().join(name);
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| File::create_new(&path)?.write_all(content));
            written.with_context(|| format!("{place}: cannot write {}", excerpt(key)))?;
            count += 1;
        }
    }
    staging.commit().map(|()| count)
}
