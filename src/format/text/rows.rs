//! A block as a rectangle of fields.
//!
//! Most blocks are regular, and the scanner's marks serve as they are. In the others, a
//! second pass deals with blank lines, CRLF, Hadoop's tab and rows of the wrong width, so
//! that no later step has to.

use anyhow::Result;
use memchr::memchr;

use super::block::{Block, count_lines};
use super::column::Span;
use super::error::{RaggedRow, RowError};
use crate::base::{Piece, excerpt};
use crate::dialect::{Delimiter, MAX_FIELDS, Marks, ScanSummary, Scanner};
use crate::schema::Schema;

/// What a run accepts of a side's rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct RowRules {
    /// A row with fewer fields lacks a key field.
    pub least_fields: usize,
    pub skip_bad_rows: bool,
    /// Whether rows of nothing but delimiters are passed over.
    pub skip_empty_rows: bool,
    /// Hadoop has fed these rows line by line, so one with a quoted newline was cut.
    pub cut_at_newlines: bool,
    pub scanner: Scanner,
}

#[derive(Debug, Default)]
pub struct RowIndex {
    scanned: Marks,
    /// For a block that is not regular, each row's marks and then its line in the block.
    tidied: Vec<u32>,
    regular: bool,
    count: usize,
    width: usize,
    spaced: bool,
    quotes: bool,
    line_breaks: bool,
    pub short_rows: u64,
    pub bad_rows: u64,
}

impl RowIndex {
    /// Indexes `block`. Padded copies of short rows are appended to its text.
    pub fn build(&mut self, block: &mut Block, schema: &Schema, rules: &RowRules) -> Result<()> {
        let text = block.text.bytes();
        let found = rules.scanner.scan(text, schema.dialect, &mut self.scanned);
        let marks = self.scanned.offsets();
        let uniform = marks.len() - 1 == found.rows * schema.width
            && marks[1..]
                .chunks_exact(schema.width)
                .all(|row| text[row[schema.width - 1] as usize - 1] == b'\n');
        self.spaced = schema.dialect.delimiter == Delimiter::Whitespace;
        let may_be_blank = (schema.width == 1 && !schema.verbatim) || rules.skip_empty_rows;
        self.regular = uniform
            && found.carriage_returns == 0
            && !(found.quoted_newline || schema.hadoop_tab || self.spaced || may_be_blank);
        (self.count, self.width, self.quotes) = (found.rows, schema.width, found.quotes);
        (self.short_rows, self.bad_rows, self.line_breaks) = (0, 0, false);
        if found.quoted_newline && (rules.cut_at_newlines || !schema.verbatim) {
            check_quoted_newlines(block, schema, rules)?;
        }
        if self.regular { Ok(()) } else { self.tidy(block, schema, rules, found, uniform) }
    }

    fn tidy(
        &mut self,
        block: &mut Block,
        schema: &Schema,
        rules: &RowRules,
        found: ScanSummary,
        uniform: bool,
    ) -> Result<()> {
        let (width, marks) = (schema.width, self.scanned.offsets());
        let (mut first, mut next_line, mut crlf_rows) = (0, 0, 0);
        // Only a row with too few fields, or with the only one, can have another delimiter.
        let is_doubtful = schema.is_detected && !(width == 1 && schema.rest);
        let checks_all = is_doubtful
            && schema.dialect.delimiter == Delimiter::Absent
            && Delimiter::DETECTABLE.iter().any(|&byte| memchr(byte, block.text.bytes()).is_some());
        self.tidied.clear();
        for _ in 0..found.rows {
            let text = block.text.bytes();
            let mut last = first + if uniform { width } else { 1 };
            while text[marks[last] as usize - 1] != b'\n' {
                last += 1;
            }
            let mut starts = &marks[std::mem::replace(&mut first, last)..last];
            let start = starts[0] as usize;
            let mut row = &text[start..marks[last] as usize - 1];
            let line = next_line;
            next_line += 1 + if found.quoted_newline { count_lines(row) } else { 0 };

            if !schema.verbatim {
                if let [before @ .., b'\r'] = row {
                    row = before;
                    crlf_rows += 1;
                }
                if (starts.len() == 1 || self.spaced) && schema.dialect.is_blank(row) {
                    continue;
                }
                if schema.hadoop_tab {
                    row = without_hadoop_tab(row, block, line)?;
                }
                // A row with more of them may have a field that holds a delimiter.
                let surplus = starts.len().saturating_sub(width);
                if surplus > 0 && (surplus <= schema.trailing || schema.rest) {
                    let bare = schema.dialect.without_trailing(row).len();
                    row = &row[..bare.max(row.len() - surplus.min(schema.trailing))];
                }
                while self.spaced
                    && let [before @ .., b' ' | b'\t'] = row
                {
                    row = before;
                }
                while starts[starts.len() - 1] as usize > start + row.len() {
                    starts = &starts[..starts.len() - 1];
                }
            }

            if rules.skip_empty_rows && row.len() < starts.len() {
                continue;
            }
            let is_skipped = rules.skip_bad_rows && starts.len() < rules.least_fields;
            if (checks_all || (is_doubtful && starts.len() < width && !is_skipped))
                && let Some(rival) = schema.dialect.rival_delimiter(row, starts.len(), width)
            {
                let (detected, role) = (schema.dialect.delimiter, schema.role);
                return Err(
                    RowError::other_delimiter(row, rival, detected, role).at(block.place(line))
                );
            }
            let end = start + row.len();
            if starts.len() == width || (schema.rest && starts.len() > width) {
                self.tidied.extend(starts[..width].iter().copied().chain([end as u32 + 1]));
            } else if (rules.least_fields..width).contains(&starts.len()) {
                self.short_rows += 1;
                let shift = (block.text.len() - start) as u32;
                block.text.extend_from_within(start..end);
                self.tidied.extend(starts.iter().map(|mark| mark + shift));
                for _ in starts.len()..width {
                    block.text.push(schema.dialect.delimiter.written());
                    self.tidied.push(block.text.len() as u32);
                    if self.spaced && schema.dialect.quotes {
                        block.text.extend(b"\"\"");
                        self.quotes = true;
                    }
                }
                self.tidied.push(block.text.len() as u32 + 1);
            } else if rules.skip_bad_rows && !fills_unnamed(starts.len(), schema) {
                self.bad_rows += 1;
                continue;
            } else {
                return Err(width_error(row, starts.len(), schema, rules).at(block.place(line)));
            }
            self.tidied.push(line as u32);
        }
        self.count = self.tidied.len() / (width + 2);
        self.line_breaks = found.quoted_newline || found.carriage_returns > crlf_rows;
        Ok(())
    }

