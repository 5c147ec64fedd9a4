//! Lines, splits, listing, and the formats of input and output.

use std::io::Write;

use super::{CAT_ONLY, CODEC, LIB, input, numbered};
use crate::sandbox::{Sandbox, gzip};

#[test]
fn s01_tabs_in_a_map_only_job() {
    assert_eq!(
        input("abc\n\n\tlead\ntrail\t\na\tb\tc\n").same(CAT_ONLY).text(),
        r"abc\t\n\t\n\tlead\ntrail\t\na\tb\tc\n"
    );
}

#[test]
fn s02_line_ends() {
    let sandbox = input("a\nb\r\nc\rd\r\r\ne").script("print", r"printf 'a\nb\r\nc\rd\r\r\ne'");
    sandbox.same(CAT_ONLY);
    sandbox.same("-files print -input in -mapper print -numReduceTasks 0");
}

#[test]
fn s03_byte_order_marks() {
    let sandbox = Sandbox::new()
        .file("in/first", "\u{feff}a\n\u{feff}b\n")
        .file("in/alone", "\u{feff}")
        .file("in/line", "\u{feff}\nxy");
    sandbox.same(CAT_ONLY);
}

#[test]
fn s04_every_block_size_over_crlf() {
    let sandbox = input("ab\r\n\r\ncdefg\r\nh\r\n\rij\r\n");
    for size in 1..=20 {
        sandbox.same(&format!(
            "-D fs.local.block.size={size} -D stream.map.input.ignoreKey=false {CAT_ONLY}"
        ));
    }
}

#[test]
fn s05_the_last_split_may_be_a_tenth_longer() {
    for (bytes, files) in [(110, 2), (111, 3)] {
        assert_eq!(
            input(&"123456789\n".repeat(12)[..bytes])
                .same(&format!("-D fs.local.block.size=100 {CAT_ONLY}"))
                .files
                .len(),
            files
        );
    }
}

#[test]
fn s06_local_mode_ignores_the_wanted_mappers_and_the_largest_split() {
    let sandbox = input(numbered(100, |number| number.to_string()));
    let result = sandbox.same(&format!(
        "-D mapreduce.job.maps=5 -D mapreduce.input.fileinputformat.split.maxsize=20 {CAT_ONLY}"
    ));
    assert_eq!(result.files.len(), 2);
    sandbox.same(&format!("-D fs.local.block.size=20 -D mapred.min.split.size=100 {CAT_ONLY}"));
}

#[test]
fn s07_mappers_are_numbered_longest_first() {
    Sandbox::new().file("in/a", "1\n").file("in/b", "333\n").file("in/c", "22\n").same(CAT_ONLY);
}

#[test]
fn s08_an_empty_file_gets_a_mapper() {
    assert_eq!(
        input("")
            .script("head", "echo header; cat")
            .same("-files head -input in -mapper head -numReduceTasks 0")
            .text(),
        r"header\t\n"
    );
}

#[test]
fn s09_an_empty_partition_keeps_only_its_exit_status() {
    let sandbox = input("a\n")
        .script("loud", "echo header; echo reporter:counter:G,runs,1 >&2; cat")
        .script("picky", "grep a");
    for lazy in ["", "-lazyOutput"] {
        assert_eq!(
            sandbox
                .same(&format!(
                    "-files loud -input in -mapper cat -reducer loud -numReduceTasks 3 {lazy}"
                ))
                .counters["G: runs"],
            1
        );
    }
    sandbox
        .same_with_status(1, "-files picky -input in -mapper cat -reducer picky -numReduceTasks 3");
}

#[test]
fn s10_listing() {
    let sandbox = Sandbox::new()
        .file("in/a", "1\n")
        .file("in/b", "22\n")
        .file("in/c", "333\n")
        .file("in/_x", "no\n")
        .file("in/.y", "no\n");
    sandbox.same(CAT_ONLY);
    sandbox.same("-input 'in/{a,[^ab]}' -input in/b,in/a in/b -mapper cat -numReduceTasks 0");
    sandbox.same_with_status(5, "-input in/_x -mapper cat");
    let sandbox = sandbox.file("in/sub/d", "4444\n");
    sandbox.same_with_status(5, CAT_ONLY);
    sandbox.same("-input 'in/*' -mapper cat -numReduceTasks 0");
    for setting in ["recursive", "nonrecursive.ignore.subdirs"] {
        sandbox.same(&format!(
            "-D mapreduce.input.fileinputformat.input.dir.{setting}=true {CAT_ONLY}"
        ));
    }
}

