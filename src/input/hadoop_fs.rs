//! Reads Hadoop's file systems through Hadoop's own client.

use std::collections::BTreeSet;
use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result};

use super::{Location, MANIFEST};
use crate::text::ordered::lock;
use crate::text::printable;

/// A task has Java and Hadoop's class path, but may lack the `hadoop` command.
fn client() -> Option<Command> {
    let in_container = env::var_os("CONTAINER_ID").is_some();
    let path = env::var_os("PATH").unwrap_or_default();
    let hadoop =
        env::split_paths(&path).map(|folder| folder.join("hadoop")).find(|file| file.is_file());
    let java = env::var_os("CLASSPATH").and(env::var_os("JAVA_HOME"));
    match (hadoop, java) {
        (hadoop, Some(home)) if in_container || hadoop.is_none() => {
            let mut command = Command::new(Path::new(&home).join("bin/java"));
            // A small, quick JVM: it shares the task's container.
            command.args([
                "-Xmx96m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
            ]);
            command.arg("org.apache.hadoop.fs.FsShell");
            Some(command)
        }
        (hadoop, _) => {
            let mut command = Command::new(hadoop?);
            // The call is over before the JVM's slower compiler would pay off.
            let options = env::var("HADOOP_CLIENT_OPTS").unwrap_or_default();
            command
                .env("HADOOP_CLIENT_OPTS", format!("-XX:TieredStopAtLevel=1 {options}"))
                .arg("fs");
            Some(command)
        }
    }
}

pub fn is_available() -> bool {
    client().is_some()
}

/// The output of a running client. Reading to its end fails if the client did.
pub struct Output {
    child: Child,
    complaints: File,
}

fn start(arguments: &[&str], stdin: Stdio) -> Result<Output> {
    let mut command = client().context(
        "there is no Hadoop client: put `hadoop` on PATH, or set JAVA_HOME and CLASSPATH",
    )?;
    let complaints = tempfile::tempfile().context("cannot make a temporary file; set TMPDIR")?;
    command
        .args(
            arguments
                .iter()
                .map(|word| word.strip_prefix(Location::DEFAULT_SYSTEM).unwrap_or(word)),
        )
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(complaints.try_clone()?);
    let child = command.spawn().context("cannot start Hadoop's client")?;
    child.stdout.iter().for_each(super::widen_pipe);
    Ok(Output { child, complaints })
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.child.stdout.as_mut().expect("piped").read(buffer)?;
        if read == 0
            && !buffer.is_empty()
            && let status = self.child.wait()?
            && !status.success()
        {
            let mut said = Vec::new();
            self.complaints.rewind()?;
            self.complaints.read_to_end(&mut said)?;
            let last =
                said.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            return Err(io::Error::other(format!(
                "Hadoop's client failed ({status}): {}",
                printable(last)
            )));
        }
        Ok(read)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn cat(uri: &str) -> Result<Output> {
    cat_matching(&super::glob::escape(uri))
}

pub fn cat_matching(pattern: &str) -> Result<Output> {
    start(&["-cat", pattern], Stdio::null())
}

/// The names in a folder, hidden ones too, or a file's own. `None` if there is no such path.
pub fn names_in(path: &str) -> Result<Option<Vec<String>>> {
    match run(&["-ls", "-C", path]) {
        Ok(paths) => Ok(Some(
            paths.lines().filter_map(|path| Some(path.rsplit('/').next()?.into())).collect(),
        )),
        Err(error) if error.to_string().contains("No such file") => Ok(None),
        Err(error) => Err(error),
    }
}

/// Runs one of the client's commands, and returns what it printed.
pub fn run(arguments: &[&str]) -> Result<String> {
    Ok(io::read_to_string(start(arguments, Stdio::null())?)?)
}

/// Writes a new file in a folder that exists.
pub fn put(uri: &str, content: &str) -> Result<()> {
    let mut output = start(&["-put", "-", uri], Stdio::piped())?;
    // If the client has failed, its own message says more than the broken pipe.
    let _ = output.child.stdin.take().expect("piped").write_all(content.as_bytes());
    Ok(io::read_to_string(output).map(drop)?)
}

/// The manifests that a listing has shown. Asking for one that is not there would cost a JVM.
static LISTED: Mutex<BTreeSet<Location>> = Mutex::new(BTreeSet::new());

pub(super) fn has_listed(manifest: &Location) -> bool {
    lock(&LISTED).contains(manifest)
}

pub struct Entry {
    pub location: Location,
    pub is_folder: bool,
    pub size: u64,
    /// The digits of its date and time, to the minute.
    pub modified: u64,
}

/// What `-ls` shows for `patterns`: matching files, and the content of matching folders.
pub fn ls(patterns: &[&str], recursive: bool) -> Result<Vec<Entry>> {
    let options: &[&str] = if recursive { &["-ls", "-R"] } else { &["-ls"] };
    let entries: Vec<_> =
        run(&[options, patterns].concat())?.lines().filter_map(parse_entry).collect();
    lock(&LISTED).extend(
        entries
            .iter()
            .map(|entry| entry.location.clone())
            .filter(|file| file.file_name() == MANIFEST.as_bytes()),
    );
    Ok(entries)
}

/// Reads `PERMISSIONS COPIES OWNER GROUP SIZE DATE TIME PATH`. Owner and group may be empty
/// or hold spaces, so the date and time anchor the rest.
fn parse_entry(line: &str) -> Option<Entry> {
    const STAMP: &[u8] = b" 0000-00-00 00:00 ";
    let is_stamp = |window: &[u8]| {
        window
            .iter()
            .zip(STAMP)
            .all(|(byte, shape)| byte == shape || (*shape == b'0' && byte.is_ascii_digit()))
    };
    let stamp = line.as_bytes().windows(STAMP.len()).position(is_stamp)?;
    Some(Entry {
        location: Location::on_hadoop(&line[stamp + STAMP.len()..]),
        is_folder: line.starts_with('d'),
        size: line[..stamp].rsplit(' ').next()?.parse().ok()?,
        modified: line[stamp..][..STAMP.len()].replace([' ', '-', ':'], "").parse().ok()?,
    })
}
