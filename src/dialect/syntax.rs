//! The dialects, and what tells them apart. docs/dialects.md has each one's rules.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::delimiter::Delimiter;

/// How fields are quoted and escaped, named after the system that writes them so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DialectName {
    /// RFC 4180: quotes, which are doubled inside quotes.
    #[default]
    Csv,
    /// Quotes, inside which a backslash escapes a quote or a backslash.
    Spark,
    /// Hive's `ESCAPED BY '\\'`: a backslash before the delimiter.
    Hive,
    /// `COPY` text: C's escapes, such as `\t` and `\n`.
    Postgres,
    /// `INTO OUTFILE`: a backslash before the delimiter and before a line break.
    Mysql,
}

impl DialectName {
    /// All of them. Detection prefers the earlier of two that read the same rows.
    pub const ALL: [Self; 5] = [Self::Csv, Self::Spark, Self::Hive, Self::Postgres, Self::Mysql];

    /// Its name in `--dialect`.
    pub fn as_str(self) -> &'static str {
        ["csv", "spark", "hive", "postgres", "mysql"][self as usize]
    }

    /// The dialect whose name is `text`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|name| name.as_str().as_bytes() == text)
    }

    /// The delimiter that its writer uses by default.
    pub fn delimiter(self) -> Delimiter {
        match self {
            Self::Csv | Self::Spark => Delimiter::COMMA,
            Self::Hive => Delimiter::HIVE,
            Self::Postgres | Self::Mysql => Delimiter::TAB,
        }
    }

    /// Whether it is `csv`, in which an empty field and a null are not kept apart.
    #[inline(always)]
    pub fn is_csv(&self) -> bool {
        *self == Self::Csv
    }

    /// Whether a backslash escapes the next byte anywhere in a row. Such a dialect has no quotes.
    #[inline(always)]
    pub fn has_escapes(self) -> bool {
        !matches!(self, Self::Csv | Self::Spark)
    }

    /// Whether its fields can be separated by `delimiter`. Behind a backslash, a letter or a digit
    /// would mean something else.
    pub fn allows(self, delimiter: Delimiter) -> bool {
        let is_escapable =
            delimiter != Delimiter::Whitespace && !delimiter.first().is_ascii_alphanumeric();
        self.is_csv() || (!delimiter.has(b'\\') && (is_escapable || self == Self::Spark))
    }
}

impl fmt::Display for DialectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The syntax of a table's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialect {
    /// The separator between fields.
    pub delimiter: Delimiter,
    /// Whether a quote at the start of a field opens it.
    pub quotes: bool,
    /// The rules for quotes and backslashes.
    #[serde(default, rename = "dialect")]
    pub name: DialectName,
}

impl Dialect {
    /// Commas, with quotes as in RFC 4180.
    pub const CSV: Self =
        Self { delimiter: Delimiter::COMMA, quotes: true, name: DialectName::Csv };

    /// The `csv` dialect, with quotes if `quotes` asks for them. Hive's delimiter never has any.
    pub fn new(delimiter: Delimiter, quotes: bool) -> Self {
        Self::named(DialectName::Csv, delimiter, quotes)
    }

    /// The dialect `name`, with quotes if it has any and `quotes` asks for them.
    pub fn named(name: DialectName, delimiter: Delimiter, quotes: bool) -> Self {
        let has_quotes = match name {
            DialectName::Csv => delimiter != Delimiter::HIVE,
            _ => !name.has_escapes(),
        };
        Self { delimiter, quotes: quotes && has_quotes, name }
    }

    /// How a null is written.
    #[inline]
    pub fn null(self) -> &'static [u8] {
        let is_hive_text = self.name.is_csv() && self.delimiter == Delimiter::HIVE;
        if self.name.has_escapes() || is_hive_text { br"\N" } else { b"" }
    }

    /// Whether a line holds nothing, or only spaces and tabs that separate no fields.
    pub fn is_blank(self, line: &[u8]) -> bool {
        let separates =
            |byte| self.delimiter != Delimiter::Whitespace && self.delimiter.first() == byte;
        line.iter().all(|&byte| {
            matches!(byte, b'\r' | b'\n') || (matches!(byte, b' ' | b'\t') && !separates(byte))
        })
    }
}
