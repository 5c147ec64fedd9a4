//! `join-tag` and `join-reduce`, in a pipe and in a task's environment.

use std::collections::BTreeSet;

use mrjoin::streaming::Partitioner;

use crate::sandbox::Sandbox;
use crate::tasks::{all_rows, map_splits};

pub fn tag_both(options: &str) -> String {
    format!("(join-tag --side left {options} < L && join-tag --side right {options} < R)")
}

const KEY_FIELD_PARTITIONER: &str =
    "mapred_partitioner_class=org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner";

#[test]
fn left_rows_may_come_before_right_rows() {
    let sandbox = Sandbox::with("a,1 / a,2 / b,3", "a,x / a,y");
    let by_key_alone = format!("{} | sort -s -k1,1 | join-reduce", tag_both(""));
    sandbox.run(&by_key_alone).gives("a,1,x / a,1,y / a,2,x / a,2,y");
    sandbox
        .run(&format!("{by_key_alone} --secondary-sort"))
        .fails(1, &["line 5", "against the secondary sort"]);
}

#[test]
fn a_secondary_sort_holds_no_left_rows() {
    let sandbox = Sandbox::with("", "k,x");
    let tagged = format!("seq 50000 | sed s/^/k,/ > L; {} | sort > T", tag_both(""));
    sandbox.run(&tagged).succeeds();
    let without_disk = "TMPDIR=/no/such join-reduce --memory 1k < T | wc -l";
    sandbox.run(without_disk).fails(1, &["TMPDIR"]);
    sandbox
        .run(&format!("mapreduce_job_reduces=1 stream_num_map_output_key_fields=2 {without_disk}"))
        .gives("50000");
}

#[test]
fn the_format_is_as_documented() {
    let tagged = Sandbox::with("k,\"a\r\nb\x10\",unused", "")
        .run("join-tag --side left --select left.2 < L")
        .text();
    let lines: Vec<_> = tagged.lines().collect();
    assert_eq!(lines[0], "gl\t2\t\"a\x10M\x10Jb\x10P\"");
    assert!(
        lines[1].starts_with('0')
            && lines[1].contains("\t0\tmrjoin-tagged/1 side=left width=3 rows=1 "),
        "{tagged}"
    );
}

#[test]
fn only_needed_fields_are_shuffled() {
    let sandbox = Sandbox::with("", "k,wanted,unused");
    assert_eq!(
        sandbox.run("join-tag --side right --append 2 < R | head -1").text(),
        "gl\t1\twanted\n"
    );
    assert_eq!(sandbox.run("join-tag --side right --type semi < R | head -1").text(), "gl\t1\t\n");
}

#[test]
fn a_sort_that_ignores_case_and_punctuation_keeps_groups_whole() {
    let sandbox = Sandbox::with("a,1 / A,2 / a-,3 / ab,4 / a b,5", "A,x / a,y / a b,z / ab,w");
    // No locale but C need be installed: these options collate as locales do.
    let ignoring_tabs = "sed 's/\\t/!/g' | sort -d -f | tr '!' '\\t'";
    sandbox
        .run(&format!("{} | {ignoring_tabs} | join-reduce", tag_both("")))
        .gives("A,2,x / a,1,y / a b,5,z / ab,4,w");
}

#[test]
fn input_that_is_not_grouped_is_refused() {
    let sandbox = Sandbox::with("a,1 / b,2", "a,x / b,y");
    let tagged = tag_both("");
    sandbox.run(&format!("{tagged} | join-reduce")).fails(1, &["not sorted", "LC_ALL=C"]);
    sandbox
        .run(&format!("{tagged} | sort -k2,2 | join-reduce"))
        .fails(1, &["line 5", "`a` comes after `b`", "LC_ALL=C"]);
    sandbox.run("join-reduce < L").fails(1, &["line 1", "not a tagged row"]);
    sandbox
        .run(&format!("({tagged} | sort; echo rubbish) | join-reduce"))
        .fails(1, &["line 7", "not a tagged row"]);
    sandbox
        .run(&format!("{tagged} | sort | sed s,tagged/1,tagged/9, | join-reduce"))
        .fails(1, &["version `9`"]);
}