#[test]
fn s11_compression() {
    let text = numbered(40_000, |number| format!("{}\t{number}", number * 7919 % 100_003));
    let mut blocks = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    blocks.write_all(text.as_bytes()).unwrap();
    let sandbox = Sandbox::new()
        .file("in/a.gz", [gzip(b"x\ty\n"), gzip(b"z\n")].concat())
        .file("in/b.bz2", blocks.finish().unwrap());
    sandbox.same(CAT_ONLY);
    // Hadoop splits the bzip2 file here, which a job with reducers does not show.
    sandbox.same("-D fs.local.block.size=50000 -input in -mapper cat -numReduceTasks 2");
    for codec in [
        String::new(),
        format!("{CODEC}.GzipCodec"),
        format!("{CODEC}.BZip2Codec"),
        format!("{CODEC}.SnappyCodec"),
        format!("{CODEC}.Lz4Codec"),
    ] {
        sandbox.same(&format!(
            "-D mapred.output.compress=true {codec} -input in/a.gz -mapper cat -numReduceTasks 3"
        ));
    }
}

#[test]
fn s12_nline_and_key_value_input() {
    let sandbox = input("k\tv\tw\nalone\n\na,b\r\nlast\t")
        .script("show", r"echo $mapreduce_map_input_start+$mapreduce_map_input_length; cat -A");
    for format in [format!("{LIB}.NLineInputFormat"), "KeyValueTextInputFormat".into()] {
        for setting in [
            "",
            "-D stream.map.input.ignoreKey=true",
            "-D mapred.line.input.format.linespermap=2 -D key.value.separator.in.input.line=, -D stream.map.input.field.separator=::",
        ] {
            sandbox.same(&format!("{setting} -files show -inputformat {format} -input in -mapper show -numReduceTasks 0"));
        }
    }
    sandbox.same(&format!("-D mapreduce.input.linerecordreader.line.maxlength=6 {CAT_ONLY}"));
}

#[test]
fn s27_composite_input() {
    let sandbox = Sandbox::new()
        .file("a/p", "1\ta,b\n1\tc\n2\td\n4\n")
        .file("b/p", "1\tx\n1\ty,z\n3\tw\n4\t\n")
        .file("c/p", "")
        .file("c/q", "");
    let job = |operation: &str, tables: &[&str]| {
        let tables: Vec<_> = tables
            .iter()
            .map(|path| format!("tbl(org.apache.hadoop.mapred.KeyValueTextInputFormat,\"{path}\")"))
            .collect();
        format!(
            "-D 'mapred.join.expr={operation}({})' -inputformat org.apache.hadoop.mapred.join.CompositeInputFormat -input a -mapper cat -numReduceTasks 0",
            tables.join(",")
        )
    };
    for operation in ["outer", "inner", "override"] {
        sandbox.same(&job(operation, &["a", "b"]));
    }
    sandbox.same(&job("outer", &["a", "c/p", "b"]));
    sandbox.same_with_status(5, &job("inner", &["a", "c"]));
}

