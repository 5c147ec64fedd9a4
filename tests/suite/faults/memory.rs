//! Long rows stay within the bound of docs/limits.md, and a lack of memory is an ordinary error.

use std::fs;

use crate::sandbox::Sandbox;

const MIB: usize = 1 << 20;

/// A shell function that runs a command, and writes its peak RSS in KiB to the file `peak`.
const PEAK: &str = r#"peak() { python3 -c '
import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_maxrss, file=open("peak", "w"))
sys.exit(status != 0)' "$@"; };"#;

/// `L` has `count` sorted rows of `bytes` each, and `S` has a short row for each of their keys.
fn long_rows(count: usize, bytes: usize) -> Sandbox {
    let table =
        |value: &str| (0..count).map(|key| format!("{key:04},{value}\n")).collect::<String>();
    Sandbox::new().file("L", table(&"x".repeat(bytes))).file("S", table("s"))
}

/// Runs `script`, in which `peak` stands before the command to measure. Checks the number of lines
/// that it writes, and that the command's peak RSS is below `most` MiB.
#[track_caller]
fn stays_below(most: usize, lines: usize, sandbox: &Sandbox, script: &str) {
    sandbox.run(&format!("{PEAK} {script} | wc -l")).gives(&lines.to_string());
    let kib: usize = fs::read_to_string(sandbox.path("peak")).unwrap().trim().parse().unwrap();
    assert!(kib >> 10 < most, "{} MiB for {script}", kib >> 10);
}

#[test]
fn every_strategy_works_on_one_long_row_at_a_time() {
    let sandbox = long_rows(48, 2 * MIB);
    for how in ["L L --strategy merge", "L L --strategy reduce", "L L --sorted", "L S", "S L"] {
        stays_below(70, 48, &sandbox, &format!("peak mrjoin run {how} --memory 16m --threads 8"));
    }
}

#[test]
fn every_task_works_on_one_long_row_at_a_time() {
    let sandbox = long_rows(48, 2 * MIB);
    let limits = "--memory 16m --threads 8";
    for script in [
        format!("peak join-map --right S {limits} < L"),
        format!("peak join-merge --right L {limits} < L"),
        format!("peak join-tag --side both {limits} < L | sort | join-reduce"),
        format!("join-tag --side both < L | sort | peak join-reduce {limits}"),
    ] {
        stays_below(70, 48, &sandbox, &script);
    }
}

#[test]
fn short_rows_that_match_a_long_one_do_not_multiply_it() {
    let others = "none,s\n".repeat(20_000);
    let sandbox = long_rows(1, 4 * MIB).file("S", format!("0000,s\n{others}").repeat(64));
    stays_below(60, 64, &sandbox, "peak join-map --right L --memory 16m --threads 16 < S");
}

#[test]
fn a_folder_of_long_rows_is_not_read_ahead_whole() {
    let row = |key: usize| format!("{key:04},{}\n", "x".repeat(2 * MIB));
    let add = |sandbox: Sandbox, key| sandbox.file(&format!("F/{key:04}"), row(key));
    let sandbox = (0..48).fold(long_rows(48, 1), add);
    stays_below(60, 48, &sandbox, "peak mrjoin run F S --memory 16m");
}

#[test]
fn long_rows_among_short_ones_keep_their_bytes_and_their_order() {
    let value = |key: usize| "v".repeat(if key % 5000 < 2 { MIB + key } else { key % 90 });
    let table = |copies: usize| -> String {
        let row = |key| format!("{key:05}{}\n", format!(",{}", value(key)).repeat(copies));
        (0..30_000).map(row).collect()
    };
    let (sandbox, expected) = (Sandbox::new().file("L", table(1)), table(2));
    for command in [
        "join-map --right L --threads 8 < L",
        "join-merge --right L --threads 8 < L",
        "mrjoin run L L --strategy reduce --sorted --memory 4m --threads 8",
        "join-tag --side both --threads 8 < L | sort | join-reduce --threads 8",
    ] {
        assert!(sandbox.run(command).text() == expected, "{command}");
    }
}

fn names_in(sandbox: &Sandbox) -> String {
    sandbox.run("ls -A | xargs").text()
}

#[test]
fn an_ordinary_join_fits_a_small_address_space() {
    let rows: String =
        (0..1_000_000).map(|key| format!("{},abcdefghij\n", key * 7919u64)).collect();
    let sandbox = Sandbox::new().file("L", rows);
    for options in ["", "--sorted", "--threads 4"] {
        let run = format!("mrjoin run L L --output O --overwrite {options}");
        sandbox.run(&format!("ulimit -v 100000; {run} && wc -l < O")).gives("1000000");
    }
}

#[test]
fn running_out_of_memory_gives_one_line_and_leaves_nothing() {
    // The long row comes late, when the output's scratch folder exists.
    let long = format!("1,{}\n", "x".repeat(60 * MIB));
    let rows = "1,a\n".repeat(500_000) + &long;
    let sandbox = Sandbox::new().file("L", rows).file("S", "1,s\n").file("T", long);
    for command in [
        "mrjoin run L S --output O",
        "join-map --right S < L",
        "join-merge --right S < L",
        "join-tag --side left < L",
        "join-reduce < T",
    ] {
        let outcome = sandbox.run(&format!("ulimit -v 70000; {command} > /dev/null"));
        outcome.fails(1, &["out of memory", "ulimit", "--memory", "--threads"]);
        assert_eq!(outcome.messages().lines().count(), 1, "{}", outcome.stderr);
        assert_eq!(names_in(&sandbox), "L S T\n", "{command}");
    }
}

#[test]
fn a_mapper_that_runs_out_of_memory_fails_its_reducer() {
    let sandbox = long_rows(1, 60 * MIB);
    let others = "join-tag --side left < S; join-tag --side right < S";
    let mappers = format!("{{ (ulimit -v 60000; join-tag --side left < L); {others}; }}");
    sandbox.run(&format!("{mappers} | sort | join-reduce")).fails(1, &["a join-tag has failed"]);
}
