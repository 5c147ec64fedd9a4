//! Delimiters, and their spelling in options and messages.

use std::fmt;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::base::printable;

/// The separator between the fields of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Delimiter {
    /// One byte.
    Byte(u8),
    /// Runs of spaces and tabs.
    Whitespace,
    /// No separator: every row is one field.
    Absent,
}

impl Delimiter {
    /// The delimiter of TSV, and Hadoop's default.
    pub const TAB: Self = Self::Byte(b'\t');
    /// Hive's default delimiter, `\x01`.
    pub const HIVE: Self = Self::Byte(1);

    /// The bytes that can be detected as a delimiter.
    pub const DETECTABLE: [u8; 5] = *b"\t,;|\x01";

    /// Reads a delimiter as `--delimiter` spells it.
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
            // This is never written. Where it is searched for, it finds only the ends of rows.
            Self::Absent => b'\n',
        }
    }

    /// Whether `byte` ends a field under this delimiter.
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

impl From<Delimiter> for String {
    fn from(delimiter: Delimiter) -> Self {
        delimiter.to_string()
    }
}

impl TryFrom<String> for Delimiter {
    type Error = anyhow::Error;

    fn try_from(name: String) -> Result<Self> {
        Self::parse(name.as_bytes())
    }
}
