//! Rows pass between the steps of a chain as they are.

use super::runs::runs;
use crate::sandbox::Sandbox;

/// The first step leaves the rows `value` and 🍵, which sorts last. The second drops the tea.
#[track_caller]
fn passes_between_steps(value: &str) {
    let sandbox = Sandbox::new()
        .file("a", format!("1\x01{value}\n2\x01🍵\n"))
        .file("b", "1\x01a\n2\x01b\n")
        .file("c", "🍵\x01Z\n");
    sandbox.run("mrjoin mapfile build b b.map && mrjoin mapfile build c c.map").succeeds();
    let chain = "@a @b --select left.2 --then @c --type anti";
    let mapper = "--select left.2 --then --right $PWD/c --type anti";
    runs(&sandbox)
        .both_engines(chain, &["auto", "replicated", "reduce", "merge"])
        .planned(&format!("{chain} --transport rows"), &["replicated", "reduce"])
        .both_engines("@a @b.map --select left.2 --then @c.map --type anti", &["lookup"])
        .script(&format!("join-map --right b {mapper} < a"))
        .map_job("join-map", "a", "b", mapper)
        .print(&format!("{value}\n"));
}

#[test]
fn a_blank_row_reaches_the_next_step() {
    passes_between_steps("");
}

#[test]
fn a_row_of_one_space_reaches_the_next_step() {
    passes_between_steps(" ");
}

#[test]
fn a_first_row_like_excels_sep_line_reaches_the_next_step() {
    passes_between_steps("sep=;");
}

#[test]
fn a_byte_order_mark_in_the_first_row_reaches_the_next_step() {
    passes_between_steps("\u{feff}x");
}

#[test]
fn a_first_row_like_another_format_reaches_the_next_step() {
    [r#"{"id":1}"#, "<html>", "a,b;c"].into_iter().for_each(passes_between_steps);
}

#[test]
fn a_folder_that_mrjoin_wrote_keeps_a_byte_order_mark_in_its_first_row() {
    let sandbox =
        Sandbox::with("1\x01\u{feff}x / 2\x01🍵", "1\x01a / 2\x01b").file("c", "x\x01wrong\n");
    sandbox.run("mrjoin run L R --select left.2,right.2 --output F/").succeeds();
    runs(&sandbox)
        .both_engines("@F @c --type anti", &["replicated", "reduce"])
        .planned("@F @c --type anti --transport rows", &["replicated", "reduce"])
        .give("\u{feff}x\x01a / 🍵\x01b");
}

#[test]
fn hive_text_is_quoted_for_another_delimiter_in_any_step() {
    let sandbox = Sandbox::with("1\x01\"big / 2\x01small\"", "1\x01a / 2\x01b");
    runs(&sandbox)
        .both_engines(
            "@L @R --type semi --then @R --output-delimiter comma",
            &["replicated", "reduce"],
        )
        .both_engines(
            "@L @R --output-delimiter comma --then @R --type semi",
            &["replicated", "reduce"],
        )
        .give(r#"1,"""big",a / 2,small",b"#);
}

#[test]
fn a_lone_space_is_a_key_for_the_next_step_in_a_dialect_with_quotes() {
    let sandbox = Sandbox::with("1, ", "1,x").file("S", " ,found\n");
    let chain = "@L @R --select left.2 --then @S --select right.2";
    runs(&sandbox).both_engines(chain, &["replicated", "reduce"]).give("found");
}

#[test]
fn a_row_without_a_delimiter_stays_one_field_behind_a_filter() {
    let sandbox = Sandbox::with("a,b", "z,1").file("S", "\"a,b\",found\n");
    let chain = "@L @R --left-delimiter none --type anti --then @S --select right.2";
    runs(&sandbox).both_engines(chain, &["replicated", "reduce"]).give("found");
}
