//! The storage options of a new MapFile, and the atomic write that applies them.

use anyhow::{Context, Result};

use crate::base::printable_path;
use crate::format::seqfile::{Compression, Header, MapWriter};
use crate::fs::Staging;

/// How a new MapFile is stored.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    /// The compression of the data file.
    pub compression: Compression,
    /// The number of records from one index entry to the next.
    pub index_interval: u64,
    /// The uncompressed size of a block, if not the writer's default.
    pub block_bytes: Option<usize>,
}

impl Storage {
    /// Makes a MapFile of the records that `fill` appends. It appears whole or not at all.
    pub(super) fn write(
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
