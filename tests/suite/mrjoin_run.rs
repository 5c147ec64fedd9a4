//! `mrjoin run`, `prepare`, `verify` and `demo` on the local engine.

use crate::sandbox::Sandbox;

fn made_by(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(script).succeeds();
    sandbox
}

#[test]
fn a_delimiter_for_each_input_and_sorted_numbers() {
    Sandbox::with(
        "10\tAnne,Admin / 9\tGokul,Admin / 3\tJanet,Sales",
        "3 60000,A / 10 50000,A / 9 50000,B",
    )
    .run("mrjoin run L R --left-delimiter tab --right-delimiter space --glue , --numeric --sorted")
    .gives("3\tJanet,Sales,60000,A / 9\tGokul,Admin,50000,B / 10\tAnne,Admin,50000,A");
}

#[test]
fn a_folder_of_parts_is_joined_again_by_a_name() {
    Sandbox::with("id,item / 1,a / 2,b / 3,c / 4,a", "item,kind / a,x / b,y / c,x")
        .file("K", "kind,price\nx,5\ny,6\n")
        .run("mrjoin run L R --key item --reducers 3 --output parts && mrjoin run parts K --key kind")
        .gives_in_any_order("id,item,kind,price / 1,a,x,5 / 2,b,y,6 / 3,c,x,5 / 4,a,x,5");
}

#[test]
fn three_tables_of_which_none_fits() {
    let sandbox = made_by(
        "for t in 3 7 11; do seq 200000 | awk -v t=$t '{ print $1 * t % 200003 \",\" $1 }' > T$t; done",
    );
    let join = "T3 T7 --memory 1m --then T11 --left-key 3";
    sandbox.run(&format!("mrjoin plan {join} | grep -c '^Strategy: reduce'")).gives("2");
    sandbox
        .run(&format!("join-map --right T7 --then --right T11 --left-key 3 < T3 > expected; mrjoin run {join} --output got && mrjoin verify expected got"))
        .succeeds();
    sandbox.run("(($(wc -l < got) > 199000))").succeeds();
}

#[test]
fn a_sorted_join_of_many_buckets_is_in_order_in_each_part() {
    let sandbox = made_by(
        "seq 200000 | awk '{ print ($1 % 50 ? $1 * 7919 % 100003 : \"\") \",\" $1 }' > L; seq 1 3 150000 | sed s/$/,x/ > R",
    );
    for (options, order) in
        [("--reducers 1", ""), ("--reducers 3 --memory 1m", ""), ("--reducers 2 --numeric", "-n")]
    {
        let script = format!(
            "set -e; mrjoin run L R --type full --sorted {options} --output o --overwrite
            for part in o/part-*; do sort -c -s -t, -k1,1 {order} $part; done
            join-map --right R --type full < L | mrjoin verify - o"
        );
        sandbox.run(&script).succeeds();
    }
}

#[test]
fn a_bloom_filter_cuts_the_left_shuffle_tenfold() {
    let sandbox = made_by(
        "seq 500000 | awk '{ print $1 * 7919 % 500009 \",\" $1 * 31 }' > L; seq 1 50 500000 | sed s/$/,x/ > R",
    );
    let shuffled = |bloom| {
        let outcome = sandbox
            .run(&format!("mrjoin run L R --strategy reduce --bloom {bloom} --output {bloom}"));
        outcome.succeeds().counter("LEFT_SHUFFLED_BYTES").unwrap()
    };
    let (with, without) = (shuffled("auto"), shuffled("off"));
    println!("{with} bytes with the filter, {without} without");
    assert!(with * 10 <= without, "{with} of {without}");
    sandbox.run("mrjoin verify auto off").succeeds();
}

#[test]
fn a_hot_key_is_spread_over_the_reducers() {
    let sandbox = made_by(
        "seq 200000 | awk '{ print ($1 % 2 ? 7 : $1) \",\" $1 }' > L; seq 200000 | sed s/$/,x/ > R",
    );
    let fullest = |skew| {
        let script = format!(
            "mrjoin run L R --reducers 8 --skew {skew} --output {skew} && for part in {skew}/part-*; do wc -l < $part; done"
        );
        sandbox
            .run(&script)
            .text()
            .lines()
            .map(|count| count.parse::<u32>().unwrap())
            .max()
            .unwrap()
    };
    let (with, without) = (fullest("auto"), fullest("off"));
    println!("the fullest part has {with} rows with spreading, {without} without");
    assert!(with <= 2 * 25_000 && without > 100_000, "{with} and {without}");
    sandbox.run("mrjoin verify auto off").succeeds();
}

#[test]
fn a_wrong_estimate_costs_no_rows() {
    // One row far from every sample is out of order, so the merge that is planned cannot work.
    let sandbox = made_by(
        "seq -w 1000000 | sed 's/$/,a/; 333333s/.*/0000001,b/' > L; seq -w 1000000 | sed s/$/,r/ > R; join-map --right R < L > expected",
    );
    sandbox.run("mrjoin plan L R --memory 8m | grep -c '^Strategy: merge'").gives("1");
    for output in ["> got", "--output got --overwrite"] {
        sandbox
            .run(&format!("mrjoin run L R --memory 8m {output} && mrjoin verify expected got"))
            .succeeds()
            .says(&["running again"]);
    }
}

