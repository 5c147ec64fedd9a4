//! The index of a block's rows and fields, in which every row has the same width.
//!
//! The scanner gives *marks*: the offsets at which fields start. Most blocks are regular, and their
//! marks serve as they are. In the others, a second pass deals with blank lines, CRLF, the tab that
//! Hadoop adds and rows of the wrong width, so that no later step has to.

use anyhow::Result;
use memchr::memchr;

use super::block::{Block, count_lines};
use super::column::Span;
use super::doubts::{check_dialect, check_quoted_newlines};
use super::error::{RaggedRow, RowError};
use crate::base::{Piece, excerpt};
use crate::dialect::{Delimiter, MAX_FIELDS, Marks, ScanSummary, Scanner, ends_in_escape};
use crate::schema::Schema;

/// The rules by which a table's rows are accepted, skipped or refused.
#[derive(Clone, Copy, Debug, Default)]
pub struct RowRules {
    /// The number of fields that a row needs in order to hold its whole key. A row that has these
    /// but is narrower than its table is padded with empty fields.
    pub least_fields: usize,
    /// Whether a row of the wrong width is counted and dropped instead of being an error.
    pub skip_bad_rows: bool,
    /// Whether rows of nothing but delimiters are dropped.
    pub skip_empty_rows: bool,
    /// Whether Hadoop has fed these rows line by line. A row with a quoted newline has then been
    /// cut, and is an error.
    pub cut_at_newlines: bool,
    /// The implementation that finds the fields.
    pub scanner: Scanner,
}

/// The positions of all fields in one block. It is reused from block to block.
#[derive(Debug, Default)]
pub struct RowIndex {
    scanned: Marks,
    /// For a block that is not regular, `width + 2` numbers for each row: the start of each field,
    /// the offset after the row's end, and the row's line in the block.
    normalised: Vec<u32>,
    /// Whether `scanned` serves as it is, and `normalised` is unused.
    regular: bool,
    count: usize,
    width: usize,
    /// The length of the delimiter.
    gap: usize,
    /// Whether runs of whitespace separate the fields.
    on_whitespace: bool,
    quotes: bool,
    line_breaks: bool,
    /// The number of rows in the block that were padded.
    pub short_rows: u64,
    /// The number of rows in the block that were dropped for their width.
    pub bad_rows: u64,
}

impl RowIndex {
    /// Indexes `block`. Padded copies of short rows are appended to its text.
    pub fn build(&mut self, block: &mut Block, schema: &Schema, rules: &RowRules) -> Result<()> {
        let text = block.text.bytes();
        let scan = rules.scanner.scan(text, schema.dialect, &mut self.scanned);
        let marks = self.scanned.offsets();
        let uniform = marks.len() - 1 == scan.rows * schema.width
            && marks[1..]
                .chunks_exact(schema.width)
                .all(|row| text[row[schema.width - 1] as usize - 1] == b'\n');
        self.on_whitespace = schema.dialect.delimiter == Delimiter::Whitespace;
        self.gap = schema.dialect.delimiter.bytes().len();
        let may_be_blank = (schema.width == 1 && !schema.verbatim) || rules.skip_empty_rows;
        self.regular = uniform
            && scan.carriage_returns == 0
            && !(scan.quoted_newline || schema.hadoop_tab || self.on_whitespace || may_be_blank);
        (self.count, self.width, self.quotes) = (scan.rows, schema.width, scan.quotes);
        (self.short_rows, self.bad_rows, self.line_breaks) = (0, 0, false);
        if schema.is_dialect_detected && !schema.verbatim {
            check_dialect(block, schema, marks, scan, uniform)?;
        }
        if scan.quoted_newline && (rules.cut_at_newlines || !schema.verbatim) {
            check_quoted_newlines(block, schema, rules.cut_at_newlines)?;
        }
        if self.regular { Ok(()) } else { self.normalise(block, schema, rules, scan, uniform) }
    }

