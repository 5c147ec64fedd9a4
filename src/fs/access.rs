//! Finds a location's file system, and reads its files.

use std::io::{Cursor, Read};

use anyhow::{Context, Result};

use super::hadoop;
use super::hadoop::HadoopFs;
use super::local::LocalFs;
use super::location::Location;
use super::system::{Entry, FileSystem};

impl Location {
    /// The file system that holds this.
    pub fn file_system(&self) -> &'static dyn FileSystem {
        if matches!(self, Self::Hadoop(_)) { &HadoopFs } else { &LocalFs }
    }

    /// What this names, if it exists.
    pub fn status(&self) -> Result<Option<Entry>> {
        self.file_system().status(self)
    }

    /// The entries of this folder whose names pass `keep`, in the order of their names.
    pub fn children(&self, keep: impl Fn(&[u8]) -> bool) -> Result<Vec<Entry>> {
        let mut children = self.file_system().children(self, &keep)?;
        children.sort();
        Ok(children)
    }

    /// Whether this process has the means to read the file.
    pub fn is_reachable(&self) -> bool {
        match self {
            Self::Stdin => true,
            Self::Local(path) => path.exists(),
            Self::Hadoop(_) => hadoop::is_available(),
        }
    }

    /// The file's bytes, decompressed. A file of no bytes is empty, whatever its suffix.
    pub fn open(&self) -> Result<Box<dyn Read + Send>> {
        let open = || -> Result<Box<dyn Read + Send>> {
            let mut stored = self.file_system().open(self)?;
            let Some(codec) = self.codec() else { return Ok(stored) };
            let mut first = Vec::new();
            if stored.by_ref().take(1).read_to_end(&mut first)? == 0 {
                return Ok(Box::new(std::io::empty()));
            }
            Ok(codec.decoder(Cursor::new(first).chain(stored))?)
        };
        open().with_context(|| format!("cannot open {self}"))
    }

    /// An absolute spelling without links or `..`. `None` if there is no such path, as for a pipe.
    pub fn resolve(&self) -> Result<Option<Self>> {
        self.file_system().resolve(self)
    }

    /// Whether the two are the same, or one lies below the other.
    ///
    /// One cluster answers to several hosts and schemes, so those are not enough to tell two paths
    /// apart. Two file systems count as one if both have the same entry under the shorter path.
    pub fn overlaps(&self, other: &Self) -> Result<bool> {
        let Some((one, other)) = self.resolve()?.zip(other.resolve()?) else { return Ok(false) };
        let (outer, inner) =
            if other.path().starts_with(one.path()) { (one, other) } else { (other, one) };
        let twin = inner.with_path(outer.path());
        let state = |path: &Self| anyhow::Ok(path.status()?.map(|entry| (entry.kind, entry.stamp)));
        Ok(inner.path().starts_with(outer.path())
            && (twin == outer || state(&twin)? == state(&outer)?))
    }
}
