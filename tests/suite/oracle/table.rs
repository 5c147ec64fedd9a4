//! Random tables in every dialect, written and read by code that shares none with the product.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;

use crate::sandbox::Sandbox;

pub type Row = Vec<String>;

const BOM: &str = "\u{feff}";
const DETECTED: [char; 5] = ['\t', ',', ';', '|', '\x01'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delimiter {
    Byte(char),
    Whitespace,
    None,
}

pub const HIVE: Delimiter = Delimiter::Byte('\x01');

impl Delimiter {
    pub fn option(self) -> String {
        match self {
            Self::Byte(byte) => format!("'\\x{:02x}'", byte as u8),
            Self::Whitespace => "whitespace".into(),
            Self::None => "none".into(),
        }
    }

    fn is(self, character: char) -> bool {
        match self {
            Self::Byte(byte) => character == byte,
            Self::Whitespace => character == ' ' || character == '\t',
            Self::None => false,
        }
    }
}

/// Any but [`Delimiter::None`].
pub fn delimiter() -> impl Strategy<Value = Delimiter> {
    let bytes = [',', ',', '\t', ';', '|', '\x01', '\x01'].map(Delimiter::Byte);
    select([&bytes[..], &[Delimiter::Whitespace]].concat())
}

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub delimiter: Delimiter,
    pub quotes: bool,
}

impl Dialect {
    pub fn new(delimiter: Delimiter, quotes: bool) -> Self {
        Self { delimiter, quotes: quotes && delimiter != HIVE }
    }

    fn is_cut(self, value: &str) -> bool {
        value.contains(|character| character == '\n' || self.delimiter.is(character))
            || (value.is_empty() && self.delimiter == Delimiter::Whitespace)
    }

    pub fn can_hold(self, value: &str) -> bool {
        self.quotes || !self.is_cut(value)
    }

    /// The rows of an output that is `width` fields wide. Every line counts, even a blank one.
    pub fn read(self, text: &str, width: usize) -> Vec<Row> {
        let (mut rows, mut row, mut rest) = (Vec::new(), Row::new(), text);
        while !rest.is_empty() {
            let ends_field =
                |character| character == '\n' || (width > 1 && self.delimiter.is(character));
            let mut value = String::new();
            if self.quotes && rest.starts_with('"') {
                // A doubled quote is a closing one and an opening one.
                while let Some((inner, after)) =
                    rest.strip_prefix('"').and_then(|rest| rest.split_once('"'))
                {
                    value += inner;
                    value += if after.starts_with('"') { "\"" } else { "" };
                    rest = after;
                }
            }
            let Some(end) = rest.find(ends_field) else {
                rows.push(vec![format!("no line end behind {rest}")]);
                break;
            };
            row.push(value + &rest[..end]);
            if rest[end..].starts_with('\n') {
                rows.push(std::mem::take(&mut row));
            }
            rest = &rest[end + 1..];
            if self.delimiter == Delimiter::Whitespace && !row.is_empty() {
                rest = rest.trim_start_matches([' ', '\t']);
            }
        }
        rows
    }
}

#[derive(Clone, Debug)]
pub struct Table {
    /// The rows of each file. Several files make a folder.
    pub files: Vec<Vec<Row>>,
    pub width: usize,
    delimiter: Delimiter,
    pub no_quotes: bool,
    header: bool,
    crlf: bool,
    quote_all: bool,
    starts_with_bom: bool,
    lacks_last_newline: bool,
    /// Whether the delimiter is left out of the options, where the rows leave no doubt of it.
    prefers_detection: bool,
}

pub fn table(values: Vec<&'static str>) -> impl Strategy<Value = Table> {
    let rare = || prop::bool::weighted(0.2);
    let rows = prop::collection::vec(prop::collection::vec(select(values), 3), 0..8);
    let cuts = prop_oneof![2 => Just(Vec::new()), 1 => prop::collection::vec(0..8usize, 1..3)];
    let delimiter = prop_oneof![7 => delimiter(), 1 => Just(Delimiter::None)];
    let ways = ([rare(), rare(), rare(), rare(), rare()], any::<[bool; 2]>());
    (rows, cuts, select(vec![1, 2, 2, 3, 3]), delimiter, ways).prop_map(
        |(rows, cuts, width, delimiter, ways)| {
            let width = if delimiter == Delimiter::None { 1 } else { width };
            let mut rows: Vec<Row> = rows
                .iter()
                .map(|row| row[..width].iter().map(|&value| value.into()).collect())
                .collect();
            let mut files: Vec<_> =
                cuts.iter().map(|cut| rows.split_off(rows.len().saturating_sub(*cut))).collect();
            files.push(rows);
            let (
                [no_quotes, crlf, quote_all, starts_with_bom, lacks_last_newline],
                [header, prefers_detection],
            ) = ways;
            Table {
                files,
                width,
                delimiter,
                no_quotes,
                header,
                crlf,
                quote_all,
                starts_with_bom,
                lacks_last_newline,
                prefers_detection,
            }
        },
    )
}

