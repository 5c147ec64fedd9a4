//! A local file or folder that appears under its name only once it is complete.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::local::LocalFs;
use super::location::Location;
use super::scratch::Scratch;
use super::system::FileSystem;
use crate::base::printable_path;

/// An unfinished output. Dropping it leaves nothing behind.
pub struct Staging {
    staged: Location,
    destination: Location,
    _scratch: Scratch,
}

impl Staging {
    /// Starts a folder. Fails if `destination` exists.
    pub fn new(destination: &Path) -> Result<Self> {
        let destination = std::path::absolute(destination)?;
        Self::require_free(&destination)?;
        Ok(Self::make(destination, |path| fs::create_dir(path))?.0)
    }

    /// Starts a file. `destination` may exist.
    pub fn file(destination: PathBuf) -> Result<(Self, File)> {
        Self::make(destination, |path| File::create_new(path))
    }

    fn make<T>(destination: PathBuf, create: fn(&Path) -> io::Result<T>) -> Result<(Self, T)> {
        let destination = Location::Local(destination);
        let scratch = Scratch::beside(&destination)?;
        let staged = scratch.join("unfinished");
        let created =
            create(staged.path()).with_context(|| format!("cannot write {destination}"))?;
        Ok((Self { staged, destination, _scratch: scratch }, created))
    }

    /// Fails, in Hadoop's words, if `destination` exists.
    pub fn require_free(destination: &Path) -> Result<()> {
        ensure!(
            destination.symlink_metadata().is_err(),
            "Output directory {} already exists. Remove it, or name another.",
            printable_path(destination)
        );
        Ok(())
    }

    /// Where to write meanwhile.
    pub fn path(&self) -> &Path {
        self.staged.path()
    }

    /// The name that it will have.
    pub fn destination(&self) -> &Path {
        self.destination.path()
    }

    /// Gives it its name, in place of whatever has that.
    pub fn replace(self) -> Result<()> {
        LocalFs.publish(&self.staged, &self.destination, true)
    }

    /// Gives it its name. Fails if something has taken that meanwhile.
    pub fn commit(self) -> Result<()> {
        LocalFs.publish(&self.staged, &self.destination, false)
    }
}
