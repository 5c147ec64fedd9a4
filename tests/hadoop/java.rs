//! Files that Java and we exchange, and the benchmark's Java jobs.

use crate::lab::QUICK;
use crate::sandbox::{Outcome, PROJECT, Sandbox, rows, sorted_lines};

/// The lab's Java lacks zstd, for which the public files stand in.
const CODECS: [(&str, &str); 5] = [
    ("zlib", "default"),
    ("gzip", "gzip"),
    ("bzip2", "bzip2"),
    ("snappy", "snappy"),
    ("lz4", "lz4"),
];

/// Runs `script` with `java_tool`, and the Java programs' jar in `$JAR`.
fn with_java(sandbox: &Sandbox, script: &str) -> Outcome {
    sandbox.in_local_mode(&format!("JAR=$({PROJECT}/hadoop-lab/java/build); java_tool() {{ hadoop jar $JAR MapFileTool \"$@\" >&2; }}\n{script}"))
}

#[test]
fn each_side_finds_every_key_that_the_other_wrote() {
    // Empty, short and long values, and one past the 256 KiB of Snappy's and LZ4's buffers.
    let value = |number: usize| {
        if number == 7 {
            "long é ".repeat(50_000)
        } else {
            format!("{number:x}é").repeat(number * number % 23)
        }
    };
    let text: String =
        (0..600).map(|number| format!("k{}\t{}\n", number * 7919 % 600, value(number))).collect();
    let sandbox = Sandbox::new().file("rows", &text);
    let storages = [("none", CODECS[0])]
        .into_iter()
        .chain(["record", "block"].into_iter().flat_map(|kind| CODECS.map(|codec| (kind, codec))));
    let (mut before, mut java, mut after) =
        (String::from("cut -f1 rows > keys\n"), Vec::new(), String::new());
    for (kind, (ours, javas)) in storages {
        let name = format!("{kind}-{ours}");
        before += &format!(
            "mrjoin mapfile build rows ours-{name} --compression {kind} --codec {ours} --index-interval 8 --block-size 2k\n"
        );
        java.push(format!("get ours-{name} keys got-{name} then scan ours-{name} scanned-{name} then build rows javas-{name} Text {} {javas} 8", kind.to_uppercase()));
        after += &format!(
            "cmp rows got-{name}; sort rows | cmp - scanned-{name}; mrjoin mapfile get javas-{name} < keys | cmp - rows; echo {name}\n"
        );
    }
    let outcome =
        with_java(&sandbox, &format!("{before}java_tool {}\n{after}", java.join(" then ")));
    assert_eq!(outcome.text().lines().count(), 11);
}

#[test]
fn every_key_type_has_hadoops_order_and_prints_as_it_does() {
    let numbers =
        [0, 1, -1, 127, 128, -112, -113, -120, -121, 255, 256, -257, 65536, i32::MAX, i32::MIN];
    let sandbox = Sandbox::new()
        .file("rows", numbers.map(|number| format!("{number}\tv{number}\n")).concat());
    let kinds = [
        ("text", "Text"),
        ("bytes", "BytesWritable"),
        ("int", "IntWritable"),
        ("long", "LongWritable"),
        ("vint", "VIntWritable"),
        ("vlong", "VLongWritable"),
    ];
    let java = kinds.map(|(ours, class)| format!("build rows javas-{ours} {class} NONE default 2 then get ours-{ours} keys got-{ours}")).join(" then ");
    let script = format!(
        r#"cut -f1 rows > keys; kinds='{}'
        for kind in $kinds; do mrjoin mapfile build rows ours-$kind --key-type $kind --index-interval 2; done
        java_tool {java}
        for kind in $kinds; do mrjoin mapfile get javas-$kind < keys | cmp - got-$kind; mrjoin mapfile cat ours-$kind; mrjoin mapfile cat javas-$kind/index; done > printed
        hadoop fs -text $(for kind in $kinds; do echo javas-$kind/data javas-$kind/index; done) | cmp - printed
        cat got-* | wc -l"#,
        kinds.map(|(ours, _)| ours).join(" ")
    );
    with_java(&sandbox, &script).gives(&(6 * numbers.len()).to_string());
}

#[test]
fn a_repeated_key_that_hadoop_wrote_gives_all_its_values() {
    let script = "java_tool build L map Text NONE default 2; mrjoin mapfile get map b";
    with_java(&Sandbox::with("a\t1 / b\t2 / b\t3 / b\t4", ""), script).gives("b\t2 / b\t3 / b\t4");
}

#[test]
fn a_block_file_of_hadoops_with_entries_amid_its_blocks_is_searched_rightly() {
    let script = r#"seq 400000 | awk '{ print int($1 / 3) "\t" $1 }' > rows; java_tool build rows map LongWritable BLOCK default 100000
        seq 0 133333 | mrjoin mapfile get map | cmp - rows; mrjoin mapfile get map 70000"#;
    with_java(&Sandbox::new(), script).gives("70000\t210000 / 70000\t210001 / 70000\t210002");
}

#[test]
fn the_baseline_jobs_give_our_rows() {
    let sandbox = Sandbox::with("1,a,p / 2,b,q / 2,c,r / 3,d,s", "2,x,y / 3,z,w / 4,v,u");
    let ours = sandbox.join_map("").text();
    for job in [
        format!("MapSideJoin {QUICK} -files R#right L out 1 2"),
        format!("ReduceSideJoin {QUICK} L R out"),
    ] {
        assert_eq!(
            sorted_lines(
                &with_java(&sandbox, &format!("rm -rf out; hadoop jar $JAR {job}; cat out/part*"))
                    .text()
            ),
            sorted_lines(&ours)
        );
    }
    assert_eq!(ours, rows("2,b,q,x,y / 2,c,r,x,y / 3,d,s,z,w"));
}
