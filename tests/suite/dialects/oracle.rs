//! Random tables in every dialect, through every strategy, against a nested loop.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::model::{Cell, Format, Table};
use crate::faults::runs::{Run, splits};
use crate::sandbox::{Sandbox, seeded};

fn format() -> impl Strategy<Value = Format> {
    let formats = [
        ("csv", ","),
        ("csv", "\t"),
        ("csv", "::"),
        ("csv", "|~|"),
        ("spark", ","),
        ("spark", "||"),
        ("postgres", "\t"),
        ("postgres", "|"),
        ("mysql", "\t"),
        ("mysql", ","),
        ("mysql", "::"),
        ("hive", "\x01"),
    ];
    select(formats.map(|(dialect, delimiter)| Format { dialect, delimiter }).to_vec())
}

fn value() -> impl Strategy<Value = Cell> {
    let pieces = vec![
        "a",
        "N",
        "n",
        "\\",
        "\\",
        "\"",
        ",",
        "\t",
        ":",
        "|",
        "~",
        "\x01",
        " ",
        "\n",
        "\r",
        "é",
        // This moves the others across the scanner's words.
        "0123456789abcdefghijklmnopqrstuvwxyz0123456789abcdefghijklm",
    ];
    prop::option::weighted(0.9, vec(select(pieces), 0..5).prop_map(|pieces| pieces.concat()))
}

/// Rows whose first field is one of a few awkward keys.
fn table() -> impl Strategy<Value = Table> {
    let keys = vec!["", "a", r"\N", r"\\N", "a\\", "\"a\"", "a:", ":|", "a\tb,\x01", " ", "a\nb"];
    let key = prop::option::weighted(0.9, select(keys).prop_map(String::from));
    (1..4usize).prop_flat_map(move |width| {
        let row = (key.clone(), vec(value(), width))
            .prop_map(|(key, values)| [vec![key], values].concat());
        vec(row, 1..7)
    })
}

/// Keeps MySQL's raw CRs at the ends of all rows from looking like CRLF.
fn with_plain_row(mut table: Table) -> Table {
    table.push(vec![Some("a".into()); table[0].len()]);
    table
}

fn joined(sides: [(&Table, Format); 2], kind: &str) -> Table {
    let key = |side: usize, row: &[Cell]| {
        let is_missing =
            |key: &String| sides[side].1.dialect == "csv" && ["", r"\N"].contains(&key.as_str());
        row[0].clone().filter(|key| !is_missing(key))
    };
    let matches =
        |left: &[Cell], right: &[Cell]| key(0, left).is_some() && key(0, left) == key(1, right);
    let [(lefts, _), (rights, _)] = sides;
    let nulls = |table: &Table| vec![None; table[0].len() - 1];
    let mut rows = Table::new();
    for left in lefts {
        let before = rows.len();
        rows.extend(
            rights
                .iter()
                .filter(|right| matches(left, right))
                .map(|right| [left, &right[1..]].concat()),
        );
        if rows.len() == before && kind != "inner" {
            rows.push([left.clone(), nulls(rights)].concat());
        }
    }
    for right in rights
        .iter()
        .filter(|right| kind == "full" && !lefts.iter().any(|left| matches(left, right)))
    {
        rows.push([&right[..1], &nulls(lefts), &right[1..]].concat());
    }
    rows
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_way_joins_the_values(
        tables in [table(), table()],
        [left, right, output] in [format(), format(), format()],
        keeps_dialect: bool,
        kind in select(vec!["inner", "left", "full"]),
    ) {
        let tables = tables.map(with_plain_row);
        let sandbox = Sandbox::new().file("L", left.write(&tables[0])).file("R", right.write(&tables[1]));
        let (output, to) = if keeps_dialect { (left, String::new()) } else { (output, output.options("output-")) };
        let expected = output.comparable(joined([(&tables[0], left), (&tables[1], right)], kind));
        let (result, of_left, of_right) = (format!("--type {kind}{to}"), left.options("left-"), right.options("right-"));
        let options = format!("{result}{of_left}{of_right}");
        let (plain_left, plain_right) = (left.options(""), right.options(""));
        let mut scripts = vec![
            format!("join-map --right R {options} < L"),
            format!("mrjoin run L R {options} --strategy reduce"),
            format!("mrjoin run L L --type semi --match-nulls{plain_left} --then R {result}{of_right}"),
            format!("(join-tag --side left {options} < L && join-tag --side right {options} < R) | sort | join-reduce"),
            format!(
                "mrjoin prepare L --output PL{plain_left} && mrjoin prepare R --output PR{plain_right} && \
                 mrjoin run PL PR {result} --strategy merge"
            ),
            ];
        sandbox.run(&format!("mrjoin mapfile build R M{plain_right}")).succeeds();
        // A MapFile of csv does not store whether a missing key had quotes.
        let shows_missing_keys = kind == "full" && right.dialect == "csv";
        scripts.extend((!shows_missing_keys).then(|| format!("join-map --right M/data {result}{of_left} < L")));
        scripts.extend((kind != "full").then(|| format!("join-map --right M {result}{of_left} < L")));
        let mut runs: Vec<_> = scripts.iter().map(|script| Run::script(&sandbox, script)).collect();
        // Hadoop cannot carry a line break, so a job may refuse one.
        let has_break = tables.iter().flatten().flatten().flatten().any(|value| value.contains(['\n', '\r']));
        let job = Run::plan(&sandbox, &format!("@L @R {options} {}", splits(97))).carried_out(&sandbox);
        runs.extend((job.outcome.code == 0 || !has_break).then_some(job));
        for run in runs {
            prop_assert_eq!(run.outcome.code, 0, "{}", run.report());
            prop_assert_eq!(&output.comparable(output.read(&run.stdout())), &expected, "{}", run.report());
        }
    }

    #[test]
    fn without_the_option_a_table_is_read_right_or_passed_through_or_refused(
        values in table(),
        format in format(),
        plain_rows in select(vec![0, 3, 150]),
    ) {
        let plain = vec![Some("a".to_owned()); values[0].len()];
        let rows = std::iter::repeat_n(plain, plain_rows).chain(values).enumerate();
        let table: Table = rows.map(|(id, row)| [vec![Some(id.to_string())], row, vec![Some("end".into())]].concat()).collect();
        let text = format.write(&table);
        let sandbox = Sandbox::new().file("L", &text).file("R", "x\n");
        let run = |options: &str| sandbox.join_map(&format!("--type anti --left-delimiter '{}' {options}", format.delimiter));
        let whole = run("");
        prop_assert!(whole.code == 1 || whole.succeeds().text() == text, "{:?} became {:?}", text, whole.text());
        // Two raw quotes can make well-formed CSV of two rows. Only among tabs is that refused.
        let may_be_csv = !format.has_quotes() && format.delimiter != "\t" && text.contains(&format!("{}\"", format.delimiter));
        if whole.code == 0 && plain_rows > 0 && !may_be_csv {
            let ends = run(&format!("--select left.1,left.{}", table[0].len()));
            let expected: String = (0..table.len()).map(|id| format!("{id}{}end\n", format.delimiter)).collect();
            prop_assert_eq!(ends.succeeds().text(), expected);
        }
    }
}
