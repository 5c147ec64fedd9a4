//! Splits single rows into fields, for headers, samples and lists in options.

use super::delimiter::Delimiter;
use super::quoting::{Dialect, closing_quote};
use super::scan::{Marks, Scanner};

pub const SPACED_QUOTE: &str = "a quote behind a space opens no field, so the delimiters inside it count; remove \
    the spaces before quotes, or give --no-quotes if they are ordinary text";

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

    /// Whether a space keeps a quote in `row` from opening a field that holds the delimiter.
    pub fn has_spaced_quote(self, row: &[u8]) -> bool {
        let is_cut = |field: &[u8]| {
            field.starts_with(b" ")
                && field.trim_ascii().starts_with(b"\"")
                && closing_quote(field.trim_ascii(), 0).is_none()
        };
        self.quotes
            && self.delimiter != Delimiter::Whitespace
            && self.split_fields(row, None).any(is_cut)
    }

    /// The delimiter that `row` seems to have instead of this one, which finds only `fields` of
    /// the table's `width` in it.
    pub fn rival_delimiter(self, row: &[u8], fields: usize, width: usize) -> Option<Delimiter> {
        // Detection prefers these two wherever a row has them.
        let is_settled = fields > 1 && [Delimiter::TAB, Delimiter::HIVE].contains(&self.delimiter);
        let is_rival = |&byte: &u8| {
            if is_settled || self.delimiter.is(byte) || !row.contains(&byte) {
                return false;
            }
            let unquoted =
                self.split_fields(row, None).filter(|own| self.quoted_part(own).is_none());
            let count = unquoted.flatten().filter(|&&own| own == byte).count();
            count > 0 && (fields == 1 || count + 1 == width)
        };
        Delimiter::DETECTABLE.into_iter().find(is_rival).map(Delimiter::Byte)
    }

    fn marks(self, text: &[u8]) -> Vec<usize> {
        let mut marks = Marks::default();
        Scanner::default().scan(text, self, &mut marks);
        marks.offsets().iter().map(|&mark| mark as usize).collect()
    }
}