#[test]
fn a_pipe_that_lost_a_mapper_or_rows_fails() {
    let sandbox = Sandbox::with("a,1 / a,1", "a,x");
    let reduce = |mappers: &str| {
        sandbox.run(&format!("set +o pipefail; ( {mappers} ) | sort -u | join-reduce"))
    };
    reduce("join-tag --side left < L; join-tag --side right --key 5 < R")
        .fails(1, &["a join-tag has failed"]);
    reduce(&format!("{}; join-tag --side left --nonsense < L", tag_both("")))
        .fails(1, &["a join-tag has failed"]);
    reduce("join-tag --side left < L; join-tag --side right < nothing")
        .fails(1, &["--side right` did not finish"]);
    reduce("true").fails(1, &["no join-tag has finished"]);
    reduce(&tag_both("")).fails(1, &["2 rows of the left side, but 1 arrived"]);
}

#[test]
fn options_that_differ_are_named() {
    let sandbox = Sandbox::with("1,a", "a,x");
    let run = |left: &str, right: &str, reducer: &str| {
        sandbox.run(&format!("(join-tag --side left {left} < L; join-tag --side right {right} < R) | sort | join-reduce {reducer}"))
    };
    run("--key 2", "--key 1 --append 2 --type inner", "--glue =").gives("1,a=x");
    run("--numeric", "", "").fails(
        1,
        &["the left's join-tag has --numeric, but the right's join-tag has no --numeric"],
    );
    run("", "", "--type left").fails(1, &["join-reduce has --type `left`"]);
    run("--key 2", "", "--left-key 1").fails(1, &["--left-key `2`", "--left-key `1`"]);
    run("--right-key 2", "", "").fails(1, &["--right-key `2`"]);
    run("--fill a", "", "--fill b").fails(1, &["--fill `a`", "--fill `b`"]);
    let two_lefts = "(echo a,1,2 | join-tag --side left; join-tag --side left < L; join-tag --side right < R) | sort | join-reduce";
    sandbox.run(two_lefts).fails(1, &["3 fields", "2 fields", "must agree"]);
}

#[test]
fn settings_that_would_split_a_key_are_named() {
    let sandbox = Sandbox::with("a,1", "");
    let two_fields = "stream_num_map_output_key_fields=2";
    let options = "mapreduce_partition_keypartitioner_options";
    let comparator = "mapreduce_job_output_key_comparator_class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator";
    for (settings, named) in [
        (
            two_fields.to_owned(),
            "-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
        ),
        (
            format!("{two_fields} {KEY_FIELD_PARTITIONER} {options}=-k1"),
            "keypartitioner.options=-k1,1",
        ),
        (format!("{two_fields} {KEY_FIELD_PARTITIONER}"), "keypartitioner.options=-k1,1"),
        ("mapred_partitioner_class=my.Own".into(), "-partitioner Own"),
        ("stream_map_output_field_separator=,".into(), "stream.map.output.field.separator"),
        ("mapred_combiner_class=x".into(), "-combiner"),
        (
            format!("{comparator} mapreduce_partition_keycomparator_options=-k1,1n"),
            "keycomparator.options",
        ),
    ] {
        for command in ["join-tag --side left", "join-reduce"] {
            sandbox
                .run(&format!("mapreduce_job_reduces=2 {settings} {command} < L"))
                .fails(1, &[named]);
        }
    }
    let right = format!("{two_fields} {KEY_FIELD_PARTITIONER} {options}=-k1,1");
    sandbox
        .run(&format!("mapreduce_job_reduces=2 {right} join-tag --side left < L | wc -l"))
        .gives("3");
}

