//! The distributed cache and the tasks' folders, as a node keeps them.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::base::printable;
use crate::codec::Codec;
use crate::fs::{Scratch, absolute};
use crate::streaming::CacheFile;

/// The job's temporary folder, which holds the cache and the tasks' folders until it is dropped.
pub struct Workspace {
    root: Scratch,
    /// Names in a task's folder, and the copies that they point to.
    links: Vec<(String, PathBuf)>,
}

impl Workspace {
    /// Copies the shipped files, so that no task can change the user's own.
    pub fn new(cache_files: &[CacheFile]) -> Result<Self> {
        let mut workspace = Self { root: Scratch::new()?, links: Vec::new() };
        for (number, cache_file) in cache_files.iter().enumerate() {
            let option = if cache_file.unpack { "-archives" } else { "-files" };
            let folder = workspace.root.path(&format!("cache/{number}"));
            let copy = localise(cache_file, &folder)
                .with_context(|| format!("{option} {}", printable(cache_file.path.as_bytes())))?;
            if workspace.links.iter().all(|(name, _)| *name != cache_file.name) {
                workspace.links.push((cache_file.name.clone(), copy));
            }
        }
        Ok(workspace)
    }

    /// Makes a task's working directory, with the cache's links and an empty `tmp`.
    pub fn task_folder(&self, attempt: &str) -> Result<TempDir> {
        let make = || -> std::io::Result<TempDir> {
            let folder = tempfile::Builder::new()
                .prefix(attempt)
                .rand_bytes(0)
                .tempdir_in(self.root.path(""))?;
            for (name, target) in &self.links {
                let link = folder.path().join(name);
                link.parent().map_or(Ok(()), fs::create_dir_all)?;
                symlink(target, link)?;
            }
            fs::create_dir_all(folder.path().join("tmp"))?;
            Ok(folder)
        };
        make().context("cannot make the task's folder; make room or set TMPDIR")
    }
}

/// Copies or unpacks one shipped file into `folder`, and returns the copy's path.
fn localise(cache_file: &CacheFile, folder: &Path) -> Result<PathBuf> {
    let source = absolute(&cache_file.path)?;
    ensure!(source.exists(), "the file does not exist");
    let copy = folder.join(source.file_name().context("give a file or a folder")?);
    fs::create_dir_all(folder)?;
    let name = cache_file.path.to_lowercase();
    let is = |suffixes: &[&str]| {
        cache_file.unpack && suffixes.iter().any(|suffix| name.ends_with(suffix))
    };
    if is(&[".zip", ".jar"]) {
        zip::ZipArchive::new(File::open(source)?)?.extract(&copy)?;
    } else if is(&[".tar.gz", ".tgz"]) {
        tar::Archive::new(Codec::Gzip.decoder(File::open(source)?)?).unpack(&copy)?;
    } else if is(&[".tar"]) {
        tar::Archive::new(File::open(source)?).unpack(&copy)?;
    } else {
        copy_all(&source, &copy)?;
    }
    protect(&copy)?;
    Ok(copy)
}

fn copy_all(source: &Path, copy: &Path) -> std::io::Result<()> {
    if !source.is_dir() {
        return fs::copy(source, copy).map(drop);
    }
    fs::create_dir(copy)?;
    fs::read_dir(source)?.try_for_each(|entry| {
        entry.and_then(|entry| copy_all(&entry.path(), &copy.join(entry.file_name())))
    })
}

/// Makes files read-only and executable. Folders stay writable, so that they can be removed.
fn protect(path: &Path) -> std::io::Result<()> {
    let kind = path.symlink_metadata()?.file_type();
    if kind.is_dir() {
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
        fs::read_dir(path)?.try_for_each(|entry| protect(&entry?.path()))?;
    } else if kind.is_file() {
        fs::set_permissions(path, Permissions::from_mode(0o500))?;
    }
    Ok(())
}
