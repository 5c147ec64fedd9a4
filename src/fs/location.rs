//! Where a file is, and how to open it.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::hadoop;
use super::unchanged::Unchanged;
use crate::base::{printable, printable_path};
use crate::codec::Codec;
use crate::format::text::BlockReader;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Stdin,
    Local(PathBuf),
    /// A URI that Hadoop's own client reads.
    Hadoop(String),
}

impl Location {
    /// In front of a path, this means Hadoop's default file system and home folder.
    pub const DEFAULT_SYSTEM: &str = "hadoop:";

    /// A path as Hadoop's own commands would take it.
    pub fn on_hadoop(path: &str) -> Self {
        match Self::parse(path) {
            Self::Local(_) if !path.starts_with("file:") => {
                Self::Hadoop(format!("{}{path}", Self::DEFAULT_SYSTEM))
            }
            location => location,
        }
    }

    /// The spelling for Hadoop's own commands.
    pub fn for_hadoop(&self) -> Result<String> {
        match self {
            Self::Hadoop(uri) => Ok(uri.strip_prefix(Self::DEFAULT_SYSTEM).unwrap_or(uri).into()),
            Self::Local(path) => Ok(format!(
                "file://{}",
                std::path::absolute(path)?
                    .to_str()
                    .with_context(|| format!("Hadoop's paths are UTF-8, and {self} is not"))?
            )),
            Self::Stdin => anyhow::bail!("Hadoop cannot read stdin; put the rows in a file"),
        }
    }

    /// A glob that matches just this file.
    pub fn as_pattern(&self) -> Self {
        self.with_path(Path::new(&super::glob::escape(&self.path().to_string_lossy())))
    }

    /// For Hadoop, to which every path is a glob. Here, one that names a file means that file.
    pub fn literally(&self) -> Self {
        if matches!(self, Self::Local(path) if path.exists()) {
            self.as_pattern()
        } else {
            self.clone()
        }
    }

    pub fn parse(path: impl AsRef<OsStr>) -> Self {
        let bytes = path.as_ref().as_bytes();
        let local = |bytes| Self::Local(OsStr::from_bytes(bytes).into());
        if let Some(path) = bytes.strip_prefix(b"file:").filter(|path| path.starts_with(b"/")) {
            return local(path.strip_prefix(b"//").unwrap_or(path));
        }
        let is_scheme = |scheme: &str| {
            scheme.len() > 1
                && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+')
        };
        match path.as_ref().to_str() {
            Some("-") => Self::Stdin,
            Some(path) if path.starts_with(Self::DEFAULT_SYSTEM) => Self::Hadoop(path.into()),
            Some(uri) if uri.split_once(":/").is_some_and(|(scheme, _)| is_scheme(scheme)) => {
                Self::Hadoop(uri.into())
            }
            _ => local(bytes),
        }
    }

    /// A URI's scheme and host. The host may be empty.
    pub fn system(&self) -> Option<(&str, &str)> {
        let Self::Hadoop(uri) = self else { return None };
        let (scheme, rest) = uri.split_once(':')?;
        Some((
            scheme,
            rest.strip_prefix("//").and_then(|rest| rest.split('/').next()).unwrap_or_default(),
        ))
    }

    /// The path without a URI's scheme and host.
    pub fn path(&self) -> &Path {
        match self {
            Self::Stdin => Path::new("-"),
            Self::Local(path) => path,
            Self::Hadoop(uri) => {
                let (scheme, host) = self.system().unwrap_or_default();
                let rest = &uri[scheme.len() + 1..];
                Path::new(
                    Some(&rest.strip_prefix("//").unwrap_or(rest)[host.len()..])
                        .filter(|path| !path.is_empty())
                        .unwrap_or("/"),
                )
            }
        }
    }

    /// Another path on the same file system.
    pub fn with_path(&self, path: &Path) -> Self {
        match self.system() {
            Some(("hadoop", _)) => {
                Self::Hadoop(format!("{}{}", Self::DEFAULT_SYSTEM, path.display()))
            }
            Some((scheme, host)) => Self::Hadoop(format!("{scheme}://{host}{}", path.display())),
            None => Self::Local(path.into()),
        }
    }

    pub fn file_name(&self) -> &[u8] {
        self.path().file_name().map_or(b"", OsStr::as_bytes)
    }

    /// Whether it can be read only once.
    pub fn is_stream(&self) -> bool {
        match self {
            Self::Stdin => true,
            Self::Local(path) => !path.is_file(),
            Self::Hadoop(_) => false,
        }
    }

    /// Whether this process has the means to read the file.
    pub fn is_reachable(&self) -> bool {
        match self {
            Self::Stdin => true,
            Self::Local(path) => path.exists(),
            Self::Hadoop(_) => hadoop::is_available(),
        }
    }

    /// A cache link such as `menu.csv.gz#menu` hides the suffix, which its target keeps.
    pub fn codec(&self) -> Option<Codec> {
        Codec::of_file(self.file_name()).or_else(|| match self {
            Self::Local(path) if path.is_symlink() => {
                Codec::of_file(path.canonicalize().ok()?.as_os_str().as_bytes())
            }
            _ => None,
        })
    }

    pub fn reader(&self, block_bytes: usize) -> Result<BlockReader> {
        Ok(BlockReader::new(&self.to_string(), self.open()?, block_bytes))
    }

    /// The file's bytes, decompressed.
    pub fn open(&self) -> Result<Box<dyn Read + Send>> {
        let open = || -> Result<Box<dyn Read + Send>> {
            let stored: Box<dyn Read + Send> = match self {
                Self::Stdin => {
                    widen_pipe(std::io::stdin());
                    Box::new(Unchanged::new(std::io::stdin().as_fd().try_clone_to_owned()?.into())?)
                }
                Self::Local(path) => Box::new(Unchanged::new(File::open(path)?)?),
                Self::Hadoop(uri) => Box::new(hadoop::open(uri)?),
            };
            Ok(match self.codec() {
                Some(codec) => codec.decoder(stored)?,
                None => stored,
            })
        };
        open().with_context(|| format!("cannot open {self}"))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("stdin"),
            Self::Local(path) => f.write_str(&printable_path(path)),
            Self::Hadoop(uri) => {
                f.write_str(&printable(uri.trim_start_matches(Self::DEFAULT_SYSTEM).as_bytes()))
            }
        }
    }
}

/// The default 64 KiB is less than a block, so that each end would wait for the other.
pub fn widen_pipe(stream: impl AsFd) {
    // Fails for anything but a pipe, and past the user's allowance; neither does harm.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(stream, 1 << 20);
}
