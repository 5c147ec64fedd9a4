//! Reads Hadoop's file systems through Hadoop's own client.

mod session;

use std::io::{self, BufRead, Cursor, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use super::location::Location;
use session::request;
pub use session::{QUICK_START, is_available};

fn for_client(word: &str) -> &str {
    word.strip_prefix(Location::DEFAULT_SYSTEM).unwrap_or(word)
}

/// An open file.
pub struct Stream {
    id: String,
    chunk: Cursor<Vec<u8>>,
}

/// `uri` is no glob.
pub fn open(uri: &str) -> Result<Stream> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let id = NEXT.fetch_add(1, Relaxed).to_string();
    request(&["open", &id, for_client(uri)], &mut Vec::new())?;
    Ok(Stream { id, chunk: Cursor::default() })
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

/// Runs one command of `hadoop fs`, and returns what it printed.
pub fn run(arguments: &[&str]) -> Result<String> {
    run_on("", arguments)
}

fn run_on(stdin: &str, arguments: &[&str]) -> Result<String> {
    let words = ["fs", stdin].into_iter().chain(arguments.iter().map(|word| for_client(word)));
    let mut printed = Vec::new();
    request(&words.collect::<Vec<_>>(), &mut printed)?;
    Ok(String::from_utf8(printed)?)
}

/// Writes a new file in a folder that exists.
pub fn put(uri: &str, content: &str) -> Result<()> {
    run_on(content, &["-put", "-", uri]).map(drop)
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
    Ok(run(&[options, patterns].concat())?.lines().filter_map(parse_entry).collect())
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