#[test]
fn s28_blocks_of_rows() {
    let text = numbered(500, |number| format!("{number},é{}", number % 7));
    let frames = "def frames():\n    while size := stdin.read(4):\n        yield stdin.read(struct.unpack('>i', size)[0])\n";
    let typed = "def typed(text): out.write(b'\\7' + struct.pack('>i', len(text)) + text + b'\\7\\0\\0\\0\\0')\n";
    let sandbox = input(&text)
        .python("to_raw", "rows = stdin.readlines()\nfor n in range(0, len(rows), 64):\n    for part in (struct.pack('>i', n), b''.join(rows[n:n + 64])):\n        out.write(struct.pack('>i', len(part)) + part)")
        .python("from_raw", &format!("{frames}{typed}for block in list(frames())[1::2]: typed(block[:-1])"))
        .python("to_typed", &format!("{typed}typed(stdin.read()[:-1] + b'\\xff')"))
        .script("hex", "od -An -v -tx1")
        .script("aside", r#"folder=${mapreduce_task_output_dir#file:}; mkdir -p "$folder"; cat "$(cut -f2)" > "$folder/side-$mapreduce_task_partition""#);
    let joined = "-D 'mapreduce.output.textoutputformat.separator=${env.UNSET:-}'";
    let shuffled = format!(
        "{joined} -D stream.map.output=rawbytes -D stream.reduce.input=rawbytes -D stream.reduce.output=typedbytes -files to_raw,from_raw -input in -mapper to_raw -reducer from_raw"
    );
    assert_eq!(sandbox.same(&shuffled).text(), text.as_bytes().escape_ascii().to_string());
    sandbox.same(&format!("{shuffled} -numReduceTasks 3"));
    sandbox.same(
        "-D stream.map.output=rawbytes -files to_raw -input in -mapper to_raw -numReduceTasks 0",
    );
    sandbox.same(&format!("{joined} -D stream.map.output=typedbytes -files to_typed -input in -mapper to_typed -numReduceTasks 0"));
    sandbox
        .same("-D stream.map.input=typedbytes -files hex -input in -mapper hex -numReduceTasks 0");
    // With blocks of 311 bytes, a split starts inside the delimiter.
    for block in [100_000, 311, 312, 500] {
        sandbox.same(&format!("-D fs.local.block.size={block} -D stream.map.input=rawbytes -D $'textinputformat.record.delimiter=\\n4' -files hex -input in -mapper hex -numReduceTasks 0"));
    }
    sandbox.run("echo $PWD/in > manifest").succeeds();
    assert!(sandbox.same(&format!("-files aside -inputformat {LIB}.NLineInputFormat -input manifest -mapper aside -numReduceTasks 0 -lazyOutput")).files.contains_key("side-0"));
}

#[test]
fn sequence_files_as_output() {
    let sandbox = input(numbered(50, |number| format!("k{number}\tv{number}")));
    for class in ["SequenceFileOutputFormat", "MapFileOutputFormat"] {
        let format = format!("-input in -outputformat org.apache.hadoop.mapred.{class}");
        let compressed = format!("-D mapred.output.compress=true {CODEC}.SnappyCodec");
        for settings in [
            String::new(),
            compressed.clone(),
            format!("{compressed} -D mapred.output.compression.type=BLOCK"),
        ] {
            sandbox
                .same(&format!("{settings} {format} -mapper cat -reducer cat -numReduceTasks 2"));
        }
    }
    let format = "-input in -outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat";
    sandbox.same(&format!("{format} -numReduceTasks 0"));
    sandbox.same_with_status(1, &format!("{format} -mapper cat"));
    sandbox.same(&format!(
        "-D mapred.output.key.class=org.apache.hadoop.io.Text {format} -mapper cat"
    ));
}

#[test]
fn sequence_files_as_input() {
    let sandbox = input(numbered(30_000, |number| format!("{number}\t{:x}", number * number)));
    let builds = "mrjoin mapfile build in maps/plain --key-type vint; head -29000 in | mrjoin mapfile build - maps/block --key-type vint --codec lz4 --block-size 9k
                  head -3 in | mrjoin mapfile build - bytes --key-type bytes";
    sandbox.run(builds).succeeds();
    for format in ["SequenceFileInputFormat", "SequenceFileAsTextInputFormat"] {
        let job = format!("-inputformat {format} -mapper cat -numReduceTasks 0");
        assert!(
            sandbox.same(&format!("-D fs.local.block.size=1000 -input maps {job}")).files.len() > 6
        );
        sandbox.same(&format!("-input bytes/data {job}"));
    }
}

#[test]
fn a_record_delimiter_that_overlaps_itself_at_the_edge_of_a_split() {
    input("a|||b||c|||d||e").same(&format!(
        "-D fs.local.block.size=2 -D 'textinputformat.record.delimiter=||' {CAT_ONLY}"
    ));
}
