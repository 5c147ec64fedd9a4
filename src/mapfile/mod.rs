//! What the `mapfile` command does.

mod build;
mod inspect;
mod pack;
mod query;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::printable_path;
use crate::format::seqfile::{
    Compression, DATA, Header, INDEX, Kinds, MapWriter, Reader, Writable,
};
use crate::fs::{Location, Staging};
use crate::source::{TableFiles, local_map_folders};
pub use build::{Text, build};
pub use inspect::{cat, fix, info};
pub use pack::{pack, unpack};
pub use query::{Closest, Searcher};

/// How a new MapFile is stored.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub compression: Compression,
    pub index_interval: u64,
    pub block_bytes: Option<usize>,
}

impl Storage {
    /// Makes the MapFile that `fill` writes, whole or not at all.
    fn write(
        self,
        staging: Staging,
        header: Header,
        fill: impl FnOnce(&mut MapWriter) -> Result<()>,
    ) -> Result<()> {
        let write = || {
            let mut writer = MapWriter::create(staging.path(), header, self.index_interval)?;
            writer.data.block_bytes = self.block_bytes.unwrap_or(writer.data.block_bytes);
            fill(&mut writer)?;
            writer.finish()
        };
        write()
            .with_context(|| format!("cannot write {}", printable_path(staging.destination())))?;
        staging.commit()
    }
}

/// How records are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// As `hadoop fs -text` prints them.
    #[default]
    Text,
    /// With a BytesWritable as its own bytes.
    Raw,
    /// The values' bytes and nothing else.
    Values,
}

impl Style {
    #[inline]
    fn print(
        self,
        [key_kind, value_kind]: Kinds,
        key: &[u8],
        value: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let display = if self == Self::Text { Writable::display } else { Writable::display_raw };
        if self == Self::Values {
            return if value_kind == Writable::Other { Writable::Text } else { value_kind }
                .display_raw(value, out);
        }
        display(key_kind, key, out)?;
        out.push(b'\t');
        display(value_kind, value, out)?;
        out.push(b'\n');
        Ok(())
    }
}

/// Takes printed bytes.
pub type Print<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

/// Hands `pending` on once it is worth a write.
#[inline]
fn relieve(pending: &mut Vec<u8>, print: &mut Print) -> Result<()> {
    if pending.len() >= 128 << 10 {
        print(pending)?;
        pending.clear();
    }
    Ok(())
}

fn require_map_folders(path: &Path) -> Result<Vec<PathBuf>> {
    local_map_folders(path)?.with_context(|| {
        format!("{} is not a MapFile on this machine: a folder with a SequenceFile called `data`, or a folder of those", printable_path(path))
    })
}

/// Data that is cut between two records reads as whole. Only its index can show the loss.
fn check_not_cut(path: &Path) -> Result<()> {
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
fn sequence_files(path: &Path) -> Result<Vec<Location>> {
    Ok(TableFiles::list(&Location::parse(path), false)?.locations())
}
