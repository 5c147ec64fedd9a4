//! Refuses rows that could be read, but whose reading is in doubt.

use anyhow::Result;

use memchr::{memchr, memchr_iter};

use super::block::{Block, count_lines};
use super::error::RowError;
use crate::base::excerpt;
use crate::dialect::{Delimiter, DialectName, ScanSummary, ends_in_escape, without_line_end};
use crate::schema::Schema;

/// Refuses a row that does not fit the detected dialect and fits another, and one that may be
/// several rows. `marks` and `scan` are the block's. `uniform` says that all rows have the schema's
/// width.
pub(super) fn check_dialect(
    block: &Block,
    schema: &Schema,
    marks: &[u32],
    scan: ScanSummary,
    uniform: bool,
) -> Result<()> {
    let (text, dialect) = (block.text.bytes(), schema.dialect);
    let may_differ = (!uniform && (block.follows_escape || dialect.may_differ_on(text)))
        || (scan.quotes && dialect.quotes && has_backslash_before_quote(text));
    let may_be_several = scan.quoted_newline && dialect.delimiter == Delimiter::TAB;
    if !(may_differ || may_be_several) {
        return Ok(());
    }
    let widest = if schema.rest { usize::MAX } else { schema.width + schema.trailing };
    let (mut start, mut fields, mut before) = (0, 0, None);
    for end in marks[1..].iter().map(|&mark| mark as usize) {
        fields += 1;
        if text[end - 1] != b'\n' {
            continue;
        }
        let (line, row) = (&text[start..end - 1], without_line_end(&text[start..end]));
        let place = || block.place(count_lines(&text[..start]));
        if may_be_several
            && dialect.width_of_each_line(row).is_some_and(|width| width >= schema.width)
            && dialect.well_formed_width(row).is_some()
        {
            let error = RowError::RowOrRows {
                row: excerpt(row),
                lines: count_lines(row) + 1,
                role: schema.role,
            };
            return Err(error.at(place()));
        }
        let is_ragged = !(schema.width..=widest).contains(&fields);
        let is_continued =
            || before.map_or(block.follows_escape, |before| dialect.continues_in_mysql(before));
        let found = if is_ragged && (dialect.continues_in_mysql(line) || is_continued()) {
            Some(DialectName::Mysql)
        } else if may_differ && (is_ragged || has_backslash_before_quote(row)) {
            other_dialect(&text[start..], row, is_ragged, schema)
        } else {
            None
        };
        if let Some(found) = found {
            return Err(RowError::other_dialect(row, found, schema).at(place()));
        }
        (start, fields, before) = (end, 0, Some(line));
    }
    Ok(())
}

fn has_backslash_before_quote(text: &[u8]) -> bool {
    memchr_iter(b'\\', text).any(|at| text.get(at + 1) == Some(&b'"'))
}

/// The dialect in which `row`, with which `text` starts, is whole, if it is not so in the schema's.
fn other_dialect(text: &[u8], row: &[u8], is_ragged: bool, schema: &Schema) -> Option<DialectName> {
    let (dialect, width) = (schema.dialect, schema.width + schema.trailing);
    let row = row.strip_suffix(b"\t").filter(|_| schema.hadoop_tab).unwrap_or(row);
    if !dialect.may_differ_on(row) || (!is_ragged && dialect.well_formed_width(row).is_some()) {
        return None;
    }
    match schema.hadoop_tab {
        true => dialect.other_dialect(&[row, b"\n"].concat(), width),
        false => dialect.other_dialect(text, width),
    }
}

/// Refuses a newline in a field if Hadoop has `cut` the rows at every newline, or if two stray
/// quotes have put it there.
pub(super) fn check_quoted_newlines(block: &Block, schema: &Schema, cut: bool) -> Result<()> {
    let text = block.text.bytes();
    if cut
        && schema.dialect.name.has_escapes()
        && let Some(line) = memchr_iter(b'\n', text).position(|at| ends_in_escape(&text[..at]))
    {
        return Err(RowError::EscapedNewlineInTaskInput.at(block.place(line)));
    }
    for (open, close) in schema.dialect.quoted_spans(text, 0) {
        let close = close.unwrap_or(text.len() - 1);
        let Some(newline) = memchr(b'\n', &text[open..close]) else { continue };
        let place = || block.place(count_lines(&text[..open]));
        let field = || excerpt(&text[open..open + newline]);
        if cut {
            return Err(RowError::NewlineInTaskInput { field: field() }.at(place()));
        }
        let ends_field = match &text[close + 1..] {
            [b'\n', ..] | [b'\r', b'\n', ..] | [] => true,
            [b'\t', ..]
                if schema.hadoop_tab || schema.dialect.delimiter == Delimiter::Whitespace =>
            {
                true
            }
            after => after.starts_with(schema.dialect.delimiter.bytes()),
        };
        if !ends_field {
            let lines = count_lines(&text[open..close]);
            return Err(RowError::StrayQuotes { field: field(), lines }.at(place()));
        }
    }
    Ok(())
}
