//! Splits single rows into fields, for headers, samples and lists in options.

use super::boundaries::ends_in_escape;
use super::delimiter::Delimiter;
use super::scan::{Marks, Scanner};
use super::syntax::Dialect;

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
            let gap =
                |next: usize| if row[next - 1] == b'\n' { 1 } else { self.delimiter.bytes().len() };
            let end = starts.get(field + 1).map_or(row.len(), |&next| next - gap(next));
            let written = &row[starts[field]..end];
            if on_whitespace { written.trim_ascii_start() } else { written }
        })
    }

    /// `row` without the delimiters at its end.
    pub fn without_trailing(self, row: &[u8]) -> &[u8] {
        let before = &row[..row.len() - self.delimiter.len_at_end(row)];
        let is_escaped =
            before.len() < row.len() && self.name.has_escapes() && ends_in_escape(before);
        if is_escaped { &row[..before.len() + self.delimiter.bytes().len()] } else { before }
    }

    /// The number of delimiters at the end of `row`.
    pub fn trailing_delimiters(self, row: &[u8]) -> usize {
        (row.len() - self.without_trailing(row).len()) / self.delimiter.bytes().len()
    }

    /// The values of one row's fields, without quotes. With a `limit`, the last takes the rest.
    pub fn values(self, row: &[u8], limit: Option<usize>) -> Vec<Vec<u8>> {
        self.split_fields(row, limit).map(|field| self.value(field).into_owned()).collect()
    }

    /// The offset at which each field of `text` starts.
    fn marks(self, text: &[u8]) -> Vec<usize> {
        let mut marks = Marks::default();
        Scanner::default().scan(text, self, &mut marks);
        marks.offsets().iter().map(|&mark| mark as usize).collect()
    }
}
