//! Columns: one byte string for each row of a block, without a copy where the block holds it
//! already.

use crate::base::{Buffer, Piece};

/// A range of bytes in a buffer.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The number of bytes.
    pub len: u32,
}

impl Span {
    /// The span from `start` up to, but not including, `end`.
    #[inline(always)]
    pub fn between(start: usize, end: usize) -> Self {
        Self { start: start as u32, len: (end - start) as u32 }
    }

    /// The bytes that this span covers in `data`.
    #[inline(always)]
    pub fn of(self, data: &[u8]) -> Piece<'_> {
        Piece::within(data, self.start as usize, self.len as usize)
    }
}

/// One byte string for each row of a block, such as the rows' keys or their fragments.
#[derive(Debug, Default)]
pub struct Column {
    /// Where each row's string is.
    pub(super) spans: Vec<Span>,
    /// The strings, if they had to be built.
    pub(super) own: Buffer,
    /// Whether the spans point into the block instead of `own`.
    pub(super) borrowed: bool,
}

impl Column {
    /// Empties the column, and says where its next spans will point.
    pub(super) fn reset(&mut self, borrowed: bool) {
        self.spans.clear();
        self.own.clear();
        self.borrowed = borrowed;
    }

    /// A view of the strings. `block` must be the text from which this column was made.
    #[inline(always)]
    pub fn cells<'a>(&'a self, block: &'a Buffer) -> Cells<'a> {
        let data = if self.borrowed { block } else { &self.own };
        Cells { data: data.padded(), spans: &self.spans }
    }
}

/// A read-only view of a [`Column`], with one cell for each row.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    data: &'a [u8],
    spans: &'a [Span],
}

impl<'a> Cells<'a> {
    /// The number of rows.
    pub fn len(self) -> usize {
        self.spans.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(self) -> bool {
        self.spans.is_empty()
    }

    /// The cell of a row, counted from 0.
    #[inline(always)]
    pub fn get(self, row: usize) -> Piece<'a> {
        self.spans[row].of(self.data)
    }

    /// The cells in row order.
    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Piece<'a>> {
        self.spans.iter().map(move |span| span.of(self.data))
    }

    /// Consecutive views of at most `rows` rows each.
    pub fn chunks(self, rows: usize) -> impl Iterator<Item = Cells<'a>> {
        self.spans.chunks(rows).map(move |spans| Cells { data: self.data, spans })
    }
}
