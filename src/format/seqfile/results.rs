//! The results of a batch of lookups, which arrive in key order and are read in request order.

use std::ops::Range;

use anyhow::Result;

use crate::base::{Piece, Spool};

/// The bytes of results that are kept in memory. The rest go to disk.
const MEMORY: usize = 8 << 20;

/// The values found for each probe. A probe is a key's position among a batch's distinct keys.
pub struct LookupResults {
    spool: Spool,
    /// A probe and a range of `spool` that holds its values. After `seal`, ascending by probe.
    ranges: Vec<(u32, Range<u64>)>,
    /// After `seal`, the index of each probe's first range, and then the number of ranges.
    starts: Vec<u32>,
}

impl Default for LookupResults {
    fn default() -> Self {
        Self { spool: Spool::new(MEMORY), ranges: Vec::new(), starts: Vec::new() }
    }
}

impl LookupResults {
    /// Starts a new batch, keeping the memory.
    pub fn clear(&mut self) {
        self.spool.clear();
        self.ranges.clear();
    }

    /// Adds a value that was found for `probe`.
    #[inline]
    pub fn push(&mut self, probe: usize, answer: Piece) -> Result<()> {
        let start = self.spool.end();
        self.spool.push(answer)?;
        match self.ranges.last_mut() {
            Some((last, range)) if *last as usize == probe => range.end = self.spool.end(),
            _ => self.ranges.push((probe as u32, start..self.spool.end())),
        }
        Ok(())
    }

    /// Indexes the values of a batch of `probes` probes. Call it before `has` and `for_each`.
    pub fn seal(&mut self, probes: usize) {
        self.ranges.sort_by_key(|(probe, _)| *probe);
        self.starts.clear();
        let mut start = 0;
        for probe in 0..=probes as u32 {
            start += self.ranges[start..].iter().take_while(|(own, _)| *own < probe).count();
            self.starts.push(start as u32);
        }
    }

    /// Whether any value was found for `probe`.
    #[inline]
    pub fn has(&self, probe: usize) -> bool {
        self.starts[probe] < self.starts[probe + 1]
    }

    /// Visits the values of `probe` in the order in which they were pushed.
    #[inline]
    pub fn for_each(
        &mut self,
        probe: usize,
        mut visit: impl FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let ranges = &self.ranges[self.starts[probe] as usize..self.starts[probe + 1] as usize];
        ranges.iter().try_for_each(|(_, range)| self.spool.for_each_in(range.clone(), &mut visit))
    }
}
