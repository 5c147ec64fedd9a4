//! What `stream-run` does beyond Hadoop's local mode. tests/hadoop compares the two.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};

use crate::join_map::{JOINED_ORDERS, MENU, ORDERS};
use crate::sandbox::{Sandbox, rows, sorted_lines};

fn input(content: &str) -> Sandbox {
    Sandbox::new().file("in", content).file("tmp/.keep", "")
}

/// No output, no staging folder, no temporary file and no process of the job.
#[track_caller]
fn leaves_nothing(sandbox: &Sandbox) {
    let processes = r#"grep -lsz "^mapreduce_job_working_dir=file:$PWD$" /proc/[0-9]*/environ"#;
    sandbox
        .run(&format!("ls -Ad out .incomplete* tmp/* 2> /dev/null; {processes}; true"))
        .gives("");
}

#[test]
fn the_lesson_over_three_splits() {
    let sandbox =
        Sandbox::new().file("menu.csv", rows(MENU)).file("orders.csv", rows(&ORDERS.join(" / ")));
    let outcome = sandbox.run(
        "stream-run -D fs.local.block.size=60 -D stream.map.output=keyonlytext -files menu.csv#menu -mapper join-map \
         -numReduceTasks 0 -input orders.csv -output out; ls out",
    );
    outcome.gives("_SUCCESS / part-00000 / part-00001 / part-00002");
    outcome.says(&[
        "\tJoin\n\t\tORDERS_JOINED=4\n\t\tORDERS_WITHOUT_MENU=1\n",
        "\t\tMap input records=5\n",
    ]);
    for (number, part) in JOINED_ORDERS.iter().enumerate() {
        sandbox.run(&format!("cat out/part-0000{number}")).gives(part);
    }
}

#[test]
fn what_it_cannot_honour_is_refused_by_name() {
    let sandbox = input("a\n");
    for (generic, streaming, named) in [
        ("", "-inputformat no.Such", "-inputformat no.Such"),
        ("", "-inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat", "-inputformat"),
        ("", "-outputformat my.Own", "-outputformat my.Own"),
        ("", "-partitioner my.HashPartitioner", "-partitioner my.HashPartitioner"),
        ("", "-reducer org.apache.hadoop.mapred.lib.LongSumReducer", "-reducer"),
        ("", "-inputreader StreamXmlRecord,begin=a", "-inputreader"),
        ("", "-numReduceTasks 10001", "limit of 10000"),
        ("", "-background", "-background"),
        ("", "-nonsense", "-nonsense"),
        ("-libjars a.jar", "", "-libjars"),
        ("-fs hdfs://namenode", "", "-fs"),
        ("-files hdfs://namenode/a", "", "-files"),
        ("-files 'a b'", "", "rename the file"),
        ("-D a=$'\\x01'", "", "control character"),
        (
            "-D mapred.output.value.groupfn.class=X",
            "",
            "mapreduce.job.output.group.comparator.class",
        ),
        (
            "-D mapreduce.job.output.key.comparator.class=my.Own",
            "",
            "mapreduce.job.output.key.comparator.class",
        ),
        (
            "-D mapred.output.compress=true -D mapred.output.compression.codec=my.Own",
            "",
            "compress.codec",
        ),
    ] {
        sandbox
            .run(&format!(
                "TMPDIR=$PWD/tmp stream-run {generic} -input in -output out -mapper cat {streaming}"
            ))
            .fails(1, &[named]);
    }
    leaves_nothing(&sandbox);
}

#[test]
fn late_files_work_with_one_line_of_advice() {
    let outcome = input("a\n")
        .file("table", "t\n")
        .run("stream-run -input in -files table -output out -mapper 'cat table' && cat out/part*");
    assert_eq!(outcome.gives("t\t").stderr.matches("Hadoop needs -files first").count(), 1);
}

