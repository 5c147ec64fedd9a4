//! Joins the rows of one key at a time, for strategies that bring them together by sorting.

use anyhow::Result;

use super::context::Context;
use super::counts::{Count, Counts};
use super::emit::{Emitter, OutputBuffer};
use super::samples::KeySamples;
use crate::base::{Buffer, Piece, Side, Spool};

/// A spilled group costs little more than one in memory, so it gets no more than this.
const MOST_MEMORY: u64 = 32 << 20;

pub struct GroupJoiner<'a> {
    emitter: &'a Emitter,
    /// Of the group at hand; empty before the first.
    key: Buffer,
    rows: [u64; 2],
    held: [Spool; 2],
    scratch: Buffer,
    pub counts: Counts,
    pub samples: KeySamples,
}

impl<'a> GroupJoiner<'a> {
    pub fn new(emitter: &'a Emitter, samples: KeySamples, context: &Context) -> Self {
        let held = Side::BOTH.map(|_| Spool::new(context.memory.min(MOST_MEMORY) as usize / 2));
        let [key, scratch] = Default::default();
        Self { emitter, key, rows: [0; 2], held, scratch, counts: Counts::default(), samples }
    }

    #[inline(always)]
    pub fn key(&self) -> Piece<'_> {
        self.key.piece()
    }

    /// How many rows of `side` the group at hand has so far.
    #[inline(always)]
    pub fn rows(&self, side: Side) -> u64 {
        self.rows[side]
    }

    /// Finishes the group at hand and starts that of `key`.
    #[inline(always)]
    pub fn start(&mut self, key: Piece, out: &mut OutputBuffer) -> Result<()> {
        self.finish(out)?;
        self.key.clear();
        self.key.put(key);
        Ok(())
    }

    /// Takes a row of either side, in any order.
    #[inline(always)]
    pub fn hold(&mut self, side: Side, fragment: Piece) -> Result<()> {
        self.rows[side] += 1;
        if side == Side::Right && self.emitter.kind.is_filter() {
            Ok(())
        } else {
            self.held[side].push(fragment)
        }
    }

    /// Takes a left row once all of the group's right rows are held.
    #[inline(always)]
    pub fn stream_left(&mut self, left: Piece, out: &mut OutputBuffer) -> Result<()> {
        self.rows[Side::Left] += 1;
        write_left(
            self.emitter,
            left,
            self.rows[Side::Right],
            &mut self.held[Side::Right],
            &mut self.counts,
            out,
        )
    }

    /// Takes a row whose key is missing. It belongs to no group.
    pub fn keyless(&mut self, side: Side, fragment: Piece, out: &mut OutputBuffer) -> Result<()> {
        self.counts[Count::unmatched(side)] += 1;
        self.counts[Count::OutputRows] +=
            self.emitter.alone(side, fragment, &mut self.scratch, out)?;
        Ok(())
    }

    #[inline(always)]
    pub fn finish(&mut self, out: &mut OutputBuffer) -> Result<()> {
        let Self { emitter, held: [lefts, rights], counts, scratch, .. } = self;
        let [left_rows, right_rows] = std::mem::take(&mut self.rows);
        lefts.for_each(|left| write_left(emitter, left, right_rows, rights, counts, out))?;
        if left_rows == 0 {
            counts[Count::RightUnmatched] += right_rows;
            rights.for_each(|right| {
                counts[Count::OutputRows] += emitter.alone(Side::Right, right, scratch, out)?;
                Ok(())
            })?;
        }
        counts[if right_rows > 0 { Count::LeftJoined } else { Count::LeftUnmatched }] += left_rows;
        counts[Count::DuplicateKeys] += right_rows.saturating_sub(1);
        self.samples.note(self.key.piece(), left_rows > 0, right_rows > 0);
        lefts.clear();
        rights.clear();
        Ok(())
    }
}

#[inline(always)]
fn write_left(
    emitter: &Emitter,
    left: Piece,
    right_rows: u64,
    rights: &mut Spool,
    counts: &mut Counts,
    out: &mut OutputBuffer,
) -> Result<()> {
    let kept = if right_rows > 0 {
        emitter.kind.keeps_matched()
    } else {
        emitter.kind.keeps_unmatched(Side::Left)
    };
    if !kept {
        Ok(())
    } else if right_rows == 0 || emitter.kind.is_filter() {
        counts[Count::OutputRows] += 1;
        emitter.pair(left, emitter.right_pad(), out)
    } else {
        counts[Count::OutputRows] += right_rows;
        rights.for_each(|right| emitter.pair(left, right, out))
    }
}
