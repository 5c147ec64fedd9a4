//! Commands, shipped files, the environment, counters and exit statuses.

use super::{CAT_ONLY, LIB, input, numbered};
use crate::sandbox::Sandbox;

#[test]
fn s19_a_command_is_split_without_a_shell() {
    let result = input("x\n").file("dump", "printf '<%s>' \"$@\"\n").same(r#"-files dump -input in -numReduceTasks 0 -mapper "dump a\"b c\"d '' 'e\"f' g\\ h \$HOME * i	j""#);
    assert!(result.text().starts_with("<a><b c><d><e"));
}

#[test]
fn s20_shipped_files() {
    let sandbox = input("x\n")
        .script("tools/cat", "echo shipped; /bin/cat")
        .file("data/table", "t\n")
        .file("data/deep/more", "m\n")
        .file("data/a b", "s\n");
    let sandbox = sandbox.script(
        "tools/look",
        r#"for name; do /bin/cat "$name" 2> /dev/null || echo "no $name"; done"#,
    );
    sandbox.run("tar -czf pack.tgz data; tar -cf pack.tar data; jar --create --no-manifest --file pack.zip data").succeeds();
    let look = |options: &str, names: &str| {
        sandbox
            .same(&format!("{options} -input in -mapper 'look {names}' -numReduceTasks 0"))
            .text()
    };
    assert_eq!(sandbox.same(&format!("-files tools/cat {CAT_ONLY}")).text(), r"shipped\t\nx\t\n");
    assert_eq!(
        look("-files tools/look,data/table#alias,data/deep", "alias deep/more table"),
        r"t\t\nm\t\nno table\t\n"
    );
    look(
        "-files tools/look -archives pack.tgz#a,pack.tar#b,pack.zip#c",
        "a/data/table b/data/deep/more c/data/table",
    );
    look("-files tools/look -files data/table", "table");
    look(
        "-files tools/look -cacheFile data/table#old -cacheArchive pack.zip#z",
        "old z/data/table",
    );
    for files in ["nothing", "data/a%20b", "data/a%20b#name"] {
        sandbox.same_with_status(1, &format!("-files {files} {CAT_ONLY}"));
    }
    sandbox
        .same("-input in -file tools/look data/table -mapper 'tools/look table' -numReduceTasks 0");
}

#[test]
fn s21_the_environment() {
    let names = "A B a_b_c empty expanded from_file mapred_reduce_tasks mapreduce_job_reduces mapreduce_job_maps map_input_file mapreduce_map_input_file \
                 mapreduce_map_input_start mapreduce_map_input_length mapreduce_task_partition mapreduce_task_ismap mapred_task_is_map HADOOP_ROOT_LOGGER \
                 mapreduce_input_fileinputformat_inputdir mapreduce_output_fileoutputformat_outputdir mapreduce_job_working_dir mapred_input_format_class \
                 mapreduce_task_timeout mapreduce_framework_name stream_addenvironment";
    let dump = format!(
        r#"for name in {names}; do echo "$mapreduce_task_ismap $name=${{!name-unset}}"; done
        echo "$mapreduce_task_ismap" $mapred_job_id $mapred_tip_id $mapred_task_id $mapreduce_job_id $mapreduce_task_id $mapreduce_task_attempt_id | sed 's/local[0-9]*//g'; cat"#
    );
    let settings = "<configuration><property><name>from.file</name><value>f</value></property><property><name>a.b-c</name><value>0</value></property></configuration>";
    let sandbox =
        Sandbox::new().file("a b/in", "x\n").script("dump", &dump).file("site.xml", settings);
    sandbox.same("-D a.b-c=1 -conf site.xml -Dempty= -D 'expanded=${a.b-c}${no.such}' -D mapred.reduce.tasks=1 -files dump -input 'a b' -mapper dump -reducer dump -cmdenv 'A=b c' -cmdenv B=1=2");
}

#[test]
fn s22_missing_steps_and_aggregate() {
    let sandbox = input("b\t1\na\t2\nc\n");
    for arguments in [
        "",
        "-numReduceTasks 0",
        "-numReduceTasks 3",
        "-mapper cat",
        "-mapper cat -reducer NONE -numReduceTasks 3",
        "-inputformat KeyValueTextInputFormat -reducer cat",
    ] {
        sandbox.same(&format!("-input in {arguments}"));
    }
    sandbox.same(&format!("-input in -mapper cat -reducer {LIB}.IdentityReducer -mapper ignored"));
    sandbox.same_with_status(1, "-input in -reducer cat");
    sandbox.same_with_status(1, "-input in -inputformat KeyValueTextInputFormat");

    let kinds = [
        "LongValueSum",
        "LongValueMax",
        "LongValueMin",
        "DoubleValueSum",
        "StringValueMax",
        "StringValueMin",
        "UniqValueCount",
        "ValueHistogram",
    ];
    let lines = numbered(200, |number| {
        format!(
            "{}:{}:{}\t{}",
            kinds[number % 8],
            kinds[number % 8],
            number % 3,
            (number * number % 13) as i32 - 4
        )
    });
    let doubles = "DoubleValueSum:big\t1e7\nDoubleValueSum:small\t0.00025\nDoubleValueSum:half\t2.5d\nDoubleValueSum:neg\t-12345678.5\n";
    input(lines + doubles).same(
        "-D fs.local.block.size=2000 -input in -mapper cat -reducer Aggregate -numReduceTasks 2",
    );
    input("Unknown:x\t1\n").same_with_status(1, "-input in -mapper cat -reducer aggregate");
}

#[test]
fn s23_a_combiner_that_rewrites_keys() {
    let sandbox = input(numbered(30, |number| format!("k{number:02}\t{number}")))
        .script("turn", "echo reporter:counter:G,launches,1 >&2; tac | sed s/k/j/");
    assert_eq!(
        sandbox
            .same("-files turn -input in -mapper cat -combiner turn -reducer cat -numReduceTasks 3")
            .counters["G: launches"],
        3
    );
    sandbox.same("-files turn -input in -mapper cat -combiner turn -numReduceTasks 0");
    sandbox.same_with_status(
        1,
        "-D stream.reduce.output=keyonlytext -input in -mapper cat -combiner cat -reducer cat",
    );
}

#[test]
fn s24_counters() {
    let long = "n".repeat(65);
    let lines = format!(
        "G,plain,1\nG,plain,+2\nG,comma,1,\nG,a,b,1\nG,blank, 1\nG,after,1 \nG,negative,-5\nG, spaced ,1\nG,{long},1\nG,{},1\n{long}{long},x,1\nG,float,1.5\n",
        &long[1..]
    );
    let sandbox = input(lines)
        .script("report", "sed s/^/$1counter:/ >&2")
        .script("many", r#"seq "$2" "$3" | sed "s/.*/reporter:counter:$1,1/" >&2; cat"#);
    sandbox.same("-files report -input in -mapper 'report reporter:' -numReduceTasks 0");
    sandbox.same("-D stream.stderr.reporter.prefix=to: -files report -input in -mapper 'report to:' -numReduceTasks 0");
    for (mapper, reducers, code, is_committed) in [
        ("G,c& 1 112", 1, 0, true),
        ("G,c& 1 113", 1, 1, true),
        ("G,c& 1 121", 1, 1, false),
        ("G,c& 1 118", 0, 0, true),
        ("G,c& 1 119", 0, 1, false),
        ("G&,c 1 47", 1, 0, true),
    ] {
        let result = sandbox.same_with_status(
            code,
            &format!("-files many -input in -mapper 'many {mapper}' -numReduceTasks {reducers}"),
        );
        assert_eq!(result.files.contains_key("_SUCCESS"), is_committed);
    }
}

#[test]
fn s25_leaving_early_and_exit_statuses() {
    let head = "-input in -mapper 'head -1' -numReduceTasks 0";
    input("123456789\n".repeat(1024)).same(head);
    let large = input("123456789\n".repeat(1 << 20));
    large.same_with_status(1, head);
    large.same_with_status(1, &format!("-D stream.non.zero.exit.is.failure=false {head}"));
    large.same(&format!("-D stream.minRecWrittenToEnableSkip_=0 {head}"));
    large.same_with_status(
        1,
        "-D stream.minRecWrittenToEnableSkip_=0 -input in -mapper cat -reducer 'head -1'",
    );
    let sandbox = input("a\n").script("three", "cat; exit 3");
    sandbox.same_with_status(1, "-files three -input in -mapper three");
    sandbox.same("-D stream.non.zero.exit.is.failure=false -files three -input in -mapper three -reducer three");
}

#[test]
fn s26_exit_codes() {
    let sandbox = input("a\n");
    sandbox.same_with_status(5, "-input nothing -mapper cat");
    sandbox.same_with_status(5, "-input in -D a=b -mapper cat");
    sandbox.same_with_status(1, "-input in -mapper cat -D a=b");
    sandbox.same_with_status(1, "-mapper cat");
    sandbox.same_with_status(1, "-input in -mapper cat stray");
    sandbox.same_with_status(1, "-input in -mapper no-such-program");
    sandbox.same_with_status(1, "-input in -inputformat no.Such");
    sandbox.same("-jobconf mapred.reduce.tasks=2 -input in OUT -mapper '\"cat\"' -output second");
    sandbox.file("taken", "").same_with_status(5, CAT_ONLY);
}
