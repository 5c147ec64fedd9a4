//! A file or folder that appears under its name only once it is complete.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

use super::scratch::Scratch;
use crate::base::{printable_path, uninterrupted};

/// Until it is committed, it lies in a private folder whose name starts with a dot. So readers
/// pass over what a killed process leaves behind.
pub struct Staging {
    path: PathBuf,
    destination: PathBuf,
    _shell: Scratch,
}

impl Staging {
    /// A folder. Fails if `destination` exists.
    pub fn new(destination: &Path) -> Result<Self> {
        let destination = std::path::absolute(destination)?;
        Self::require_free(&destination)?;
        Self::folder(destination)
    }

    /// `destination` is absolute, and may exist.
    pub fn folder(destination: PathBuf) -> Result<Self> {
        Ok(Self::make(destination, |path| fs::create_dir(path))?.0)
    }

    /// Likewise.
    pub fn file(destination: PathBuf) -> Result<(Self, File)> {
        Self::make(destination, |path| File::create_new(path))
    }

    fn make<T>(destination: PathBuf, create: fn(&Path) -> io::Result<T>) -> Result<(Self, T)> {
        // Missing parents are made last, so that a failure leaves none.
        let parent = destination.ancestors().skip(1).find(|folder| folder.exists());
        let parent = parent.context("the output cannot be the root folder")?;
        let unwritable = || format!("cannot write in {}", printable_path(parent));
        let shell = Scratch::within(parent, ".incomplete-").with_context(unwritable)?;
        let path = shell.path("unfinished");
        let created = create(&path).with_context(unwritable)?;
        Ok((Self { path, destination, _shell: shell }, created))
    }

    pub fn require_free(destination: &Path) -> Result<()> {
        ensure!(
            destination.symlink_metadata().is_err(),
            "Output directory {} already exists. Remove it, or name another.",
            printable_path(destination)
        );
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn destination(&self) -> &Path {
        &self.destination
    }

    /// Takes the place and the permissions of what has the name, in one step.
    pub fn replace(self) -> Result<()> {
        let Ok(old) = self.destination.metadata() else { return self.commit() };
        let replace = || {
            fs::set_permissions(&self.path, old.permissions())?;
            let flags = if old.is_dir() { RenameFlags::EXCHANGE } else { RenameFlags::empty() };
            Ok::<_, io::Error>(self.rename(flags)?)
        };
        uninterrupted(replace).with_context(|| {
            format!(
                "cannot replace {} in one step; remove it first",
                printable_path(&self.destination)
            )
        })
    }

    /// Fails if something has taken the name meanwhile.
    pub fn commit(self) -> Result<()> {
        let commit = || {
            self.destination.parent().map_or(Ok(()), fs::create_dir_all)?;
            match self.rename(RenameFlags::NOREPLACE) {
                // Some network file systems lack the flag. A link replaces nothing, and a plain
                // rename of a folder only an empty one.
                Err(Errno::INVAL) if self.path.is_file() => {
                    fs::hard_link(&self.path, &self.destination)
                }
                Err(Errno::INVAL) => fs::rename(&self.path, &self.destination),
                result => Ok(result?),
            }
        };
        let name = printable_path(&self.destination);
        uninterrupted(commit).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => anyhow!(
                "cannot make {name}: it exists by now, perhaps from another run, and stays as it \
                 is. Name another output."
            ),
            _ => anyhow!("cannot make {name}: {error}"),
        })
    }

    fn rename(&self, flags: RenameFlags) -> rustix::io::Result<()> {
        renameat_with(CWD, &self.path, CWD, &self.destination, flags)
    }
}