#[test]
fn a_task_has_only_what_is_shipped_and_cannot_change_it() {
    let sandbox = input("a\n")
        .file("mapper", "#!/bin/sh\nls; stat -Lc %a table; chmod +w table; echo changed > table\n")
        .file("table", "kept\n");
    sandbox
        .run("stream-run -input in -output out -mapper ./mapper")
        .fails(1, &["`./mapper`", "give -files PATH/mapper"]);
    sandbox.run("stream-run -files mapper,table -D stream.map.output=keyonlytext -input in -output out -mapper ./mapper -reducer NONE; cat out/part* table").gives("mapper / table / tmp / 500 / kept");
}

#[test]
fn a_failed_task_shows_its_command_its_split_and_the_end_of_its_stderr() {
    let sandbox = input("a\nb\nc\n").file(
        "mapper",
        "#!/bin/bash\nsleep 600 &> /dev/null &\nif grep -q c; then seq 50 >&2; exit 3; fi; wait\n",
    );
    let outcome = sandbox.run("TMPDIR=$PWD/tmp stream-run --threads 2 -D fs.local.block.size=3 -files mapper -input in -output out -mapper 'mapper -x'");
    outcome.fails(1, &["map task 1 failed on file:", "/in:3+3: the command failed with code 3\n  Command: mapper -x\n  The end of its stderr:\n    31\n", "    50\n"]);
    leaves_nothing(&sandbox);
}

#[test]
fn a_signal_ends_every_task() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let sandbox = input("a\n").file(
            "reducer",
            "#!/bin/bash\ntrap '' INT TERM\ncat; sleep 600 & echo ready >&2; wait\n",
        );
        let script = "TMPDIR=$PWD/tmp exec stream-run -files reducer -input in -output out -mapper cat -reducer reducer";
        let mut child = sandbox.bash(script).stderr(Stdio::piped()).spawn().unwrap();
        assert!(
            BufReader::new(child.stderr.as_mut().unwrap())
                .lines()
                .any(|line| line.unwrap() == "ready")
        );
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(code));
        leaves_nothing(&sandbox);
    }
}

/// Whether `condition` comes true within twenty seconds.
fn soon(mut condition: impl FnMut() -> bool) -> bool {
    (0..400).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        condition()
    })
}

#[test]
fn a_signal_ends_the_job_while_nobody_reads_its_stderr() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let sandbox = input("a\n").file("mapper", "#!/bin/bash\nsleep 600 & yes noise >&2\n");
        let script =
            "TMPDIR=$PWD/tmp exec stream-run -files mapper -input in -output out -mapper mapper";
        let (unread, stderr) = std::io::pipe().unwrap();
        let mut child = sandbox.bash(script).stderr(stderr.try_clone().unwrap()).spawn().unwrap();
        let writable = &mut [PollFd::new(&stderr, PollFlags::OUT)];
        assert!(
            soon(|| poll(writable, Some(&Timespec::default())) == Ok(0)),
            "stderr never filled"
        );
        kill_process(Pid::from_child(&child), signal).unwrap();
        let has_ended = soon(|| child.try_wait().unwrap().is_some());
        // This releases a job that hangs, so that a failed test leaves no process.
        drop(unread);
        assert_eq!((has_ended, child.wait().unwrap().code()), (true, Some(code)));
        leaves_nothing(&sandbox);
    }
}

#[test]
fn a_full_disk_leaves_nothing() {
    let sandbox = input(&"a line of text\n".repeat(200_000));
    for (reducers, cause) in [(0, "cannot write the task's part"), (1, "cannot keep rows")] {
        sandbox.run(&format!("ulimit -f 1000; TMPDIR=$PWD/tmp stream-run -input in -output out -mapper cat -numReduceTasks {reducers}")).fails(1, &[cause]);
        leaves_nothing(&sandbox);
    }
}

