//! Random joins, and their right results by a nested loop that shares no code with the product.

use mrjoin::cli::Given;
use proptest::prelude::*;
use proptest::sample::select;

use crate::scanner::Table;

type Row = Vec<Vec<u8>>;

const KEYS: &[&str] = &[
    "a",
    "a",
    "A",
    "b",
    " a",
    "7",
    "007",
    "7.0",
    "10",
    "-1",
    "-1.5",
    "",
    "\\N",
    "NA",
    "a,b",
    "q\"q",
    "t\tt",
    "\0",
    "\x01",
    "é",
    "É",
    "n\nn",
    "a key that is longer than 16 bytes",
    "a key that is longer than 16 BYTES",
];
const VALUES: &[&str] = &[
    "x",
    "y",
    "",
    "1,2",
    "a;b",
    "5\" pipe",
    "\"q\"",
    "up\ndown",
    "cr\r",
    "\t",
    "\\",
    "\x10n",
    "[a,b]",
    "a value that is longer than one fixed move of 64 bytes, and so has to be copied another way",
];

#[derive(Clone, Debug)]
pub struct SideCase {
    pub rows: Table,
    pub width: usize,
    pub key: Vec<usize>,
    pub delimiter: u8,
    quote_all: bool,
    crlf: bool,
    header: bool,
    /// Whether empty fields at the end of a row are left out.
    ragged: bool,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub kind: &'static str,
    pub sides: [SideCase; 2],
    pub flags: Vec<&'static str>,
    select: Option<Vec<(usize, usize)>>,
    output_delimiter: Option<u8>,
    fill: &'static str,
}

fn side(parts: usize) -> impl Strategy<Value = SideCase> {
    (
        parts + 1..parts + 4,
        prop_oneof![Just(3), Just(KEYS.len())],
        prop_oneof![Just(2), Just(VALUES.len())],
    )
        .prop_flat_map(move |(width, keys, values)| {
            let cell = (select(&KEYS[..keys]), select(&VALUES[..values]));
            let cells = prop::collection::vec(prop::collection::vec(cell, width), 0..24);
            let key = Just((0..width).collect::<Vec<_>>())
                .prop_shuffle()
                .prop_map(move |fields| fields[..parts].to_vec());
            (cells, key, select(b",,\t;".to_vec()), any::<[bool; 4]>()).prop_map(
                move |(cells, key, delimiter, ways)| {
                    let pick = |(field, cell): (usize, &(&str, &str))| {
                        Vec::from(if key.contains(&field) { cell.0 } else { cell.1 })
                    };
                    let rows = cells
                        .iter()
                        .map(|row| row.iter().enumerate().map(pick).collect())
                        .collect();
                    let [quote_all, crlf, header, ragged] = ways;
                    SideCase { rows, width, key, delimiter, quote_all, crlf, header, ragged }
                },
            )
        })
}

pub fn case() -> impl Strategy<Value = Case> {
    let kind = select(vec!["inner", "left", "right", "full", "semi", "anti"]);
    let flags = prop::sample::subsequence(
        vec!["ignore-case", "trim", "numeric", "match-nulls", "null"],
        0..=2,
    );
    let picks = prop::option::weighted(0.3, prop::collection::vec((0..2usize, 0..12usize), 1..6));
    let sides = (1..3usize).prop_flat_map(|parts| [side(parts), side(parts)]);
    (
        kind,
        sides,
        flags,
        picks,
        prop::option::weighted(0.3, select(b",|".to_vec())),
        select(vec!["", "-", "n,a"]),
    )
        .prop_map(|(kind, sides, flags, picks, output_delimiter, fill)| {
            let place = |(side, field): (usize, usize)| {
                let side = if matches!(kind, "semi" | "anti") { 0 } else { side };
                (side, field % sides[side].width)
            };
            let select = picks.map(|picks| picks.into_iter().map(place).collect());
            Case { kind, sides, flags, select, output_delimiter, fill }
        })
}

impl SideCase {
    fn names(&self) -> Vec<String> {
        (1..=self.width).map(|field| format!("c{field}")).collect()
    }

