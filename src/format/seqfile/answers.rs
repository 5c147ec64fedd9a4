//! What a batch of sorted probes found, kept to be read in the order in which it was asked for.

use std::ops::Range;

use anyhow::Result;

use crate::base::{Piece, Spool};

const MEMORY: usize = 8 << 20;

pub struct Answers {
    spool: Spool,
    /// A probe's number and a stretch of its answers. After `seal`, ascending by probe.
    ranges: Vec<(u32, Range<u64>)>,
    /// After `seal`, each probe's first stretch, and the end of the last.
    starts: Vec<u32>,
}

impl Default for Answers {
    fn default() -> Self {
        Self { spool: Spool::new(MEMORY), ranges: Vec::new(), starts: Vec::new() }
    }
}

impl Answers {
    pub fn clear(&mut self) {
        self.spool.clear();
        self.ranges.clear();
    }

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

    pub fn seal(&mut self, probes: usize) {
        self.ranges.sort_by_key(|(probe, _)| *probe);
        self.starts.clear();
        let mut start = 0;
        for probe in 0..=probes as u32 {
            start += self.ranges[start..].iter().take_while(|(own, _)| *own < probe).count();
            self.starts.push(start as u32);
        }
    }

    #[inline]
    pub fn has(&self, probe: usize) -> bool {
        self.starts[probe] < self.starts[probe + 1]
    }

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
