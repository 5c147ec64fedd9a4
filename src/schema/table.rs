//! What the user says of a side's text, and what is known once its first rows are read.

use crate::dialect::Dialect;

/// A field's name as it compares where no name matches exactly.
pub fn loose_name(name: &[u8]) -> Vec<u8> {
    bstr::ByteSlice::to_lowercase(name.trim_ascii())
}

/// The shape that all of a side's rows share.
#[derive(Clone, Debug)]
pub struct Schema {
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
    pub is_unknown: bool,
    /// Whether we wrote these rows, so that blank lines and CRs in them are data.
    pub verbatim: bool,
    /// The first data rows, without their line ends.
    pub sample: Vec<Vec<u8>>,
}

impl Schema {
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
            is_unknown: false,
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
