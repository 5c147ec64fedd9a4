//! How fields are separated and quoted.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Result, bail};
use memchr::{memchr, memchr3, memrchr};

use super::{Buffer, excerpt, printable};

pub const SPACED_QUOTE: &str = "a quote behind a space opens no field, so the delimiters inside it count; remove \
    the spaces before quotes, or give --no-quotes if they are ordinary text";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    Byte(u8),
    /// Runs of spaces and tabs.
    Whitespace,
    /// Every row is one field.
    Absent,
}

impl Delimiter {
    pub const TAB: Self = Self::Byte(b'\t');
    pub const HIVE: Self = Self::Byte(1);

    pub fn parse(text: &[u8]) -> Result<Self> {
        let byte = match text {
            b"whitespace" => return Ok(Self::Whitespace),
            b"none" => return Ok(Self::Absent),
            b"tab" | br"\t" => Some(b'\t'),
            b"space" => Some(b' '),
            b"comma" => Some(b','),
            b"semicolon" => Some(b';'),
            b"pipe" => Some(b'|'),
            [byte] => Some(*byte),
            [b'\\', b'x', high, low] => {
                let digit = |byte: &u8| char::from(*byte).to_digit(16);
                digit(high).zip(digit(low)).map(|(high, low)| (high * 16 + low) as u8)
            }
            _ => None,
        };
        match byte {
            Some(b'\n' | b'\r' | b'"') => bail!("a line end or a quote cannot separate fields"),
            Some(byte) => Ok(Self::Byte(byte)),
            None => bail!(r"give one byte, or tab, space, whitespace, \t or an escape like \x01"),
        }
    }

    /// The byte that is written between fields.
    #[inline]
    pub fn written(self) -> u8 {
        match self {
            Self::Byte(byte) => byte,
            Self::Whitespace => b' ',
            // Never written; as a byte to look for, it finds nothing new.
            Self::Absent => b'\n',
        }
    }

    #[inline]
    pub fn is(self, byte: u8) -> bool {
        byte == self.written() || (self == Self::Whitespace && byte == b'\t')
    }
}

/// A spelling that [`Delimiter::parse`] reads back.
impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Whitespace => f.write_str("whitespace"),
            Self::Absent => f.write_str("none"),
            Self::Byte(b'\t') => f.write_str("tab"),
            Self::Byte(b' ') => f.write_str("space"),
            Self::Byte(b',') => f.write_str("comma"),
            Self::Byte(b';') => f.write_str("semicolon"),
            Self::Byte(b'|') => f.write_str("pipe"),
            Self::Byte(byte) => f.write_str(&printable(&[byte])),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub delimiter: Delimiter,
    /// Whether a quote at the start of a field opens it, as in RFC 4180.
    pub quotes: bool,
}

impl Dialect {
    pub const CSV: Self = Self { delimiter: Delimiter::Byte(b','), quotes: true };

    /// Hive's text has no quoting, whatever was asked for.
    pub fn new(delimiter: Delimiter, quotes: bool) -> Self {
        Self { delimiter, quotes: quotes && delimiter != Delimiter::HIVE }
    }

    /// What stands between the quotes, if `field` is exactly one quoted string.
    pub fn quoted_part(self, field: &[u8]) -> Option<&[u8]> {
        let whole = self.quotes && field.first() == Some(&b'"');
        (whole && closing_quote(field, 0)? == field.len() - 1).then(|| &field[1..field.len() - 1])
    }

    /// A field's text. One with more behind its closing quote is taken as it stands.
    pub fn value(self, field: &[u8]) -> Cow<'_, [u8]> {
        match self.quoted_part(field) {
            Some(inner) if inner.contains(&b'"') => {
                Cow::Owned(bstr::ByteSlice::replace(inner, "\"\"", "\""))
            }
            Some(inner) => Cow::Borrowed(inner),
            None => Cow::Borrowed(field),
        }
    }

    /// Appends `value` so that it reads back as one field.
    pub fn write(self, value: &[u8], prefer_quotes: bool, out: &mut Buffer) -> Result<()> {
        let splits = memchr3(self.delimiter.written(), b'\n', b'\r', value).is_some()
            || (self.delimiter == Delimiter::Whitespace
                && (value.is_empty() || value.contains(&b'\t')));
        if self.quotes && (splits || prefer_quotes || value.first() == Some(&b'"')) {
            out.push(b'"');
            for part in value.split_inclusive(|&byte| byte == b'"') {
                out.extend(part);
                if part.ends_with(b"\"") {
                    out.push(b'"');
                }
            }
            out.push(b'"');
        } else if splits {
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

    /// The quoted stretches of `text` from `from` on, which lies outside quotes: the places
    /// of each opening quote and of its closing quote, if it has one.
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

    /// An odd run of quotes in the middle of a field either closes it or is plain text, so
    /// what follows is outside quotes. Finding one spares a pass over the whole block.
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

/// The quote that closes the one at `open`, passing over doubled quotes.
pub(super) fn closing_quote(text: &[u8], open: usize) -> Option<usize> {
    let mut from = open + 1;
    loop {
        let quote = from + memchr(b'"', &text[from..])?;
        if text.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}
