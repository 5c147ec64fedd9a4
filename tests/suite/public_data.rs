//! Checks on public data, which is not part of this repository. See docs/development.md.

use std::path::PathBuf;

use crate::reduce_side::tag_both;
use crate::sandbox::{Sandbox, sorted_lines};

pub fn public_data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MRJOIN_PUBLIC_DATA").expect("set MRJOIN_PUBLIC_DATA"))
        .join(name)
}

#[test]
#[ignore = "needs the OpenFlights files"]
fn openflights_row_counts() {
    let cases = [
        (2, "airlines.dat", 1, [67184, 67663, 72799, 73278, 67184, 479]),
        (1, "airlines.dat", 4, [77369, 78221, 82836, 83688, 66811, 852]),
        (3, "airports.dat", 5, [67257, 67663, 71703, 72109, 67257, 406]),
    ];
    let read = |name| std::fs::read(public_data("openflights").join(name)).unwrap();
    for (left_key, right, right_key, counts) in cases {
        let sandbox = Sandbox::new().file("L", read("routes.dat")).file("R", read(right));
        for (kind, count) in
            ["inner", "left", "right", "full", "semi", "anti"].into_iter().zip(counts)
        {
            let options = format!("--left-key {left_key} --right-key {right_key} --type {kind}");
            let replicated = sandbox.join_map(&options).text();
            assert_eq!(replicated.lines().count(), count, "{right} {kind}");
            let reduced =
                sandbox.run(&format!("{} | sort | join-reduce", tag_both(&options))).text();
            assert!(sorted_lines(&reduced) == sorted_lines(&replicated), "{right} {kind}");
        }
    }
}

#[test]
#[ignore = "needs the public SequenceFiles"]
fn sequence_files_in_every_compression() {
    let files: Vec<_> = std::fs::read_dir(public_data("sequencefile"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(files.len(), 11);
    for file in files {
        let sandbox = Sandbox::with("Bob,1", "").file("S", std::fs::read(file).unwrap());
        sandbox.run("mrjoin mapfile cat S --raw").gives("Alice\tPractice / Bob\tHope");
        sandbox.run("join-map --right S < L").gives("Bob,1,Hope");
    }
}

#[test]
#[ignore = "needs Nutch's MapFiles"]
fn nutch_map_files() {
    for (name, count) in [("crawl_fetch", 61), ("parse_text", 39)] {
        let folder = public_data("nutch").join(name);
        let script = format!(
            "M='{}'; mrjoin mapfile cat $M > all; cut -f1 all | mrjoin mapfile get $M | cmp - all && wc -l < all",
            folder.display()
        );
        Sandbox::new().run(&script).gives(&count.to_string());
    }
}