#[test]
fn output_is_whole_or_absent_and_replaces_nothing_unasked() {
    let sandbox = Sandbox::with("1,a", "1,x / 1,y").file("old", "mine\n");
    sandbox.run("mrjoin run L R --output old").fails(1, &["--overwrite"]);
    sandbox.run("mrjoin run L R --output L --overwrite").fails(2, &["would replace the input"]);
    for output in ["old --overwrite", "new", "parts/"] {
        sandbox.run(&format!("mrjoin run L R --unique --output {output}")).fails(1, &["--unique"]);
    }
    sandbox.run("cat old L; ls -A").gives("mine / 1,a / L / R / old");
    sandbox.run("mrjoin run L R --output old --overwrite && cat old").gives("1,a,x / 1,a,y");
}

#[test]
fn inputs_that_were_prepared_differently_are_not_merged() {
    let sandbox = Sandbox::with("2,a / 1,b / 3,c", "3,x / 1,y");
    sandbox
        .run("mrjoin prepare L --parts 2 --output l && mrjoin prepare R --parts 3 --output r")
        .succeeds();
    sandbox.run("mrjoin run l r --strategy merge").fails(2, &["parts"]);
    sandbox.run("mrjoin run l r").gives_in_any_order("1,b,y / 3,c,x");
    sandbox.run("join-merge --right R < L").fails(1, &["mrjoin prepare"]);
}

#[test]
fn verify_compares_multisets_and_shows_what_differs() {
    let sandbox = Sandbox::with("a,1 / b,2 / b,2", "b,2 / a,1 / b,2")
        .file("P/part-0", "a,1\n")
        .file("P/part-1", "b,2\n");
    sandbox.run("mrjoin verify L R").succeeds();
    let outcome = sandbox.run("mrjoin verify L P");
    assert_eq!(outcome.code, 1);
    assert!(String::from_utf8_lossy(&outcome.stdout).contains("b,2"), "{outcome:?}");
}

#[test]
fn the_demo_runs_anywhere_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("TMPDIR=$PWD mrjoin demo").text().contains("All four strategies agree"));
    sandbox.run("ls -A").gives("");
}

#[test]
fn a_prepared_folder_that_has_lost_a_part_is_refused() {
    Sandbox::with("1,a / 2,b / 10,c", "1,x")
        .run("mrjoin prepare L --parts 2 --output l; rm l/part-00001; mrjoin run l R")
        .fails(1, &["prepared with 2 parts"]);
}

#[test]
fn verify_never_takes_the_lines_of_a_row_for_rows() {
    let sandbox =
        Sandbox::with("1;a,b;\"x / y\" / 2;c,d;\"z / w\"", "1;a,b;\"x / w\" / 2;c,d;\"z / y\"");
    sandbox.run("mrjoin verify L R").fails(1, &["--delimiter"]);
    sandbox.run("mrjoin verify L R --delimiter ';'").fails(1, &["they differ"]);
}

#[test]
fn verify_takes_the_delimiter_from_a_manifest() {
    Sandbox::with("k,v / 1,a", "k,w / 1,x")
        .run("for output in parts/ file; do mrjoin run L R --key k --output-delimiter : --output $output; done; mrjoin verify parts file")
        .gives("equal: 1 row each");
}

#[test]
fn verify_passes_over_the_header_of_each_file_of_a_prepared_folders_source() {
    Sandbox::new()
        .file("in/a", "k,v\n1,a\n")
        .file("in/deep/b", "k,v\n2,b\n")
        .run("mrjoin prepare in --key k --recursive --output out; mrjoin verify in out --recursive")
        .gives("equal: 2 rows each");
}

#[test]
fn a_named_pipe_is_never_replaced() {
    let sandbox = Sandbox::with("1,a", "1,x");
    sandbox
        .run("mkfifo pipe; mrjoin run L R --output pipe --overwrite")
        .fails(1, &["redirect stdout"]);
    sandbox.run("test -p pipe").succeeds();
}

#[test]
fn rows_between_steps_and_in_parts_are_read_back_as_they_were_written() {
    let cases = [
        ("", "", "--then R --type right"),
        ("1,a\t / 2,b\t", "--left-delimiter , --type semi", "--then R --type semi"),
        ("1,\u{feff}z", "--select left.2,left.1", "--then R --type anti"),
    ];
    for (left, options, then) in cases {
        let sandbox = Sandbox::with(left, "1,x / 2,y");
        let expected = sandbox
            .run(&format!("mrjoin run L R {options} --strategy replicated {then} | sort"))
            .text();
        for script in [
            format!("mrjoin run L R {options} --strategy reduce {then}"),
            format!("mrjoin run L R {options} --output o/ && mrjoin run o {}", &then[7..]),
        ] {
            assert_eq!(sandbox.run(&format!("{script} | sort")).text(), expected, "{script}");
        }
    }
    Sandbox::with("1,a / 2,b", "1,x")
        .run("mrjoin run L R --type left --select right.2 --no-quotes --output o/ && mrjoin run o R --type anti | wc -l")
        .gives("2");
}
