//! Detects the delimiter from a file's first rows.

use anyhow::{Result, bail, ensure};

use super::error::RowError;
use crate::dialect::Delimiter;
use crate::schema::TableSpec;

/// The number of rows from which a table's delimiter and width are detected.
pub const SAMPLE_ROWS: usize = 100;

/// The delimiters whose occurrences are counted. Tab must come first.
const CANDIDATES: [u8; 4] = *b"\t,;|";

const DOUBLE_COLON: Delimiter = Delimiter::pair(b':', b':');

impl TableSpec {
    fn may_separate(&self, byte: u8) -> bool {
        self.delimiter.map_or(CANDIDATES.contains(&byte), |delimiter| delimiter.has(byte))
    }

    /// Whether `--skip-empty-rows` drops this line, under any delimiter that it may have.
    pub fn skips_as_empty(&self, line: &[u8]) -> bool {
        self.skip_empty_rows
            && line.iter().all(|&byte| self.may_separate(byte) || b"\r\n".contains(&byte))
    }
}

/// The facts that detection needs about one row, gathered before the delimiter is known.
#[derive(Clone, Debug, Default)]
pub struct RowSample {
    /// The row's length in bytes, with its line end.
    pub len: usize,
    /// Whether the row is blank, or is one that `--skip-empty-rows` drops.
    pub blank: bool,
    /// The number of CRs outside quotes that no LF follows.
    pub bare_returns: usize,
    /// How often each of the candidates occurs outside quotes.
    counts: [usize; CANDIDATES.len()],
    /// How often `::` does.
    double_colons: usize,
    has_hive_delimiter: bool,
    /// Whether the row's only tab is its last byte.
    ends_in_tab: bool,
}

impl RowSample {
    /// Examines the first row of `text`. Returns `None` if it needs more text to do so.
    /// `is_complete` says that no more will come.
    ///
    /// Quotes count where they enclose a whole field under some candidate delimiter.
    pub fn of_first_row(text: &[u8], table: &TableSpec, is_complete: bool) -> Option<Self> {
        let separates = |byte: u8| table.may_separate(byte);
        let dialect = table.plain_dialect();
        let may_be_colons = table.delimiter.is_none();
        let mut row_sample = Self::default();
        let mut at = 0;
        loop {
            match *text.get(at)? {
                b'\n' => break,
                b'\r' => row_sample.bare_returns += usize::from(*text.get(at + 1)? != b'\n'),
                b'\\' if dialect.name.has_escapes() => at += 1,
                b':' if text.get(at + 1) == Some(&b':') => {
                    row_sample.double_colons += 1;
                    at += 1;
                }
                1 => row_sample.has_hive_delimiter |= dialect.name.is_csv(),
                b'"' if dialect.quotes
                    && !row_sample.has_hive_delimiter
                    && (at == 0
                        || separates(text[at - 1])
                        || (may_be_colons && text[..at].ends_with(b"::"))) =>
                {
                    match dialect.closing_quote(text, at) {
                        Some(close) => {
                            let next = *text.get(close + 1)?;
                            if separates(next)
                                || (may_be_colons && text[close + 1..].starts_with(b"::"))
                                || b"\t\r\n".contains(&next)
                            {
                                at = close;
                            }
                        }
                        None if is_complete => {}
                        None => return None,
                    }
                }
                byte => {
                    if let Some(candidate) = CANDIDATES.iter().position(|&known| known == byte) {
                        row_sample.counts[candidate] += 1;
                    }
                }
            }
            at += 1;
        }
        let row = text[..at].strip_suffix(b"\r").unwrap_or(&text[..at]);
        row_sample.len = at + 1;
        row_sample.blank = table.plain_dialect().is_blank(row) || table.skips_as_empty(row);
        row_sample.ends_in_tab = row.ends_with(b"\t") && !row[..row.len() - 1].contains(&b'\t');
        Some(row_sample)
    }
}

/// The delimiter of `rows`, and whether each ends in the tab that Hadoop adds.
///
/// A given delimiter wins, then Hive's, then a tab in every row. After those comes `::`, if
/// it has no rival in every row. Last is the only candidate that occurs, or the only one that occurs
/// equally often in every row.
pub fn decide(rows: &[RowSample], table: &TableSpec) -> Result<(Delimiter, bool)> {
    let all_end_in_tab = !rows.is_empty() && rows.iter().all(|row| row.ends_in_tab);
    if let Some(given) = table.delimiter {
        return Ok((given, all_end_in_tab && !given.has(b'\t')));
    }
    if rows.iter().any(|row| row.has_hive_delimiter) {
        return Ok((Delimiter::HIVE, all_end_in_tab));
    }
    let mut occurring: Vec<usize> = (0..CANDIDATES.len())
        .filter(|&candidate| rows.iter().any(|row| row.counts[candidate] > 0))
        .collect();
    // A single `::` is as likely to be part of a name or of an address.
    let has_even_colons =
        |row: &RowSample| row.double_colons >= 2 && row.double_colons == rows[0].double_colons;
    let hadoop_tab = all_end_in_tab && (occurring.len() > 1 || rows.iter().all(has_even_colons));
    if hadoop_tab {
        occurring.retain(|&candidate| candidate != 0);
    } else if !rows.is_empty() && rows.iter().all(|row| row.counts[0] > 0) {
        return Ok((Delimiter::TAB, false));
    }
    let consistent: Vec<usize> = (occurring.iter().copied())
        .filter(|&candidate| {
            rows.iter().all(|row| row.counts[candidate] == rows[0].counts[candidate])
        })
        .collect();
    let delimiter = |candidate: usize| Delimiter::Byte(CANDIDATES[candidate]);
    if !rows.is_empty() && rows.iter().all(has_even_colons) {
        occurring.retain(|&candidate| rows.iter().all(|row| row.counts[candidate] > 0));
        let candidates =
            [DOUBLE_COLON].into_iter().chain(occurring.iter().copied().map(delimiter)).collect();
        ensure!(
            occurring.is_empty(),
            RowError::AmbiguousDelimiter { candidates, role: table.role }
        );
        return Ok((DOUBLE_COLON, hadoop_tab));
    }
    match (occurring.as_slice(), consistent.as_slice()) {
        ([], _) => Ok((Delimiter::Absent, false)),
        (&[only], _) | (_, &[only]) => Ok((delimiter(only), hadoop_tab)),
        _ => {
            let tied = if consistent.is_empty() { occurring } else { consistent };
            let candidates = tied.into_iter().map(delimiter).collect();
            bail!(RowError::AmbiguousDelimiter { candidates, role: table.role })
        }
    }
}

/// Returns `own`, the delimiter detected in `rows`, if they clearly have it instead of `assumed`.
pub fn contradiction(rows: &[RowSample], own: Delimiter, assumed: Delimiter) -> Option<Delimiter> {
    let assumed_occurs = CANDIDATES
        .iter()
        .position(|&candidate| assumed == Delimiter::Byte(candidate))
        .is_some_and(|candidate| rows.iter().all(|row| row.counts[candidate] > 0));
    let assumed_occurs =
        assumed_occurs || (assumed == DOUBLE_COLON && rows.iter().all(|row| row.double_colons > 0));
    (own != assumed && own != Delimiter::Absent && !assumed_occurs).then_some(own)
}
