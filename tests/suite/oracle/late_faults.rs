//! One fault behind the rows that decide a side's delimiter and width. A job and a local run must
//! give the same bytes, or refuse for the same cause.

use std::collections::BTreeSet;
use std::fmt;

use proptest::prelude::*;
use proptest::sample::select;

use super::chains::{jobs, way, with_processes};
use super::table::{Delimiter, Files, LONG_RUN, recipe, sandbox};
use crate::faults::runs::Run;
use crate::sandbox::sorted_lines;

const SAMPLE_ROWS: usize = 100;
const ROWS: usize = 140;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    RowWithAnotherDelimiter,
    WideRow,
    RowOfOneField,
    UnclosedQuote,
    FileWithAnotherHeader,
    FileWithAnotherDelimiter,
}

const FAULTS: &[Fault] = &[
    Fault::RowWithAnotherDelimiter,
    Fault::WideRow,
    Fault::RowOfOneField,
    Fault::UnclosedQuote,
    Fault::FileWithAnotherHeader,
    Fault::FileWithAnotherDelimiter,
];

#[derive(Clone)]
struct Case {
    files: Files,
    arguments: String,
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}mrjoin run {}\n", recipe(&self.files), self.arguments.replace('@', ""))
    }
}

/// The side that has the fault, which is called `F`.
#[derive(Clone, Debug)]
struct Faulty {
    fault: Fault,
    /// The number of good rows before it.
    place: usize,
    delimiter: char,
    other_delimiter: char,
    width: usize,
    key: usize,
    header: bool,
    is_stated: bool,
    /// Whether so much text comes first that the planner's sample does not reach the fault either.
    is_far: bool,
}

fn faulty() -> impl Strategy<Value = Faulty> {
    let delimiters = Just(vec![',', '\t', ';', '|', '\x01']).prop_shuffle();
    let ways = (any::<bool>(), prop::bool::weighted(0.25), prop::bool::weighted(0.4));
    (select(FAULTS), SAMPLE_ROWS..ROWS, delimiters, 1..4usize, 0..3usize, ways).prop_map(
        |(fault, place, delimiters, width, key, (header, is_stated, is_far))| Faulty {
            fault,
            place,
            delimiter: delimiters[0],
            other_delimiter: delimiters[1],
            width,
            key: key % width,
            header: header || fault == Fault::FileWithAnotherHeader,
            is_stated,
            is_far,
        },
    )
}

impl Faulty {
    fn files(&self) -> Files {
        let line = |fields: &[String], delimiter: char| fields.join(&delimiter.to_string()) + "\n";
        let fields = |number: usize, width: usize| -> Vec<_> {
            let value =
                |field| if field == self.key { number.to_string() } else { format!("v{field}") };
            (0..width).map(value).collect()
        };
        let rows = |numbers: std::ops::Range<usize>, width, delimiter| -> String {
            numbers.map(|number| line(&fields(number, width), delimiter)).collect()
        };
        let header = |name: &str, width, delimiter| {
            let names: Vec<_> = (0..width).map(|field| format!("{name}{field}")).collect();
            if self.header { line(&names, delimiter) } else { String::new() }
        };
        let Self { place, width, delimiter, other_delimiter: other, .. } = *self;
        let long_row = line(&vec!["0".repeat(LONG_RUN * (3 / width)); width], delimiter);
        let padding = long_row.repeat(if self.is_far { 50 } else { 0 });
        let start = header("c", width, delimiter) + &rows(0..place, width, delimiter) + &padding;
        let with_row = |row: String| {
            vec![("F".into(), format!("{start}{row}{}", rows(place + 1..ROWS, width, delimiter)))]
        };
        let with_file = |name, width, delimiter| {
            let text = header(name, width, delimiter) + &rows(place..ROWS, width, delimiter);
            vec![("F/a".into(), start.clone()), ("F/b".into(), text)]
        };
        match self.fault {
            Fault::RowWithAnotherDelimiter => with_row(line(&fields(place, width.max(2)), other)),
            Fault::WideRow => with_row(line(&fields(place, width + 1), delimiter)),
            Fault::RowOfOneField => with_row(line(&fields(place, 1), delimiter)),
            Fault::UnclosedQuote => {
                with_row(format!("\"{}", line(&fields(place, width), delimiter)))
            }
            Fault::FileWithAnotherHeader => with_file("d", width, delimiter),
            Fault::FileWithAnotherDelimiter => with_file("c", width.max(2), other),
        }
    }

    fn options(&self, side: &str) -> String {
        let mut options = format!("--{side}-key {}", self.key + 1);
        if self.header {
            options += &format!(" --{side}-header");
        }
        if self.is_stated {
            options += &format!(" --{side}-delimiter {}", Delimiter::Byte(self.delimiter).option());
        }
        options
    }
}

fn case() -> impl Strategy<Value = Case> {
    let kind = select(vec!["inner", "left", "right", "full", "semi", "anti"]);
    (faulty(), any::<bool>(), kind, prop::bool::weighted(0.2)).prop_map(
        |(faulty, is_left, kind, skips)| {
            let good = (0..ROWS + 9).rev().step_by(3).map(|key| format!("{key},g\n")).collect();
            let (sides, side) = if is_left { ("@F @G", "left") } else { ("@G @F", "right") };
            let bad_rows = if skips { "skip" } else { "fail" };
            // An output with quotes can hold whatever a faulty row gives.
            let options = format!("--type {kind} --bad-rows {bad_rows} --output-delimiter comma");
            Case {
                files: [faulty.files(), vec![("G".into(), good)]].concat(),
                arguments: format!("{sides} {} {options}", faulty.options(side)),
            }
        },
    )
}

/// A cause, whatever its wording and its place: the options that the message advises.
fn advice(message: &str) -> BTreeSet<&str> {
    let words =
        message.split(|character: char| !character.is_ascii_lowercase() && character != '-');
    let options = words.filter_map(|word| word.strip_prefix("--"));
    options.map(|name| name.trim_start_matches("left-").trim_start_matches("right-")).collect()
}

proptest! {
    #![proptest_config(with_processes(200))]

    #[test]
    fn a_job_and_a_local_run_give_the_same_bytes_or_the_same_refusal(case in case(), way in way(), pieces in 1..6usize) {
        let sandbox = sandbox(&case.files);
        let local = Run::local(&sandbox, &case.arguments);
        let bytes = case.files[0].1.len() / pieces + 1;
        let job = jobs(&sandbox, &format!("{} {way}", case.arguments), bytes);
        let agree = match (local.outcome.code, job.outcome.code, local.messages().last()) {
            (0, 0, _) => sorted_lines(&local.stdout()) == sorted_lines(&job.stdout()),
            (1, 1, Some(refusal)) => {
                let cause = advice(refusal);
                !cause.is_empty() && job.messages().iter().any(|message| advice(message) == cause)
            }
            _ => false,
        };
        prop_assert!(agree, "\n{}{}", local.report(), job.report());
    }
}
