//! A local result: a file or a folder of parts, which gets its name only once it is whole.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::printable_path;
use crate::fs::Staging;
use crate::source::{MANIFEST, Manifest};
use crate::streaming::{SUCCESS, part_name};

pub struct Output {
    staging: Staging,
    /// `None` for a file.
    parts: Option<usize>,
    /// The file at hand, with the number of its part.
    open: Option<(usize, File)>,
}

/// Fails unless `path` is free, or may be replaced.
pub fn check_replaceable(path: &Path, as_folder: bool, overwrite: bool) -> Result<()> {
    let name = printable_path(path);
    if path.symlink_metadata().is_ok() {
        ensure!(
            path.is_file() || path.is_dir(),
            "{name} is neither a file nor a folder. Leave out --output, and redirect stdout to it."
        );
        require_overwrite(&name, overwrite)?;
        ensure!(
            path.is_dir() == as_folder,
            "{name} is {}; remove it yourself",
            if as_folder {
                "a file, and the output is a folder"
            } else {
                "a folder, and the output is a file"
            }
        );
        if as_folder {
            let names =
                fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().display().to_string()));
            require_result(&name, &names.collect::<Result<Vec<_>>>()?)?;
        }
    }
    Ok(())
}

pub fn require_overwrite(existing: &str, overwrite: bool) -> Result<()> {
    ensure!(
        overwrite,
        "{existing} already exists. Give --overwrite to replace it, or name another --output."
    );
    Ok(())
}

/// Fails for a folder with these `names` in it, unless it is empty or a job has made it.
pub fn require_result(folder: &str, names: &[String]) -> Result<()> {
    ensure!(
        names.is_empty() || names.iter().any(|name| name == MANIFEST || name == SUCCESS),
        "{folder} is not the output of a job, so --overwrite does not replace it"
    );
    Ok(())
}

impl Output {
    /// With `parts`, a folder of that many.
    pub fn new(path: &Path, parts: Option<usize>) -> Result<Self> {
        // A link's target is replaced, as a shell's `>` would.
        let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        Ok(match parts {
            Some(_) => Self { staging: Staging::folder(destination)?, parts, open: None },
            None => {
                let (staging, file) = Staging::file(destination)?;
                Self { staging, parts, open: Some((0, file)) }
            }
        })
    }

    pub fn path(&self) -> &Path {
        self.staging.path()
    }

    fn part_path(&self, part: usize) -> PathBuf {
        self.path().join(part_name(part))
    }

    /// Parts are written in the order of their numbers. A file takes them all.
    pub fn write(&mut self, part: usize, bytes: &[u8]) -> Result<()> {
        let written = match &mut self.open {
            Some((number, file)) if self.parts.is_none() || *number == part => {
                file.write_all(bytes)
            }
            _ => File::create_new(self.part_path(part))
                .and_then(|file| self.open.insert((part, file)).1.write_all(bytes)),
        };
        written.context("cannot write the output; make room or write it elsewhere")
    }

    pub fn commit(self, manifest: &Manifest, overwrite: bool) -> Result<()> {
        let finish = |parts: usize| {
            for part in 0..parts {
                File::options().create(true).append(true).open(self.part_path(part))?;
            }
            fs::write(self.path().join(MANIFEST), manifest.to_json())?;
            fs::write(self.path().join(SUCCESS), "")
        };
        self.parts
            .map_or(Ok(()), finish)
            .context("cannot finish the output; make room or write it elsewhere")?;
        if !overwrite {
            return self.staging.commit();
        }
        // Something else may have taken the name during the run.
        check_replaceable(self.staging.destination(), self.parts.is_some(), overwrite)?;
        self.staging.replace()
    }
}
