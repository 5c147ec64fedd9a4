//! Dialects, and the reading and writing of quoted fields.

use std::borrow::Cow;

use anyhow::{Result, bail};
use memchr::{memchr, memchr3, memrchr};

use super::delimiter::Delimiter;
use crate::base::{Buffer, excerpt};

/// The syntax of a table's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Dialect {
    /// The separator between fields.
    pub delimiter: Delimiter,
    /// Whether a quote at the start of a field opens it, as in RFC 4180.
    pub quotes: bool,
}

impl Dialect {
    /// Commas, with quotes as in RFC 4180.
    pub const CSV: Self = Self { delimiter: Delimiter::Byte(b','), quotes: true };

    /// A dialect that has quotes if `quotes` asks for them. Hive's delimiter never has any.
    pub fn new(delimiter: Delimiter, quotes: bool) -> Self {
        Self { delimiter, quotes: quotes && delimiter != Delimiter::HIVE }
    }

    /// The text between the quotes, if `field` is exactly one quoted string.
    pub fn quoted_part(self, field: &[u8]) -> Option<&[u8]> {
        let whole = self.quotes && field.first() == Some(&b'"');
        (whole && closing_quote(field, 0)? == field.len() - 1).then(|| &field[1..field.len() - 1])
    }

    /// A field's value, without its quotes and with doubled quotes undone. A field with text after
    /// its closing quote is taken as it stands.
    pub fn value(self, field: &[u8]) -> Cow<'_, [u8]> {
        match self.quoted_part(field) {
            Some(inner) if inner.contains(&b'"') => {
                Cow::Owned(bstr::ByteSlice::replace(inner, "\"\"", "\""))
            }
            Some(inner) => Cow::Borrowed(inner),
            None => Cow::Borrowed(field),
        }
    }

    /// Appends `value` so that it reads back as one field. It gets quotes if it needs them or
    /// `prefer_quotes` is set. Fails if it needs quotes and the dialect has none.
    pub fn write(self, value: &[u8], prefer_quotes: bool, out: &mut Buffer) -> Result<()> {
        let needs_quotes = memchr3(self.delimiter.written(), b'\n', b'\r', value).is_some()
            || (self.delimiter == Delimiter::Whitespace
                && (value.is_empty() || value.contains(&b'\t')));
        if self.quotes && (needs_quotes || prefer_quotes || value.first() == Some(&b'"')) {
            out.push(b'"');
            for part in value.split_inclusive(|&byte| byte == b'"') {
                out.extend(part);
                if part.ends_with(b"\"") {
                    out.push(b'"');
                }
            }
            out.push(b'"');
        } else if needs_quotes {
            bail!(
                "the field {} would not stay one field in the output, which is delimited by {} \
                 and has no quotes; choose another --output-delimiter",
                excerpt(value),
                self.delimiter
            );
        } else {
            out.extend(value);
        }
        Ok(())
    }

    /// Whether a line holds nothing, or only spaces and tabs that separate no fields.
    pub fn is_blank(self, line: &[u8]) -> bool {
        line.iter().all(|&byte| {
            matches!(byte, b' ' | b'\t' | b'\r' | b'\n') && self.delimiter != Delimiter::Byte(byte)
        })
    }

    /// The quoted spans of `text`, each as the offsets of its opening quote and of its closing
    /// quote, if it has one. The search starts at `from`, which must lie outside quotes.
    pub fn quoted_stretches(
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
                    let close = closing_quote(text, quote);
                    from = close.map_or(text.len(), |close| close + 1);
                    return Some((quote, close));
                }
            }
            None
        })
    }

    fn starts_field(self, text: &[u8], at: usize) -> bool {
        at == 0 || text[at - 1] == b'\n' || self.delimiter.is(text[at - 1])
    }

    /// The length of the whole rows at the start of `text`, which starts with a row.
    pub fn whole_rows(self, text: &[u8]) -> usize {
        let mut end = text.len();
        while let Some(newline) = memrchr(b'\n', &text[..end]) {
            let before = &text[..newline];
            match self.quoted_stretches(before, self.last_point_outside_quotes(before)).last() {
                Some((open, None)) => end = open,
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
            if run % 2 == 1 && !self.starts_field(text, end) {
                return last + 1;
            }
            first_quote = end;
        }
        first_quote
    }
}

/// The offset of the quote that closes the one at `open`. Doubled quotes do not count.
pub fn closing_quote(text: &[u8], open: usize) -> Option<usize> {
    let mut from = open + 1;
    loop {
        let quote = from + memchr(b'"', &text[from..])?;
        if text.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}
