//! Random chains of joins, and their right results by nested loops over decoded values.

use std::fmt::{self, Write};

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::table::{Delimiter, Dialect, Files, HIVE, Row, Table, delimiter, recipe, table};

/// Each chain has a few of these, as keys and as other fields.
const ODD_VALUES: &[&str] = &[
    "",
    " ",
    "\u{feff}",
    "\u{feff}a",
    "sep=;",
    "\\N",
    "a,b",
    "a;b",
    "a|b",
    "a\tb",
    "a b",
    "\"big",
    "\"a\"",
    "5\" pipe",
    "é",
];

#[derive(Clone, Debug)]
struct Step {
    right: Table,
    kind: &'static str,
    /// The left and the right field of each part.
    key: Vec<[usize; 2]>,
    /// Sides and fields.
    select: Option<Vec<(usize, usize)>>,
    output_delimiter: Option<Delimiter>,
    fill: Option<&'static str>,
}

#[derive(Clone)]
pub struct Chain {
    left: Table,
    steps: Vec<Step>,
}

/// Its field numbers are yet to be fitted to the sides.
fn step(values: Vec<&'static str>) -> impl Strategy<Value = Step> {
    let kind = select(vec!["inner", "left", "left", "right", "full", "full", "semi", "anti"]);
    let key = select(vec![1, 1, 1, 2])
        .prop_flat_map(|parts| prop::collection::vec([0..12usize, 0..12], parts));
    let picks = select(vec![1, 1, 2, 4])
        .prop_flat_map(|count| prop::collection::vec((0..2usize, 0..12usize), count));
    let fill = prop::option::weighted(0.2, select(vec!["-", "a"]));
    let rest =
        (prop::option::weighted(0.5, picks), prop::option::weighted(0.25, delimiter()), fill);
    (table(values), kind, key, rest).prop_map(
        |(right, kind, key, (select, output_delimiter, fill))| Step {
            right,
            kind,
            key,
            select,
            output_delimiter,
            fill,
        },
    )
}

/// Fields may also hold `more` values.
pub fn chain(more: &[&'static str]) -> impl Strategy<Value = Chain> + use<> {
    (subsequence([ODD_VALUES, more].concat(), 1..4), prop::bool::weighted(0.4))
        .prop_flat_map(|(odd, has_empty)| {
            let values = [&["a", "b"][..], &odd, if has_empty { &[""] } else { &[] }].concat();
            (table(values.clone()), prop::collection::vec(step(values), 1..=4))
        })
        .prop_map(|(left, steps)| Chain { left, steps }.fitted())
}

impl Step {
    fn is_filter(&self) -> bool {
        matches!(self.kind, "semi" | "anti")
    }

    fn fit_fields(&mut self, left_width: usize) {
        let (widths, is_filter) = ([left_width, self.right.width], self.is_filter());
        self.key.iter_mut().for_each(|part| *part = [part[0] % widths[0], part[1] % widths[1]]);
        if matches!(self.key[..], [a, b] if a[0] == b[0] || a[1] == b[1]) {
            self.key.pop();
        }
        for (side, field) in self.select.iter_mut().flatten() {
            *side = if is_filter { 0 } else { *side };
            *field %= widths[*side];
        }
    }

    fn columns(&self, left_width: usize) -> Vec<(usize, usize)> {
        let is_added =
            |field: &usize| !self.is_filter() && self.key.iter().all(|part| part[1] != *field);
        let added = (0..self.right.width).filter(is_added).map(|field| (1, field));
        self.select
            .clone()
            .unwrap_or((0..left_width).map(|field| (0, field)).chain(added).collect())
    }

    fn dialect(&self, left: Dialect) -> Dialect {
        let delimiters = [left.delimiter, self.right.dialect().delimiter];
        let inherited = delimiters.into_iter().find(|&own| own != Delimiter::None);
        match self.output_delimiter {
            Some(given) => Dialect::new(given, true),
            None => Dialect::new(inherited.unwrap_or(Delimiter::Byte('\t')), left.quotes),
        }
    }

    fn fill(&self, output: Dialect) -> &'static str {
        self.fill.unwrap_or(if output.delimiter == HIVE { "\\N" } else { "" })
    }

    fn join(&self, lefts: &[Row], left_width: usize, output: Dialect) -> Vec<Row> {
        let (rights, columns) = (self.right.rows(), self.columns(left_width));
        let matches = |left: &Row, right: &Row| {
            self.key.iter().all(|&[l, r]| left[l] == right[r] && !["", "\\N"].contains(&&*left[l]))
        };
        let row = |left: Option<&Row>, right: Option<&Row>| -> Row {
            let value = |&(side, field): &(usize, usize)| {
                // The right's key stands in for the left's, unless it has a place of its own.
                let stands_in = |part: &&[usize; 2]| {
                    side == 0 && part[0] == field && !columns.contains(&(1, part[1]))
                };
                match ([left, right][side], self.key.iter().find(stands_in).zip(right)) {
                    (Some(own), _) => own[field].clone(),
                    (None, Some((part, right))) => right[part[1]].clone(),
                    (None, None) => self.fill(output).into(),
                }
            };
            columns.iter().map(value).collect()
        };
        let mut rows = Vec::new();
        for left in lefts {
            let partners: Vec<_> = rights.iter().filter(|right| matches(left, right)).collect();
            match (self.kind, partners.is_empty()) {
                ("semi", false) | ("anti" | "left" | "full", true) => {
                    rows.push(row(Some(left), None))
                }
                ("semi" | "anti", _) => {}
                _ => rows.extend(partners.into_iter().map(|right| row(Some(left), Some(right)))),
            }
        }
        if matches!(self.kind, "right" | "full") {
            let alone =
                rights.iter().filter(|right| !lefts.iter().any(|left| matches(left, right)));
            rows.extend(alone.map(|right| row(None, Some(right))));
        }
        rows
    }

    fn options(&self) -> String {
        let key = |side: usize| {
            self.key.iter().map(|part| (part[side] + 1).to_string()).collect::<Row>().join(",")
        };
        let mut options =
            format!("--type {} --left-key {} --right-key {}", self.kind, key(0), key(1));
        if let Some(select) = &self.select {
            let item = |&(side, field): &(usize, usize)| {
                format!("{}.{}", ["left", "right"][side], field + 1)
            };
            write!(options, " --select {}", select.iter().map(item).collect::<Row>().join(","))
                .unwrap();
        }
        if let Some(delimiter) = self.output_delimiter {
            write!(options, " --output-delimiter {}", delimiter.option()).unwrap();
        }
        if let Some(fill) = self.fill {
            write!(options, " --fill={fill}").unwrap();
        }
        options + &self.right.options("right")
    }
}

