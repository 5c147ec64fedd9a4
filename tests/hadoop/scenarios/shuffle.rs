//! Partitions, order and groups.

use super::{CAT_ONLY, COMPARATOR, LIB, input, numbered};

#[test]
fn s13_the_three_hashes() {
    let odd: &[u8] = b"\tempty\nabc\n\xc3\xa9\n\xff\xfe\n\xe2\x82\n\xf0\x9f\x98\x80\na\xc3\n\xed\xa0\x80\n\xf0\x9f\x98x\n\xc0\x80\n\xf4\x90\x80\x80\n\xed\xb0z\n";
    let sandbox = input([odd, numbered(50, |number| format!("key{number}")).as_bytes()].concat());
    let by_fields = format!("-partitioner {LIB}.KeyFieldBasedPartitioner");
    for (setting, partitioner) in [
        ("", ""),
        ("-D mapreduce.partition.keypartitioner.options=-k1,1", by_fields.as_str()),
        ("", &by_fields),
    ] {
        sandbox.same(&format!("{setting} -input in -mapper cat -numReduceTasks 7 {partitioner}"));
    }
}

#[test]
fn s14_two_key_fields_with_a_long_separator() {
    let sandbox = input("a||b||c||d\na||c\nlonely\nb|||x||y\n||||\nab||a||1\n");
    let fields = "-D 'stream.map.output.field.separator=||' -D stream.num.map.output.key.fields=2";
    sandbox.same(&format!("{fields} -input in -mapper cat"));
    for options in [
        "-D num.key.fields.for.partition=1",
        "-D mapreduce.partition.keypartitioner.options=-k2,2",
        "-D 'mapreduce.partition.keypartitioner.options=-k 1.2,2.1 -k1,1'",
    ] {
        sandbox.same(&format!("{fields} -D 'map.output.key.field.separator=||' {options} -input in -mapper cat -numReduceTasks 5 -partitioner {LIB}.KeyFieldBasedPartitioner"));
    }
}

#[test]
fn s15_numeric_order() {
    // Each key is a pair of numbers, in both orders, so the result shows how every pair compares.
    let numbers = [
        "1.50",
        "1.5",
        "-0",
        "0",
        "007",
        "7",
        "+5",
        "1e3",
        "2",
        "5x",
        "5y",
        "abc",
        "abd",
        "-1.5",
        "-10",
        ".5",
        "10",
        "1.",
        "-.0",
        "12345678901234567890123",
    ];
    let pairs = numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))).enumerate();
    let sandbox = input(
        pairs
            .map(|(pair, (a, b))| format!("{pair}\t{a}\tfirst\n{pair}\t{b}\tsecond\n"))
            .collect::<String>(),
    );
    for options in ["-k1,1 -k2,2nr -k3,3", "-n -k1,1r -k2,2 -k3,3r"] {
        sandbox.same(&format!("{COMPARATOR} -D stream.num.map.output.key.fields=3 -D 'mapreduce.partition.keycomparator.options={options}' -input in -mapper cat"));
    }
    input("a\t10\nb\t9\nc\t-2.5\nd\t100\ne\t0.5\n").same(&format!("{COMPARATOR} -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keycomparator.options=-k2,2nr -input in -mapper cat"));
}

#[test]
fn s16_groups_are_runs_of_identical_keys() {
    let arguments = format!(
        "{COMPARATOR} -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keycomparator.options=-k1,1 -input in -mapper cat"
    );
    assert_eq!(
        input("a\t1\tx\na\t2\ty\na\t1\tz\nb\t1\tx\nb\t1\ty\n").same(&arguments).counters["Map-Reduce Framework: Reduce input groups"],
        4
    );
}

#[test]
fn s17_equal_keys_do_not_keep_their_order() {
    let lines = |count| numbered(count, |number| format!("k{}\t{number:02}", number % 3));
    input(lines(12)).same("-input in -mapper cat");
    // From 13 records on, Hadoop's order is an accident of its quicksort, and ours another.
    let [hadoops, ours] = input(lines(13)).both("-input in -mapper cat").map(|result| {
        let lines: Vec<_> = result.text().split_terminator(r"\n").map(String::from).collect();
        assert!(lines.is_sorted_by_key(|line| line[..2].to_owned()) && !lines.is_sorted());
        (lines.into_iter().collect::<std::collections::BTreeSet<_>>(), result.counters)
    });
    assert_eq!(hadoops, ours);
}

#[test]
fn s18_remedies_for_the_trailing_tab() {
    let sandbox = input("a,1\nb,2\n");
    let no_separator = "-D 'mapreduce.output.textoutputformat.separator=${env.UNSET:-}'";
    for arguments in [
        format!("-D stream.map.output=keyonlytext {CAT_ONLY}"),
        "-D stream.reduce.output=keyonlytext -input in -mapper cat -reducer cat".into(),
        "-D stream.reduce.output=keyonlytext -input in -mapper cat".into(),
        "-D stream.reduce.output=keyonlytext -D stream.reduce.input=keyonlytext -input in -mapper cat -reducer cat".into(),
        "-D stream.map.output=keyonlytext -input in -mapper cat -reducer cat".into(),
        format!("-D stream.map.output.field.separator=, -D mapred.textoutputformat.separator=, {CAT_ONLY}"),
        format!("{no_separator} -D stream.map.output.field.separator=never {CAT_ONLY}"),
        format!("-D mapreduce.output.textoutputformat.separator= {CAT_ONLY}"),
        format!("{CAT_ONLY} -io keyonlytext"),
    ] {
        sandbox.same(&arguments);
    }
}