    /// The second pass, for a block that is not regular. `uniform` says that the scanner found the
    /// schema's number of fields in every row.
    fn normalise(
        &mut self,
        block: &mut Block,
        schema: &Schema,
        rules: &RowRules,
        scan: ScanSummary,
        uniform: bool,
    ) -> Result<()> {
        let (width, marks) = (schema.width, self.scanned.offsets());
        let (mut first, mut next_line, mut crlf_rows) = (0, 0, 0);
        // A detected delimiter may be wrong. Only a row with too few fields, or a row of a table in
        // which no delimiter was found, can show that.
        let may_be_misdetected = schema.is_detected && !(width == 1 && schema.rest);
        let checks_every_row = may_be_misdetected
            && schema.dialect.delimiter == Delimiter::Absent
            && Delimiter::DETECTABLE.iter().any(|&byte| memchr(byte, block.text.bytes()).is_some());
        let (gap, has_escapes) = (self.gap, schema.dialect.name.has_escapes());
        // Databases write an empty string as nothing, even where it is a row's only field.
        let has_blank_rows = has_escapes && width == 1;
        self.normalised.clear();
        for _ in 0..scan.rows {
            let text = block.text.bytes();
            let mut last = first + if uniform { width } else { 1 };
            while text[marks[last] as usize - 1] != b'\n' {
                last += 1;
            }
            let mut starts = &marks[std::mem::replace(&mut first, last)..last];
            let start = starts[0] as usize;
            let mut row = &text[start..marks[last] as usize - 1];
            let line = next_line;
            next_line += 1 + if scan.quoted_newline { count_lines(row) } else { 0 };

            if !schema.verbatim {
                if let [before @ .., b'\r'] = row
                    && !(schema.keeps_returns || (has_escapes && ends_in_escape(before)))
                {
                    row = before;
                    crlf_rows += 1;
                }
                if (starts.len() == 1 || self.on_whitespace)
                    && !has_blank_rows
                    && schema.dialect.is_blank(row)
                {
                    continue;
                }
                if schema.hadoop_tab {
                    row = without_hadoop_tab(row, block, line)?;
                }
                // Only the expected trailing delimiters are dropped. A row with more surplus fields
                // may have a field that holds a delimiter.
                let surplus = starts.len().saturating_sub(width);
                if surplus > 0 && (surplus <= schema.trailing || schema.rest) {
                    let trimmed_len = schema.dialect.without_trailing(row).len();
                    row = &row[..trimmed_len.max(row.len() - surplus.min(schema.trailing) * gap)];
                }
                while self.on_whitespace
                    && let [before @ .., b' ' | b'\t'] = row
                {
                    row = before;
                }
                while starts[starts.len() - 1] as usize > start + row.len() {
                    starts = &starts[..starts.len() - 1];
                }
            }

            if rules.skip_empty_rows && row.len() <= (starts.len() - 1) * gap {
                continue;
            }
            let is_skipped = rules.skip_bad_rows && starts.len() < rules.least_fields;
            if (checks_every_row || (may_be_misdetected && starts.len() < width && !is_skipped))
                && let Some(found) = schema.dialect.other_delimiter(row, starts.len(), width)
            {
                let (detected, role) = (schema.dialect.delimiter, schema.role);
                return Err(
                    RowError::other_delimiter(row, found, detected, role).at(block.place(line))
                );
            }
            let end = start + row.len();
            if starts.len() == width || (schema.rest && starts.len() > width) {
                self.normalised.extend(starts[..width].iter().copied().chain([end as u32 + 1]));
            } else if (rules.least_fields..width).contains(&starts.len()) {
                self.short_rows += 1;
                let shift = (block.text.len() - start) as u32;
                block.text.extend_from_within(start..end);
                self.normalised.extend(starts.iter().map(|mark| mark + shift));
                for _ in starts.len()..width {
                    schema.dialect.delimiter.write(&mut block.text);
                    self.normalised.push(block.text.len() as u32);
                    if has_escapes {
                        block.text.extend(schema.dialect.null());
                        self.quotes = true;
                    }
                    if self.on_whitespace && schema.dialect.quotes {
                        block.text.extend(b"\"\"");
                        self.quotes = true;
                    }
                }
                self.normalised.push(block.text.len() as u32 + 1);
            } else if rules.skip_bad_rows && !has_unnamed_fields(starts.len(), schema) {
                self.bad_rows += 1;
                continue;
            } else {
                return Err(width_error(row, starts.len(), schema, rules).at(block.place(line)));
            }
            self.normalised.push(line as u32);
        }
        self.count = self.normalised.len() / (width + 2);
        self.line_breaks = scan.quoted_newline || scan.carriage_returns > crlf_rows;
        Ok(())
    }

    /// The rows of `block`, which must be the block that was indexed last.
    #[inline]
    pub fn rows<'a>(&'a self, block: &'a Block) -> Rows<'a> {
        let (marks, stride) = match self.regular {
            true => (self.scanned.offsets(), self.width),
            false => (self.normalised.as_slice(), self.width + 2),
        };
        Rows {
            index: self,
            block,
            data: block.text.padded(),
            marks,
            stride,
            last_field: self.width - 1,
            gap: self.gap as u32,
            on_whitespace: self.on_whitespace,
        }
    }
}

/// Removes the tab that Hadoop adds to a row. Fails unless that is the row's only tab.
fn without_hadoop_tab<'a>(row: &'a [u8], block: &Block, line: usize) -> Result<&'a [u8]> {
    match memchr(b'\t', row) {
        Some(tab) if tab + 1 == row.len() => Ok(&row[..tab]),
        _ => Err(RowError::MissingHadoopTab { row: excerpt(row) }.at(block.place(line))),
    }
}

/// Whether a row of `fields` fields has data where the header has only trailing delimiters. Such a
/// row is as wide as the header was written, so it is never skipped as a bad one.
fn has_unnamed_fields(fields: usize, schema: &Schema) -> bool {
    schema.header_row.is_some()
        && (schema.width + 1..=schema.width + schema.trailing).contains(&fields)
}

