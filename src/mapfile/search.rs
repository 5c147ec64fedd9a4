//! Searches a MapFile for keys, for their closest neighbours and for ranges.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::files::require_map_folders;
use super::print::{Output, Style, flush_if_full};
use crate::base::{Piece, excerpt};
use crate::format::seqfile::{LookupResults, MapFile};
use crate::format::text::BOM;
use crate::sort::Probes;
use crate::streaming::Lines;

const BATCH_KEYS: usize = 500_000;
const BATCH_BYTES: usize = 16 << 20;

/// Which neighbour is taken in place of a key that is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closest {
    /// The greatest key below it.
    Before,
    /// The least key above it.
    After,
}

/// Looks keys up in a MapFile and prints their records.
///
/// It collects the keys in batches and searches each batch in key order, but prints in the order of
/// the requests.
pub struct Searcher {
    map: MapFile,
    style: Style,
    closest: Option<Closest>,
    probes: Probes,
    results: LookupResults,
    /// The number of requests that have found nothing.
    pub absent: u64,
}

impl Searcher {
    /// Opens a MapFile, or a job's folder of them. It loads one in `index_every` index entries, and
    /// uses `memory` bytes for the index and decompressed blocks.
    pub fn open(
        path: &Path,
        index_every: usize,
        memory: usize,
        style: Style,
        closest: Option<Closest>,
    ) -> Result<Self> {
        let map = MapFile::open(&require_map_folders(path)?, index_every, memory)?;
        Ok(Self {
            map,
            style,
            closest,
            probes: Probes::default(),
            results: LookupResults::default(),
            absent: 0,
        })
    }

    fn parse<'a>(&self, text: &'a [u8], scratch: &'a mut [u8; 8]) -> Result<&'a [u8]> {
        let kind = self.map.header.kinds[0];
        kind.parse(text, scratch).with_context(|| {
            format!("{} is no {}, as this MapFile's keys are", excerpt(text), kind.name())
        })
    }

    /// Requests a key. Its records are printed in turn, at the latest by [`Searcher::flush`].
    pub fn request(&mut self, text: &[u8], print: &mut Output) -> Result<()> {
        let mut scratch = [0; 8];
        let key = self.parse(text, &mut scratch)?;
        match self.closest {
            Some(side) => self.probes.push(self.closest_key(key, side)?.as_deref()),
            None => self.probes.push(Some(key)),
        }
        if self.probes.requests() >= BATCH_KEYS || self.probes.bytes() >= BATCH_BYTES {
            self.flush(print)
        } else {
            Ok(())
        }
    }

    /// Requests each line of `input` that is not empty.
    pub fn request_lines(&mut self, input: impl Read, print: &mut Output) -> Result<()> {
        let (mut lines, mut number) = (Lines::new(input, None), 0);
        while let Some((line, _)) = lines.next_line()? {
            number += 1;
            let line = line.strip_prefix(BOM).filter(|_| number == 1).unwrap_or(line);
            if !line.is_empty() {
                self.parse(line, &mut [0; 8]).with_context(|| format!("stdin, line {number}"))?;
                self.request(line, print)?;
            }
        }
        Ok(())
    }

    fn closest_key(&self, key: &[u8], side: Closest) -> Result<Option<Vec<u8>>> {
        let in_each_part = self.map.searches().map(|search| match (search?, side) {
            (mut search, Closest::Before) => search.key_up_to(key),
            (mut search, Closest::After) => {
                Ok(search.seek(key)?.then(|| search.reader.key().to_vec()))
            }
        });
        let keys = in_each_part.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        Ok(if side == Closest::Before { keys.max() } else { keys.min() })
    }

    /// Looks up the pending requests and prints their records. It must be called after the last
    /// request.
    pub fn flush(&mut self, print: &mut Output) -> Result<()> {
        let Self { map, style, probes, results, .. } = self;
        probes.seal();
        let mut text = Vec::new();
        map.find_all(probes.keys(), |probe, key, value| {
            text.clear();
            style.print(map.header.kinds, key, value, &mut text)?;
            results.push(probe, Piece::new(&text))
        })?;
        results.seal(probes.keys().len());
        text.clear();
        for request in 0..probes.requests() {
            match probes.position(request).filter(|&probe| results.has(probe)) {
                None => self.absent += 1,
                Some(probe) => results.for_each(probe, |record| {
                    text.extend_from_slice(record.bytes());
                    flush_if_full(&mut text, print)
                })?,
            }
        }
        probes.clear();
        results.clear();
        print(&text)
    }

    /// Prints the records from `from` to `to`, both included, in the order of their keys.
    pub fn range(&self, from: Option<&[u8]>, to: Option<&[u8]>, print: &mut Output) -> Result<()> {
        let parse = |text: Option<&[u8]>| {
            text.map(|text| self.parse(text, &mut [0; 8]).map(Vec::from)).transpose()
        };
        let (from, to) = (parse(from)?.unwrap_or_default(), parse(to)?);
        // All parts are open at once, so the limit on open files is raised as far as it goes.
        let limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
        let mut searches = Vec::new();
        for search in self.map.searches() {
            let mut search = search?;
            if search.seek(&from)? {
                searches.push(search);
            }
        }
        let mut text = Vec::new();
        while let Some(least) = (0..searches.len()).min_by_key(|&part| searches[part].reader.key())
            && to.as_deref().is_none_or(|to| searches[least].reader.key() <= to)
        {
            let (key, value) = searches[least].reader.record()?;
            self.style.print(self.map.header.kinds, key, value, &mut text)?;
            flush_if_full(&mut text, print)?;
            if !searches[least].advance()? {
                searches.remove(least);
            }
        }
        self.map.snapshot.require_unchanged()?;
        print(&text)
    }
}
