//! Splits single rows into fields, for headers, samples and lists in options.

use super::delimiter::Delimiter;
use super::quoting::{Dialect, closing_quote};
use super::scan::{Marks, Scanner};

/// The explanation, in errors and hints, of a row that [`Dialect::has_space_before_quote`] finds.
pub const SPACED_QUOTE: &str = "a quote behind a space opens no field, so the delimiters inside it count; remove \
    the spaces before quotes, or give --no-quotes if they are ordinary text";

impl Dialect {
    /// The complete rows of `text`, each with its line end.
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
        let on_whitespace = self.delimiter == Delimiter::Whitespace;
        let row = if on_whitespace { row.trim_ascii_end() } else { row };
        let mut starts = self.marks(row);
        starts.truncate(limit.unwrap_or(usize::MAX));
        (0..starts.len()).map(move |field| {
            let end = starts.get(field + 1).map_or(row.len(), |next| next - 1);
            let written = &row[starts[field]..end];
            if on_whitespace { written.trim_ascii_start() } else { written }
        })
    }

    /// `row` without the delimiters at its end.
    pub fn without_trailing(self, row: &[u8]) -> &[u8] {
        &row[..row.iter().rposition(|&byte| !self.delimiter.is(byte)).map_or(0, |last| last + 1)]
    }

    /// The values of one row's fields, without quotes. With a `limit`, the last takes the rest.
    pub fn values(self, row: &[u8], limit: Option<usize>) -> Vec<Vec<u8>> {
        self.split_fields(row, limit).map(|field| self.value(field).into_owned()).collect()
    }

    /// Whether a space keeps a quote in `row` from opening a field that holds the delimiter.
    pub fn has_space_before_quote(self, row: &[u8]) -> bool {
        let has_unopened_quote = |field: &[u8]| {
            field.starts_with(b" ")
                && field.trim_ascii().starts_with(b"\"")
                && closing_quote(field.trim_ascii(), 0).is_none()
        };
        self.quotes
            && self.delimiter != Delimiter::Whitespace
            && self.split_fields(row, None).any(has_unopened_quote)
    }

    /// The delimiter that `row` seems to have instead of this dialect's. `fields` is the number of
    /// fields that this dialect finds in it, and `width` the number that its table has.
    pub fn other_delimiter(self, row: &[u8], fields: usize, width: usize) -> Option<Delimiter> {
        // Detection prefers these two wherever a row has them.
        let is_preferred =
            fields > 1 && [Delimiter::TAB, Delimiter::HIVE].contains(&self.delimiter);
        let fits = |&byte: &u8| {
            if is_preferred || self.delimiter.is(byte) || !row.contains(&byte) {
                return false;
            }
            let unquoted =
                self.split_fields(row, None).filter(|own| self.quoted_part(own).is_none());
            let count = unquoted.flatten().filter(|&&own| own == byte).count();
            count > 0 && (fields == 1 || count + 1 == width)
        };
        Delimiter::DETECTABLE.into_iter().find(fits).map(Delimiter::Byte)
    }

    /// The offset at which each field of `text` starts.
    fn marks(self, text: &[u8]) -> Vec<usize> {
        let mut marks = Marks::default();
        Scanner::default().scan(text, self, &mut marks);
        marks.offsets().iter().map(|&mark| mark as usize).collect()
    }
}
