//! The head of a file: its byte order mark, titles and header, and the rows that show its layout.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use memchr::memchr;

use crate::base::excerpt;
use crate::dialect::{Delimiter, Dialect};
use crate::format::text::sniff::{RowSample, SAMPLE_ROWS};
use crate::format::text::{BOM, BlockReader, MAX_ROW_BYTES, signature, sniff};
use crate::schema::{Schema, TableSpec, loose_name};

/// The size at which a sample of long rows ends early.
const SAMPLE_BYTES: usize = 4 << 20;

/// Whether `rows` of this many `bytes` in all are enough to learn a layout from.
pub(super) fn is_full_sample(rows: usize, bytes: usize) -> bool {
    rows >= SAMPLE_ROWS || (rows >= 2 && bytes >= SAMPLE_BYTES)
}

/// An open file whose first rows have been read ahead.
pub struct Head {
    /// The file, with the sampled rows still ahead.
    pub reader: BlockReader,
    /// What each sampled row shows. Blank rows are not sampled.
    samples: Vec<RowSample>,
    /// How many of the bytes ahead those rows span.
    span: usize,
    /// A copy of those rows, which is made only if there are blank lines to leave out.
    copy: Option<Vec<u8>>,
    /// Whether the reader began at the start of a file, where a header may stand.
    starts_file: bool,
    /// The delimiter that the file itself names.
    stated: Option<Delimiter>,
}

impl Head {
    /// Reads from the start of a file.
    pub fn of_file(mut reader: BlockReader, table: &TableSpec) -> Result<Self> {
        if table.verbatim {
            return Ok(Self { starts_file: true, ..Self::after_lines(reader, 0, table)? });
        }
        reader.read_ahead(signature::HEAD_BYTES.saturating_sub(reader.ahead().len()))?;
        signature::refuse_binary(reader.origin(), reader.ahead())?;
        if reader.ahead().starts_with(BOM) {
            reader.skip(BOM.len());
        }
        // A first line such as `sep=;` tells Excel the delimiter.
        let line = reader.ahead().split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let mut stated = None;
        if let [b's', b'e', b'p', b'=', byte, b'\n']
        | [b's', b'e', b'p', b'=', byte, b'\r', b'\n'] = *line
        {
            stated = Delimiter::parse(&[byte]).ok();
            reader.skip(line.len());
        }
        let table = &TableSpec { delimiter: table.delimiter.or(stated), ..table.clone() };
        let head = Self::after_lines(reader, table.skip_rows, table)?;
        signature::refuse_markup(head.reader.origin(), head.text(), table)?;
        Ok(Self { starts_file: true, stated, ..head })
    }

    /// Reads from the start of a line, and passes over `lines` that are not data.
    pub fn after_lines(mut reader: BlockReader, lines: usize, table: &TableSpec) -> Result<Self> {
        reader.skip_lines(lines, table.title_dialect())?;
        let mut samples: Vec<RowSample> = Vec::new();
        let (mut seen, mut copy) = (0, None::<Vec<u8>>);
        while !is_full_sample(samples.len(), seen) {
            let unseen = &reader.ahead()[seen..];
            let is_all = reader.has_ended() || reader.ahead().len() > MAX_ROW_BYTES;
            // The search for a newline is much faster than the look at each byte.
            let mut found =
                memchr(b'\n', unseen).and_then(|_| RowSample::of_first_row(unseen, table, is_all));
            // A blank line may be a database's empty string, or the end of a value with a newline.
            let may_be_data = (table.may_have_blank_rows() && !(table.header && seen == 0))
                || reader.ahead()[..seen].ends_with(b"\\\n");
            found.iter_mut().for_each(|row_sample| row_sample.blank &= !may_be_data);
            match found {
                // A line of tabs is a row of empty fields if tab turns out to be the delimiter.
                Some(row_sample)
                    if row_sample.blank
                        && !table.verbatim
                        && seen == 0
                        && (table.header
                            || table.skip_empty_rows
                            || !unseen[..row_sample.len].contains(&b'\t')) =>
                {
                    reader.skip(row_sample.len)
                }
                Some(row_sample) => {
                    let len = row_sample.len;
                    if row_sample.blank && !table.verbatim {
                        copy.get_or_insert_with(|| reader.ahead()[..seen].to_vec());
                    } else {
                        copy.iter_mut().for_each(|copy| copy.extend(&unseen[..len]));
                        samples.push(row_sample);
                    }
                    seen += len;
                }
                None if is_all && samples.is_empty() && !unseen.is_empty() => {
                    return Err(reader.endless_row(unseen, table.plain_dialect()));
                }
                None if is_all => break,
                None => reader.read_further(unseen.len())?,
            }
        }
        let has_only_returns = matches!(&samples[..], [only] if only.bare_returns + usize::from(reader.added_newline()) > 1);
        ensure!(
            !has_only_returns || table.verbatim || table.may_have_blank_rows(),
            "{}: its lines end in CR alone. Convert them to LF: tr '\\r' '\\n'",
            reader.origin()
        );
        Ok(Self { reader, samples, span: seen, copy, starts_file: false, stated: None })
    }