/// What a step leaves.
pub struct Output {
    pub rows: Vec<Row>,
    pub width: usize,
    pub dialect: Dialect,
}

impl Chain {
    /// The nearest chain that no rule refuses.
    fn fitted(mut self) -> Self {
        // With no quotes on either side, whether another delimiter brings them is not documented.
        if self.left.no_quotes && self.steps[0].right.no_quotes {
            self.steps[0].output_delimiter = None;
        }
        let (mut width, mut dialect, mut outputs) =
            (self.left.width, self.left.dialect(), Vec::new());
        for step in &mut self.steps {
            step.fit_fields(width);
            (width, dialect) = (step.columns(width).len(), step.dialect(dialect));
            outputs.push(dialect);
        }
        self.left.fit(&outputs);
        for (number, step) in self.steps.iter_mut().enumerate() {
            let later = &outputs[number..];
            step.right.fit(later);
            if !later.iter().all(|dialect| dialect.can_hold(step.fill(later[0]))) {
                step.fill = Some("-");
            }
        }
        self
    }

    /// The left side, and then each step's output.
    pub fn outputs(&self) -> Vec<Output> {
        let left =
            Output { rows: self.left.rows(), width: self.left.width, dialect: self.left.dialect() };
        self.steps.iter().fold(vec![left], |mut outputs, step| {
            let Output { rows, width, dialect } = &outputs[outputs.len() - 1];
            let dialect = step.dialect(*dialect);
            let (rows, width) = (step.join(rows, *width, dialect), step.columns(*width).len());
            outputs.push(Output { rows, width, dialect });
            outputs
        })
    }

    /// `L`, `R1`, `R2` and so on. `stdin` has the left's rows in one file.
    pub fn files(&self) -> Files {
        let rights = self
            .steps
            .iter()
            .zip(1..)
            .flat_map(|(step, number)| step.right.as_files(&format!("R{number}")));
        let stdin = ("stdin".into(), self.left.text(&self.left.rows()));
        self.left.as_files("L").into_iter().chain(rights).chain([stdin]).collect()
    }

    /// All arguments behind the left side, with `prefix` before each right side's name.
    pub fn arguments(&self, prefix: &str) -> String {
        let left = |number| if number == 1 { self.left.options("left") } else { String::new() };
        let words = |(step, number): (&Step, usize)| {
            format!("{prefix}R{number} {}{}", step.options(), left(number))
        };
        self.steps.iter().zip(1..).map(words).collect::<Row>().join(" --then ")
    }
}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}mrjoin run L {}\n", recipe(&self.files()), self.arguments(""))
    }
}
