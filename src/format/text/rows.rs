//! A block as a rectangle of fields.
//!
//! Most blocks are regular, and the scanner's marks serve as they are. In the others, a
//! second pass deals with blank lines, CRLF, Hadoop's tab and rows of the wrong width, so
//! that no later step has to.

use anyhow::{Error, Result, bail};
use memchr::memchr;

use super::block::{Block, count_lines};
use super::column::Span;
use super::sniff::OtherDelimiter;
use crate::base::{Piece, excerpt, plural};
use crate::dialect::{Delimiter, MAX_FIELDS, Marks, SPACED_QUOTE, ScanSummary, Scanner};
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
                let fault = OtherDelimiter::new(row, rival, schema.dialect, schema.role);
                return Err(Error::new(fault).context(block.place(line)));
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
                bail!("{}: {}", block.place(line), misfit(row, starts.len(), schema, rules));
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
        _ => bail!(
            "{}: the first rows each end in one tab, which Hadoop adds and which is dropped, but \
             this row does not: {}. If tabs separate the fields, give --delimiter tab; \
             otherwise mend the row.",
            block.place(line),
            excerpt(row)
        ),
    }
}

/// Whether such a row is as wide as the header was written, and so no bad one.
fn fills_unnamed(fields: usize, schema: &Schema) -> bool {
    schema.header_row.is_some()
        && (schema.width + 1..=schema.width + schema.trailing).contains(&fields)
}

fn misfit(row: &[u8], fields: usize, schema: &Schema, rules: &RowRules) -> String {
    let has = format!(
        "the row {} has {} (delimiter: {})",
        excerpt(row),
        plural(fields, "field"),
        schema.dialect.delimiter
    );
    let (width, flag) = (schema.width, schema.role.flag_prefix());
    if fields < width {
        format!(
            "{has}, so it lacks the key in field {}. Mend the row, or give --bad-rows skip to \
             count and drop such rows, or {flag}skip-rows N if it is a title.",
            rules.least_fields
        )
    } else if fields > MAX_FIELDS {
        format!(
            "the row has more than the limit of {MAX_FIELDS} fields. Give {flag}fields N to take \
             the rest of the row as one field."
        )
    } else if schema.dialect.has_spaced_quote(row) {
        format!("{has}, but its side has {width}: {SPACED_QUOTE}.")
    } else if fills_unnamed(fields, schema) {
        format!(
            "{has}, but the first rows have {width} and then only delimiters. If those start fields \
             without names, give {flag}fields {}; otherwise mend the row.",
            width + schema.trailing
        )
    } else if schema.trailing == 0
        && schema.dialect.split_fields(schema.dialect.without_trailing(row), None).len() <= width
    {
        format!(
            "{has}, but its side has {width}. Mend the row, or give {flag}trailing-delimiter if a \
             delimiter at a row's end starts no field."
        )
    } else {
        format!(
            "{has}, but its side has {width}. Quote fields that hold the delimiter, give \
             {flag}fields N to set the width (the last field takes the rest of the row), or \
             give --bad-rows skip to count and drop such rows."
        )
    }
}

/// Refuses a quoted newline that Hadoop has cut, or that two stray quotes have made.
fn check_quoted_newlines(block: &Block, schema: &Schema, rules: &RowRules) -> Result<()> {
    let text = block.text.bytes();
    for (open, close) in schema.dialect.quoted_stretches(text, 0) {
        let close = close.unwrap_or(text.len() - 1);
        let Some(newline) = memchr(b'\n', &text[open..close]) else { continue };
        let place = || block.place(count_lines(&text[..open]));
        let field = &text[open..open + newline];
        if rules.cut_at_newlines {
            bail!(
                "{}: the field {} holds a quoted newline, and Hadoop Streaming cuts rows at every \
                 LF and CR. Remove the line breaks, join this file in a pipe, or give --no-quotes \
                 if quotes are ordinary text here.",
                place(),
                excerpt(field)
            );
        }
        let ends_field = match text[close + 1..] {
            [b'\n', ..] | [b'\r', b'\n', ..] | [] => true,
            [next, ..] => schema.dialect.delimiter.is(next) || (schema.hadoop_tab && next == b'\t'),
        };
        if !ends_field {
            bail!(
                "{}: the quote that opens {} is closed {} later in the middle of a field, which \
                 would merge rows. Mend the quotes, or give --no-quotes if they are ordinary text.",
                place(),
                excerpt(field),
                plural(count_lines(&text[open..close]), "line")
            );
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
