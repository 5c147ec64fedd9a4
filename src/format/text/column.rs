//! One byte string for each row of a block, without a copy where the block already holds it.

use crate::base::{Buffer, Piece};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline(always)]
    pub fn between(start: usize, end: usize) -> Self {
        Self { start: start as u32, len: (end - start) as u32 }
    }

    #[inline(always)]
    pub fn of(self, data: &[u8]) -> Piece<'_> {
        Piece::within(data, self.start as usize, self.len as usize)
    }
}

#[derive(Debug, Default)]
pub struct Column {
    pub(super) spans: Vec<Span>,
    pub(super) own: Buffer,
    /// Whether the spans point into the block instead of `own`.
    pub(super) borrowed: bool,
}

impl Column {
    pub(super) fn reset(&mut self, borrowed: bool) {
        self.spans.clear();
        self.own.clear();
        self.borrowed = borrowed;
    }

    /// `block` is the text that this column was made from.
    #[inline(always)]
    pub fn cells<'a>(&'a self, block: &'a Buffer) -> Cells<'a> {
        let data = if self.borrowed { block } else { &self.own };
        Cells { data: data.padded(), spans: &self.spans }
    }
}

/// A readable view of a [`Column`].
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    data: &'a [u8],
    spans: &'a [Span],
}

impl<'a> Cells<'a> {
    pub fn len(self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(self) -> bool {
        self.spans.is_empty()
    }

    #[inline(always)]
    pub fn get(self, row: usize) -> Piece<'a> {
        self.spans[row].of(self.data)
    }

    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Piece<'a>> {
        self.spans.iter().map(move |span| span.of(self.data))
    }

    pub fn chunks(self, rows: usize) -> impl Iterator<Item = Cells<'a>> {
        self.spans.chunks(rows).map(move |spans| Cells { data: self.data, spans })
    }
}
