//! Finds, checks and opens the files behind a path that the user gave.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::printable_path;
use crate::format::seqfile::{DATA, INDEX, Reader, Writable};
use crate::fs::Location;
use crate::source::{TableFiles, local_map_folders};

/// The folders of the local MapFiles that `path` stands for. Fails if it is anything else.
pub(super) fn require_map_folders(path: &Path) -> Result<Vec<PathBuf>> {
    local_map_folders(path)?.with_context(|| {
        format!("{} is not a MapFile on this machine: a folder with a SequenceFile called `data`, or a folder of those", printable_path(path))
    })
}

/// Fails if a MapFile's index points beyond its data. Data that is cut between two records reads as
/// complete, so only the index can show the loss.
pub(super) fn require_not_truncated(path: &Path) -> Result<()> {
    for folder in local_map_folders(path)?.unwrap_or_default() {
        let (data, mut last) = (folder.join(DATA), 0);
        // An index that is absent or damaged says nothing about the data.
        let Ok(mut index) = Reader::open(&folder.join(INDEX)) else { continue };
        while index.header.kinds[1] == Writable::Long && index.advance().unwrap_or(false) {
            last = index.record().map_or(last, |(_, offset)| Writable::number(offset) as u64);
        }
        let bytes = data.metadata()?.len();
        ensure!(
            last < bytes,
            "{} ends at offset {bytes}, but its index has the offset {last}, so it seems cut. Restore \
             it; or, to keep what is left, remove the index and run `mrjoin mapfile fix`.",
            printable_path(&data)
        );
    }
    Ok(())
}

/// The SequenceFiles that `path` stands for: MapFiles' data, or else its files.
pub(super) fn sequence_files(path: &Path) -> Result<Vec<Location>> {
    Ok(TableFiles::list(&Location::parse(path), false)?.locations())
}

/// Opens a SequenceFile on any file system and reads its header.
pub(super) fn open_sequence_file(file: &Location) -> Result<Reader<impl Read>> {
    Reader::new(&file.to_string(), file.open()?)
}