/// The most likely reason why the row `text`, which has `fields` fields, does not fit `schema`.
#[cold]
fn width_error(text: &[u8], fields: usize, schema: &Schema, rules: &RowRules) -> RowError {
    let Schema { dialect, width, trailing, role, .. } = *schema;
    let row = RaggedRow { text: excerpt(text), fields, width, delimiter: dialect.delimiter, role };
    if fields < width {
        RowError::MissingKeyField { row, key_field: rules.least_fields }
    } else if fields > MAX_FIELDS {
        RowError::OverFieldLimit { row }
    } else if dialect.has_space_before_quote(text) {
        RowError::SpaceBeforeQuote { row }
    } else if has_unnamed_fields(fields, schema) {
        RowError::UnnamedField { row, trailing }
    } else if trailing == 0
        && dialect.split_fields(dialect.without_trailing(text), None).len() <= width
    {
        RowError::TrailingDelimiter { row }
    } else {
        RowError::TooManyFields { row }
    }
}

/// The rows of an indexed block, all of the same width.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    index: &'a RowIndex,
    block: &'a Block,
    /// The block's text, with the padding that fixed-size reads need.
    pub(super) data: &'a [u8],
    marks: &'a [u32],
    /// The distance in `marks` from one row to the next.
    stride: usize,
    last_field: usize,
    /// The length of the delimiter.
    gap: u32,
    /// Whether runs of whitespace separate the fields. A field's span may then start with some.
    pub(super) on_whitespace: bool,
}

impl<'a> Rows<'a> {
    /// The number of rows, not counting those that were dropped.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.index.count
    }

    /// Whether the block has no rows left.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of what ends `field`: a delimiter, or the newline.
    #[inline(always)]
    fn gap_after(&self, field: usize) -> u32 {
        if field == self.last_field { 1 } else { self.gap }
    }

    /// The span from field `first` to field `last` of a row, delimiters and quotes included.
    #[inline(always)]
    pub(super) fn span(&self, row: usize, first: usize, last: usize) -> Span {
        let base = row * self.stride;
        let start = self.marks[base + first];
        Span { start, len: self.marks[base + last + 1] - self.gap_after(last) - start }
    }

    /// Sets `spans` to [`Rows::span`] of every row.
    #[inline(never)]
    pub(super) fn spans(&self, first: usize, last: usize, spans: &mut Vec<Span>) {
        spans.resize(self.len(), Span::default());
        let (starts, ends) = (
            self.marks.get(first..).unwrap_or_default(),
            self.marks.get(last + 1..).unwrap_or_default(),
        );
        let starts = &starts[..ends.len()];
        let (mut at, gap) = (0, self.gap_after(last));
        for span in spans {
            *span = Span { start: starts[at], len: ends[at] - gap - starts[at] };
            at += self.stride;
        }
    }

    /// The span of one field, without any separating whitespace in front.
    #[inline(always)]
    pub(super) fn field_span(&self, row: usize, field: usize) -> Span {
        let mut span = self.span(row, field, field);
        while self.on_whitespace
            && span.len > 0
            && matches!(self.data[span.start as usize], b' ' | b'\t')
        {
            span = Span { start: span.start + 1, len: span.len - 1 };
        }
        span
    }

    /// A field as written, with its quotes.
    #[inline(always)]
    pub fn field(&self, row: usize, field: usize) -> Piece<'a> {
        self.field_span(row, field).of(self.data)
    }

    /// How many rows hold nothing but delimiters.
    pub fn count_empty(&self) -> u64 {
        let (last, len) = (self.last_field, self.last_field as u32 * self.gap);
        (0..self.len()).filter(|&row| self.span(row, 0, last).len == len).count() as u64
    }

    /// Whether a row's last field could be read as the start of `delimiter`, were that put behind it.
    pub(super) fn may_run_into(&self, delimiter: Delimiter) -> bool {
        let ends_in_part = |row| {
            self.field(row, self.last_field).bytes().last().is_some_and(|&byte| delimiter.has(byte))
        };
        matches!(delimiter, Delimiter::Bytes(..))
            && (self.has_short_rows() || (0..self.len()).any(ends_in_part))
    }

    /// The block's text, without padding.
    pub(super) fn text(&self) -> &'a [u8] {
        self.block.text.bytes()
    }

    /// Whether some field may be quoted or have an escape.
    pub(super) fn has_quotes(&self) -> bool {
        self.index.quotes
    }

    /// Whether some field may hold LF or CR.
    pub fn has_line_breaks(&self) -> bool {
        self.index.line_breaks
    }

    /// Whether some row was padded.
    pub(super) fn has_short_rows(&self) -> bool {
        self.index.short_rows > 0
    }

    fn line_in_block(&self, row: usize) -> usize {
        if self.index.regular { row } else { self.marks[(row + 1) * self.stride - 1] as usize }
    }

    /// The number of lines that come before a row in its file.
    pub fn line(&self, row: usize) -> u64 {
        self.block.lines_before + self.line_in_block(row) as u64
    }

    /// A row's file and line, as messages give them.
    pub fn place(&self, row: usize) -> String {
        self.block.place(self.line_in_block(row))
    }
}
