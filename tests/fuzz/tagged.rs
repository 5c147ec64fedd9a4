//! Any bytes as the tagged rows that join-reduce reads.

#![no_main]

mod context;

use std::io::Cursor;

use mrjoin::join::Settings;
use mrjoin::join::reduce_side::reduce;
use mrjoin::text::BlockReader;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let input = BlockReader::new("stdin", Box::new(Cursor::new(data.to_vec())), 64);
    context::run(|context, sink| {
        reduce(input, &Settings::default(), data.len() % 2 == 1, context, sink)
    });
});
