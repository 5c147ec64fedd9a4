//! Finds where quotes close and rows end, without indexing any field.

use memchr::{memchr, memchr2, memrchr};

use super::syntax::{Dialect, DialectName};

/// Whether `text` ends in a backslash that no backslash escapes.
#[inline]
pub fn ends_in_escape(text: &[u8]) -> bool {
    text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

impl Dialect {
    /// The offset of the quote that closes the one at `open`. Doubled or escaped quotes do not count.
    pub fn closing_quote(self, text: &[u8], open: usize) -> Option<usize> {
        let escape = if self.name == DialectName::Spark { b'\\' } else { b'"' };
        let mut from = open + 1;
        loop {
            let found = from + memchr2(b'"', escape, text.get(from..)?)?;
            if text[found] == b'"' && text.get(found + 1) != Some(&b'"') {
                return Some(found);
            }
            from = found + 2;
        }
    }

    /// The quoted spans of `text`, each as the offsets of its opening quote and of its closing
    /// quote, if it has one. The search starts at `from`, which must lie outside quotes.
    pub fn quoted_spans(
        self,
        text: &[u8],
        mut from: usize,
    ) -> impl Iterator<Item = (usize, Option<usize>)> {
        std::iter::from_fn(move || {
            while self.quotes
                && let Some(found) = memchr(b'"', &text[from..])
            {
                let quote = from + found;
                from = quote + 1;
                if self.starts_field(text, quote) {
                    let close = self.closing_quote(text, quote);
                    from = close.map_or(text.len(), |close| close + 1);
                    return Some((quote, close));
                }
            }
            None
        })
    }

    fn starts_field(self, text: &[u8], at: usize) -> bool {
        at == 0 || text[at - 1] == b'\n' || self.delimiter.ends(&text[..at])
    }

    /// The length of the whole rows at the start of `text`, which starts with a row.
    pub fn whole_rows(self, text: &[u8]) -> usize {
        let mut end = text.len();
        while let Some(newline) = memrchr(b'\n', &text[..end]) {
            let before = &text[..newline];
            match self.quoted_spans(before, self.last_point_outside_quotes(before)).last() {
                Some((open, None)) => end = open,
                _ if self.name.has_escapes() && ends_in_escape(before) => end = newline,
                _ => return newline + 1,
            }
        }
        0
    }

    /// An offset near the end of `text` that is known to lie outside quotes.
    ///
    /// An odd run of quotes in the middle of a field either closes it or is plain text, so what
    /// follows is outside quotes. Finding one saves a pass over the whole block.
    fn last_point_outside_quotes(self, text: &[u8]) -> usize {
        let mut end = if self.quotes { text.len() } else { 0 };
        let mut first_quote = text.len();
        while let Some(last) = memrchr(b'"', &text[..end]) {
            let run = text[..=last].iter().rev().take_while(|&&byte| byte == b'"').count();
            end = last + 1 - run;
            let is_escaped = self.name == DialectName::Spark && ends_in_escape(&text[..end]);
            if (run % 2 == 1) != is_escaped && !self.starts_field(text, end) {
                return last + 1;
            }
            first_quote = end;
        }
        first_quote
    }
}
