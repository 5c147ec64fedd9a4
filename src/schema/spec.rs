//! What is said of a table before its files are read.

use crate::dialect::{Delimiter, Dialect};

/// The options that describe one side's files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableSpec {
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

impl TableSpec {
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
