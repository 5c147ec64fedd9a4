//! The file system calls, as requests to `FsSession.java`.

use std::io::{self, BufRead, Cursor, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result};

use super::session::request;
use crate::base::uninterrupted;
use crate::fs::local::LocalFs;
use crate::fs::location::Location;
use crate::fs::system::{Entry, EntryKind, FileSystem, NameTaken};

/// Any file system that Hadoop's client can reach.
pub struct HadoopFs;

/// Makes a call whose arguments are paths, and returns its answer.
fn call(name: &str, paths: &[&Location]) -> Result<String> {
    let paths = paths.iter().map(|path| path.for_hadoop()).collect::<Result<Vec<_>>>()?;
    let words: Vec<_> = [name].into_iter().chain(paths.iter().map(String::as_str)).collect();
    let mut answer = Vec::new();
    request(&words, &mut answer)?;
    Ok(String::from_utf8(answer)?)
}

/// Makes a call that answers with `KIND SIZE TIME NAME` and a NUL for each entry.
fn entries(name: &str, path: &Location, locate: impl Fn(&str) -> Location) -> Result<Vec<Entry>> {
    let parse = |record: &str| {
        let mut parts = record.splitn(4, ' ');
        Some(Entry {
            kind: if parts.next()? == "d" { EntryKind::Folder } else { EntryKind::File },
            size: parts.next()?.parse().ok()?,
            stamp: parts.next()?.parse::<i64>().ok()? as u64,
            location: locate(parts.next()?),
        })
    };
    let answer = call(name, &[path]).with_context(|| format!("cannot read {path}"))?;
    let entries: Option<_> = answer.split_terminator('\0').map(parse).collect();
    entries.with_context(|| format!("Hadoop's client gave no listing of {path}"))
}

impl FileSystem for HadoopFs {
    fn status(&self, path: &Location) -> Result<Option<Entry>> {
        Ok(entries("status", path, |_| path.clone())?.pop())
    }

    fn children(&self, folder: &Location, keep: &dyn Fn(&[u8]) -> bool) -> Result<Vec<Entry>> {
        let mut children = entries("list", folder, |name| folder.join(name))?;
        children.retain(|child| keep(child.location.file_name()));
        Ok(children)
    }

    fn resolve(&self, path: &Location) -> Result<Option<Location>> {
        let uri = call("resolve", &[path]).with_context(|| format!("cannot read {path}"))?;
        match Location::parse(uri) {
            // The default file system is this machine's, and Hadoop has not followed its links.
            local @ Location::Local(_) => LocalFs.resolve(&local),
            remote => Ok(Some(remote)),
        }
    }

    fn open(&self, file: &Location) -> Result<Box<dyn Read + Send>> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Relaxed).to_string();
        request(&["open", &file.for_hadoop()?, &id], &mut Vec::new())?;
        Ok(Box::new(Stream { id, chunk: Cursor::default() }))
    }

    fn create(&self, file: &Location, content: &str) -> Result<()> {
        request(&["create", &file.for_hadoop()?, content], &mut Vec::new())
    }

    fn remove_folder(&self, folder: &Location) -> Result<()> {
        call("delete", &[folder]).map(drop)
    }

    /// The first job that writes there makes the folder.
    fn work_folder(&self, destination: &Location) -> Result<Location> {
        let random = ahash::RandomState::new().hash_one(std::process::id());
        Ok(destination.parent().join(format!("_mrjoin-incomplete-{random:016x}")))
    }

    /// Hadoop cannot exchange two folders, so an old output is first moved aside.
    fn publish(&self, staged: &Location, destination: &Location, replace: bool) -> Result<()> {
        let rename = |from: &Location, to: &Location| call("rename", &[from, to]).map(drop);
        let unmade = || format!("cannot make {destination}");
        if self.status(destination)?.is_none() {
            return uninterrupted(|| rename(staged, destination)).with_context(unmade);
        }
        anyhow::ensure!(replace, NameTaken(destination.clone()));
        // This is not inside the work folder, which is removed after any failure.
        let aside = self.work_folder(destination)?;
        let aside = aside.with_path(&aside.path().with_extension("old"));
        let kept = || format!("look for the old output in {aside}");
        uninterrupted(|| {
            rename(destination, &aside).with_context(kept)?;
            if let Err(error) = rename(staged, destination) {
                return rename(&aside, destination).with_context(kept).and(Err(error));
            }
            let _ = self.remove_folder(&aside);
            Ok(())
        })
        .with_context(unmade)
    }
}

/// A file that is open in the JVM.
struct Stream {
    id: String,
    chunk: Cursor<Vec<u8>>,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.fill_buf()?.is_empty() {
            let mut chunk = std::mem::take(&mut self.chunk).into_inner();
            request(&["read", &self.id], &mut chunk).map_err(io::Error::other)?;
            self.chunk = Cursor::new(chunk);
        }
        self.chunk.read(buffer)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = request(&["close", &self.id], &mut Vec::new());
    }
}
