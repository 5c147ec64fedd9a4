//! A folder that `mrjoin` wrote is read whole, or not at all.

use super::runs::{Runs, numbered, runs};
use crate::sandbox::Sandbox;

/// `P` holds the rows of `L` in three parts, and then suffers `harm`.
fn harmed(harm: &str) -> Sandbox {
    let sandbox = Sandbox::new().file("L", numbered(100, ",a")).file("R", numbered(100, ",x"));
    sandbox
        .run(&format!("mrjoin run L R --type semi --reducers 3 --output P && {harm}"))
        .succeeds();
    sandbox
}

/// Each gives the rows of `L`, if `side` does.
fn joins<'a>(sandbox: &'a Sandbox, side: &str) -> Runs<'a> {
    runs(sandbox)
        .both_engines(&format!("@'{side}' @R --type semi"), &["replicated", "reduce"])
        .both_engines(&format!("@L @'{side}' --type semi"), &["replicated", "reduce"])
        .script(&format!("mrjoin run L R --type semi --then '{side}' --type semi"))
        .script(&format!("join-map --right '{side}' --type semi < L"))
        .map_job("join-map", "L", side, "--type semi")
        .reduce_job("L", side, "--type semi")
}

fn all_readers<'a>(sandbox: &'a Sandbox, side: &str) -> Runs<'a> {
    joins(sandbox, side).scripts([
        format!("mrjoin verify '{side}' '{side}'"),
        format!("mrjoin prepare '{side}' --output again"),
        format!("mrjoin mapfile build '{side}' map"),
        format!("mrjoin bloom '{side}'"),
    ])
}

#[test]
fn a_missing_part_is_named() {
    for part in ["part-00000", "part-00002"] {
        all_readers(&harmed(&format!("rm P/{part}")), "P").fail(1, &[part]);
    }
}

#[test]
fn a_missing_part_is_named_by_a_mapper_that_reads_another() {
    runs(&harmed("rm P/part-00001"))
        .map_job("join-map", "P", "R", "")
        .reduce_job("P", "R", "")
        .fail(1, &["part-00001"]);
}

#[test]
fn a_missing_part_is_named_behind_a_glob_for_all_parts() {
    all_readers(&harmed("rm P/part-00001"), "P/part-*").fail(1, &["part-00001"]);
}

#[test]
fn a_folder_that_has_lost_all_its_parts_is_no_empty_side() {
    let sandbox = harmed("rm P/part-*");
    runs(&sandbox)
        .both_engines("@P @R", &["auto", "reduce"])
        .both_engines("@L @P --type anti", &["auto", "reduce"])
        .scripts(["join-map --right P < L", "mrjoin verify P P"])
        .map_job("join-map", "L", "P", "")
        .fail(1, &["part-0000"]);
}

#[test]
fn a_part_that_is_cut_short_is_named() {
    for harm in ["sed -i '$d' P/part-00001", ": > P/part-00001"] {
        all_readers(&harmed(harm), "P").fail(1, &["part-00001"]);
    }
}

#[test]
fn a_missing_part_of_a_prepared_folder_is_named() {
    let sandbox = harmed("mrjoin prepare L --parts 3 --output Q && rm Q/part-00001");
    all_readers(&sandbox, "Q").fail(1, &["part-00001"]);
}

#[test]
fn parts_that_are_whole_may_be_gzipped_in_place() {
    for change in ["true", "gzip P/part-00001", "gzip P/part-*"] {
        joins(&harmed(change), "P").print(&numbered(100, ",a"));
    }
}

#[test]
fn one_part_can_be_named_alone() {
    let sandbox = harmed("true");
    let part = sandbox.run("cat P/part-00001").text();
    assert!((1..100).contains(&part.lines().count()));
    joins(&sandbox, "P/part-00001").print(&part);
}

#[test]
fn a_manifest_that_records_its_parts_has_version_2() {
    let sandbox = harmed("mrjoin prepare L --output Q");
    for folder in ["P", "Q"] {
        let manifest = sandbox.run(&format!("cat {folder}/_mrjoin.json")).text();
        assert_eq!(serde_json::from_str::<serde_json::Value>(&manifest).unwrap()["version"], 2);
    }
}

#[test]
fn a_folder_that_has_lost_all_its_parts_is_named_behind_a_glob_for_parts() {
    let sandbox = harmed("mkdir d; cp -r P d/1; mv P d/2; rm d/2/part-*");
    all_readers(&sandbox, "d/*/part-*").fail(1, &["d/2/part-00000"]);
}

#[test]
fn options_that_give_the_whole_schema_do_not_hide_a_manifest() {
    let options = "--type semi --left-delimiter , --left-columns id,v --left-header";
    let sandbox = harmed("true");
    runs(&sandbox)
        .map_job("join-map", "P", "R", options)
        .reduce_job("P", "R", options)
        .print(&numbered(100, ",a"));
    sandbox.run("rm P/part-00001").succeeds();
    runs(&sandbox)
        .map_job("join-map", "P", "R", options)
        .reduce_job("P", "R", options)
        .fail(1, &["part-00001"]);
}

#[test]
fn a_part_that_is_lost_after_planning_is_named() {
    for strategy in ["replicated", "reduce"] {
        let arguments = format!("@P @R --strategy {strategy}");
        runs(&harmed("true"))
            .planned_before(&arguments, "rm P/part-00001")
            .fail(1, &["part-00001"]);
    }
}
