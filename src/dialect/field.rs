//! Reads a field's value from its text, and writes a value as a field.

use std::borrow::Cow;

use anyhow::{Result, bail};
use memchr::{memchr, memchr2};

use super::syntax::{Dialect, DialectName};
use crate::base::{Buffer, excerpt};

impl Dialect {
    /// The text between the quotes, if `field` is exactly one quoted string.
    pub fn quoted_part(self, field: &[u8]) -> Option<&[u8]> {
        let whole = self.quotes && field.first() == Some(&b'"');
        (whole && self.closing_quote(field, 0)? == field.len() - 1)
            .then(|| &field[1..field.len() - 1])
    }

    /// A field's value, without its quotes and escapes. A null stays as it is written, and so does a
    /// field with text after its closing quote.
    pub fn value(self, field: &[u8]) -> Cow<'_, [u8]> {
        match self.quoted_part(field) {
            Some(inner) if memchr2(b'"', b'\\', inner).is_some() => self.unquote(inner).into(),
            Some(inner) => inner.into(),
            None if self.name.has_escapes() && field.contains(&b'\\') && field != self.null() => {
                self.unescape(field).into()
            }
            None => field.into(),
        }
    }

    /// A field's value, or `None` if it is a null.
    pub fn cell(self, field: &[u8]) -> Option<Cow<'_, [u8]>> {
        let is_null = match self.name {
            // Without quotes, nothing could tell an empty string from a null.
            DialectName::Csv => field == br"\N" || (field.is_empty() && self.quotes),
            _ => field == self.null(),
        };
        (!is_null).then(|| self.value(field))
    }

    fn unquote(self, mut inner: &[u8]) -> Vec<u8> {
        let mut value = Vec::with_capacity(inner.len());
        while !inner.is_empty() {
            let skipped = match inner {
                [b'"', b'"', ..] => 1,
                [b'\\', b'"' | b'\\', ..] if self.name == DialectName::Spark => 1,
                _ => 0,
            };
            value.push(inner[skipped]);
            inner = &inner[skipped + 1..];
        }
        value
    }

    fn unescape(self, mut field: &[u8]) -> Vec<u8> {
        let mut value = Vec::with_capacity(field.len());
        while let Some(at) = memchr(b'\\', field).filter(|at| at + 1 < field.len()) {
            let (byte, len) = self.escaped_byte(&field[at + 1..]);
            value.extend(&field[..at]);
            value.push(byte);
            field = &field[at + 1 + len..];
        }
        value.extend(field);
        value
    }

    /// The byte that the escape at the start of `text` stands for, and the escape's length. The
    /// backslash is not part of either.
    fn escaped_byte(self, text: &[u8]) -> (u8, usize) {
        use DialectName::{Mysql, Postgres};
        let number = |start: usize, most: usize, radix: u32| {
            let digits =
                text[start..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
            digits.fold((0u8, start), |(byte, len), digit| {
                (byte.wrapping_mul(radix as u8) + digit as u8, len + 1)
            })
        };
        let byte = match (self.name, text[0]) {
            (Postgres, b'0'..=b'7') => return number(0, 3, 8),
            (Postgres, b'x') if text.get(1).is_some_and(u8::is_ascii_hexdigit) => {
                return number(1, 2, 16);
            }
            (_, b'n') => b'\n',
            (_, b'r') => b'\r',
            (Postgres | Mysql, b't') => b'\t',
            (Postgres | Mysql, b'b') => 8,
            (Postgres, b'v') => 11,
            (Postgres, b'f') => 12,
            (Mysql, b'0') => 0,
            (Mysql, b'Z') => 26,
            (_, byte) => byte,
        };
        (byte, 1)
    }

    /// Appends `value` so that it reads back as one field. It gets quotes if it needs them or
    /// `prefer_quotes` is set. Fails if it needs quotes and the dialect has neither those nor escapes.
    pub fn write(self, value: &[u8], prefer_quotes: bool, out: &mut Buffer) -> Result<()> {
        if self.name.has_escapes() {
            self.escape(value, out);
            return Ok(());
        }
        let is_spark = self.name == DialectName::Spark;
        let needs_quotes = self.delimiter.splits(value) || memchr2(b'\n', b'\r', value).is_some();
        let wants_quotes = prefer_quotes
            || value.first() == Some(&b'"')
            || (is_spark && (value.is_empty() || value.contains(&b'"')));
        if self.quotes && (needs_quotes || wants_quotes) {
            let escape = if is_spark { b'\\' } else { b'"' };
            out.push(b'"');
            let mut rest = value;
            while let Some(at) = memchr2(b'"', escape, rest) {
                out.extend(&rest[..at]);
                out.extend(&[escape, rest[at]]);
                rest = &rest[at + 1..];
            }
            out.extend(rest);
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

    /// Appends a value or a null, so that the two stay apart where the dialect allows it. A field
    /// that `is_alone` in its row gets quotes where the row would otherwise be blank.
    pub fn write_cell(self, cell: Option<&[u8]>, is_alone: bool, out: &mut Buffer) -> Result<()> {
        match cell {
            Some(value) => {
                let looks_null = self.name.is_csv() && matches!(value, b"" | br"\N");
                self.write(value, looks_null || (is_alone && self.is_blank(value)), out)
            }
            None if self.null().is_empty() && (is_alone || self.delimiter.splits(b"")) => {
                self.write(b"", true, out)
            }
            None => {
                out.extend(self.null());
                Ok(())
            }
        }
    }

    fn escape(self, value: &[u8], out: &mut Buffer) {
        use DialectName::{Hive, Mysql, Postgres};
        let delimiter = self.delimiter.first();
        for &byte in value {
            let escaped = match (self.name, byte) {
                (Postgres | Hive, b'\n') => b'n',
                (Postgres | Hive, b'\r') => b'r',
                (Postgres, b'\t') => b't',
                (Mysql, 0) => b'0',
                // Postgres refuses this escape, but would cut the value at a raw NUL.
                (Postgres, 0) => {
                    out.extend(br"\000");
                    continue;
                }
                (_, b'\\' | b'\n' | b'\r') => byte,
                _ if byte == delimiter => byte,
                _ => {
                    out.push(byte);
                    continue;
                }
            };
            out.extend(&[b'\\', escaped]);
        }
    }
}