#[test]
fn every_reducer_gets_a_shape_and_a_share_of_the_missing_keys() {
    let sandbox = Sandbox::new().file("L", ",x\n".repeat(3100));
    let tagged =
        sandbox.run("mapreduce_job_reduces=31 join-tag --side left --type left < L").text();
    let partitions = |class: char| {
        let keys = tagged
            .lines()
            .filter(|line| line.starts_with(class))
            .map(|line| line.split('\t').next().unwrap());
        keys.map(|key| Partitioner::Hash.partition(key.as_bytes(), 31)).collect::<Vec<_>>()
    };
    assert_eq!(partitions('0'), Vec::from_iter(0..31));
    let keyless = partitions('1');
    assert_eq!(keyless.iter().collect::<BTreeSet<_>>().len(), 31);
    assert!((0..31).all(|partition| keyless.iter().filter(|&&own| own == partition).count() < 200));
}

#[test]
fn the_side_comes_from_the_whole_path_of_the_tasks_file() {
    let sandbox = Sandbox::with("a,1", "");
    let tags = |environment: &str, paths: &str| {
        sandbox.run(&format!("{environment} join-tag {paths} < L | grep -v ^0 | cut -f2"))
    };
    let paths = "--left orders --right orders_old";
    let home = "mapreduce_job_working_dir=hdfs://nn:8020/user/me";
    for variable in ["map_input_file", "mapreduce_map_input_file"] {
        let file = |path: &str| format!("{home} {variable}=hdfs://nn:8020{path}");
        tags(&file("/user/me/orders/part-00000"), paths).gives("2");
        tags(&file("/user/me/orders_old/part-00000"), paths).gives("1");
        tags(&file("/data/2026-09/a"), "--left '/x,/data/2026-{08,09}' --right ../you/./r*")
            .gives("2");
        tags(&file("/user/you/r1"), "--left /x --right hdfs:///user/you/r*").gives("1");
        tags(&file("/user/me/old/orders"), paths).fails(1, &["neither --left"]);
        tags(&file("/user/me/orders/new/a"), "--left orders --right orders/new")
            .fails(1, &["both --left"]);
        tags(&file("/user/me/orders/a"), "--left orders --right ./orders/").gives("2 / 1");
    }
    tags("map_input_file=file:/any/where/orders_old", paths).gives("1");
    let job = |inputs| {
        format!("map_input_file=file:/a mapreduce_input_fileinputformat_inputdir={inputs}")
    };
    tags(&job("file:/a"), "--left /a --right /b").fails(1, &["Add -input /b"]);
    tags(&job("file:/a,file:/a"), "--left /a --right /a").fails(1, &["Give -input once"]);
}

#[test]
fn a_self_join_reads_its_input_once() {
    Sandbox::with("id,boss / 1, / 2,1 / 3,2", "")
        .run("join-tag --side both --left-key boss --right-key id < L | sort | join-reduce")
        .gives("id,boss,right_boss / 2,1, / 3,2,1");
}

#[test]
fn splits_share_their_files_header_and_a_side_without_mappers_is_empty() {
    let sandbox = Sandbox::with("id,v / 1,a / 2,b / 3,c", "");
    let tagged =
        all_rows(&map_splits(&sandbox, "L", 6, "join-tag --side left --key id --type left"));
    sandbox
        .file("T", tagged)
        .run("sort T | mapreduce_task_ismap=false mapreduce_job_reduces=1 join-reduce")
        .gives("1,a / 2,b / 3,c");
}

#[test]
fn with_a_stated_side_a_task_does_not_look_at_the_jobs_other_files() {
    let job =
        "mapreduce_job_maps=2 mapreduce_input_fileinputformat_inputdir=file:$PWD/L,file:$PWD/R";
    let task =
        format!("{job} mapreduce_map_input_file=file:$PWD/R join-tag --side right < R | head -1");
    Sandbox::with("a,1,2,3", "k,x").run(&task).gives("gl\t1\tx");
}