impl Table {
    pub fn dialect(&self) -> Dialect {
        Dialect::new(self.delimiter, !self.no_quotes)
    }

    pub fn rows(&self) -> Vec<Row> {
        self.files.concat()
    }

    /// Whether a line of just `value` would be passed over as blank or as Excel's.
    fn would_vanish(&self, value: &str) -> bool {
        self.width == 1 && (value.trim_matches(' ').is_empty() || value == "sep=;")
    }

    /// Replaces each value that this table, or one of the `outputs` that it reaches, cannot hold.
    pub fn fit(&mut self, outputs: &[Dialect]) {
        let (table, own) = (self.clone(), self.dialect());
        for value in self.files.iter_mut().flatten().flatten() {
            let fits = outputs.iter().chain([&own]).all(|dialect| dialect.can_hold(value));
            if !fits || (!own.quotes && table.would_vanish(value)) {
                *value = "a".into();
            }
        }
    }

    fn is_quoted(&self, value: &str) -> bool {
        let dialect = self.dialect();
        dialect.quotes
            && (self.quote_all
                || dialect.is_cut(value)
                || value.starts_with('"')
                || self.would_vanish(value))
    }

    fn names(&self) -> Row {
        (1..=self.width).map(|field| format!("c{field}")).collect()
    }

    /// A file with these rows.
    pub fn text(&self, rows: &[Row]) -> String {
        let between = match self.delimiter {
            Delimiter::Byte(byte) => byte.to_string(),
            _ => " \t ".into(),
        };
        let written = |value: &String| match self.is_quoted(value) {
            true => format!("\"{}\"", value.replace('"', "\"\"")),
            false => value.clone(),
        };
        let header = self.header.then(|| self.names());
        let lines: Vec<_> = (header.iter().chain(rows))
            .map(|row| row.iter().map(written).collect::<Row>().join(&between))
            .collect();
        let end = if self.crlf { "\r\n" } else { "\n" };
        let text =
            lines.join(end) + if lines.is_empty() || self.lacks_last_newline { "" } else { end };
        // A file's own mark keeps one in its first value from being taken for that.
        if self.starts_with_bom || text.starts_with(BOM) { format!("{BOM}{text}") } else { text }
    }

    /// Whether the rules of detection can only find this table's delimiter, in each of its files.
    fn leaves_no_doubt(&self) -> bool {
        let rows = self.rows();
        let is_plain = |row: &Row| {
            let is_bare = |value: &&String| !self.is_quoted(value);
            let mut bare = row.iter().filter(is_bare);
            match self.delimiter {
                HIVE => !row[0].contains('"'),
                _ => !bare.any(|value| value.contains(DETECTED)),
            }
        };
        let is_blank = |row: &Row| row.iter().all(|value| value.trim().is_empty());
        self.delimiter != Delimiter::Whitespace
            && (self.width > 1) == (self.delimiter != Delimiter::None)
            && (self.header || !rows.is_empty())
            && rows.iter().all(|row| is_plain(row) && !is_blank(row))
    }

    pub fn options(&self, side: &str) -> String {
        let mut options = String::new();
        if !(self.prefers_detection && self.leaves_no_doubt()) {
            write!(options, " --{side}-delimiter {}", self.delimiter.option()).unwrap();
        }
        if self.no_quotes {
            write!(options, " --{side}-no-quotes").unwrap();
        }
        if self.header {
            write!(options, " --{side}-header").unwrap();
        } else if self.rows().is_empty() {
            write!(options, " --{side}-columns {}", self.names().join(",")).unwrap();
        }
        options
    }

    pub fn as_files(&self, name: &str) -> Files {
        let path =
            |number| if self.files.len() == 1 { name.into() } else { format!("{name}/f{number}") };
        self.files
            .iter()
            .enumerate()
            .map(|(number, rows)| (path(number), self.text(rows)))
            .collect()
    }
}

/// Names and contents.
pub type Files = Vec<(String, String)>;

pub fn sandbox(files: &Files) -> Sandbox {
    files.iter().fold(Sandbox::new(), |sandbox, (name, text)| sandbox.file(name, text))
}

/// So many zeros in a row are one word in a [`recipe`].
pub const LONG_RUN: usize = 8000;

/// A script that makes `files`, to paste into a shell.
pub fn recipe(files: &Files) -> String {
    let mut script = String::new();
    for (name, text) in files {
        if let Some((folder, _)) = name.split_once('/') {
            write!(script, "mkdir -p {folder}; ").unwrap();
        }
        let escaped = |byte: u8| match byte {
            b'\n' => "\\n".into(),
            b' '..=b'~' if !b"'\\%".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        let text: String = text.bytes().map(escaped).collect();
        let text = text.replace(&"0".repeat(LONG_RUN), &format!("%0{LONG_RUN}d"));
        writeln!(script, "printf -- '{text}' > {name}").unwrap();
    }
    script
}
