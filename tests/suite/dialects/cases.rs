//! How a dialect is detected, named in a message, and converted.

use crate::faults::runs::{numbered, runs};
use crate::sandbox::{Sandbox, rows};

const RIGHT: &str = "1,x / 2,y / 3,z";

/// `L` has `count` plain rows that end in `rest`, and then `late`.
fn after_plain_rows(count: usize, rest: &str, late: &str) -> Sandbox {
    Sandbox::with("", RIGHT).file("L", numbered(count, rest) + &rows(late))
}

#[test]
fn sparks_escaped_quotes_are_detected() {
    let sandbox = Sandbox::with(r#"1,"say \"a,b\"",p / 2,c,q"#, RIGHT);
    runs(&sandbox).every_way("L", "R", "--select left.3").give("p / q");
    runs(&sandbox)
        .every_way("L", "R", "--select left.2 --output-dialect csv")
        .give(r#""say ""a,b""" / c"#);
}

#[test]
fn mysqls_escaped_line_break_is_detected() {
    let sandbox = Sandbox::with("1\tup\\ / 2 / 3\tc", RIGHT);
    let options = "--select left.1,right.2";
    runs(&sandbox)
        .local(&format!("L R {options}"), &["replicated", "reduce", "merge"])
        .in_pipes("L", "R", options)
        .give("1\tx / 3\tz");
    runs(&sandbox)
        .planned(&format!("@L @R {options}"), &["replicated", "reduce"])
        .fail(1, &["escaped newline"]);
}

#[test]
fn a_late_row_of_another_dialect_names_an_option_that_reads_it() {
    for (rest, late, advice, expected) in [
        (",a,b", r#"1,"say \"a,b\"",p"#, "--left-dialect spark", "p"),
        (",a,b", r#"1,"say \"a\" twice",p"#, "--left-dialect spark", "p"),
        (",a,b", r#"1,"6 ft 2\"",p"#, "--left-dialect spark", "p"),
        (";a;b", r#"1;"a\";b";p"#, "--left-dialect spark --left-delimiter semicolon", "p"),
        ("\ta\tb", "1\tup\\ / down\tp", "--left-dialect mysql", "p"),
        ("\ta\tb", "1\ta\tup\\ / down", "--left-dialect mysql", "up\\ / down"),
        ("\ta\tb", "1\ta\\\tb\tp", "--left-dialect mysql", "p"),
        ("\ta\tb", "1\t\"a\tp\"", "--left-dialect postgres", "p\""),
        ("\x01a\x01b", "1\x01a\\\x01b\x01p", "--left-dialect hive", "p"),
    ] {
        for count in [200, 40_000] {
            let sandbox = after_plain_rows(count, rest, late);
            runs(&sandbox)
                .local("L R --bad-rows skip", &["replicated", "reduce"])
                .script("join-map --right R < L")
                .fail(1, &["line ", &format!("Give {advice},")]);
            sandbox.join_map(&format!("{advice} --select left.3")).gives(expected);
        }
    }
}

#[test]
fn an_escaped_line_break_is_noticed_where_a_block_ends() {
    let sandbox = after_plain_rows(200, "\ta", "1\tup\\");
    sandbox.run("(cat L; sleep 0.3; echo 2) | join-map --right R").fails(1, &["dialect mysql"]);
}

#[test]
fn windows_paths_stay_plain_text() {
    let left = r#"1,C:\new\table,a / 2,"C:\dir\",b / 3,C:\dir\"#;
    let expected = r#"C:\new\table,x / "C:\dir\",y / C:\dir\,z"#;
    runs(&Sandbox::with(left, RIGHT)).every_way("L", "R", "--select left.2,right.2").give(expected);
}

#[test]
fn dialects_that_fit_but_differ_are_named() {
    Sandbox::with(r"1,a\,b\012 / 2,c", RIGHT)
        .join_map("")
        .fails(1, &["postgres and mysql", "--left-dialect"]);
}

#[test]
fn a_quoted_field_whose_lines_are_whole_rows_is_ambiguous() {
    for count in [0, 5, 200] {
        let sandbox = after_plain_rows(count, "\ta", "1\t\"big / 2\tplain / 3\t6 ft 2\"");
        runs(&sandbox)
            .local("L R", &["replicated", "reduce"])
            .fail(1, &["--left-no-quotes", "--left-dialect csv"]);
        sandbox.join_map("--select right.2 --left-no-quotes").gives("x / y / z");
        sandbox.join_map("--select right.2 --left-dialect csv").gives("x");
    }
    let wider = after_plain_rows(5, "\ta\tb", "1\ta\t\"b / 2\tc\"\td");
    wider.join_map("").fails(1, &["--left-no-quotes"]);
    after_plain_rows(5, "\ta\tb", "1\t\"two / lines\"\tp").join_map("--select left.3").gives("p");
}

#[test]
fn escapes_are_decoded_for_another_dialect() {
    let sandbox = Sandbox::with("1\ta\\tb\\101\\x42 / 2\t\\N / 3\t", RIGHT);
    let every_way =
        |options| runs(&sandbox).every_way("L", "R", &format!("--left-dialect postgres {options}"));
    every_way("").give("1\ta\\tb\\101\\x42\tx / 2\t\\N\ty / 3\t\tz");
    every_way("--output-dialect csv").give("1,a\tbAB,x / 2,,y / 3,\"\",z");
    every_way("--output-dialect mysql").give("1\ta\\\tbAB\tx / 2\t\\N\ty / 3\t\tz");
}

#[test]
fn a_blank_line_is_an_empty_string_in_a_databases_one_column() {
    let sandbox = Sandbox::with(" / a / \\N", "\tempty / \\N\tnull");
    runs(&sandbox)
        .both_engines("@L @R --dialect postgres --type left", &["replicated", "reduce"])
        .give("\tempty / a\t\\N / \\N\t\\N");
}

#[test]
fn mysql_keeps_a_return_unless_all_rows_end_in_crlf() {
    Sandbox::with("1\ta\r / 2\tb", RIGHT)
        .join_map("--left-dialect mysql")
        .gives("1\ta\r\tx / 2\tb\ty");
    Sandbox::with("1\ta\r / 2\tb\r", RIGHT)
        .join_map("--left-dialect mysql")
        .gives("1\ta\tx / 2\tb\ty");
}

#[test]
fn double_colons_are_detected() {
    let sandbox = Sandbox::with("1::a, b::7 / 2::c|d::8", RIGHT);
    runs(&sandbox).every_way("L", "R", "--select left.3,right.2").give("7::x / 8::y");
    Sandbox::with("std::vector / std::map", "std::map").join_map("").gives("std::map");
    Sandbox::with("1||a / 2||b", RIGHT)
        .join_map("--left-delimiter '||'")
        .gives("1||a||x / 2||b||y");
    Sandbox::with("1::a / 2::b", RIGHT).join_map("").says(&["--left-delimiter ::"]);
}

#[test]
fn a_space_before_a_quote_gets_advice_that_works() {
    let sandbox = Sandbox::with(r#"k, v, w / 1, "a,b", c"#, "k,u / 1,x");
    sandbox.join_map("--key k").fails(1, &["--delimiter ', '"]);
    sandbox
        .join_map("--key k --left-delimiter ', ' --output-delimiter tab")
        .gives("k\tv\tw\tu / 1\ta,b\tc\tx");
}

#[test]
fn options_that_cannot_work_are_refused() {
    let sandbox = Sandbox::with("1,a", RIGHT);
    for (options, cause) in [
        ("--dialect oracle", "csv, spark, hive, postgres or mysql"),
        ("--delimiter :::::::::", "up to 8 bytes"),
        ("--dialect mysql --delimiter n", "cannot be delimited by n"),
        (
            "--output-dialect postgres --output-delimiter whitespace",
            "cannot be delimited by whitespace",
        ),
        ("--then --right R --left-dialect mysql", "--output-dialect"),
    ] {
        sandbox.join_map(options).fails(2, &[cause]);
    }
    Sandbox::with("1\ta\\", RIGHT)
        .join_map("--left-dialect mysql")
        .fails(1, &["ends in a backslash"]);
}

#[test]
fn a_stray_quote_does_not_make_escapes_of_windows_paths() {
    for count in [1, 200] {
        let sandbox = after_plain_rows(count, "\ta\tC:\\temp", "1\t\"b\tC:\\new");
        sandbox.join_map("").fails(1, &["--left-no-quotes"]);
        sandbox.join_map("--left-no-quotes --select left.3").gives(r"C:\new");
    }
    Sandbox::with("1\t\"b\" c\tC:\\new / 2\tq\tC:\\temp", RIGHT)
        .join_map("")
        .fails(1, &["--left-no-quotes", "--left-dialect postgres"]);
}

#[test]
fn a_blank_line_does_not_hide_rows_between_two_quotes() {
    Sandbox::with("1\t\"big /  / 2\tplain / 3\t6 ft 2\"", RIGHT)
        .join_map("")
        .fails(1, &["--left-no-quotes"]);
}

#[test]
fn double_colons_with_a_rival_in_every_row_are_ambiguous() {
    for left in ["1,a::b::c / 2,d::e::f,g", "1::a::b|c / 2::d::e|f"] {
        Sandbox::with(left, RIGHT).join_map("").fails(1, &["could be :: or"]);
    }
}

#[test]
fn mysql_in_crlf_needs_no_last_line_end() {
    let sandbox = Sandbox::with("", RIGHT).file("L", "a\t1\r\nb\t2");
    sandbox.join_map("--left-dialect mysql --left-key 2").gives("a\t1\tx / b\t2\ty");
}

#[test]
fn a_long_delimiter_may_trail() {
    let sandbox = Sandbox::with("k::v:::: / 1::a:::: / 2:::b:: / 3::c", "k,w / 1,x / 2,y / 3,z");
    sandbox.join_map("--key k --left-delimiter ::").gives("k::v::w / 1::a::x / 2:::b::y / 3::c::z");
}

#[test]
fn trim_finds_sparks_quotes_behind_spaces() {
    let sandbox = Sandbox::with(r#" "1",a / "2" ,b"#, RIGHT);
    sandbox.join_map("--trim --left-dialect spark --select right.2").gives("x / y");
}
