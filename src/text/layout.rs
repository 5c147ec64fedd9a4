//! What the user says of a side's text, and what is known once its first rows are read.

use super::scan::Marks;
use super::{Delimiter, Dialect, Scanner};

pub const MAX_FIELDS: usize = 100_000;

/// A field's name as it compares where no name matches exactly.
pub fn loose_name(name: &[u8]) -> Vec<u8> {
    bstr::ByteSlice::to_lowercase(name.trim_ascii())
}

/// The options that describe one side's files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Format {
    /// `left` or `right`, to name this side's options in messages.
    pub side: &'static str,
    pub delimiter: Option<Delimiter>,
    pub no_quotes: bool,
    pub fields: Option<usize>,
    pub header: bool,
    pub columns: Option<Vec<Vec<u8>>>,
    pub skip_rows: usize,
    /// Whether rows end in a delimiter that starts no field.
    pub trailing: bool,
    /// Whether rows of nothing but delimiters are passed over.
    pub skip_empty_rows: bool,
    /// What every file's header must be.
    pub header_row: Option<Vec<u8>>,
    /// Unlike `fields`, this makes a row with more of them a bad row.
    pub width: Option<usize>,
    /// Whether we write these rows ourselves.
    pub verbatim: bool,
}

impl Format {
    /// The dialect as far as the options give it.
    pub fn plain_dialect(&self) -> Dialect {
        self.dialect(self.delimiter.unwrap_or(Delimiter::Absent))
    }

    /// Decides which title lines are blank. One of tabs is a spreadsheet's empty row, and counts.
    pub fn title_dialect(&self) -> Dialect {
        self.dialect(self.delimiter.unwrap_or(Delimiter::TAB))
    }

    pub fn dialect(&self, delimiter: Delimiter) -> Dialect {
        Dialect::new(delimiter, !self.no_quotes)
    }

    /// Whether the options leave nothing to be learnt from a file's head.
    pub fn is_complete(&self) -> bool {
        let has_width = self.fields.is_some() || self.width.is_some();
        self.delimiter.is_some() && (self.columns.is_some() || (has_width && !self.header))
    }
}

/// The shape that all of a side's rows share.
#[derive(Clone, Debug)]
pub struct Layout {
    /// `left` or `right`.
    pub side: &'static str,
    /// The side's first file, as messages name it.
    pub origin: String,
    pub dialect: Dialect,
    /// At least 1.
    pub width: usize,
    /// Whether the last field takes the rest of the row.
    pub rest: bool,
    /// One for each field.
    pub names: Option<Vec<Vec<u8>>>,
    /// The header as written, where the names come from one.
    pub header_row: Option<Vec<u8>>,
    /// Whether every row ends in a tab that Hadoop added.
    pub hadoop_tab: bool,
    /// How many delimiters at a row's end start no field.
    pub trailing: usize,
    /// Whether the side has no row, and no option gives its width.
    pub shapeless: bool,
    /// Whether we wrote these rows, so that blank lines and CRs in them are data.
    pub verbatim: bool,
    /// The first data rows, without their line ends.
    pub sample: Vec<Vec<u8>>,
}

impl Layout {
    pub fn new(side: &'static str, origin: &str, dialect: Dialect, width: usize) -> Self {
        Self {
            side,
            origin: origin.into(),
            dialect,
            width,
            rest: false,
            names: None,
            header_row: None,
            hadoop_tab: false,
            trailing: 0,
            shapeless: false,
            verbatim: false,
            sample: Vec::new(),
        }
    }

    /// The header as written, up to the end of its last field.
    pub fn header(&self) -> Option<&[u8]> {
        let row = self.header_row.as_deref()?;
        Some(if self.trailing > 0 { self.dialect.without_trailing(row) } else { row })
    }
}

impl Dialect {
    /// The whole rows of `text`, each with its line end. For headers and samples.
    pub fn split_rows(self, text: &[u8]) -> Vec<&[u8]> {
        let mut ends = self.marks(text);
        ends.retain(|&mark| mark == 0 || text[mark - 1] == b'\n');
        ends.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
    }

    /// The fields of one row, as written. With a `limit`, the last takes the rest.
    pub fn split_fields(
        self,
        row: &[u8],
        limit: Option<usize>,
    ) -> impl ExactSizeIterator<Item = &[u8]> {
        let spaced = self.delimiter == Delimiter::Whitespace;
        let row = if spaced { row.trim_ascii_end() } else { row };
        let mut starts = self.marks(row);
        starts.truncate(limit.unwrap_or(usize::MAX));
        (0..starts.len()).map(move |field| {
            let end = starts.get(field + 1).map_or(row.len(), |next| next - 1);
            let written = &row[starts[field]..end];
            if spaced { written.trim_ascii_start() } else { written }
        })
    }

    /// `row` without the delimiters at its end.
    pub fn without_trailing(self, row: &[u8]) -> &[u8] {
        &row[..row.iter().rposition(|&byte| !self.delimiter.is(byte)).map_or(0, |last| last + 1)]
    }

    /// The texts of one row's fields.
    pub fn values(self, row: &[u8], limit: Option<usize>) -> Vec<Vec<u8>> {
        self.split_fields(row, limit).map(|field| self.value(field).into_owned()).collect()
    }

    fn marks(self, text: &[u8]) -> Vec<usize> {
        let mut marks = Marks::default();
        Scanner::default().scan(text, self, &mut marks);
        marks.offsets().iter().map(|&mark| mark as usize).collect()
    }
}
