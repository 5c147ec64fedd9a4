//! Past a limit comes a message, in less memory than the input asks for. docs/limits.md lists them.

use mrjoin::codec::Codec;
use mrjoin::format::seqfile::{Compression, Header, Writable, Writer};

use crate::bad_input::ends_with;
use crate::sandbox::Sandbox;

/// 500 MB of address space. Each thread's heap would take 64 MiB of it.
const CAP: &str = "ulimit -v 500000; export MALLOC_ARENA_MAX=1;";
const READERS: [&str; 6] = [
    "join-map --right R < L",
    "join-merge --right L < R",
    "join-tag --side left < L > /dev/null",
    "mrjoin run L R",
    "mrjoin prepare L --output l",
    "mrjoin mapfile build L M",
];

fn all_refuse(left: &str, message: &str) {
    let sandbox = Sandbox::with("", "1,x");
    for first_rows in [0, 200] {
        sandbox.run(&format!("(seq -w {first_rows} | sed s/$/,a/; {left}) > L")).succeeds();
        for command in READERS {
            println!("{command}");
            sandbox.run(&format!("{CAP} {command}")).fails(1, &[message]);
        }
    }
}

#[test]
fn a_row_past_the_size_limit() {
    let sandbox = Sandbox::with("", "1,x");
    ends_with(
        sandbox.run("join-map --right R < <(seq 200; tr '\\0' x < /dev/zero)"),
        "stdin, line 201: the row is longer than the limit of 64 MiB. Check that this is delimited \
         text whose lines end in LF or CRLF.",
    );
    sandbox
        .run("join-map --right R < <(tr '\\0' x < /dev/zero)")
        .fails(1, &["line 1: the row is longer"]);
    sandbox
        .run("join-map --right R < <(echo '1,\"x'; yes 2,y)")
        .fails(1, &["line 1", "not closed within the row limit"]);
    let long = "(printf 1,; head -c 60000000 /dev/zero | tr '\\0' x) | join-map --right R | wc -c";
    sandbox.run(long).gives("60000005");
}

#[test]
fn every_reader_refuses_a_long_row() {
    all_refuse("head -c 70000000 /dev/zero | tr '\\0' x", "longer than the limit of 64 MiB");
}

#[test]
fn every_reader_refuses_too_many_fields() {
    all_refuse("head -c 60000000 /dev/zero | tr '\\0' ,", "limit of 100000 fields");
}

#[test]
fn the_most_fields_are_joined_and_more_fit_in_a_last_field() {
    let widest = format!("1{}end", ",".repeat(99_999));
    Sandbox::with(&widest, "1,x").join_map("").gives(&format!("{widest},x"));
    Sandbox::with(&format!("{widest},"), "1,x").join_map("").fails(1, &["limit of 100000 fields"]);
    let wider = format!("1,{}end", "a,".repeat(300_000));
    Sandbox::with(&format!("{wider} / 1,b"), "1,x")
        .join_map("--left-fields 2")
        .gives(&format!("{wider},x / 1,b,x"));
}

#[test]
fn too_many_reducers() {
    let sandbox = Sandbox::with("1,a", "1,x");
    sandbox.run("mrjoin run L R --reducers 10001").fails(2, &["from 1 to 10000"]);
    sandbox.run("mrjoin prepare L --parts 10001 --output l").fails(2, &["from 1 to 10000"]);
    sandbox
        .run(&format!("{CAP} mapreduce_job_reduces=2000000000 join-tag --side left < L"))
        .fails(1, &["limit of 10000"]);
}

#[test]
fn a_value_that_unpacks_past_the_limit() {
    let header = Header::new([Writable::Text; 2], Compression::Record(Codec::Zstd));
    let mut file = Writer::new(header, Vec::new()).finish().unwrap();
    // 4 GiB of zeros, as frames of 1 MiB.
    let bomb = zstd::encode_all(&[0; 1 << 20][..], 1).unwrap().repeat(4096);
    file.extend([bomb.len() as u32 + 2, 2].into_iter().flat_map(u32::to_be_bytes));
    file.extend(b"\x01k".iter().chain(&bomb));
    Sandbox::new()
        .file("S", file)
        .run(&format!("{CAP} mrjoin mapfile cat S"))
        .fails(1, &["S, offset", "limit of 256 MiB"]);
}

#[test]
fn a_compressed_block_past_the_limit() {
    Sandbox::with("1,a", "")
        .file("R.snappy", b"\x7f\xff\xff\xff\0\0\0\x01x")
        .run(&format!("{CAP} join-map --right R.snappy < L"))
        .fails(1, &["R.snappy", "limit of 256 MiB"]);
}