    pub fn text(&self) -> Vec<u8> {
        let header = self.header.then(|| self.names().into_iter().map(Vec::from).collect::<Row>());
        let mut text = Vec::new();
        for row in header.iter().chain(&self.rows) {
            let needed = |field: &usize| {
                !self.ragged || *field < 2 || self.key.contains(field) || !row[*field].is_empty()
            };
            let write = |value: &Vec<u8>| {
                let special = value.starts_with(b"\"")
                    || value
                        .iter()
                        .any(|byte| [self.delimiter, b'\n', b'\r', b'\t'].contains(byte));
                let quoted = || {
                    format!("\"{}\"", String::from_utf8_lossy(value).replace('"', "\"\""))
                        .into_bytes()
                };
                if self.quote_all || special { quoted() } else { value.clone() }
            };
            let fields: Vec<_> =
                row[..=(0..self.width).rfind(needed).unwrap()].iter().map(write).collect();
            text.extend(fields.join(&self.delimiter));
            text.extend(if self.crlf { &b"\r\n"[..] } else { b"\n" });
        }
        text
    }
}

/// A key's part as the options make it compare. Numbers sort before text.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
enum Part {
    Missing,
    Number(f64),
    Text(String),
}

impl Case {
    pub fn options(&self) -> Vec<(String, Option<String>)> {
        let mut options = vec![("no-output-header".into(), None)];
        let mut set = |name: &str, value: String| options.push((name.into(), Some(value)));
        let delimiter = |byte: u8| format!("\\x{byte:02x}");
        set("type", self.kind.into());
        if !self.fill.is_empty() {
            set("fill", self.fill.into());
        }
        self.output_delimiter.into_iter().for_each(|byte| set("output-delimiter", delimiter(byte)));
        if let Some(select) = &self.select {
            let items: Vec<_> = select
                .iter()
                .map(|&(side, field)| format!("{}.{}", ["left", "right"][side], field + 1))
                .collect();
            set("select", items.join(","));
        }
        for (name, side) in ["left", "right"].into_iter().zip(&self.sides) {
            let key: Vec<_> = side.key.iter().map(|field| (field + 1).to_string()).collect();
            options.push((format!("{name}-key"), Some(key.join(","))));
            options.push((format!("{name}-delimiter"), Some(delimiter(side.delimiter))));
            // With these, a short or broken row may be whole in another dialect, which is refused.
            let text = side.text();
            if text.contains(&b'\\') || (side.delimiter == b'\t' && text.contains(&b'"')) {
                options.push((format!("{name}-dialect"), Some("csv".into())));
            }
            options.push(match side.header {
                true => (format!("{name}-header"), None),
                false => (format!("{name}-columns"), Some(side.names().join(","))),
            });
        }
        options.extend(
            self.flags.iter().map(|&flag| (flag.into(), (flag == "null").then(|| "NA".into()))),
        );
        options
    }

    pub fn flags_given(&self) -> Given {
        let values = |(name, value): (String, Option<String>)| {
            (name, value.into_iter().map(Vec::from).collect())
        };
        Given(self.options().into_iter().map(values).collect())
    }

    pub fn output_delimiter(&self) -> u8 {
        self.output_delimiter.unwrap_or(self.sides[0].delimiter)
    }

    fn key(&self, side: usize, row: &Row) -> Option<Vec<Part>> {
        let has = |flag| self.flags.contains(&flag);
        let part = |&field: &usize| {
            let text = str::from_utf8(&row[field]).unwrap();
            let text = if has("trim") { text.trim() } else { text };
            match text.parse() {
                _ if matches!(text, "" | "\\N") || (has("null") && text == "NA") => Part::Missing,
                Ok(number) if has("numeric") => Part::Number(number),
                _ => Part::Text(if has("ignore-case") { text.to_uppercase() } else { text.into() }),
            }
        };
        let key: Vec<_> = self.sides[side].key.iter().map(part).collect();
        (has("match-nulls") || !key.contains(&Part::Missing)).then_some(key)
    }

