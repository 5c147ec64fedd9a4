//! No option is ignored, and none changes a field that it does not name.

use super::runs::runs;
use crate::sandbox::Sandbox;

fn three_tables() -> Sandbox {
    Sandbox::with("id,v / 1,a", "id,w / 1,x").file("S", "id,u\n1,s\n")
}

/// Every way that can keep unmatched right rows.
#[track_caller]
fn outer_join_gives(sandbox: &Sandbox, options: &str, expected: &str) {
    let arguments = format!("@L @R {options}");
    runs(sandbox)
        .local(&arguments, &["replicated"])
        .both_engines(&arguments, &["auto", "reduce", "merge"])
        .by_hand("L", "R", options)
        .in_pipes("L", "R", options)
        .give(expected);
}

#[test]
fn where_both_keys_are_selected_each_is_its_own_sides() {
    let sandbox = Sandbox::with("id,v / 1,a / 2,b", "id,w / 1,x / 3,y");
    for (options, expected) in [
        ("--type full --select left.id,right.id", "1,1 / 2, / ,3"),
        ("--type full --select right.id,left.v,left.id --fill -", "1,a,1 / -,b,2 / 3,-,-"),
        ("--type right --select left.1,right.1-2", "1,1,x / ,3,y"),
    ] {
        outer_join_gives(&sandbox, &format!("--key id {options}"), expected);
    }
}

#[test]
fn the_left_key_alone_holds_the_key_of_an_unmatched_right_row() {
    let sandbox = Sandbox::with("id,v / 1,a / 2,b", "id,w / 1,x / 3,y");
    outer_join_gives(&sandbox, "--key id --type full --select left.id,right.w", "1,x / 2, / 3,y");
    outer_join_gives(&sandbox, "--key id --type full", "1,a,x / 2,b, / 3,,y");
}

#[test]
fn each_part_of_a_composite_key_is_its_own_sides_only_if_both_are_selected() {
    let sandbox = Sandbox::with("a,b / 1,p / 2,q", "b,a / p,1 / r,3");
    let options = "--key a,b --type full --select left.a,left.b";
    outer_join_gives(&sandbox, &format!("{options},right.b"), "1,p,p / 2,q, / 3,,r");
    outer_join_gives(&sandbox, &format!("{options},right.a"), "1,p,1 / 2,q, / ,r,3");
}

#[test]
fn the_next_step_sees_that_a_selected_left_key_is_missing() {
    let sandbox = Sandbox::with("1,a", "1,x / 3,y").file("S", "1,one\n3,three\n");
    let chain = "@L @R --type right --select left.1,right.1 --then @S --type left";
    runs(&sandbox).both_engines(chain, &["auto", "reduce"]).give("1,1,one / ,3,");
}

#[test]
fn two_values_for_an_option_of_the_whole_run_are_bad_usage() {
    let sandbox = three_tables();
    for (option, one, two) in [
        ("--output", "one", "two"),
        ("--strategy", "reduce", "replicated"),
        ("--engine", "local", "hadoop"),
        ("--reducers", "2", "3"),
        ("--bloom", "on", "off"),
        ("--skew", "on", "off"),
        ("--transport", "rows", "blocks"),
        ("--memory", "64m", "32m"),
        ("--threads", "1", "2"),
    ] {
        let chain = format!("L R {option} {one} --then S {option} {two}");
        let later = format!("L R --then S {option} {one} --then S {option} {two}");
        runs(&sandbox)
            .scripts([format!("mrjoin run {chain}"), format!("mrjoin plan {chain}")])
            .script(&format!("mrjoin run {later}"))
            .fail(2, &[option]);
    }
    sandbox.run("ls").gives("L / R / S");
}

#[test]
fn two_budgets_or_numbers_of_threads_for_join_map_are_bad_usage() {
    for (option, one, two) in [("--memory", "64m", "32m"), ("--threads", "1", "2")] {
        runs(&three_tables())
            .script(&format!(
                "join-map --right R {option} {one} --then --right S {option} {two} < L"
            ))
            .fail(2, &[option]);
    }
}

#[test]
fn an_option_of_the_whole_run_may_be_repeated_with_its_value() {
    let shared = "--key id --memory 64m --threads 2";
    let own = format!("{shared} --strategy reduce --engine local --output o");
    runs(&three_tables())
        .script(&format!("mrjoin run L R {own} --then S {own} && cat o"))
        .script(&format!("join-map --right R {shared} --then --right S {shared} < L"))
        .give("id,v,w,u / 1,a,x,s");
}

#[test]
fn the_header_can_be_turned_off_in_any_step() {
    let off = "--key id --no-output-header";
    let scripts = [(off, "--key id"), ("--key id", off)].map(|(first, second)| {
        [
            format!("mrjoin run L R {first} --then S {second} --strategy replicated"),
            format!("mrjoin run L R {first} --then S {second} --strategy reduce"),
            format!("join-map --right R {first} --then --right S {second} < L"),
        ]
    });
    runs(&three_tables()).scripts(scripts.concat()).give("1,a,x,s");
}

#[test]
fn the_left_side_of_a_later_step_has_no_title_rows_to_skip() {
    runs(&three_tables())
        .script("mrjoin run L R --then S --left-skip-rows 1")
        .script("mrjoin run L R --strategy reduce --then S --left-skip-rows 1")
        .script("mrjoin plan L R --then S --left-skip-rows 1")
        .script("join-map --right R --then --right S --left-skip-rows 1 < L")
        .fail(2, &["skip-rows"]);
}

#[test]
fn json_is_only_for_plans() {
    let sandbox = three_tables();
    runs(&sandbox).script("mrjoin run L R --json").fail(2, &["--json"]);
    runs(&sandbox)
        .script("mrjoin run L R --json --dry-run")
        .all("print a plan", |run| run.stages().len() == 1);
}

#[test]
fn a_bloom_filter_is_only_for_jobs_in_blocks() {
    let sandbox = three_tables();
    sandbox.run("mrjoin bloom R > filter").succeeds();
    runs(&sandbox).script("join-tag --side left --bloom filter < L").fail(2, &["--bloom"]);
    runs(&sandbox).reduce_job("L", "R", "--bloom $PWD/filter").fail(1, &["--bloom"]);
}

#[test]
fn an_option_that_cannot_affect_the_run_is_named() {
    let sandbox = Sandbox::with("1,a", "1,x");
    for (option, value) in [
        ("-D", "mapreduce.job.name=mine"),
        ("--transport", "rows"),
        ("--nodes", "5"),
        ("--tasks", "5"),
        ("--bandwidth", "2g"),
        ("--left-size", "1t"),
        ("--right-size", "1t"),
    ] {
        runs(&sandbox).script(&format!("mrjoin run L R {option} {value}")).all(
            "join, and say that the option has no effect",
            |run| {
                let has_joined = run.outcome.code == 0 && run.stdout() == "1,a,x\n";
                has_joined && run.says(&[option, "has no effect"])
            },
        );
    }
    runs(&sandbox)
        .scripts(["mrjoin run L R", "mrjoin plan L R --nodes 5 --left-size 1t --transport rows"])
        .all("succeed quietly", |run| run.outcome.code == 0 && !run.says(&["has no effect"]));
}
