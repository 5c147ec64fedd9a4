//! A temporary folder that only its user can enter.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::Cleanup;

/// Removed when it is dropped, or when a signal ends the process.
pub struct Scratch {
    folder: PathBuf,
    _cleanup: Cleanup,
}

impl Scratch {
    /// In `TMPDIR`.
    pub fn new() -> Result<Self> {
        Self::within(&std::env::temp_dir(), "mrjoin-")
            .context("cannot make a temporary folder; set TMPDIR")
    }

    pub(super) fn within(parent: &Path, prefix: &str) -> std::io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix(prefix).permissions(private).tempdir_in(parent)?.keep();
        let doomed = folder.clone();
        Ok(Self { folder, _cleanup: Cleanup::new(move || drop(fs::remove_dir_all(doomed))) })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}