    /// The nearest case that a MapFile can serve: one exact key, which is the right's first field.
    pub fn for_lookup(&self) -> Self {
        let mut case = self.clone();
        case.kind = match self.kind {
            "right" => "inner",
            "full" => "left",
            kind => kind,
        };
        case.flags.retain(|&flag| flag == "null");
        case.sides[0].key.truncate(1);
        let right = &mut case.sides[1];
        right.rows.iter_mut().for_each(|row| row.swap(0, right.key[0]));
        right.key = vec![0];
        case
    }

    /// The same case with each side in the order of its keys.
    pub fn sorted(&self) -> Self {
        let mut sorted = self.clone();
        for side in 0..2 {
            sorted.sides[side]
                .rows
                .sort_by(|a, b| self.key(side, a).partial_cmp(&self.key(side, b)).unwrap());
        }
        sorted
    }

    fn matches(&self, left: &Row, right: &Row) -> bool {
        self.key(0, left).is_some() && self.key(0, left) == self.key(1, right)
    }

    fn output_row(&self, left: Option<&Row>, right: Option<&Row>) -> Row {
        let [left_side, right_side] = &self.sides;
        let added = (0..right_side.width).filter(|field| {
            !right_side.key.contains(field) && !matches!(self.kind, "semi" | "anti")
        });
        let all = (0..left_side.width).map(|field| (0, field)).chain(added.map(|field| (1, field)));
        let value = |(side, field): (usize, usize)| {
            let key_part = left_side.key.iter().position(|&key| side == 0 && key == field);
            // The right's key stands in for the left's, unless it has a place of its own.
            let stand_in = key_part
                .map(|part| right_side.key[part])
                .filter(|&field| !self.select.iter().flatten().any(|&pick| pick == (1, field)))
                .zip(right)
                .map(|(field, right)| right[field].clone());
            [left, right][side]
                .map(|row| row[field].clone())
                .or(stand_in)
                .unwrap_or(self.fill.into())
        };
        self.select.clone().unwrap_or(all.collect()).into_iter().map(value).collect()
    }

    /// In the left's order, then the unmatched right rows in theirs.
    pub fn expected(&self) -> Table {
        let [lefts, rights] = self.sides.each_ref().map(|side| &side.rows);
        let mut table = Table::new();
        for left in lefts {
            let partners: Vec<_> =
                rights.iter().filter(|right| self.matches(left, right)).collect();
            match (self.kind, partners.is_empty()) {
                ("semi", false) | ("anti" | "left" | "full", true) => {
                    table.push(self.output_row(Some(left), None))
                }
                ("semi" | "anti", _) => {}
                _ => table.extend(
                    partners.into_iter().map(|right| self.output_row(Some(left), Some(right))),
                ),
            }
        }
        if matches!(self.kind, "right" | "full") {
            table.extend(self.unmatched(1).map(|right| self.output_row(None, Some(right))));
        }
        table
    }

    fn unmatched(&self, side: usize) -> impl Iterator<Item = &Row> {
        let has_partner = move |row: &Row| {
            self.sides[1 - side].rows.iter().any(|other| {
                if side == 0 { self.matches(row, other) } else { self.matches(other, row) }
            })
        };
        self.sides[side].rows.iter().filter(move |row| !has_partner(row))
    }

    pub fn expected_counters(&self) -> [(&'static str, usize); 5] {
        let rights = &self.sides[1].rows;
        let repeats = |&row: &usize| {
            rights[..row].iter().any(|earlier| {
                self.key(1, earlier).is_some() && self.key(1, earlier) == self.key(1, &rights[row])
            })
        };
        [
            ("LEFT_JOINED", self.sides[0].rows.len() - self.unmatched(0).count()),
            ("LEFT_WITHOUT_RIGHT", self.unmatched(0).count()),
            ("OUTPUT_ROWS", self.expected().len()),
            ("RIGHT_WITHOUT_LEFT", self.unmatched(1).count()),
            ("DUPLICATE_KEYS", (0..rights.len()).filter(repeats).count()),
        ]
    }
}