    /// `block` is the one that was indexed last.
    #[inline]
    pub fn rows<'a>(&'a self, block: &'a Block) -> Rows<'a> {
        let (marks, stride) = match self.regular {
            true => (self.scanned.offsets(), self.width),
            false => (self.tidied.as_slice(), self.width + 2),
        };
        Rows { index: self, block, data: block.text.padded(), marks, stride, spaced: self.spaced }
    }
}

fn without_hadoop_tab<'a>(row: &'a [u8], block: &Block, line: usize) -> Result<&'a [u8]> {
    match memchr(b'\t', row) {
        Some(tab) if tab + 1 == row.len() => Ok(&row[..tab]),
        _ => Err(RowError::MissingHadoopTab { row: excerpt(row) }.at(block.place(line))),
    }
}

/// Whether such a row is as wide as the header was written, and so no bad one.
fn fills_unnamed(fields: usize, schema: &Schema) -> bool {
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
    } else if dialect.has_spaced_quote(text) {
        RowError::SpaceBeforeQuote { row }
    } else if fills_unnamed(fields, schema) {
        RowError::UnnamedField { row, trailing }
    } else if trailing == 0
        && dialect.split_fields(dialect.without_trailing(text), None).len() <= width
    {
        RowError::TrailingDelimiter { row }
    } else {
        RowError::TooManyFields { row }
    }
}

/// Refuses a quoted newline that Hadoop has cut, or that two stray quotes have made.
fn check_quoted_newlines(block: &Block, schema: &Schema, rules: &RowRules) -> Result<()> {
    let text = block.text.bytes();
    for (open, close) in schema.dialect.quoted_stretches(text, 0) {
        let close = close.unwrap_or(text.len() - 1);
        let Some(newline) = memchr(b'\n', &text[open..close]) else { continue };
        let place = || block.place(count_lines(&text[..open]));
        let field = || excerpt(&text[open..open + newline]);
        if rules.cut_at_newlines {
            return Err(RowError::NewlineInTaskInput { field: field() }.at(place()));
        }
        let ends_field = match text[close + 1..] {
            [b'\n', ..] | [b'\r', b'\n', ..] | [] => true,
            [next, ..] => schema.dialect.delimiter.is(next) || (schema.hadoop_tab && next == b'\t'),
        };
        if !ends_field {
            let lines = count_lines(&text[open..close]);
            return Err(RowError::StrayQuotes { field: field(), lines }.at(place()));
        }
    }
    Ok(())
}

/// The rows of an indexed block, all of the same width.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    index: &'a RowIndex,
    block: &'a Block,
    pub(super) data: &'a [u8],
    marks: &'a [u32],
    stride: usize,
    /// Whether fields may have more of the separating whitespace in front.
    pub(super) spaced: bool,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.index.count
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fields `first` to `last` of a row, as written.
    #[inline(always)]
    pub(super) fn span(&self, row: usize, first: usize, last: usize) -> Span {
        let base = row * self.stride;
        let start = self.marks[base + first];
        Span { start, len: self.marks[base + last + 1] - 1 - start }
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
        let mut at = 0;
        for span in spans {
            *span = Span { start: starts[at], len: ends[at] - 1 - starts[at] };
            at += self.stride;
        }
    }

    #[inline(always)]
    pub(super) fn field_span(&self, row: usize, field: usize) -> Span {
        let mut span = self.span(row, field, field);
        while self.spaced && span.len > 0 && matches!(self.data[span.start as usize], b' ' | b'\t')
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
        let last = self.index.width - 1;
        (0..self.len()).filter(|&row| self.span(row, 0, last).len as usize == last).count() as u64
    }

    pub(super) fn text(&self) -> &'a [u8] {
        self.block.text.bytes()
    }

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

    /// How many lines of its file come before a row.
    pub fn line(&self, row: usize) -> u64 {
        self.block.lines_before + self.line_in_block(row) as u64
    }

    /// A row's file and line.
    pub fn place(&self, row: usize) -> String {
        self.block.place(self.line_in_block(row))
    }
}
