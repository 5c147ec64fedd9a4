//! Detects files that change while they are read. A truncated file would otherwise just seem
//! shorter.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::base::printable_path;

/// The message about a file that has changed.
pub const CHANGED: &str =
    "the file was changed while it was being read; run again once it is complete";

/// A number that changes when a file is written or replaced.
pub fn stamp_of(metadata: &Metadata) -> u64 {
    let nanoseconds =
        metadata.mtime().wrapping_mul(1_000_000_000).wrapping_add(metadata.mtime_nsec());
    (nanoseconds as u64) ^ metadata.ino().rotate_left(32)
}

/// A file's size and stamp. It is `None` for what has no size to go by, such as a pipe.
type State = Option<(u64, u64)>;

fn state(metadata: &Metadata) -> State {
    (metadata.is_file() && metadata.len() > 0).then(|| (metadata.len(), stamp_of(metadata)))
}

/// A reader of a file that fails at the end if the file has changed since it was opened.
pub struct Unchanged {
    file: File,
    state: State,
}

impl Unchanged {
    /// Notes the file's state. Fails if stdout is redirected to the same file.
    pub fn new(file: File) -> io::Result<Self> {
        let own = file.metadata()?;
        let is_own =
            |stdout: rustix::fs::Stat| (stdout.st_dev, stdout.st_ino) == (own.dev(), own.ino());
        if own.is_file() && rustix::fs::fstat(io::stdout()).is_ok_and(is_own) {
            return Err(io::Error::other(
                "stdout goes to this input, and a shell's > empties it before the command starts. \
                 Write to another file.",
            ));
        }
        Ok(Self { state: state(&own), file })
    }
}

impl Read for Unchanged {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(buffer)?;
        if read == 0 && self.state.is_some() && state(&self.file.metadata()?) != self.state {
            return Err(io::Error::other(CHANGED));
        }
        Ok(read)
    }
}

/// The state of some files at one time. It guards files that are opened many times, or read in
/// pieces.
pub struct Snapshot(Vec<(PathBuf, State)>);

impl Snapshot {
    /// Notes the current state of the files at `paths`.
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (path.clone(), Self::state_at(&path))).collect())
    }

    fn state_at(path: &Path) -> State {
        state(&path.metadata().ok()?)
    }

    /// Fails if any file has been written, replaced or removed since.
    pub fn require_unchanged(&self) -> Result<()> {
        match self.0.iter().find(|(path, state)| Self::state_at(path) != *state) {
            Some((path, _)) => bail!("{}: {CHANGED}", printable_path(path)),
            None => Ok(()),
        }
    }
}
