//! Whole programs.

use super::{COMPARATOR, LIB, input, numbered};
use crate::sandbox::{PROJECT, Sandbox};

#[test]
fn a_word_count_in_python() {
    let files = format!(
        "-files {PROJECT}/samples/python/word_map.py,{PROJECT}/samples/python/word_reduce.py"
    );
    let arguments = format!(
        "-D fs.local.block.size=4000 {files} -input {PROJECT}/LICENSE-APACHE -mapper word_map.py -combiner word_reduce.py -reducer word_reduce.py -numReduceTasks 3"
    );
    assert!(Sandbox::new().same(&arguments).text().contains(r"\nlicense\t"));
}

#[test]
fn a_secondary_sort_in_python() {
    let orders = numbered(3000, |number| {
        format!("{number},S{},noon,item{},{}", number % 41, number % 97, number % 97)
    });
    let files = format!(
        "-files {PROJECT}/samples/python/dearest_map.py,{PROJECT}/samples/python/dearest_reduce.py"
    );
    let result = input(orders).same(&format!(
        "-D fs.local.block.size=20000 -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1 {COMPARATOR} \
         -D 'mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr' {files} -partitioner {LIB}.KeyFieldBasedPartitioner \
         -input in -mapper dearest_map.py -reducer dearest_reduce.py -numReduceTasks 3"
    ));
    assert_eq!(result.text().matches(r"\n").count(), 41);
}

#[test]
fn the_lessons_two_jobs() {
    let orders = numbered(900, |number| {
        format!("{number},S1,noon,{},20", ["chai", "coffee", "dosa"][number % 3])
    });
    let sandbox = Sandbox::new()
        .file("orders.csv", orders)
        .file("menu.csv", "chai,drink,15,A\ndosa,meal,45,D\n");
    sandbox.same("-D mapreduce.job.maps=3 -D stream.map.output=keyonlytext -files $DIST/join-map,menu.csv#menu -mapper join-map -numReduceTasks 0 -input orders.csv");
    let [hadoops, ours] = sandbox.both(
        "-D mapreduce.job.maps=3 -D stream.reduce.output=keyonlytext -files $DIST/join-tag,$DIST/join-reduce \
         -mapper 'join-tag --left orders.csv --right menu.csv --left-key 4 --append 2 --names orders,menu' \
         -reducer join-reduce -input orders.csv -input menu.csv",
    )
    .map(|result| (result.text().split(r"\n").map(String::from).collect::<std::collections::BTreeSet<_>>(), result.counters));
    assert_eq!(hadoops, ours);
    assert_eq!(ours.1["Join: ORDERS_JOINED"], 600);
}
