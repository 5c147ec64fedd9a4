//! What version 0.1.0 stored still opens.
//!
//! That release wrote the files in `tests/fixtures/version-1` from the two CSV files beside them.
//! They must never be written again.

use crate::sandbox::{PROJECT, Sandbox};

const INNER: &str = r#"1,chai,"hot, sweet",15 / 2,dosa,,45 / 4,chai,x,15"#;

fn fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("cp -r {PROJECT}/tests/fixtures/version-1/* .")).succeeds();
    sandbox
}

/// The full join of the two files, with `fill` for what is missing.
fn full(fill: &str) -> String {
    format!(r#"{INNER} / 3,coffee,"a ""b""",{fill} / 5,,none,{fill} / {fill},vada,{fill},20"#)
}

/// The menu's second name is Latin-1, which [`crate::sandbox::Outcome::text`] cannot decode.
fn with_header(rows: &str) -> String {
    format!("id,item,note,pr\u{fffd}x / {rows}")
}

#[test]
fn tagged_rows() {
    fixtures().run("join-reduce < tagged-rows").gives_in_any_order(&with_header(&full("-")));
}

#[test]
fn blocks_of_a_planned_job_with_a_spread_key() {
    let reducer = "mapreduce_task_ismap=false mapreduce_job_reduces=1 stream_map_output=rawbytes \
                   stream_reduce_input=rawbytes join-reduce";
    fixtures().run(&format!("{reducer} < blocks")).gives_in_any_order(&full("n a"));
}

#[test]
fn bloom_filter() {
    let job = "stream-run -D stream.map.output=rawbytes -D stream.reduce.input=rawbytes \
        -D stream.reduce.output=keyonlytext -files menu.bloom -input orders.csv -input menu.csv \
        -mapper 'join-tag --left orders.csv --right menu.csv --key item --bloom menu.bloom' \
        -reducer join-reduce -output out";
    let sandbox = fixtures();
    let outcome = sandbox.run(&format!("{job} && cat out/part-*"));
    outcome.gives_in_any_order(INNER).says(&["BLOOM_DROPPED=1"]);
}

#[test]
fn manifest_of_a_join() {
    fixtures()
        .run("mrjoin run joined menu.csv --key item --type semi")
        .gives_in_any_order(&with_header(INNER));
}

#[test]
fn manifests_of_prepared_folders() {
    let sandbox = fixtures();
    let merge = "mrjoin run orders.prepared menu.prepared --key item --type full --strategy merge";
    sandbox.run(merge).gives_in_any_order(&with_header(&full("")));
    sandbox.run(&format!("rm menu.prepared/part-00001; {merge}")).fails(1, &["2 parts"]);
}

#[test]
fn mapfile_metadata() {
    fixtures()
        .run("mrjoin run orders.csv menu.map --key item --strategy lookup")
        .gives(&with_header(INNER));
}