#[test]
fn a_silent_task_times_out_and_one_that_reports_does_not() {
    let sandbox = input("a\n").file(
        "busy",
        "#!/bin/bash\nfor _ in {1..30}; do echo reporter:status:busy >&2; sleep 0.1; done; cat\n",
    );
    sandbox.run("TMPDIR=$PWD/tmp stream-run -D mapred.task.timeout=200 -input in -output out -mapper 'sleep 600'").fails(1, &["timed out after 200ms"]);
    leaves_nothing(&sandbox);
    sandbox.run("stream-run -D mapred.task.timeout=2000 -files busy -input in -output out -mapper busy; cat out/part*").gives("a\t");
}

#[test]
fn of_two_jobs_with_one_output_only_the_first_to_finish_has_it() {
    let sandbox = input("a\n").file(
        "rival",
        "#!/bin/bash\nmkdir \"${mapreduce_output_fileoutputformat_outputdir#file:}\"\n",
    );
    sandbox
        .run("stream-run -files rival -input in -output out -mapper rival")
        .fails(1, &["cannot make", "exists"]);
    sandbox.run("ls -A out").gives("");
}

#[test]
fn equal_keys_are_scrambled_the_same_way_whatever_the_budget() {
    let lines: String =
        (0..20_000).map(|number| format!("key{}\t{number:05}\n", number % 7)).collect();
    let sandbox = input(&lines);
    let run = |options: &str| {
        sandbox.run(&format!("rm -rf out; stream-run {options} -D fs.local.block.size=99999 -input in -output out -mapper cat; cat out/part*")).text()
    };
    let first = run("");
    assert!(sorted_lines(&first) == sorted_lines(&lines));
    assert!(first.lines().is_sorted_by_key(|line| &line[..4]) && !first.lines().is_sorted());
    assert!(run("--memory 20k --threads 3") == first && run("--memory 1 --threads 1") == first);
}

#[test]
fn many_files_and_reducers_need_few_descriptors() {
    let sandbox = (0..1000).fold(Sandbox::new(), |sandbox, file| {
        sandbox.file(
            &format!("in/{file}"),
            (0..20).map(|line| format!("{}\n", line * 1000 + file)).collect::<String>(),
        )
    });
    let job = "ulimit -n 256; stream-run -input in -output out -mapper cat -reducer cat -numReduceTasks 200";
    sandbox
        .run(&format!(
            "{job} && ls out | wc -l && cut -f1 out/part* | sort -n | cmp - <(seq 0 19999)"
        ))
        .gives("201");
}

#[test]
fn as_a_cluster_it_cuts_the_wanted_number_of_splits() {
    let job = "stream-run -D mapreduce.framework.name=yarn -D mapreduce.job.maps=3 -input in -output out -mapper cat";
    input(&"line\n".repeat(30)).run(job).succeeds().says(&["number of splits:3"]);
}

#[test]
fn a_bzip2_file_that_hadoop_would_split_into_parts_is_refused() {
    let job =
        "stream-run -D fs.local.block.size=2 -input a.bz2 -output out -mapper cat -reducer NONE";
    Sandbox::new().file("a.bz2", "0123456789").run(job).fails(1, &["split.minsize=10"]);
}

#[test]
fn a_side_file_never_replaces_a_part() {
    let mapper =
        "d=${mapreduce_task_output_dir#file:}; mkdir -p $d; echo side > $d/part-00000; cat";
    let sandbox = Sandbox::with("a", "").file("m", mapper);
    let outcome =
        sandbox.run("stream-run -files m -input L -output o -mapper m -numReduceTasks 0; ls");
    outcome.gives("L / R / m").says(&["the side file part-00000"]);
}

#[test]
fn a_detached_child_that_holds_the_pipes_does_not_outlast_the_time_out() {
    let sandbox = Sandbox::with("a", "").file("m", "setsid sleep 60 & echo $! > $MARK; cat");
    let job = "stream-run -D mapreduce.task.timeout=300 -files m -cmdenv MARK=$PWD/pid -input L -output o -mapper m";
    sandbox
        .run(&format!("{job} || kill $(cat pid) && echo child was alive; ls"))
        .gives("child was alive / L / R / m / pid")
        .says(&["mapreduce.task.timeout"]);
}