    /// The sampled rows, with their line ends.
    pub(super) fn text(&self) -> &[u8] {
        self.copy.as_deref().unwrap_or(&self.reader.ahead()[..self.span])
    }

    /// Whether the sample is all of the file.
    pub(super) fn is_whole(&self) -> bool {
        self.reader.has_ended() && self.span == self.reader.ahead().len()
    }

    /// The file's delimiter, and whether each row ends in the tab that Hadoop adds.
    pub(super) fn verdict(&self, table: &TableSpec) -> Result<(Delimiter, bool)> {
        sniff::decide(
            &self.samples,
            &TableSpec { delimiter: table.delimiter.or(self.stated), ..table.clone() },
        )
    }

    /// Whether the file names its delimiter.
    pub(super) fn states_delimiter(&self) -> bool {
        self.stated.is_some()
    }

    /// The number of sampled rows.
    pub fn len(&self) -> usize {
        self.samples.len()
    }

    /// Whether the file has no rows.
    pub fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    /// The rows ahead that are not blank, without their line ends.
    pub(super) fn rows(&self, dialect: Dialect, hadoop_tab: bool) -> Vec<&[u8]> {
        let mut rows = dialect.split_rows(self.text());
        rows.retain(|row| !dialect.is_blank(row));
        rows.into_iter().map(|row| without_ending(row, hadoop_tab)).collect()
    }

    /// Checks that this file fits its side, and passes over its header if it has one.
    pub fn admit(self, schema: &Schema, table: &TableSpec) -> Result<BlockReader> {
        let (origin, first, flag) =
            (self.reader.origin(), &schema.origin, schema.role.flag_prefix());
        if self.is_empty() || !self.starts_file {
            return Ok(self.reader);
        }
        ensure!(
            !schema.is_unknown,
            "{origin} has rows, but {} had none when this job was planned. Plan it again.",
            schema.role
        );
        let detected = self.verdict(table).ok();
        ensure!(
            schema.hadoop_tab
                || schema.verbatim
                || detected != Some((schema.dialect.delimiter, true)),
            "the rows of {origin} end in the tab that Hadoop adds, but those of {first} do not. A \
             side's files must agree: remove the tabs, as with sed 's/\\t$//'."
        );
        if let Some(own) = detected.and_then(|(own, _)| {
            let is_stated_otherwise = self.states_delimiter() && own != schema.dialect.delimiter;
            sniff::contradiction(&self.samples, own, schema.dialect.delimiter)
                .or(is_stated_otherwise.then_some(own))
        }) {
            bail!(
                "{origin} is delimited by {own}, but {first} by {}. A side's files must agree: \
                 convert one, or give {flag}delimiter.",
                schema.dialect.delimiter
            );
        }
        if !table.header {
            return Ok(self.reader);
        }
        let ahead = self.reader.ahead();
        let Some(&header) = schema.dialect.split_rows(ahead).first() else {
            return Err(self.reader.endless_row(ahead, schema.dialect));
        };
        let (len, own) = (header.len(), without_ending(header, schema.hadoop_tab));
        if let Some(expected) = &schema.header_row {
            let names = |row| schema.dialect.values(schema.dialect.without_trailing(row), None);
            ensure!(
                are_alike(&names(own), &names(expected)),
                "{origin} starts with {}, but the header of {first} is {}. A side's files must all \
                 have the same header; if they have none, give the names with {flag}columns.",
                excerpt(own),
                excerpt(expected)
            );
        }
        let mut reader = self.reader;
        reader.skip(len);
        Ok(reader)
    }
}

/// Whether two headers have the same names. Case and surrounding spaces do not count, unless they
/// are all that tells two fields apart.
fn are_alike(names: &[Vec<u8>], others: &[Vec<u8>]) -> bool {
    let [own, theirs] =
        [names, others].map(|names| names.iter().map(|name| loose_name(name)).collect::<Vec<_>>());
    names == others || (own == theirs && BTreeSet::from_iter(&own).len() == own.len())
}

fn without_ending(row: &[u8], hadoop_tab: bool) -> &[u8] {
    let endings: &[u8] = if hadoop_tab { b"\n\r\t" } else { b"\n\r" };
    endings.iter().fold(row, |row, &ending| row.strip_suffix(&[ending]).unwrap_or(row))
}
