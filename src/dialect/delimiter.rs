//! What separates fields.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::base::{Buffer, printable};

/// The most bytes in a delimiter.
pub const MAX_DELIMITER_BYTES: usize = 8;

/// What stands between the fields of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Delimiter {
    /// One byte.
    Byte(u8),
    /// Several bytes, and how many they are. Of two occurrences that overlap, the first counts.
    Bytes([u8; MAX_DELIMITER_BYTES], u8),
    /// Runs of spaces and tabs.
    Whitespace,
    /// Nothing: every row is one field.
    Absent,
}

/// The delimiters that have a name.
const NAMES: [(&str, Delimiter); 7] = [
    ("whitespace", Delimiter::Whitespace),
    ("none", Delimiter::Absent),
    ("tab", Delimiter::TAB),
    ("space", Delimiter::Byte(b' ')),
    ("comma", Delimiter::COMMA),
    ("semicolon", Delimiter::Byte(b';')),
    ("pipe", Delimiter::Byte(b'|')),
];

impl Delimiter {
    /// A tab.
    pub const TAB: Self = Self::Byte(b'\t');
    /// A comma.
    pub const COMMA: Self = Self::Byte(b',');
    /// Hive's default, the byte 1.
    pub const HIVE: Self = Self::Byte(1);
    /// The single bytes that can be detected as a delimiter.
    pub const DETECTABLE: [u8; 5] = *b"\t,;|\x01";

    /// The delimiter of two bytes.
    pub const fn pair(first: u8, second: u8) -> Self {
        Self::Bytes([first, second, 0, 0, 0, 0, 0, 0], 2)
    }

    /// Reads a delimiter as `--delimiter` spells it.
    pub fn parse(text: &[u8]) -> Result<Self> {
        const HOW: &str = r"give up to 8 bytes, or tab, space, comma, semicolon, pipe, whitespace, \t or an escape like \x01";
        if let Some((_, named)) = NAMES.iter().find(|(name, _)| name.as_bytes() == text) {
            return Ok(*named);
        }
        // A word is more likely a misspelt name than a delimiter.
        ensure!(text.len() < 2 || !text.iter().all(u8::is_ascii_alphabetic), HOW);
        let (mut bytes, mut rest) = (Vec::new(), text);
        while !rest.is_empty() {
            let (byte, len) = match *rest {
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', b'x', high, low, ..] => {
                    let digit = |byte: u8| char::from(byte).to_digit(16).context(HOW);
                    ((digit(high)? * 16 + digit(low)?) as u8, 4)
                }
                [b'\\', _, ..] => bail!(HOW),
                _ => (rest[0], 1),
            };
            ensure!(!b"\n\r\"".contains(&byte), "a line end or a quote cannot separate fields");
            bytes.push(byte);
            rest = &rest[len..];
        }
        match bytes.len() {
            1 => Ok(Self::Byte(bytes[0])),
            len @ 2..=MAX_DELIMITER_BYTES => Ok(Self::Bytes(
                std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)),
                len as u8,
            )),
            _ => bail!(HOW),
        }
    }

    /// The bytes that are written between fields.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Byte(byte) => std::slice::from_ref(byte),
            Self::Bytes(bytes, len) => &bytes[..usize::from(*len)],
            Self::Whitespace => b" ",
            // This is never written. A search for it finds only the ends of rows.
            Self::Absent => b"\n",
        }
    }

    /// The first of those bytes.
    #[inline(always)]
    pub fn first(self) -> u8 {
        self.bytes()[0]
    }

    /// Appends the delimiter to `out`.
    #[inline(always)]
    pub fn write(&self, out: &mut Buffer) {
        match self {
            Self::Byte(byte) => out.push(*byte),
            Self::Bytes(bytes, len) => {
                out.room(MAX_DELIMITER_BYTES)[..MAX_DELIMITER_BYTES].copy_from_slice(bytes);
                out.advance(usize::from(*len));
            }
            _ => out.push(self.first()),
        }
    }

    /// Whether `byte` is the delimiter, or one of its bytes.
    #[inline]
    pub fn has(self, byte: u8) -> bool {
        self.bytes().contains(&byte) || (self == Self::Whitespace && byte == b'\t')
    }

    /// Whether `text`, which lies outside quotes, ends in the delimiter.
    #[inline]
    pub fn ends(self, text: &[u8]) -> bool {
        let is_long = matches!(self, Self::Bytes(..));
        text.last().is_some_and(|&byte| self.has(byte)) && (!is_long || self.len_at_end(text) > 0)
    }

    /// How many bytes at the end of `text` are delimiters.
    pub fn len_at_end(self, text: &[u8]) -> usize {
        let run = &text[text.iter().rposition(|&byte| !self.has(byte)).map_or(0, |at| at + 1)..];
        let Self::Bytes(..) = self else { return run.len() };
        // Occurrences may overlap, so they are counted from a byte that belongs to none.
        let (mut start, mut end) = (0, 0);
        for at in memchr::memmem::find_iter(run, self.bytes()) {
            (start, end) = (if at == end { start } else { at }, at + self.bytes().len());
        }
        if end == run.len() { end - start } else { 0 }
    }

    /// Whether a field of just these bytes would be cut short by the delimiter that follows it.
    pub fn splits(self, value: &[u8]) -> bool {
        let delimiter = self.bytes();
        if let Self::Bytes(..) = self {
            return value.contains(&delimiter[0])
                && memchr::memmem::find(&[value, delimiter].concat(), delimiter)
                    < Some(value.len());
        }
        memchr::memchr(delimiter[0], value).is_some()
            || (self == Self::Whitespace && (value.is_empty() || value.contains(&b'\t')))
    }
}

/// A spelling that [`Delimiter::parse`] reads back.
impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.bytes();
        match NAMES.iter().find(|(_, named)| named == self) {
            Some((name, _)) => f.write_str(name),
            None if bytes.len() == 1 => f.write_str(&printable(bytes)),
            None => bytes.iter().try_for_each(|&byte| match byte {
                _ if byte.is_ascii_punctuation() && byte != b'\\' => {
                    write!(f, "{}", char::from(byte))
                }
                _ => write!(f, "\\x{byte:02x}"),
            }),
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
