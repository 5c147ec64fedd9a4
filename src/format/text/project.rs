//! Picks a side's fields and writes them in the output's dialect.

use anyhow::{Context, Result};
use memchr::{memchr, memchr2};

use super::column::{Column, Span};
use super::error::RowError;
use super::rows::Rows;
use crate::base::{Buffer, excerpt};
use crate::dialect::{Delimiter, Dialect};

/// Turns each row into a *fragment*: its share of an output row.
///
/// A fragment is a list of segments, each some fields with the delimiter between them. All
/// segments but the last have their length in front.
#[derive(Clone, Debug)]
pub struct Projection {
    pub segments: Vec<Vec<usize>>,
    pub from: Dialect,
    pub to: Dialect,
    /// A field that takes the rest of its row, and so may hold bare delimiters.
    pub rest_field: Option<usize>,
    /// Fields keep their bytes, and adjacent ones what stands between them.
    pub as_written: bool,
    /// The output has one field, so that an empty one would be a blank line.
    pub quote_empty: bool,
    /// Hadoop will read the output line by line.
    pub single_line: bool,
}

impl Projection {
    /// Just `fields`, untouched.
    pub fn as_written(fields: Vec<usize>, dialect: Dialect) -> Self {
        let segments = Vec::from_iter((!fields.is_empty()).then_some(fields));
        Self {
            segments,
            from: dialect,
            to: dialect,
            rest_field: None,
            as_written: true,
            quote_empty: false,
            single_line: false,
        }
    }

    pub fn apply(&self, rows: &Rows, fragments: &mut Column) -> Result<()> {
        let copies = self.as_written || self.needs_no_rewriting(rows);
        let joined = copies && (self.as_written || self.from.delimiter == self.to.delimiter);
        let segments: Vec<_> = self.segments.iter().map(|fields| runs(fields, joined)).collect();
        match segments.as_slice() {
            [] => {
                fragments.reset(true);
                fragments.spans.resize(rows.len(), Span::default());
            }
            [runs] if copies && runs.len() == 1 => {
                fragments.borrowed = true;
                rows.spans(runs[0].0, runs[0].1, &mut fragments.spans);
            }
            _ if copies => self.build(rows, &segments, fragments, |row, (first, last), out| {
                out.put(rows.span(row, first, last).of(rows.data));
                Ok(())
            })?,
            _ => self.build(rows, &segments, fragments, |row, (field, _), out| {
                self.rewrite(rows.field(row, field).bytes(), field, out)
                    .with_context(|| rows.place(row))
            })?,
        }
        if self.as_written && rows.spaced && !self.to.quotes && rows.has_short_rows() {
            // Without quotes, white space cannot hold the empty fields that pad a short row.
            return Self { as_written: false, ..self.clone() }.apply(rows, fragments);
        }
        if self.single_line && rows.has_line_breaks() {
            self.refuse_line_breaks(rows)?;
        }
        Ok(())
    }

    /// Whether every field of this block is already as the output wants it.
    fn needs_no_rewriting(&self, rows: &Rows) -> bool {
        let picks_rest =
            self.segments.iter().flatten().any(|&field| Some(field) == self.rest_field);
        let spaced = rows.spaced || self.to.delimiter == Delimiter::Whitespace;
        if spaced || self.quote_empty || rows.has_line_breaks() {
            return false;
        }
        let lacks = |byte| memchr(byte, rows.text()).is_none();
        let delimiter_fits = (self.from.delimiter == self.to.delimiter && !picks_rest)
            || lacks(self.to.delimiter.written());
        let quotes_fit = (self.keeps_quotes() && !picks_rest) || lacks(b'"');
        delimiter_fits && quotes_fit
    }

    fn keeps_quotes(&self) -> bool {
        self.from.quotes == self.to.quotes
            && [self.to.delimiter, Delimiter::Absent].contains(&self.from.delimiter)
    }

    #[inline(always)]
    fn build(
        &self,
        rows: &Rows,
        segments: &[Vec<(usize, usize)>],
        fragments: &mut Column,
        write_run: impl Fn(usize, (usize, usize), &mut Buffer) -> Result<()>,
    ) -> Result<()> {
        fragments.reset(false);
        let out = &mut fragments.own;
        let delimiter = self.to.delimiter.written();
        for row in 0..rows.len() {
            let start = out.len();
            for (index, runs) in segments.iter().enumerate() {
                let opened = (index + 1 < segments.len()).then(|| out.open_segment());
                for (position, &run) in runs.iter().enumerate() {
                    if position > 0 {
                        out.push(delimiter);
                    }
                    write_run(row, run, out)?;
                }
                if let Some(opened) = opened {
                    out.close_segment(opened);
                }
            }
            if out.len() >= 1 << 30 {
                return Err(RowError::ProjectionTooLarge.at(rows.place(row)));
            }
            fragments.spans.push(Span::between(start, out.len()));
        }
        Ok(())
    }

    fn rewrite(&self, written: &[u8], field: usize, out: &mut Buffer) -> Result<()> {
        let quoted = self.from.quoted_part(written).is_some();
        let unchanged = self.keeps_quotes()
            && (quoted
                || (self.from == self.to
                    && Some(field) != self.rest_field
                    && written.last().is_some_and(|&byte| byte != b'\r')));
        if unchanged {
            out.extend(written);
            return Ok(());
        }
        let value = self.from.value(written);
        let prefer_quotes =
            (quoted && value.contains(&b'"')) || (self.quote_empty && self.to.is_blank(&value));
        self.to.write(&value, prefer_quotes, out)
    }

    fn refuse_line_breaks(&self, rows: &Rows) -> Result<()> {
        for row in 0..rows.len() {
            for &field in self.segments.iter().flatten() {
                let written = rows.field(row, field).bytes();
                if memchr2(b'\n', b'\r', written).is_some() {
                    let error = RowError::LineBreakInTaskOutput { field: excerpt(written) };
                    return Err(error.at(rows.place(row)));
                }
            }
        }
        Ok(())
    }
}

/// `fields` as (first, last) pairs, with neighbours merged if `joined`.
fn runs(fields: &[usize], joined: bool) -> Vec<(usize, usize)> {
    fields.chunk_by(|a, b| joined && a + 1 == *b).map(|run| (run[0], run[run.len() - 1])).collect()
}
