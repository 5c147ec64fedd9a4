//! Paths as Hadoop's settings spell them, compared without a look at the file system.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail};

use super::glob::matches_glob;
use super::location::Location;

/// Splits one of Hadoop's lists of paths. Commas separate them, except inside a glob's braces.
pub fn split_paths(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth == 0
    };
    list.split(separates).filter(|path| !path.is_empty()).collect()
}

/// Makes a local path or `file:` URI absolute as Hadoop does, without following links.
pub fn absolute(path: &str) -> Result<PathBuf> {
    match Location::parse(path) {
        remote @ Location::Hadoop(_) => {
            bail!("{remote} is not a local path, and only those are supported")
        }
        local => Ok(normalise(&std::path::absolute(local.path())?)),
    }
}

/// `path` without `.` and `..`.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

impl Location {
    /// Whether `file` is this path or lies below it, by whole names. This path may be a glob.
    ///
    /// Hosts are compared only where both have one, and a path without a scheme fits any
    /// file system. A relative path, which no working directory has resolved, fits at any depth.
    pub fn covers(&self, file: &Location) -> bool {
        let same_system = match (self.system(), file.system()) {
            (Some((scheme, host)), Some((other_scheme, other_host))) => {
                let name = |host: &str| host.split(':').next().map(str::to_ascii_lowercase);
                scheme == other_scheme
                    && (host.is_empty() || other_host.is_empty() || name(host) == name(other_host))
            }
            (own, _) => own.is_none(),
        };
        let pattern = self.path().to_string_lossy();
        let fits = |folder: &Path| {
            folder == self.path() || matches_glob(&pattern, self.path().is_relative(), folder)
        };
        same_system && file.path().ancestors().any(fits)
    }
}
